// Which devices run a module, and which of them meet in an instruction.
//
//     const DeviceGrid grid = DeviceGridOf(module);
//     HLOPIPE_ASSIGN_OR_RETURN(auto groups, GroupsOf(all_reduce, grid));
//
// Here a device is always replica * partitions + partition, whatever the
// numbers in the instruction stand for.

#ifndef HLOPIPE_HLO_OPS_DEVICE_GROUPS_H_
#define HLOPIPE_HLO_OPS_DEVICE_GROUPS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

struct DeviceGrid {
  bool operator==(const DeviceGrid&) const = default;

  // -1 if that overflows.
  int64_t count() const { return CheckedElementCount({replicas, partitions}); }

  int64_t replicas = 1;
  int64_t partitions = 1;
};

// The module's counts. Protos and many frameworks give none, so a count of 1 is
// raised to what the groups, pairs and shardings need.
DeviceGrid DeviceGridOf(const Module& module);

// Whether it is a collective-permute or its start, or a send or a recv that
// names its pairs in the hint `_xla_send_recv_source_target_pairs`.
bool HasPairs(const Instruction* instruction);

// Of a collective, the groups; of what HasPairs, lists of a source and a
// target. Fails if they name a device that `grid` lacks, or are over a million
// devices.
absl::StatusOr<ReplicaGroups::Lists> GroupsOf(const Instruction* instruction,
                                              DeviceGrid grid);

// How many devices the first group of a collective has. It spells out no lists.
int64_t GroupSizeOf(const Instruction* collective, DeviceGrid grid);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_DEVICE_GROUPS_H_
