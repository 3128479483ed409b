// Ops on integers that stand for real numbers: (integer - zero point) * scale.

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/proto/quantization.pb.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

using enum ElementType;

// A scalar if `axis` is -1, or else a vector along that dimension of `dims`.
// The result broadcasts to `dims`, with sizes of 1.
absl::StatusOr<XlaOp> AlongAxis(XlaOp values, int64_t axis, Dims dims,
                                std::string_view what) {
  if (axis == -1) {
    if (values.shape().element_count() == 1) return Reshape(values, {});
    return InvalidArgument(what, " must be one number, not ", values.shape());
  }
  if (axis < 0 || axis >= dims.size())
    return InvalidArgument("there is no axis ", axis, " to quantize along");
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(values, {dims[axis]}, what));
  DimVector sizes(dims.size(), 1);
  sizes[axis] = dims[axis];
  return Reshape(values, sizes);
}

// --- Those that take a range.

absl::Status LowerDequantize(KernelContext& ctx) {
  const XlaOp x = ConvertElementType(ctx.Input(0), kF32);
  const auto axis = ctx.Attr<int64_t>("axis");
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp low, AlongAxis(ctx.Input(1), axis, x.dims(), "min_range"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp high, AlongAxis(ctx.Input(2), axis, x.dims(), "max_range"));
  const ElementType type = ctx.Input(0).type();
  const double steps = std::ldexp(1.0, BitWidth(type)) - 1;
  const double lowest = IsSigned(type) ? -(steps + 1) / 2 : 0;
  const auto mode = ctx.Attr<std::string_view>("mode");
  if (mode == "SCALED") {
    const XlaOp scale = high / (lowest + steps);
    const double first = lowest + ctx.Attr<bool>("narrow_range");
    return ReturnRounded(
        ctx, x * (IsSigned(type) ? RaisedTo(low / first, scale) : scale));
  }
  const XlaOp scale = (high - low) / steps;
  if (mode == "MIN_COMBINED")
    return ReturnRounded(ctx, (x - lowest) * scale + low);
  // The range starts at a multiple of the scale, so that zero is exact.
  const XlaOp start = Select(Eq(low, high), low, Round(low / scale) * scale);
  return ReturnRounded(ctx, start - scale * lowest + x * scale);
}

// Each u32 holds four numbers, the first in its high byte.
absl::Status LowerPackedDequantize(KernelContext& ctx) {
  const XlaOp packed = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(packed, 1, "the input"));
  if (ctx.Attr<std::string_view>("mode") != "MIN_COMBINED")
    return Unimplemented("the only mode is MIN_COMBINED");
  std::vector<XlaOp> bytes;
  for (const int shift : {24, 16, 8, 0})
    bytes.push_back((packed >> IntLike(packed, shift)) & IntLike(packed, 0xff));
  const int64_t last = packed.rank() - 1;
  const XlaOp x =
      ConvertElementType(Collapse(StackLast(bytes), {last, last + 1}), kBF16);
  const auto low = ctx.Attr<float>("min_range");
  const XlaOp result = x * ((ctx.Attr<float>("max_range") - low) / 255) + low;
  if (!ctx.Attr<bool>("transpose_output")) return ctx.Return(result);
  DimVector reversed = Sequence(packed.rank());
  absl::c_reverse(reversed);
  return ctx.Return(Transpose(result, reversed));
}

// --- Those that take scales and zero points.

struct Quantization {
  XlaOp scale;
  XlaOp zero_point;
  // The prefix of its attributes, such as "lhs_".
  std::string_view prefix;
};

int64_t AttrOf(const KernelContext& ctx, std::string_view prefix,
               std::string_view name) {
  return ctx.Attr<int64_t>(absl::StrCat(prefix, "quantization_", name));
}

// That of inputs `i` and `i + 1`, for an array of those dimensions.
absl::StatusOr<Quantization> ReadQuantization(const KernelContext& ctx, int i,
                                              std::string_view prefix,
                                              Dims dims) {
  const int64_t axis = AttrOf(ctx, prefix, "axis");
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp scale,
                           AlongAxis(ctx.Input(i), axis, dims, "the scales"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp zero_point,
      AlongAxis(ctx.Input(i + 1), axis, dims, "the zero points"));
  return Quantization{scale, zero_point, prefix};
}

XlaOp Centered(XlaOp x, const Quantization& quantization) {
  return ConvertElementType(x, kS32) - quantization.zero_point;
}

// Returns the s32 that are so many steps from the output's zero point.
absl::Status ReturnSteps(const KernelContext& ctx, XlaOp steps,
                         const Quantization& output) {
  const XlaOp sum = ConvertElementType(steps, kS64) +
                    ConvertElementType(output.zero_point, kS64);
  const auto bound = [&](std::string_view name) {
    return IntLike(sum, AttrOf(ctx, output.prefix, name));
  };
  return ReturnRounded(ctx, Max(Min(sum, bound("max_val")), bound("min_val")));
}

