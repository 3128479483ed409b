// ScaleAndTranslate, which tf.image.resize uses to antialias and for its wider
// filters. Along each axis, a pixel is a weighted sum of a span of the input.

#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

XlaOp Lanczos(XlaOp x, double radius) {
  const XlaOp angle = x * std::numbers::pi;
  const XlaOp weight =
      Sin(angle) * Sin(angle / radius) * radius / Square(angle);
  return Select(Gt(x, radius), 0, Select(Le(x, 1e-3), 1, weight));
}

// Mitchell and Netravali's family.
XlaOp Cubic(XlaOp x, double b, double c) {
  const XlaOp near =
      (x * (2 - 1.5 * b - c) + (2 * b + c - 3)) * x * x + (1 - b / 3);
  const XlaOp far =
      ((x * (-b / 6 - c) + (b + 5 * c)) * x - (2 * b + 8 * c)) * x +
      (4 * b / 3 + 4 * c);
  return Select(Ge(x, 2), 0, Select(Ge(x, 1), far, near));
}

struct Filter {
  std::string_view name;
  double radius;
  // Of a pixel at that distance.
  XlaOp (*weight)(XlaOp distance);
};

constexpr Filter kFilters[] = {
    {"box", 1, [](XlaOp x) { return (Sign(0.5 - x) + 1) * 0.5; }},
    {"triangle", 1, [](XlaOp x) { return Max(1 - x, 0); }},
    {"gaussian", 1.5,
     [](XlaOp x) { return Select(Ge(x, 1.5), 0, Exp(Square(x) * -2)); }},
    {"keyscubic", 2, [](XlaOp x) { return Cubic(x, 0, 0.5); }},
    {"mitchellcubic", 2, [](XlaOp x) { return Cubic(x, 1. / 3, 1. / 3); }},
    {"lanczos1", 1, [](XlaOp x) { return Lanczos(x, 1); }},
    {"lanczos3", 3, [](XlaOp x) { return Lanczos(x, 3); }},
    {"lanczos5", 5, [](XlaOp x) { return Lanczos(x, 5); }},
};

absl::StatusOr<Filter> ReadFilter(const KernelContext& ctx) {
  const auto name = ctx.Attr<std::string_view>("kernel_type");
  for (const Filter& filter : kFilters) {
    if (absl::EqualsIgnoreCase(filter.name, name)) return filter;
  }
  return InvalidArgument("unknown kernel_type '", name, "'");
}

// What each pixel of the output draws on, along one axis.
struct Spans {
  XlaOp weights;  // [output, input]
  XlaOp starts;   // s32[output]
  XlaOp length;   // s32[]. A span may end sooner, at the input's end.
};

// For axis 1 or 2 of the images.
absl::StatusOr<Spans> MakeSpans(const KernelContext& ctx, int64_t axis,
                                int64_t input, int64_t output) {
  if (input < 1 || output < 1)
    return InvalidArgument("cannot resize ", input, " pixels to ", output);
  HLOPIPE_ASSIGN_OR_RETURN(const Filter filter, ReadFilter(ctx));
  XlaBuilder* builder = ctx.builder();
  const XlaOp stride = 1 / SliceAt(ctx.Input(2), 0, axis - 1);
  const XlaOp stretch =
      ctx.Attr<bool>("antialias") ? Max(stride, 1) : ScalarLike(stride, 1);
  const XlaOp centers =
      (Iota(builder, ElementType::kF32, output) + 0.5) * stride -
      stride * SliceAt(ctx.Input(3), 0, axis - 1);
  const XlaOp sources =
      Broadcast(Iota(builder, ElementType::kF32, input) + 0.5, {output});
  const XlaOp weights =
      filter.weight(Abs(Sub(sources, centers, {0})) * (1 / stretch));
  const XlaOp totals = SumOver(weights, {1});
  const auto size = static_cast<double>(input);
  const XlaOp is_seen = Ge(centers, 0) & Le(centers, size);
  const XlaOp reach = stretch * filter.radius;
  const XlaOp starts =
      Select(is_seen, Clamp(0, Ceil(centers - reach - 0.5), size - 1), 0);
  return Spans{
      Mul(weights, Select(is_seen & Gt(Abs(totals), 1e-35), 1 / totals, 0),
          {0}),
      ConvertElementType(starts, ElementType::kS32),
      ConvertElementType(Min(Ceil(reach) * 2 + 1, size), ElementType::kS32)};
}

