// Replica groups, in any of their three forms, as the table that StableHLO has.

#ifndef HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_
#define HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace hlopipe::stablehlo_internal {

struct DeviceGroups {
  // A row for each group. Shorter ones are filled up with -1.
  std::vector<int64_t> devices;
  int64_t group_size = 0;
};

// `text` is a field::kReplicaGroups.
absl::StatusOr<DeviceGroups> ListDeviceGroups(std::string_view text);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_DEVICE_GROUPS_H_
