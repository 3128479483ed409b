#include "compiler/mlir/device_groups.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/replica_groups.h"

namespace hlopipe::stablehlo_internal {

absl::StatusOr<DeviceGroups> ListDeviceGroups(ReplicaGroups groups) {
  HLOPIPE_ASSIGN_OR_RETURN(const ReplicaGroups::Lists lists, groups.ToLists());
  DeviceGroups result;
  for (const std::vector<int64_t>& group : lists)
    result.group_size = std::max(result.group_size, std::ssize(group));
  if (std::ssize(lists) * result.group_size > kMaxListedDevices) {
    return ResourceExhausted("its replica_groups have more than ",
                             kMaxListedDevices, " devices to list");
  }
  for (const std::vector<int64_t>& group : lists) {
    const size_t end = result.devices.size() + result.group_size;
    absl::c_copy(group, std::back_inserter(result.devices));
    result.devices.resize(end, -1);
  }
  return result;
}

}  // namespace hlopipe::stablehlo_internal
