#include "compiler/mlir/device_groups.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/shape.h"
#include "hlo/text/codec.h"
#include "hlo/text/mesh.h"
#include "hlo/text/replica_groups.h"

namespace hlopipe::stablehlo_internal {
namespace {

// A few characters can stand for any number of devices.
constexpr int64_t kMaxDevices = int64_t{1} << 20;

absl::Status CheckCount(Dims sizes) {
  const int64_t count = CheckedElementCount(sizes);
  if (count >= 0 && count <= kMaxDevices) return absl::OkStatus();
  return ResourceExhausted("its replica_groups have more than ", kMaxDevices,
                           " devices to list");
}

// A dimension of an array in row-major order, or a factor of one.
struct Step {
  int64_t size;
  int64_t stride;
};

Step StepAlong(Dims sizes, int64_t dimension) {
  return {sizes[dimension], CheckedElementCount(sizes.subspan(dimension + 1))};
}

// Every offset that the steps reach. The last varies fastest.
std::vector<int64_t> Offsets(const std::vector<Step>& steps) {
  std::vector<int64_t> offsets = {0};
  for (const Step step : steps) {
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < step.size; ++i)
        longer.push_back(offset + i * step.stride);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

std::vector<int64_t> ListIota(const IotaDevices& iota) {
  std::vector<Step> steps;
  for (int64_t i = 0; i < std::ssize(iota.dims); ++i)
    steps.push_back(StepAlong(
        iota.dims, iota.permutation.empty() ? i : iota.permutation[i]));
  return Offsets(steps);
}

absl::StatusOr<DeviceGroups> ListMesh(const ReplicaGroups& groups) {
  const Mesh& mesh = groups.mesh;
  DimVector sizes, group_sizes;
  for (const Mesh::Axis& axis : mesh.axes) sizes.push_back(axis.size);
  HLOPIPE_RETURN_IF_ERROR(CheckCount(sizes));
  std::vector<Step> steps;
  for (const MeshAxisRef& axis : groups.axes) {
    Step step = StepAlong(sizes, axis.index);
    if (axis.size != 0)
      step = {axis.size, step.stride * (step.size / axis.pre_size / axis.size)};
    steps.push_back(step);
    group_sizes.push_back(step.size);
  }
  HLOPIPE_RETURN_IF_ERROR(CheckCount(group_sizes));
  const std::vector<int64_t> members = Offsets(steps);
  const std::vector<int64_t> ids =
      mesh.iota.dims.empty() ? mesh.device_ids : ListIota(mesh.iota);
  std::vector<bool> is_listed(CheckedElementCount(sizes));
  DeviceGroups result = {.group_size = std::ssize(members)};
  for (int64_t first = 0; first < std::ssize(is_listed); ++first) {
    if (is_listed[first]) continue;
    for (const int64_t offset : members) {
      const int64_t place = first + offset;
      if (place >= std::ssize(is_listed) || is_listed[place])
        return InvalidArgument("the axes of its replica_groups overlap");
      is_listed[place] = true;
      result.devices.push_back(ids.empty() ? place : ids[place]);
    }
  }
  return result;
}

absl::StatusOr<DeviceGroups> PadLists(const ReplicaGroups& groups) {
  DeviceGroups result;
  for (const std::vector<int64_t>& group : groups.groups)
    result.group_size = std::max(result.group_size, std::ssize(group));
  HLOPIPE_RETURN_IF_ERROR(
      CheckCount({std::ssize(groups.groups), result.group_size}));
  for (const std::vector<int64_t>& group : groups.groups) {
    const size_t end = result.devices.size() + result.group_size;
    absl::c_copy(group, std::back_inserter(result.devices));
    result.devices.resize(end, -1);
  }
  return result;
}

}  // namespace

absl::StatusOr<DeviceGroups> ListDeviceGroups(std::string_view text) {
  HLOPIPE_ASSIGN_OR_RETURN(const ReplicaGroups groups,
                           FromText<ReplicaGroups>(text));
  if (groups.form == ReplicaGroups::Form::kList) return PadLists(groups);
  if (groups.form == ReplicaGroups::Form::kMesh) return ListMesh(groups);
  HLOPIPE_RETURN_IF_ERROR(CheckCount(groups.iota.dims));
  return DeviceGroups{ListIota(groups.iota), groups.group_size};
}

}  // namespace hlopipe::stablehlo_internal
