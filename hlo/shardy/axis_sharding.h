// A sharding as Shardy has it, in terms of the axes of a mesh, and what becomes
// of it in a manual region. classic.h turns one into an instruction's.

#ifndef HLOPIPE_HLO_SHARDY_AXIS_SHARDING_H_
#define HLOPIPE_HLO_SHARDY_AXIS_SHARDING_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::shardy {

struct AxisSharding {
  bool operator==(const AxisSharding&) const = default;

  // Its `manual_axes` are those of all the regions around the value.
  NamedSharding named;
  // One for each dimension. The lowest is propagated first.
  std::vector<std::optional<int64_t>> priorities;
};

// The index of the axis in `mesh`.
absl::StatusOr<int64_t> FindAxis(const Mesh& mesh, std::string_view name);

// The body of a manual computation, with those around it. Along its axes each
// device has arrays of its own. It is a one-word handle into a Context, and the
// default one is the outside of all regions.
class ManualRegion {
 public:
  ManualRegion() = default;

  // The region within this one in which `axes` are manual too. They belong to
  // the mesh of the shardings of the values that are `crossing` its boundary.
  absl::StatusOr<ManualRegion> Enter(
      Context& context, absl::Span<const AxisSharding> crossing,
      absl::Span<const std::string_view> axes) const;

  bool IsManual(const MeshAxisRef& axis) const;

  // `sharding`, which is said of a value in here, with the manual axes.
  absl::StatusOr<AxisSharding> Holding(AxisSharding sharding) const;

  // --- For a value that enters or leaves, and has `outside` around the region.

  // Its sharding in here.
  absl::StatusOr<AxisSharding> LocalSharding(AxisSharding outside) const;
  // Into how many parts the manual axes cut each of its dimensions.
  absl::StatusOr<DimVector> Cuts(const AxisSharding& outside) const;

  friend bool operator==(ManualRegion, ManualRegion) = default;
  template <typename H>
  friend H AbslHashValue(H hash, ManualRegion region) {
    return H::combine(std::move(hash), region.axes_);
  }

 private:
  explicit ManualRegion(Sharding axes) : axes_(axes) {}

  Sharding axes_;  // A named one with only a mesh and manual axes.
};

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_AXIS_SHARDING_H_
