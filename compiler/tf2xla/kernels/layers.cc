#include "compiler/tf2xla/kernels/layers.h"

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::kernels {
namespace {

absl::Status ExpectPerChannel(XlaOp x, XlaOp values, int64_t dimension,
                              std::string_view what) {
  HLOPIPE_RETURN_IF_ERROR(x.builder()->first_error());
  return ExpectDims(values, {x.dim(dimension)}, what);
}

XlaOp ExactGelu(XlaOp x) {
  return x * 0.5 * (Erf(x * (std::numbers::sqrt2 / 2)) + 1);
}

XlaOp ApproximateGelu(XlaOp x) {
  const double scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * 0.5 * (Tanh((x * x * 0.044715 + 1) * x * scale) + 1);
}

absl::StatusOr<XlaOp> Activate(const KernelContext& ctx, std::string_view name,
                               XlaOp x) {
  if (name == "Relu") return Relu(x);
  if (name == "Relu6") return Relu6(x);
  if (name == "LeakyRelu")
    return LeakyRelu(x, ctx.Attr<float>("leakyrelu_alpha"));
  if (name == "Elu") return Elu(x);
  if (name == "Sigmoid") return Sigmoid(x);
  if (name == "Tanh") return Tanh(x);
  if (name == "GeluExact") return Widened(ExactGelu, x);
  if (name == "GeluApproximate") return Widened(ApproximateGelu, x);
  return Unimplemented("the fused op '", name, "' is not supported");
}

}  // namespace

XlaOp Relu(XlaOp x) { return Max(x, 0); }
XlaOp Relu6(XlaOp x) { return Clamp(0, x, 6); }
XlaOp LeakyRelu(XlaOp x, float alpha) { return Select(Gt(x, 0), x, x * alpha); }
XlaOp Elu(XlaOp x) { return Select(Gt(x, 0), x, Expm1(x)); }
XlaOp Selu(XlaOp x) {
  return Select(Gt(x, 0), x * kSeluScale, Expm1(x) * kSeluFloor);
}
XlaOp Sigmoid(XlaOp x) {
  return IsComplex(x.type()) ? 1 / (Exp(-x) + 1) : Logistic(x);
}

absl::StatusOr<XlaOp> AddBias(XlaOp x, XlaOp bias, int64_t dimension) {
  HLOPIPE_RETURN_IF_ERROR(ExpectPerChannel(x, bias, dimension, "the bias"));
  return Add(x, bias, {dimension});
}

absl::StatusOr<XlaOp> Normalize(XlaOp x, XlaOps parameters, float epsilon,
                                int64_t dimension) {
  constexpr std::string_view kNames[] = {"the scale", "the offset", "the mean",
                                         "the variance"};
  for (int i = 0; i < 4; ++i)
    HLOPIPE_RETURN_IF_ERROR(
        ExpectPerChannel(x, parameters[i], dimension, kNames[i]));
  const XlaOp factor =
      Widen(parameters[0]) * Rsqrt(Widen(parameters[3]) + epsilon);
  const XlaOp centered = Sub(Widen(x), Widen(parameters[2]), {dimension});
  return ConvertElementType(Add(Mul(centered, factor, {dimension}),
                                Widen(parameters[1]), {dimension}),
                            x.type());
}

absl::StatusOr<XlaOp> ApplyFusedOps(const KernelContext& ctx, XlaOp x,
                                    int64_t feature_dimension) {
  const auto ops = ctx.Attr<std::vector<std::string_view>>("fused_ops");
  const std::vector<XlaOp> inputs = ctx.Inputs(2);
  XlaOps rest = inputs;
  for (const std::string_view op : ops) {
    const size_t arity =
        op == "FusedBatchNorm" ? 4 : op == "BiasAdd" || op == "Add";
    if (rest.size() < arity)
      return InvalidArgument("the fused op ", op, " lacks arguments");
    if (op == "FusedBatchNorm") {
      HLOPIPE_ASSIGN_OR_RETURN(
          x, Normalize(x, rest, ctx.Attr<float>("epsilon"), feature_dimension));
    } else if (op == "BiasAdd") {
      HLOPIPE_ASSIGN_OR_RETURN(x, AddBias(x, rest[0], feature_dimension));
    } else if (op == "Add") {
      x = x + BroadcastTo(rest[0], x.dims());
    } else {
      HLOPIPE_ASSIGN_OR_RETURN(x, Activate(ctx, op, x));
    }
    rest.remove_prefix(arity);
  }
  if (!rest.empty())
    return InvalidArgument("no fused op takes the last ", rest.size(),
                           " arguments");
  return x;
}

}  // namespace hlopipe::kernels
