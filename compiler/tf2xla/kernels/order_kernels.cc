// Ops that sort elements, or find their rank among others.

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
#include "hlo/ir/field.h"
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
  const XlaOp top = TopK(x, k);
  return ReturnRounded(ctx, {GetTupleElement(top, 0), GetTupleElement(top, 1)});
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

// For each value, how many elements of its row compare so to it.
Kernel CountingBefore(Direction direction) {
  return [direction](KernelContext& ctx) -> absl::Status {
    const XlaOp sorted = ctx.Input(0);
    const XlaOp values = ctx.Input(1);
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(sorted, 2, "sorted_inputs"));
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(values, 2, "values"));
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(values, {sorted.dim(0), values.dim(1)}, "values"));
    const DimVector pairs = {values.dim(0), values.dim(1), sorted.dim(1)};
    const XlaOp before =
        Compare(BroadcastInDim(sorted, pairs, {0, 2}),
                BroadcastInDim(values, pairs, {0, 1}), direction);
    return ctx.Return(
        SumOver(ConvertElementType(before, ctx.OutputType()), {2}));
  };
}

}  // namespace

void AddOrderKernels(KernelRegistry& kernels) {
  kernels.Add("InTopK", LowerInTopK);
  kernels.Add("InTopKV2", LowerInTopK);
  kernels.Add("LowerBound", CountingBefore(Direction::kLt));
  kernels.Add("NthElement", LowerNthElement);
  kernels.Add("TopKV2", LowerTopK);
  kernels.Add("UpperBound", CountingBefore(Direction::kLe));
  kernels.Add("XlaKeyValueSort", LowerSort);
  kernels.Add("XlaSort", LowerSort);
}

}  // namespace hlopipe::kernels
