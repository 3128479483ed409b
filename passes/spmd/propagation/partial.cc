#include "passes/spmd/propagation/partial.h"

#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {

Axes Partial::Taken() const {
  Axes taken = split.NamedAxes();
  taken.insert(taken.end(), barred.begin(), barred.end());
  return taken;
}

const Partial* Partials::Intern(Partial partial) {
  partial.is_cut = absl::c_any_of(
      partial.split.dims, [](const Axes& axes) { return !axes.empty(); });
  return &*interned_.insert(std::move(partial)).first;
}

const Partial* Partials::Open(int64_t rank) {
  while (std::ssize(open_) <= rank)
    open_.push_back(Intern({*splits_.Replicated(std::ssize(open_))}));
  return open_[rank];
}

absl::StatusOr<const Statement*> Partials::Read(Sharding sharding, int64_t rank,
                                                uint64_t open) {
  Statement& statement = read_[{sharding, rank, open}];
  if (statement.at_first != nullptr) return &statement;
  HLOPIPE_ASSIGN_OR_RETURN(const Split* split, splits_.Of(sharding, rank));
  Partial partial = {.split = *split, .closed = ~open};
  std::optional<shardy::AxisSharding> axes = shardy::AxesOf(context_, sharding);
  if (sharding.named() != nullptr) axes = {*sharding.named()};
  if (axes && !axes->named.mesh.axes.empty()) {
    const NamedSharding& named = axes->named;
    if (named.mesh.device_count() != splits_.device_count())
      return InvalidArgument(
          "the mesh of its sharding has ", named.mesh.device_count(),
          " devices, but there are ", splits_.device_count());
    const int32_t order = splits_.OrderOf(named.mesh);
    if (split->NamedAxes().empty()) partial.split.order = order;
    if (partial.split.order == order) {
      partial.barred = Splits::AxesOf(named.mesh, named.replicated_axes);
      for (const Axis axis : Splits::AxesOf(named.mesh, named.unreduced_axes))
        partial.barred.push_back(axis);
    }
  }
  if (axes && std::ssize(axes->named.dimensions) == rank) {
    axes->priorities.resize(rank);
    partial.closed = 0;
    for (int64_t dim = 0; dim < rank; ++dim) {
      const bool is_closed = axes->named.dimensions[dim].is_closed;
      const int64_t priority = axes->priorities[dim].value_or(0);
      if (is_closed || priority > 0) partial.closed |= uint64_t{1} << dim;
      if (priority <= 0) continue;
      statement.deferred.push_back({priority, dim,
                                    std::exchange(partial.split.dims[dim], {}),
                                    is_closed});
      for (const Axis axis : split->dims[dim]) partial.barred.push_back(axis);
    }
  }
  if (split->owner >= 0) partial.closed = ~uint64_t{0};
  statement.at_first = Intern(std::move(partial));
  return &statement;
}

Axes PrefixThatDivides(AxisSpan axes, int64_t size) {
  Axes prefix;
  for (const Axis axis : axes) {
    const auto part = static_cast<int32_t>(std::gcd<int64_t>(size, axis.size));
    if (part > 1) prefix.push_back({axis.stride * (axis.size / part), part});
    if (part < axis.size) break;
    size /= part;
  }
  return prefix;
}

}  // namespace hlopipe::spmd
