// The boundaries of manual regions in a module that is not partitioned. Outside
// a region each device has the whole value, and inside it one block: so a
// device enters by taking its block, and leaves by gathering those of all.

#ifndef HLOPIPE_HLO_EVAL_MANUAL_REGIONS_H_
#define HLOPIPE_HLO_EVAL_MANUAL_REGIONS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/operation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/sharding.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe::eval_internal {

bool EntersManualRegion(const Instruction* instruction);
bool LeavesManualRegion(const Instruction* instruction);

class ManualRegions {
 public:
  static absl::StatusOr<ManualRegions> Of(const Module& module);

  bool empty() const { return outside_.empty(); }
  int64_t partitions_needed() const { return partitions_needed_; }

  absl::StatusOr<Literal> Enter(const Instruction* boundary, Values operands,
                                int64_t partition, Budget& budget) const;

  // The devices that leave together: those of one replica and, if there is a
  // region around, of one block of that.
  ReplicaGroups::Lists GroupsOf(const Instruction* boundary,
                                DeviceGrid grid) const;
  // What all members of such a group get.
  absl::StatusOr<Literal> Leave(const Instruction* boundary,
                                absl::Span<const Operation> members,
                                Dims partitions) const;

 private:
  // By the id of a boundary, the shardings of the whole arrays.
  absl::flat_hash_map<uint32_t, std::vector<Sharding>> outside_;
  int64_t partitions_needed_ = 1;
};

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_MANUAL_REGIONS_H_