// Turns s32 steps of the f64 size `from` into those of `output`. As TensorFlow
// does, it multiplies by 31 bits of the ratio, and rounds halves up.
XlaOp Rescaled(XlaOp steps, XlaOp from, const Quantization& output) {
  const XlaOp ratio = Min(from / ConvertElementType(output.scale, kF64),
                          std::ldexp(1.0, 30) - 0.5);
  const XlaOp bits = BitcastConvertType(ratio, kS64);
  const auto number = [&](int64_t value) { return IntLike(bits, value); };
  constexpr int64_t kUnit = int64_t{1} << 52;
  const XlaOp mantissa = (bits & number(kUnit - 1)) | number(kUnit);
  const XlaOp factor = (mantissa + number(1 << 21)) >> number(22);
  const XlaOp shift = number(1022 + 31) - (bits >> number(52));
  const XlaOp kept_shift = Min(shift, 62);
  const XlaOp product =
      ConvertElementType(steps, kS64) * Select(Gt(shift, 62), 0, factor);
  const XlaOp rounded =
      (product + (number(1) << (kept_shift - 1))) >> kept_shift;
  return ConvertElementType(Clamp(std::numeric_limits<int32_t>::min(), rounded,
                                  std::numeric_limits<int32_t>::max()),
                            kS32);
}

XlaOp WideScale(const Quantization& quantization) {
  return ConvertElementType(quantization.scale, kF64);
}

absl::Status LowerQuantize(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization output,
                           ReadQuantization(ctx, 1, "", x.dims()));
  return ReturnSteps(
      ctx, ConvertElementType(Floor(x * (1 / output.scale) + 0.5), kS32),
      output);
}

absl::Status LowerUniformDequantize(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization input,
                           ReadQuantization(ctx, 1, "", x.dims()));
  return ctx.Return(ConvertElementType(Centered(x, input), kF32) * input.scale);
}

absl::Status LowerRequantize(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization input,
                           ReadQuantization(ctx, 1, "input_", x.dims()));
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization output,
                           ReadQuantization(ctx, 3, "output_", x.dims()));
  return ReturnSteps(
      ctx, Rescaled(Centered(x, input), WideScale(input), output), output);
}

absl::Status LowerClip(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const int64_t axis = AttrOf(ctx, "", "axis");
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp low,
                           AlongAxis(ctx.Input(1), axis, x.dims(), "min"));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp high,
                           AlongAxis(ctx.Input(2), axis, x.dims(), "max"));
  return ctx.Return(Min(Max(x, low), high));
}

// The two operands of a sum or a product, as steps from their zero points.
struct Operand {
  XlaOp steps;
  XlaOp scale;  // f64
};

absl::StatusOr<std::pair<Operand, Operand>> ReadOperands(
    const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const Quantization lhs,
      ReadQuantization(ctx, 2, "lhs_", ctx.InputShape(0).dims()));
  HLOPIPE_ASSIGN_OR_RETURN(
      const Quantization rhs,
      ReadQuantization(ctx, 4, "rhs_", ctx.InputShape(1).dims()));
  return std::pair(Operand{Centered(ctx.Input(0), lhs), WideScale(lhs)},
                   Operand{Centered(ctx.Input(1), rhs), WideScale(rhs)});
}

absl::Status LowerAdd(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto operands, ReadOperands(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(
      const DimVector dims,
      BroadcastDims(ctx.InputShape(0).dims(), ctx.InputShape(1).dims()));
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization output,
                           ReadQuantization(ctx, 6, "output_", dims));
  const auto rescaled = [&](const Operand& operand) {
    DimVector sizes(operand.scale.dims().begin(), operand.scale.dims().end());
    sizes.insert(sizes.begin(), dims.size() - sizes.size(), 1);
    return Rescaled(BroadcastTo(operand.steps, dims),
                    Reshape(operand.scale, sizes), output);
  };
  return ReturnSteps(ctx, rescaled(operands.first) + rescaled(operands.second),
                     output);
}

// `product` is that of the operands' steps. Only the right operand may have a
// scale for each of its features, its dimension `rhs_features`.
absl::Status ReturnProduct(const KernelContext& ctx,
                           const std::pair<Operand, Operand>& operands,
                           XlaOp product, int64_t rhs_features,
                           int64_t output_features) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  const int64_t rhs_axis = AttrOf(ctx, "rhs_", "axis");
  if (AttrOf(ctx, "lhs_", "axis") != -1 ||
      (rhs_axis != -1 && rhs_axis != rhs_features))
    return InvalidArgument("only the output features may differ in scale");
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rhs_scale,
                           AlongAxis(ConvertElementType(ctx.Input(4), kF64),
                                     rhs_axis == -1 ? -1 : output_features,
                                     product.dims(), "the scales"));
  HLOPIPE_ASSIGN_OR_RETURN(const Quantization output,
                           ReadQuantization(ctx, 6, "output_", product.dims()));
  return ReturnSteps(
      ctx, Rescaled(product, operands.first.scale * rhs_scale, output), output);
}

absl::Status LowerDot(KernelContext& ctx) {
  for (const XlaOp x : ctx.Inputs(0, 2))
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 2, "a factor"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto operands, ReadOperands(ctx));
  return ReturnProduct(ctx, operands,
                       Dot(operands.first.steps, operands.second.steps), 1, 1);
}

