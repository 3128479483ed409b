#include "hlo/decompose/flat_matrices.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/shape.h"

namespace hlopipe::flat_matrices {
namespace {

constexpr int64_t kLargestBlock = 32;

std::vector<XlaOp> StartsAt(XlaOp x, int64_t dimension, XlaOp start) {
  std::vector<XlaOp> starts(x.rank(), ScalarLike(start, 0));
  starts[dimension] = start;
  return starts;
}

}  // namespace

XlaOp RealPart(XlaOp x) { return IsComplex(x.type()) ? Real(x) : x; }

XlaOp Spread(XlaOp vectors, int64_t dimension, XlaOp matrices) {
  return BroadcastInDim(vectors, matrices.dims(), {0, dimension});
}

XlaOp WithSliceAt(XlaOp x, int64_t dimension, XlaOp k, XlaOp slice) {
  const XlaOp is_there = Eq(IndicesLike(x, dimension), k);
  return Select(
      is_there,
      BroadcastInDim(slice, x.dims(), OtherDims(x.rank(), {dimension})), x);
}

XlaOp Contract(XlaOp lhs, int64_t lhs_dimension, XlaOp rhs,
               int64_t rhs_dimension) {
  return DotGeneral(lhs, rhs, {{lhs_dimension}, {rhs_dimension}, {0}, {0}},
                    {Precision::kHighest, Precision::kHighest});
}

XlaOp Eliminated(XlaOp x, int64_t dimension, XlaOp i, XlaOp solved,
                 XlaOp weights) {
  const XlaOp spread = Spread(solved, kRows + kColumns - dimension, x);
  const XlaOp indices = IndicesLike(x, dimension);
  const XlaOp reduced = x - Spread(weights, dimension, x) * spread;
  const XlaOp so_far = Select(Eq(indices, i), spread, x);
  return Select(Gt(indices, i), reduced, so_far);
}

XlaOp SolveByRows(XlaOp a, XlaOp b, bool unit_diagonal) {
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp column = SliceAt(state[1], kColumns, i);
    XlaOp solved = SliceAt(state[0], kRows, i);
    if (!unit_diagonal) solved = Div(solved, SliceAt(column, kRows, i), {0});
    return {Eliminated(state[0], kRows, i, solved, column), state[1]};
  };
  return ForEachIndex(a.dim(kRows), ElementType::kS32, step, {b, a},
                      "substitution", a.builder())[0];
}

Blocks::Blocks(int64_t steps)
    : count((steps + kLargestBlock - 1) / kLargestBlock),
      size((steps + count - 1) / count) {}

XlaOp Blocks::Padded(XlaOp x, Dims dimensions) const {
  if (!x.builder()->first_error().ok()) return x;
  PaddingConfig padding(x.rank());
  for (const int64_t d : dimensions)
    padding[d].high = std::max<int64_t>(count * size - x.dim(d), 0);
  return Pad(x, ScalarLike(x, 0), padding);
}

XlaOp Corner(XlaOp x, Dims dims) {
  return Slice(x, DimVector(dims.size(), 0), dims, DimVector(dims.size(), 1));
}

XlaOp BlockOf(XlaOp x, int64_t dimension, XlaOp start, int64_t size) {
  if (!x.builder()->first_error().ok()) return x;
  DimVector sizes(x.dims().begin(), x.dims().end());
  sizes[dimension] = size;
  return DynamicSlice(x, StartsAt(x, dimension, start), sizes);
}

XlaOp WithBlock(XlaOp x, int64_t dimension, XlaOp start, XlaOp block) {
  if (!x.builder()->first_error().ok()) return x;
  return DynamicUpdateSlice(x, block, StartsAt(x, dimension, start));
}

}  // namespace hlopipe::flat_matrices
