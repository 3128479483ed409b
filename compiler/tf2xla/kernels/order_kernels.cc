// Ops that sort elements, or find their rank among others.

#include <bit>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/arithmetic.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/indexing.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerTopK(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t k, ctx.ConstantInt(1));
  if (k < 0 || k > x.dims().back())
    return InvalidArgument("cannot take the top ", k, " of ", x.shape());
  if (k == 0 || x.shape().is_empty_array()) {
    const XlaOp none = SliceInDim(x, 0, k, 1, x.rank() - 1);
    return ctx.Return({none, IndicesLike(none, 0, ctx.OutputType(1))});
  }
  // HLO puts +0 before -0, which tie in TensorFlow.
  const XlaOp top = TopK(WithoutNegativeZero(x), k);
  const XlaOp places = GetTupleElement(top, 1);
  const int64_t last = x.rank() - 1;
  const XlaOp values = IsFloat(x.type())
                           ? GatherAlong(x, places, last, /*batch_dims=*/last)
                           : GetTupleElement(top, 0);
  return ReturnRounded(ctx, {values, places});
}

// False for a target out of range, and for a row that is not all finite.
absl::Status LowerInTopK(KernelContext& ctx) {
  const XlaOp predictions = ctx.Input(0);
  const XlaOp targets = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(predictions, 2, "predictions"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(targets, {predictions.dim(0)}, "targets"));
  const XlaOp k = ctx.num_inputs() > 2
                      ? ctx.Input(2)
                      : IntLike(targets, ctx.Attr<int64_t>("k"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(k, 0, "k"));
  const XlaOp valid =
      Ge(targets, 0) & Lt(targets, IntLike(targets, predictions.dim(1)));
  if (predictions.shape().is_empty_array()) return ctx.Return(valid);
  const XlaOp own = GatherAlong(predictions, targets, 1, /*batch_dims=*/1);
  const XlaOp better =
      SumOver(ConvertElementType(Gt(predictions, own, {0}), k.type()), {1});
  return ctx.Return(valid & MinOver(IsFinite(predictions), {1}) &
                    Lt(better, k));
}

// Sorts all by the first, ascending along the last dimension.
XlaOp SortByKeys(XlaOps operands) {
  XlaBuilder* builder = operands[0].builder();
  std::vector<Shape> parameters;
  for (const XlaOp operand : operands)
    parameters.insert(parameters.end(), 2, builder->MakeShape(operand.type()));
  const XlaComputation less = BuildComputation(
      builder, "less", parameters,
      [](XlaOps p, XlaBuilder*) { return LtTotalOrder(p[0], p[1]); });
  return Sort(operands, less, /*dimension=*/-1, /*is_stable=*/true);
}

absl::Status LowerSort(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(ctx.Input(0), 1, "what is sorted"));
  const XlaOp sorted = SortByKeys(ctx.Inputs());
  if (ctx.num_inputs() == 1) return ctx.Return(sorted);
  return ctx.Return({GetTupleElement(sorted, 0), GetTupleElement(sorted, 1)});
}

absl::Status LowerNthElement(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t n, ctx.ConstantInt(1));
  const int64_t size = x.dims().back();
  if (n < 0 || n >= size)
    return InvalidArgument("the rows of ", x.shape(), " have no element ", n);
  return ctx.Return(SliceAt(SortByKeys({x}), x.rank() - 1,
                            ctx.Attr<bool>("reverse") ? size - 1 - n : n));
}

// Whether a value belongs after an element of a sorted row.
using Follows = XlaOp (*)(XlaOp value, XlaOp element);

// Where each value belongs in its row. This halves the range as the C++ library
// does, so it also finds TensorFlow's place in a row that ends in NaNs.
XlaOp Bisect(XlaOp rows, XlaOp values, ElementType type, Follows follows) {
  enum { kFirst, kLength, kRows, kValues };
  const auto halve = [&](XlaOp, XlaOps state,
                         XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp half = state[kLength] / 2;
    const XlaOp middle = state[kFirst] + half;
    const XlaOp element =
        GatherAlong(state[kRows], middle, 1, /*batch_dims=*/1);
    const XlaOp after =
        Gt(state[kLength], 0) & follows(state[kValues], element);
    return {Select(after, middle + 1, state[kFirst]),
            Select(after, state[kLength] - half - 1, half), state[kRows],
            state[kValues]};
  };
  const auto filled = [&](int64_t value) {
    return Broadcast(IntConstant(rows.builder(), type, value), values.dims());
  };
  if (rows.shape().is_empty_array()) return filled(0);
  return ForEachIndex(std::bit_width(static_cast<uint64_t>(rows.dim(1))),
                      ElementType::kS32, halve,
                      {filled(0), filled(rows.dim(1)), rows, values}, "bisect",
                      rows.builder())[kFirst];
}

Kernel Searching(Follows follows) {
  return [follows](KernelContext& ctx) -> absl::Status {
    const XlaOp sorted = ctx.Input(0);
    const XlaOp values = ctx.Input(1);
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(sorted, 2, "sorted_inputs"));
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(values, 2, "values"));
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(values, {sorted.dim(0), values.dim(1)}, "values"));
    return ctx.Return(Bisect(sorted, values, ctx.OutputType(), follows));
  };
}

}  // namespace

void AddOrderKernels(KernelRegistry& kernels) {
  kernels.Add("InTopK", LowerInTopK);
  kernels.Add("InTopKV2", LowerInTopK);
  kernels.Add("LowerBound", Searching([](XlaOp value, XlaOp element) {
                return Lt(element, value);
              }));
  kernels.Add("NthElement", LowerNthElement);
  kernels.Add("TopKV2", LowerTopK);
  kernels.Add("UpperBound", Searching([](XlaOp value, XlaOp element) {
                return Not(Lt(value, element));
              }));
  kernels.Add("XlaKeyValueSort", LowerSort);
  kernels.Add("XlaSort", LowerSort);
}

}  // namespace hlopipe::kernels
