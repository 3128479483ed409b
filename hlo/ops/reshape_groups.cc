#include "hlo/ops/reshape_groups.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// One side of the group that is being gathered.
struct Side {
  bool is_at_end() const { return next == array.rank(); }
  void Extend() {
    product *= array.dim(next);
    is_dynamic |= array.is_dynamic_dim(next);
    dims.push_back(next++);
  }
  DimVector Close() {
    product = 1;
    is_dynamic = false;
    return std::exchange(dims, {});
  }

  Shape array;
  int64_t next = 0;
  DimVector dims;
  int64_t product = 1;
  bool is_dynamic = false;
};

}  // namespace

std::vector<ReshapeGroup> ReshapeGroups(Shape from, Shape to) {
  std::vector<ReshapeGroup> groups;
  Side in = {from}, out = {to};
  while (!in.is_at_end() || !out.is_at_end()) {
    const bool in_lags = in.product < out.product ||
                         (in.product == out.product && !in.is_dynamic);
    (out.is_at_end() || (in_lags && !in.is_at_end()) ? in : out).Extend();
    if ((in.product == out.product && in.is_dynamic == out.is_dynamic) ||
        (in.is_at_end() && out.is_at_end()))
      groups.push_back({in.Close(), out.Close()});
  }
  return groups;
}

DimVector DynamicAmong(Shape array, Dims dims) {
  DimVector dynamic;
  for (const int64_t dim : dims) {
    if (array.is_dynamic_dim(dim)) dynamic.push_back(dim);
  }
  return dynamic;
}

std::optional<int64_t> DimTakingTheRest(const ReshapeGroup& group, Shape to,
                                        int64_t inferred) {
  const DimVector dynamic = DynamicAmong(to, group.to);
  if (dynamic.size() == 1) return dynamic[0];
  if (absl::c_linear_search(dynamic, inferred)) return inferred;
  return std::nullopt;
}

}  // namespace hlopipe
