#include "hlo/shardy/axis_sharding.h"

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::shardy {
namespace {

absl::Status OtherMesh() {
  return InvalidArgument("a manual computation must have one mesh throughout");
}

}  // namespace

absl::StatusOr<int64_t> FindAxis(const Mesh& mesh, std::string_view name) {
  for (int64_t i = 0; i < std::ssize(mesh.axes); ++i) {
    if (mesh.axes[i].name == name) return i;
  }
  return InvalidArgument("the mesh has no axis '", name, "'");
}

bool ManualRegion::IsManual(const MeshAxisRef& axis) const {
  return !axes_.empty() && absl::c_linear_search(axes_.named()->manual_axes,
                                                 MeshAxisRef{axis.index});
}

absl::StatusOr<ManualRegion> ManualRegion::Enter(
    Context& context, absl::Span<const AxisSharding> crossing,
    absl::Span<const std::string_view> axes) const {
  if (axes.empty() || crossing.empty()) return *this;
  const auto* with_axes = absl::c_find_if(crossing, [](const auto& sharding) {
    return !sharding.named.mesh.axes.empty();
  });
  const Mesh& mesh =
      (with_axes != crossing.end() ? *with_axes : crossing[0]).named.mesh;
  NamedSharding all = axes_.empty() ? NamedSharding{mesh} : *axes_.named();
  if (all.mesh.axes != mesh.axes) return OtherMesh();
  for (const std::string_view name : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t index, FindAxis(mesh, name));
    if (absl::c_linear_search(all.manual_axes, MeshAxisRef{index}))
      return InvalidArgument("the axis '", name, "' is manual already");
    all.manual_axes.push_back({index});
  }
  absl::c_sort(all.manual_axes, [](const MeshAxisRef& a, const MeshAxisRef& b) {
    return a.index < b.index;
  });
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding interned,
                           Sharding::Named(context, std::move(all)));
  return ManualRegion(interned);
}

absl::StatusOr<AxisSharding> ManualRegion::Holding(
    AxisSharding sharding) const {
  NamedSharding& named = sharding.named;
  if (axes_.empty() || named.mesh.is_maximal()) return sharding;
  const NamedSharding& region = *axes_.named();
  // The empty mesh stands for any.
  if (named.mesh.axes.empty()) named.mesh = region.mesh;
  if (named.mesh.axes != region.mesh.axes) return OtherMesh();
  for (const NamedSharding::Dimension& dimension : named.dimensions) {
    for (const MeshAxisRef& axis : dimension.axes) {
      if (IsManual(axis))
        return InvalidArgument("the axis '", named.mesh.axes[axis.index].name,
                               "' is manual here, and can split nothing more");
    }
  }
  const auto is_manual = [&](const MeshAxisRef& axis) {
    return IsManual(axis);
  };
  std::erase_if(named.replicated_axes, is_manual);
  std::erase_if(named.unreduced_axes, is_manual);
  named.manual_axes = region.manual_axes;
  return sharding;
}

absl::StatusOr<AxisSharding> ManualRegion::LocalSharding(
    AxisSharding outside) const {
  for (NamedSharding::Dimension& dimension : outside.named.dimensions) {
    std::erase_if(dimension.axes,
                  [&](const MeshAxisRef& axis) { return IsManual(axis); });
  }
  return Holding(std::move(outside));
}

absl::StatusOr<DimVector> ManualRegion::Cuts(
    const AxisSharding& outside) const {
  const Mesh& mesh = outside.named.mesh;
  const auto is_manual = [&](const MeshAxisRef& axis) {
    return IsManual(axis);
  };
  DimVector cuts;
  for (const NamedSharding::Dimension& dimension : outside.named.dimensions) {
    const absl::Span<const MeshAxisRef> axes = dimension.axes;
    if (!absl::c_is_partitioned(axes, is_manual))
      return InvalidArgument("in dimension ", cuts.size(),
                             " the manual axes must come first");
    cuts.push_back(mesh.SizeOf(axes.first(absl::c_count_if(axes, is_manual))));
  }
  return cuts;
}

}  // namespace hlopipe::shardy
