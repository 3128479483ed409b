// Ops that make an array of the sizes that they are given, and random ones.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/size_rules/labels.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/literal.h"

namespace hlopipe::size_rules {
namespace {

// Floats are rounded at each step, as TensorFlow does.
XlaOp RangeLength(const DynamicContext& ctx, XlaOp start, XlaOp limit,
                  XlaOp delta, internal::Range step) {
  if (IsFloat(start.type()))
    return ConvertElementType(Ceil((limit - start) / delta), ElementType::kS64);
  const bool descends = step.low < 0;
  if (descends) std::swap(start, limit);
  XlaOp distance = limit - start;
  // A limit before the start is an error, but could make this wrap around.
  if (std::isinf(ctx.ranges().Of(distance).high))
    distance = Max(limit, start) - start;
  if (std::max(-step.low, step.high) == 1) return distance;
  XlaOp stride = descends ? -delta : delta;
  if (step.low == 0 || step.high == 0) stride = Max(stride, 1);
  return (distance + (stride - 1)) / stride;
}

absl::Status RangeRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  std::vector<XlaOp> scalars;
  for (const XlaOp input : node.Inputs()) {
    if (input.shape().element_count() != 1) {
      return InvalidArgument("start, limit and delta must be scalars, not ",
                             input.shape());
    }
    scalars.push_back(Reshape(input, {}));
  }
  // Of a step that is an integer, as in TopKV2's gradient, the sign is enough.
  internal::Range delta = ctx.ranges().Of(scalars[2]);
  if (IsFloat(scalars[2].type()) || (delta.low < 0 && delta.high > 0)) {
    HLOPIPE_ASSIGN_OR_RETURN(const Literal known, node.ConstantInput(2));
    delta = {known.GetDouble(), known.GetDouble()};
  }
  if (delta == internal::Range{0, 0})
    return InvalidArgument("delta must not be zero");
  HLOPIPE_ASSIGN_OR_RETURN(
      const Size size,
      ctx.Bounded(RangeLength(ctx, scalars[0], scalars[1], scalars[2], delta),
                  "the length of the range"));
  const XlaOp start = Widen(scalars[0]);
  XlaOp range = Iota(ctx.builder(), start.type(), size.bound);
  if (delta != internal::Range{1, 1}) range = range * Widen(scalars[2]);
  const std::optional<Literal> known_start = node.TryConstantInput(0);
  if (!known_start || known_start->GetDouble() != 0) range = range + start;
  return ctx.Return({ConvertElementType(range, node.OutputType()), {size}});
}

absl::Status OneHotRule(DynamicContext& ctx) {
  const PaddedArray indices = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Size depth, SizeInput(ctx, 1, "depth"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      kernels::CanonicalAxis(ctx.node().Attr<int64_t>("axis"),
                             indices.rank() + 1));
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, indices.data}, {1, BoundsInput(ctx, 1, {depth})}}));
  Sizes sizes = indices.sizes;
  sizes.insert(sizes.begin() + axis, depth);
  return ctx.Return({results[0], sizes});
}

// The first numbers of a longer draw are those of a shorter one.
absl::Status DrawRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, SizesInput(ctx, 0, "the shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, BoundsInput(ctx, 0, sizes)}}));
  const Size count = ProductOf(ctx, sizes);
  const XlaOp all = Reshape(results[0], {results[0].shape().element_count()});
  return ctx.Return(
      Reshaped(ctx, {internal::Resized(all, {count.bound}), {count}}, sizes));
}

absl::Status MultinomialRule(DynamicContext& ctx) {
  const PaddedArray logits = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(logits, 2, "the logits"));
  HLOPIPE_ASSIGN_OR_RETURN(const Size samples,
                           SizeInput(ctx, 1, "num_samples"));
  const XlaOp never = MinValue(ctx.builder(), logits.data.type());
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results, ctx.RunKernel({{0, Masked(logits, never, {1})},
                                         {1, BoundsInput(ctx, 1, {samples})}}));
  // A row without a finite logit gives the number of classes.
  const XlaOp classes =
      ConvertElementType(logits.sizes[1].value, results[0].type());
  return ctx.Return({Min(results[0], classes), {logits.sizes[0], samples}});
}

// Shuffles the numbers of the rows, and drops those of the padding.
absl::Status ShuffleRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  if (x.rank() == 0) return ctx.Return(x);
  const Size& rows = x.sizes[0];
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, Iota(ctx.builder(), kSizeType, rows.bound)}}));
  XlaOp order = results[0];
  if (rows.is_dynamic)
    order = GatherAlong(order, PlacesOf(ctx, Lt(order, rows.value)).data, 0);
  return ctx.Return({GatherAlong(x.data, order, 0), x.sizes});
}

}  // namespace

void AddFillRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"Empty", "Fill"}, Labelled("[*]->*"), UnlessConstant(0));
  kernels.AddSizeRule({"Range"}, RangeRule, UnlessConstant(0, 3));
  kernels.AddSizeRule({"OneHot"}, OneHotRule, UnlessConstant(1));
  kernels.AddSizeRule(
      {"RandomStandardNormal", "RandomUniform", "RandomUniformInt",
       "StatelessRandomNormal", "StatelessRandomNormalV2",
       "StatelessRandomUniform", "StatelessRandomUniformFullInt",
       "StatelessRandomUniformFullIntV2", "StatelessRandomUniformInt",
       "StatelessRandomUniformIntV2", "StatelessRandomUniformV2",
       "StatelessTruncatedNormal", "StatelessTruncatedNormalV2",
       "TruncatedNormal"},
      DrawRule, UnlessConstant(0));
  kernels.AddSizeRule({"Multinomial", "StatelessMultinomial"}, MultinomialRule,
                      UnlessConstant(1));
  kernels.AddSizeRule({"RandomShuffle", "StatelessShuffle"}, ShuffleRule);
}

}  // namespace hlopipe::size_rules
