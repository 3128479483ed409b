// Operations that copy boxes of elements.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// A box of `sizes` in `array`, moved as little as it takes to lie inside.
// `starts` are scalars, or in old modules one vector.
View DynamicView(const Literal& array, Dims sizes,
                 absl::Span<const Literal> starts) {
  View view = {StridesOf(array)};
  for (int64_t d = 0; d < array.rank(); ++d) {
    const bool is_vector = starts[0].rank() == 1;
    view.offset += view.strides[d] * ClampedIndex(starts[is_vector ? 0 : d],
                                                  is_vector ? d : 0, 0,
                                                  array.dims()[d] - sizes[d]);
  }
  return view;
}

}  // namespace

Literal EvaluateBroadcast(const Operation& op) {
  const DimVector strides = StridesOf(op[0]);
  View view = {DimVector(op.shape.rank(), 0)};
  for (size_t d = 0; d < strides.size(); ++d) {
    if (op[0].dims()[d] != 1) view.strides[op.dimensions()[d]] = strides[d];
  }
  return Extract(op[0], op.shape.dims(), view);
}

Literal EvaluateConcatenate(const Operation& op) {
  const int64_t dimension = op.dimensions()[0];
  Literal result = Literal::Uninitialized(op.shape.type(), op.shape.dims());
  View to = {RowMajorStrides(result.dims())};
  for (const Literal& part : op.values) {
    CopyBox(part.dims(), result, to, Convert(part, result.type()),
            {StridesOf(part)});
    to.offset += part.dims()[dimension] * to.strides[dimension];
  }
  return result;
}

Literal EvaluateDynamicSlice(const Operation& op) {
  return Extract(op[0], op.shape.dims(),
                 DynamicView(op[0], op.shape.dims(), op.values.subspan(1)));
}

// In place where it can be: a loop that fills an array stays linear.
Literal EvaluateDynamicUpdateSlice(const Operation& op) {
  Budget& budget = op.runtime.budget();
  Literal result = budget.IsSoleOwner(op[0])
                       ? std::move(op.values[0])
                       : budget.Hold(NewCopy(op[0]), /*is_fresh=*/true);
  if (result.type() != op.shape.type())
    result = Convert(result, op.shape.type());
  CopyBox(op[1].dims(), result,
          DynamicView(result, op[1].dims(), op.values.subspan(2)),
          Convert(op[1], result.type()), {StridesOf(op[1])});
  return result;
}

Literal EvaluateReverse(const Operation& op) {
  View view = {StridesOf(op[0])};
  for (int64_t d : op.dimensions()) {
    view.offset += (op[0].dims()[d] - 1) * view.strides[d];
    view.strides[d] = -view.strides[d];
  }
  return Extract(op[0], op[0].dims(), view);
}

Literal EvaluateSlice(const Operation& op) {
  const absl::Span<const SliceDim> slice = op.Get(field::kSlice);
  View view = {StridesOf(op[0])};
  for (size_t d = 0; d < slice.size(); ++d) {
    view.offset += slice[d].start * view.strides[d];
    if (op.shape.dim(d) > 1) view.strides[d] *= slice[d].stride;
  }
  return Extract(op[0], op.shape.dims(), view);
}

}  // namespace hlopipe::eval_internal
