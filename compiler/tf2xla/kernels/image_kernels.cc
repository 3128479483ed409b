// Resizing, its gradients, and changes of colour.

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/resampling.h"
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
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

ResizeOptions ReadOptions(const KernelContext& ctx,
                          Interpolation interpolation) {
  return {interpolation, ctx.Attr<bool>("align_corners"),
          interpolation != Interpolation::kArea &&
              ctx.Attr<bool>("half_pixel_centers")};
}

// A table of a Resampling: [size] for one tap, and otherwise [size, taps].
template <typename T>
XlaOp Table(XlaBuilder* builder, const std::vector<T>& values, int64_t taps) {
  DimVector dims = {std::ssize(values) / taps};
  if (taps > 1) dims.push_back(taps);
  return ConstantLiteral(builder, Literal::Array<T>(dims, values));
}

// Whether each input pixel just stands `factor` times in a row.
bool Repeats(const Resampling& resampling, int64_t factor) {
  if (resampling.taps > 1) return false;
  for (int64_t i = 0; i < resampling.indices.size(); ++i) {
    if (resampling.indices[i] != i / factor) return false;
  }
  return true;
}

// `x` with a new dimension of that size after `dimension`.
XlaOp RepeatAfter(XlaOp x, int64_t dimension, int64_t size) {
  DimVector dims(x.dims().begin(), x.dims().end());
  dims.insert(dims.begin() + dimension + 1, size);
  return BroadcastInDim(x, dims, OtherDims(x.rank() + 1, {dimension + 1}));
}

absl::StatusOr<XlaOp> Resample(XlaOp x, int64_t dimension, int64_t size,
                               const ResizeOptions& options) {
  HLOPIPE_RETURN_IF_ERROR(x.builder()->first_error());
  const int64_t input = x.dim(dimension);
  HLOPIPE_ASSIGN_OR_RETURN(const Resampling resampling,
                           MakeResampling(input, size, options));
  if (resampling.taps == 1 && size == input) return x;
  if (size % input == 0 && Repeats(resampling, size / input))
    return Collapse(RepeatAfter(x, dimension, size / input),
                    {dimension, dimension + 1});
  const XlaOp indices = Table(x.builder(), resampling.indices, resampling.taps);
  if (resampling.taps == 1) return GatherAlong(x, indices, dimension);
  const XlaOp weights = Table(x.builder(), resampling.weights, resampling.taps);
  if (options.interpolation == Interpolation::kBilinear) {
    return Interpolated(GatherAlong(x, SliceAt(indices, 1, 0), dimension),
                        GatherAlong(x, SliceAt(indices, 1, 1), dimension),
                        SliceAt(weights, 1, 1), {dimension});
  }
  XlaOp taps = GatherAlong(x, indices, dimension);
  const DimVector table_dims = {dimension, dimension + 1};
  if (options.interpolation == Interpolation::kArea) {
    // Pixels outside the area count for nothing, even if they are not finite.
    taps = Select(BroadcastInDim(Ne(weights, 0), taps.dims(), table_dims), taps,
                  0);
  }
  return SumOver(Mul(taps, weights, table_dims), {dimension + 1});
}

// The transpose of Resample: `size` is that of its operand.
absl::StatusOr<XlaOp> ResampleGradient(XlaOp dy, int64_t dimension,
                                       int64_t size,
                                       const ResizeOptions& options) {
  XlaBuilder* builder = dy.builder();
  HLOPIPE_RETURN_IF_ERROR(builder->first_error());
  HLOPIPE_ASSIGN_OR_RETURN(const Resampling resampling,
                           MakeResampling(size, dy.dim(dimension), options));
  if (resampling.taps == 1 && size == dy.dim(dimension)) return dy;
  DimVector dims(dy.dims().begin(), dy.dims().end());
  dims[dimension] = size;
  const XlaOp indices = Table(builder, resampling.indices, resampling.taps);
  const XlaOp taps =
      resampling.taps == 1
          ? dy
          : Mul(RepeatAfter(dy, dimension, resampling.taps),
                Table(builder, resampling.weights, resampling.taps),
                {dimension, dimension + 1});
  return Scatter(
      Broadcast(ScalarLike(dy, 0), dims), indices, taps,
      CreateScalarAddComputation(dy.type(), builder),
      {.update_window_dims = OtherDims(dy.rank() - 1 + indices.rank(),
                                       Sequence(indices.rank(), dimension)),
       .inserted_window_dims = {dimension},
       .scatter_dims_to_operand_dims = {dimension},
       .index_vector_dim = indices.rank()});
}

// The result's height and width: the second input, or those of that image.
absl::StatusOr<DimVector> TargetSize(const KernelContext& ctx) {
  const XlaOp target = ctx.Input(1);
  if (IsFloat(target.type())) {
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(target, 4, "the original image"));
    return Pick(target.dims(), {1, 2});
  }
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(target, {2}, "the size"));
  return ctx.ConstantInts(1);
}

