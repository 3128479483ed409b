// The part of CheckXlaConstraints that is about devices.

#ifndef HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_
#define HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::verify_internal {

// Looks at each distinct sharding and list of groups only once.
class DeviceChecker {
 public:
  explicit DeviceChecker(const ModuleConfig& config)
      : replicas_(config.replica_count), partitions_(config.num_partitions) {}

  absl::Status CheckSharding(const Instruction* instruction);
  // Of an instruction that takes `replica_groups`.
  absl::Status CheckCollective(const Instruction* collective);
  // Of one that takes `source_target_pairs`.
  absl::Status CheckPermute(const Instruction* permute) const;

 private:
  int64_t replicas_;
  int64_t partitions_;
  absl::flat_hash_set<Sharding> checked_shardings_;
  // Whether the groups are all of one size.
  absl::flat_hash_map<ReplicaGroups, bool> checked_groups_;
};

}  // namespace hlopipe::verify_internal

#endif  // HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_