// Resizes dimension 0 of `x`, or applies the transpose of that. The loop takes
// one pixel of every span in each step: a product with all the weights would
// spread a NaN over the whole image.
XlaOp ApplySpans(XlaOp x, const Spans& spans, bool transposed) {
  enum { kOffset, kSum, kPixels, kWeights, kStarts, kLength };
  const auto step = [&](XlaOps state, XlaBuilder* sub) {
    const XlaOp places = state[kStarts] + state[kOffset];
    const XlaOp weights =
        GatherAlong(state[kWeights], places, 1, /*batch_dims=*/1);
    std::vector<XlaOp> next(state.begin(), state.end());
    next[kOffset] = state[kOffset] + 1;
    const XlaOp pixels =
        transposed ? state[kPixels] : GatherAlong(state[kPixels], places, 0);
    const XlaOp counts =
        transposed ? Ne(weights, 0)
                   : Lt(places, IntLike(places, state[kWeights].dim(1)));
    const XlaOp terms = Select(BroadcastInDim(counts, pixels.dims(), {0}),
                               Mul(pixels, weights, {0}), 0);
    next[kSum] = transposed
                     ? ScatterRows(state[kSum], places, terms, Combiner::kAdd)
                     : state[kSum] + terms;
    return next;
  };
  DimVector dims(x.dims().begin(), x.dims().end());
  dims[0] = spans.weights.dim(transposed ? 1 : 0);
  return WhileLoopHelper(
      [](XlaOps state, XlaBuilder*) {
        return Lt(state[kOffset], state[kLength]);
      },
      step,
      {ScalarLike(spans.length, 0), Broadcast(ScalarLike(x, 0), dims), x,
       spans.weights, spans.starts, spans.length},
      "resize", x.builder())[kSum];
}

// Gives the first input that height and width, by the weights or, for the
// gradient, by their transpose.
absl::Status Resize(KernelContext& ctx, Dims size, bool is_gradient) {
  const XlaOp images = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(images, 4, "the images"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(2), {2}, "the scale"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(3), {2}, "the translation"));
  XlaOp x = ConvertElementType(images, ElementType::kF32);
  for (const int64_t axis : {1, 2}) {
    const int64_t from = images.dim(axis);
    const int64_t to = size[axis - 1];
    HLOPIPE_ASSIGN_OR_RETURN(const Spans spans,
                             is_gradient ? MakeSpans(ctx, axis, to, from)
                                         : MakeSpans(ctx, axis, from, to));
    // The axis changes places with the first dimension.
    DimVector order = Sequence(4);
    std::swap(order[0], order[axis]);
    x = Transpose(x, order);
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    x = ApplySpans(x, spans, is_gradient);
  }
  // From [width, batch, height, channels].
  return ctx.Return(Transpose(x, {1, 2, 0, 3}));
}

absl::Status LowerScaleAndTranslate(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {2}, "the size"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector size,
                           SizesInput(ctx, 1, "the size"));
  return Resize(ctx, size, /*is_gradient=*/false);
}

absl::Status LowerGradient(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(1), 4, "the original image"));
  return Resize(ctx, ctx.Input(1).dims().subspan(1, 2), /*is_gradient=*/true);
}

}  // namespace

void AddFilterKernels(KernelRegistry& kernels) {
  kernels.Add("ScaleAndTranslate", LowerScaleAndTranslate);
  kernels.Add("ScaleAndTranslateGrad", LowerGradient);
}

}  // namespace hlopipe::kernels
