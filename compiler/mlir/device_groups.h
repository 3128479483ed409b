// Replica groups, in any of their three forms, as the table that StableHLO has.

#ifndef HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_
#define HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/replica_groups.h"

namespace hlopipe::stablehlo_internal {

struct DeviceGroups {
  // A row for each group. Shorter ones are filled up with -1.
  std::vector<int64_t> devices;
  int64_t group_size = 0;
};

absl::StatusOr<DeviceGroups> ListDeviceGroups(ReplicaGroups groups);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_