Kernel Resizing(Interpolation interpolation, decltype(&Resample) resample) {
  return [=](KernelContext& ctx) -> absl::Status {
    XlaOp x = ctx.Input(0);
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 4, "the images"));
    HLOPIPE_ASSIGN_OR_RETURN(const DimVector size, TargetSize(ctx));
    if (interpolation != Interpolation::kNearest)
      x = ConvertElementType(x, ElementType::kF32);
    const ResizeOptions options = ReadOptions(ctx, interpolation);
    // Only here does TensorFlow copy. Elsewhere a weight of zero makes NaN of a
    // neighbour that is not finite, even along an axis that keeps its size.
    if (interpolation == Interpolation::kBilinear && resample == Resample &&
        size == Pick(x.dims(), {1, 2}))
      return ReturnRounded(ctx, x);
    HLOPIPE_ASSIGN_OR_RETURN(x, resample(x, 2, size[1], options));
    HLOPIPE_ASSIGN_OR_RETURN(x, resample(x, 1, size[0], options));
    return ReturnRounded(ctx, x);
  };
}

// The three channels of an image: red, green and blue, or hue, saturation and
// value.
using Colour = std::array<XlaOp, 3>;

XlaOp Fraction(XlaOp x) { return x - Floor(x); }

Colour RgbToHsv(const Colour& rgb) {
  const auto& [red, green, blue] = rgb;
  const XlaOp value = Max(Max(red, green), blue);
  const XlaOp range = value - Min(Min(red, green), blue);
  const XlaOp sextant =
      Select(Eq(red, value), (green - blue) / range,
             Select(Eq(green, value), (blue - red) / range + 2,
                    (red - green) / range + 4));
  return {Select(Gt(range, 0), Fraction(sextant / 6), 0),
          Select(Gt(value, 0), range / value, 0), value};
}

// The most saturated and brightest colour of that hue.
Colour PureColour(XlaOp hue) {
  const XlaOp sextant = hue * 6;
  return {Clamp(0, Abs(sextant - 3) - 1, 1), Clamp(0, 2 - Abs(sextant - 2), 1),
          Clamp(0, 2 - Abs(sextant - 4), 1)};
}

Colour HsvToRgb(const Colour& hsv) {
  const auto& [hue, saturation, value] = hsv;
  const XlaOp grey = 1 - saturation;
  Colour rgb = PureColour(hue);
  for (XlaOp& channel : rgb) channel = (grey + saturation * channel) * value;
  return rgb;
}

// Keeps the least and the greatest channel. A saturation would not tell the
// least where no channel is positive.
Colour AdjustHue(const Colour& rgb, XlaOp delta) {
  const auto [hue, saturation, value] = RgbToHsv(rgb);
  const XlaOp least = Min(Min(rgb[0], rgb[1]), rgb[2]);
  Colour turned = PureColour(Fraction(hue + delta));
  for (XlaOp& channel : turned) channel = Interpolated(least, value, channel);
  return turned;
}

Colour AdjustSaturation(const Colour& rgb, XlaOp scale) {
  const auto [hue, saturation, value] = RgbToHsv(rgb);
  return HsvToRgb({hue, Clamp(0, saturation * scale, 1), value});
}

absl::StatusOr<Colour> ReadColour(const KernelContext& ctx) {
  const XlaOp x = Widen(ctx.Input(0));
  if (x.rank() == 0 || x.dims().back() != 3)
    return InvalidArgument("the images must have 3 channels, not be ",
                           ctx.InputShape(0));
  const int64_t last = x.rank() - 1;
  return Colour{SliceAt(x, last, 0), SliceAt(x, last, 1), SliceAt(x, last, 2)};
}

Kernel Converting(Colour (*convert)(const Colour&)) {
  return [convert](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Colour colour, ReadColour(ctx));
    return ReturnRounded(ctx, StackLast(convert(colour)));
  };
}

Kernel Adjusting(Colour (*adjust)(const Colour&, XlaOp)) {
  return [adjust](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Colour colour, ReadColour(ctx));
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(1), 0, "the adjustment"));
    return ReturnRounded(ctx, StackLast(adjust(colour, ctx.Input(1))));
  };
}

absl::Status LowerAdjustContrast(KernelContext& ctx) {
  const XlaOp x = Widen(ctx.Input(0));
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 3, "the images"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(1), 0, "the contrast factor"));
  const DimVector plane = Sequence(2, x.rank() - 3);
  const DimVector others = OtherDims(x.rank(), plane);
  const XlaOp mean =
      SumOver(x, plane) /
      static_cast<double>(CheckedElementCount(Pick(x.dims(), plane)));
  return ReturnRounded(ctx,
                       Add(Sub(x, mean, others) * ctx.Input(1), mean, others));
}

}  // namespace

void AddImageKernels(KernelRegistry& kernels) {
  using enum Interpolation;
  kernels.Add("ResizeArea", Resizing(kArea, Resample));
  kernels.Add("ResizeBicubic", Resizing(kBicubic, Resample));
  kernels.Add("ResizeBicubicGrad", Resizing(kBicubic, ResampleGradient));
  kernels.Add("ResizeBilinear", Resizing(kBilinear, Resample));
  kernels.Add("ResizeBilinearGrad", Resizing(kBilinear, ResampleGradient));
  kernels.Add("ResizeNearestNeighbor", Resizing(kNearest, Resample));
  kernels.Add("ResizeNearestNeighborGrad",
              Resizing(kNearest, ResampleGradient));
  kernels.Add("HSVToRGB", Converting(HsvToRgb));
  kernels.Add("RGBToHSV", Converting(RgbToHsv));
  kernels.Add("AdjustHue", Adjusting(AdjustHue));
  kernels.Add("AdjustSaturation", Adjusting(AdjustSaturation));
  kernels.Add("AdjustContrastv2", LowerAdjustContrast);
}

}  // namespace hlopipe::kernels