absl::StatusOr<ConvolutionDimensionNumbers> ReadDimensionNumbers(
    const KernelContext& ctx, int64_t rank) {
  const auto bytes = ctx.Attr<std::string_view>("dimension_numbers");
  if (bytes.empty()) return CreateDefaultConvDimensionNumbers(rank - 2);
  tf::UniformQuantizedConvolutionDimensionNumbersAttr given;
  if (!given.ParseFromString(bytes))
    return InvalidArgument("'dimension_numbers' cannot be parsed");
  const auto list = [](const auto& values) {
    return DimVector(values.begin(), values.end());
  };
  ConvolutionDimensionNumbers numbers = {
      given.input_batch_dimension(),
      given.input_feature_dimension(),
      list(given.input_spatial_dimensions()),
      given.kernel_output_feature_dimension(),
      given.kernel_input_feature_dimension(),
      list(given.kernel_spatial_dimensions()),
      given.output_batch_dimension(),
      given.output_feature_dimension(),
      list(given.output_spatial_dimensions())};
  for (const DimVector& spatial :
       {numbers.input_spatial_dimensions, numbers.kernel_spatial_dimensions}) {
    if (spatial.size() != rank - 2 ||
        absl::c_any_of(spatial, [&](int64_t d) { return d < 0 || d >= rank; }))
      return InvalidArgument("'dimension_numbers' is not for rank ", rank);
  }
  return numbers;
}

// An attribute with a positive number for each of `count` dimensions.
absl::StatusOr<DimVector> Factors(const KernelContext& ctx,
                                  std::string_view name, int64_t count) {
  DimVector factors = ctx.Attr<DimVector>(name);
  if (factors.empty()) factors.resize(count, 1);
  if (factors.size() == count && absl::c_all_of(factors, [](int64_t factor) {
        return factor > 0 && factor < (1 << 14);
      }))
    return factors;
  return InvalidArgument("'", name, "' must be ", count, " small factors");
}

DimVector Dilated(DimVector sizes, Dims dilations) {
  for (int64_t d = 0; d < sizes.size(); ++d)
    sizes[d] = sizes[d] == 0 ? 0 : (sizes[d] - 1) * dilations[d] + 1;
  return sizes;
}

absl::Status LowerConvolution(KernelContext& ctx) {
  const XlaOp lhs = ctx.Input(0);
  const XlaOp rhs = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(lhs, 2, "lhs"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(rhs, lhs.rank(), "rhs"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto operands, ReadOperands(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const ConvolutionDimensionNumbers numbers,
                           ReadDimensionNumbers(ctx, lhs.rank()));
  const int64_t count = lhs.rank() - 2;
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector strides,
                           Factors(ctx, "window_strides", count));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector lhs_dilation,
                           Factors(ctx, "lhs_dilation", count));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector rhs_dilation,
                           Factors(ctx, "rhs_dilation", count));
  std::vector<std::pair<int64_t, int64_t>> padding;
  const auto kind = ctx.Attr<std::string_view>("padding");
  const auto amounts = ctx.Attr<DimVector>("explicit_padding");
  if (kind == "SAME") {
    padding =
        MakePadding(Dilated(Pick(lhs.dims(), numbers.input_spatial_dimensions),
                            lhs_dilation),
                    Dilated(Pick(rhs.dims(), numbers.kernel_spatial_dimensions),
                            rhs_dilation),
                    strides, Padding::kSame);
  } else if (kind == "EXPLICIT" && amounts.size() == 2 * count) {
    for (int64_t d = 0; d < count; ++d)
      padding.emplace_back(amounts[2 * d], amounts[2 * d + 1]);
  } else if (kind != "VALID") {
    return InvalidArgument("the padding must be SAME, VALID, or EXPLICIT with ",
                           2 * count, " amounts");
  }
  const XlaOp product =
      ConvGeneralDilated(operands.first.steps, operands.second.steps, strides,
                         padding, lhs_dilation, rhs_dilation, numbers,
                         ctx.Attr<int64_t>("feature_group_count"),
                         ctx.Attr<int64_t>("batch_group_count"));
  return ReturnProduct(ctx, operands, product,
                       numbers.kernel_output_feature_dimension,
                       numbers.output_feature_dimension);
}

}  // namespace

void AddQuantizedKernels(KernelRegistry& kernels) {
  kernels.Add("Dequantize", LowerDequantize);
  kernels.Add("UniformDequantize", LowerUniformDequantize);
  kernels.Add("UniformQuantize", LowerQuantize);
  kernels.Add("UniformQuantizedAdd", LowerAdd);
  kernels.Add("UniformQuantizedClipByValue", LowerClip);
  kernels.Add("UniformQuantizedConvolution", LowerConvolution);
  kernels.Add("UniformQuantizedDot", LowerDot);
  kernels.Add("UniformRequantize", LowerRequantize);
  kernels.Add("XlaDequantize", LowerPackedDequantize);
}

}  // namespace hlopipe::kernels
