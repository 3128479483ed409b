// Ops that reduce, accumulate or rank along dimensions. Their padding gets a
// value that does not count.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/size_rules/labels.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"

namespace hlopipe::size_rules {
namespace {

using internal::Range;
using kernels::AxisInput;

using Neutral = XlaOp (*)(XlaBuilder*, ElementType);

absl::StatusOr<DimVector> ReducedAxes(const DynamicContext& ctx, int64_t rank) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector axes, ctx.node().ConstantInts(1));
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, kernels::CanonicalAxis(axis, rank));
  }
  return axes;
}

Sizes ReducedSizes(const DynamicContext& ctx, SizeSpan all, Dims axes) {
  const bool keeps = ctx.node().Attr<bool>("keep_dims");
  Sizes sizes;
  for (int64_t d = 0; d < std::ssize(all); ++d) {
    if (!absl::c_linear_search(axes, d)) {
      sizes.push_back(all[d]);
    } else if (keeps) {
      sizes.push_back(ctx.Fixed(1));
    }
  }
  return sizes;
}

absl::Status Reduce(const DynamicContext& ctx, Neutral neutral) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector axes, ReducedAxes(ctx, x.rank()));
  const XlaOp fill = neutral(ctx.builder(), x.data.type());
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Masked(x, fill, axes)}}));
  return ctx.Return({results[0], ReducedSizes(ctx, x.sizes, axes)});
}

KernelRegistry::SizeRule Reducing(Neutral neutral) {
  return [neutral](DynamicContext& ctx) { return Reduce(ctx, neutral); };
}

// The gradient of a broadcast sums over the dimensions that have grown, which
// may differ from run to run. They all stay, for the reshape that follows.
absl::Status SumRule(DynamicContext& ctx) {
  const std::vector<XlaOp> has_axis = ctx.NotedAxes(1);
  if (has_axis.empty()) return Reduce(ctx, Zero);
  PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, has_axis.size(), "the gradient"));
  const auto sum_over = [&](Dims axes) {
    Sizes kept = x.sizes;
    for (const int64_t d : axes) kept[d] = ctx.Fixed(1);
    const XlaOp sum = SumOver(Widen(Masked(x, IntLike(x.data, 0), axes)), axes);
    return PaddedArray{
        Reshape(ConvertElementType(sum, x.data.type()), BoundsOf(kept)), kept};
  };
  DimVector always, sometimes;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const Range range = ctx.ranges().Of(has_axis[d]);
    if (range.high > 0) (range.low > 0 ? always : sometimes).push_back(d);
  }
  if (!always.empty()) x = sum_over(always);
  for (const int64_t d : sometimes) {
    Sizes sizes = x.sizes;
    sizes[d] = ctx.AtMost(Select(has_axis[d], 1, sizes[d].value),
                          std::max<int64_t>(sizes[d].bound, 1));
    x = {Select(has_axis[d], Fitted(sum_over({d}), sizes), Fitted(x, sizes)),
         sizes};
  }
  return ctx.Return(x);
}

absl::Status MeanRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(DimVector axes, ReducedAxes(ctx, x.rank()));
  Sizes reduced;
  for (const int64_t d : axes) reduced.push_back(x.sizes[d]);
  if (!AnyIsDynamic(reduced)) return Reduce(ctx, Zero);
  absl::c_sort(axes);
  const ElementType type = x.data.type();
  XlaOp terms = Widen(Masked(x, IntLike(x.data, 0), axes));
  XlaOp count = ProductOf(ctx, reduced).value;
  if (IsInteger(type)) {
    terms = ConvertElementType(terms, IntegerType(64, IsSigned(type)));
    count = Max(count, 1);
  }
  const XlaOp mean =
      SumOver(terms, axes) / ConvertElementType(count, terms.type());
  const Sizes sizes = ReducedSizes(ctx, x.sizes, axes);
  return ctx.Return(
      {Reshape(ConvertElementType(mean, type), BoundsOf(sizes)), sizes});
}

// Of equal elements the first wins, which the padding is not.
KernelRegistry::SizeRule ArgReducing(Neutral neutral) {
  return [neutral](DynamicContext& ctx) -> absl::Status {
    PaddedArray x = ctx.Input(0);
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                             AxisInput(ctx.node(), 1, x.rank()));
    const XlaOp fill = neutral(ctx.builder(), x.data.type());
    HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                             ctx.RunKernel({{0, Masked(x, fill, {axis})}}));
    x.sizes.erase(x.sizes.begin() + axis);
    return ctx.Return({results[0], x.sizes});
  };
}

KernelRegistry::SizeRule Accumulating(Neutral neutral) {
  return [neutral](DynamicContext& ctx) -> absl::Status {
    PaddedArray x = ctx.Input(0);
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                             AxisInput(ctx.node(), 1, x.rank()));
    if (ctx.node().Attr<bool>("reverse"))
      x.data = Masked(x, neutral(ctx.builder(), x.data.type()), {axis});
    HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel({{0, x.data}}));
    return ctx.Return({results[0], x.sizes});
  };
}

