// The part of CheckXlaConstraints that is about devices.

#ifndef HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_
#define HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_

#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::verify_internal {

// Takes each distinct sharding and list of groups apart only once.
class DeviceChecker {
 public:
  explicit DeviceChecker(const ModuleConfig& config);

  absl::Status CheckSharding(const Instruction* instruction);
  // Of an instruction that takes `replica_groups`.
  absl::Status CheckCollective(const Instruction* collective);

 private:
  struct Groups {
    int64_t devices = 0;  // In all groups together; 0 if none is given.
    int64_t highest_id = -1;
    int64_t size = 0;  // Of the first group.
    bool is_uniform = true;
  };

  static absl::StatusOr<Groups> Measure(std::string_view replica_groups);

  int64_t replicas_ = 1;
  int64_t partitions_ = 1;
  absl::flat_hash_set<Sharding> checked_;
  absl::flat_hash_map<std::string_view, Groups> groups_;
};

}  // namespace hlopipe::verify_internal

#endif  // HLOPIPE_HLO_VERIFY_DEVICE_CHECKS_H_
