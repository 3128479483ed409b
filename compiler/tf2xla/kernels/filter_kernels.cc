// ScaleAndTranslate, which tf.image.resize uses to antialias and for its wider
// filters. Each axis is multiplied by a matrix of weights.

#include <cstdint>
#include <numbers>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/arithmetic.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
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

// The weight of a pixel at the distance `x`.
absl::StatusOr<XlaOp> Filter(std::string_view name, XlaOp x) {
  if (name == "box") return (Sign(0.5 - x) + 1) * 0.5;
  if (name == "triangle") return Max(1 - x, 0);
  if (name == "gaussian") return Select(Ge(x, 1.5), 0, Exp(Square(x) * -2));
  if (name == "keyscubic") return Cubic(x, 0, 0.5);
  if (name == "mitchellcubic") return Cubic(x, 1. / 3, 1. / 3);
  if (name == "lanczos1") return Lanczos(x, 1);
  if (name == "lanczos3") return Lanczos(x, 3);
  if (name == "lanczos5") return Lanczos(x, 5);
  return InvalidArgument("unknown kernel_type '", name, "'");
}

// [output, input], for axis 1 or 2 of the images.
absl::StatusOr<XlaOp> Weights(const KernelContext& ctx, int64_t axis,
                              int64_t input, int64_t output) {
  if (input < 1 || output < 1)
    return InvalidArgument("cannot resize ", input, " pixels to ", output);
  XlaBuilder* builder = ctx.builder();
  const XlaOp stride = 1 / SliceAt(ctx.Input(2), 0, axis - 1);
  const XlaOp centers =
      (Iota(builder, ElementType::kF32, output) + 0.5) * stride -
      stride * SliceAt(ctx.Input(3), 0, axis - 1);
  const XlaOp sources =
      Broadcast(Iota(builder, ElementType::kF32, input) + 0.5, {output});
  XlaOp distances = Abs(Sub(sources, centers, {0}));
  if (ctx.Attr<bool>("antialias")) distances = distances * (1 / Max(stride, 1));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp weights,
      Filter(absl::AsciiStrToLower(ctx.Attr<std::string_view>("kernel_type")),
             distances));
  const XlaOp totals = SumOver(weights, {1});
  const XlaOp is_seen = Ge(centers, 0) &
                        Le(centers, static_cast<double>(input)) &
                        Gt(Abs(totals), 1e-35);
  return Mul(weights, Select(is_seen, 1 / totals, 0), {0});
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
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp weights,
                             is_gradient ? Weights(ctx, axis, to, from)
                                         : Weights(ctx, axis, from, to));
    // The resized axis goes last, so the next one is axis 1 again.
    x = DotGeneral(x, weights, {{1}, {is_gradient ? 0 : 1}});
  }
  return ctx.Return(Transpose(x, {0, 2, 3, 1}));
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