// The rows of `x`, with padding that comes last in a stable sort.
XlaOp SortedLast(const PaddedArray& x, bool descending) {
  XlaBuilder* builder = x.data.builder();
  const ElementType type = x.data.type();
  const XlaOp fill = IsFloat(type)
                         ? ScalarLike(x.data, descending ? -kNan : kNan)
                     : descending ? MinValue(builder, type)
                                  : MaxValue(builder, type);
  return Masked(x, fill, {x.rank() - 1});
}

absl::Status TopKRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto k, ScalarsInput(ctx, 1, "k"));
  if (k.size() != 1) return InvalidArgument("k should be one number");
  Sizes sizes = x.sizes;
  if (const Range range = ctx.ranges().Of(k[0]);
      range.low > sizes.back().bound || range.high < 0)
    return InvalidArgument("k does not suit ", ToString(sizes));
  sizes.back() = ctx.AtMost(k[0], sizes.back().bound);
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, SortedLast(x, /*descending=*/true)},
                     {1, BoundsInput(ctx, 1, {sizes.back()})}}));
  for (const int i : {0, 1}) ctx.SetOutput(i, {results[i], sizes});
  return absl::OkStatus();
}

absl::Status NthElementRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.node().Input(1), 0, "n"));
  XlaOp n = ctx.node().Input(1);
  if (ctx.node().Attr<bool>("reverse")) n = x.sizes.back().value - 1 - n;
  const XlaOp sorted = SortByKeys({SortedLast(x, /*descending=*/false)});
  x.sizes.pop_back();
  return ctx.Return({SliceAt(sorted, x.rank(), n), x.sizes});
}

absl::Status SortRule(DynamicContext& ctx) {
  PaddedArray keys = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(keys, 1, "what is sorted"));
  keys.data = SortedLast(keys, /*descending=*/false);
  return RunLabelled(ctx, "*,*->*,*", {{0, Pack(keys)}});
}

// A target among the padding is out of range.
absl::Status InTopKRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 2, "predictions"));
  const Size& classes = x.sizes[1];
  PaddedArray targets = ctx.Input(1);
  const XlaOp count = ConvertElementType(classes.value, targets.data.type());
  targets.data = Select(Lt(targets.data, count), targets.data, -1);
  const PaddedArray filled = {Masked(x, LowestFinite(x.data), {1}),
                              {x.sizes[0], ctx.Fixed(classes.bound)}};
  return RunLabelled(ctx, "n.,n->n", {{0, Pack(filled)}, {1, Pack(targets)}});
}

absl::Status SearchRule(DynamicContext& ctx) {
  PaddedArray sorted = ctx.Input(0);
  PaddedArray values = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(sorted, 2, "the sorted rows"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(values, 2, "values"));
  sorted.data =
      Masked(sorted, MaxValue(ctx.builder(), sorted.data.type()), {1});
  HLOPIPE_ASSIGN_OR_RETURN(values.sizes[0],
                           CommonSize(sorted.sizes[0], values.sizes[0]));
  sorted.sizes[0] = values.sizes[0];
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Fitted(sorted, sorted.sizes)},
                                          {1, Fitted(values, values.sizes)}}));
  const XlaOp length =
      ConvertElementType(sorted.sizes[1].value, results[0].type());
  return ctx.Return({Min(results[0], length), values.sizes});
}

}  // namespace

void AddReductionRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"Sum"}, SumRule, UnlessConstant(1));
  kernels.AddSizeRule({"Mean"}, MeanRule);
  kernels.AddSizeRule({"Any", "EuclideanNorm"}, Reducing(Zero));
  kernels.AddSizeRule({"All", "Prod"}, Reducing(One));
  kernels.AddSizeRule({"Max"}, Reducing(MinValue));
  kernels.AddSizeRule({"Min"}, Reducing(MaxValue));
  kernels.AddSizeRule({"L2Loss"}, Labelled("*->"));
  kernels.AddSizeRule({"ArgMax"}, ArgReducing(MinValue));
  kernels.AddSizeRule({"ArgMin"}, ArgReducing(MaxValue));
  kernels.AddSizeRule({"Cumsum"}, Accumulating(Zero));
  kernels.AddSizeRule({"Cumprod"}, Accumulating(One));
  kernels.AddSizeRule({"CumulativeLogsumexp"}, Accumulating(MinValue));
  kernels.AddSizeRule({"TopKV2"}, TopKRule, UnlessConstant(1));
  kernels.AddSizeRule({"NthElement"}, NthElementRule, UnlessConstant(1));
  kernels.AddSizeRule({"XlaKeyValueSort", "XlaSort"}, SortRule);
  kernels.AddSizeRule({"InTopK", "InTopKV2"}, InTopKRule);
  kernels.AddSizeRule({"LowerBound", "UpperBound"}, SearchRule);
}

}  // namespace hlopipe::size_rules
