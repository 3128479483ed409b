// Elementwise functions of one operand, and casts.

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/elementwise.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/layers.h"
#include "hlo/base/errors.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

XlaOp RoundToEven(XlaOp x) {
  return IsFloat(x.type()) ? RoundNearestEven(x) : x;
}

XlaOp CountOnes(XlaOp x) {
  return ConvertElementType(PopulationCount(x), ElementType::kU8);
}

XlaOp SignOf(XlaOp x) { return Sign(WithoutNegativeZero(x)); }

// TensorFlow takes the negative real axis from above, whatever the sign of the
// imaginary zero.
XlaOp ReciprocalRoot(XlaOp x) {
  return Rsqrt(
      IsComplex(x.type()) ? Complex(Real(x), WithoutNegativeZero(Imag(x))) : x);
}

// Clears the bits of the mantissa that `type` has no room for.
XlaOp TruncateMantissa(XlaOp x, ElementType type) {
  if (!IsFloat(x.type())) return x;
  const int excess = Info(x.type()).mantissa_bits - Info(type).mantissa_bits;
  if (excess <= 0) return x;
  const ElementType bits = IntegerType(BitWidth(x.type()), /*is_signed=*/true);
  const XlaOp mask = IntConstant(x.builder(), bits, -(int64_t{1} << excess));
  return Select(
      IsNan(x), x,
      BitcastConvertType(BitcastConvertType(x, bits) & mask, x.type()));
}

// Whether a cast to that type of floats heeds `Truncate`. TensorFlow's always
// rounds to bf16, unless it starts from f32.
bool CanTruncate(ElementType from, ElementType to) {
  return IsFloat(to) && (to != ElementType::kBF16 || from == ElementType::kF32);
}

absl::Status LowerCast(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  const ElementType type = ctx.OutputType();
  if (!IsArrayType(type)) return Unimplemented("DstT is not a type of numbers");
  if (const ElementType part = ComponentType(type);
      ctx.Attr<bool>("Truncate") && CanTruncate(x.type(), part)) {
    x = IsComplex(x.type()) ? Complex(TruncateMantissa(Real(x), part),
                                      TruncateMantissa(Imag(x), part))
                            : TruncateMantissa(x, part);
  }
  // HLO would saturate. In TensorFlow a narrow integer wraps: 256.0 is 0 in u8.
  if (IsFloat(ComponentType(x.type())) && IsInteger(type) &&
      BitWidth(type) < 32)
    x = ConvertElementType(x, ElementType::kS32);
  return ctx.Return(ConvertElementType(x, type));
}

// HLO casts no bits to or from a complex type, so those pass through pairs of
// their parts.
absl::Status LowerBitcast(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  const ElementType type = ctx.OutputType();
  if (x.type() == type) return ctx.Return(x);
  const int from = ByteWidth(x.type());
  const int to = ByteWidth(type);
  DimVector dims(x.dims().begin(), x.dims().end());
  if (from > to) dims.push_back(from / to);
  if (from < to) {
    if (dims.empty() || dims.back() != to / from)
      return InvalidArgument("to become ", type, ", ", x.shape(),
                             " needs a last dimension of ", to / from);
    dims.pop_back();
  }
  if (!IsComplex(x.type()) && !IsComplex(type))
    return ctx.Return(BitcastConvertType(x, type));

  if (IsComplex(x.type())) x = StackLast({Real(x), Imag(x)});
  const ElementType part = ComponentType(type);
  if (IsComplex(type)) dims.push_back(2);
  DimVector grouped = dims;
  grouped.push_back(ByteWidth(part));
  x = BitcastConvertType(
      Reshape(BitcastConvertType(x, ElementType::kU8), grouped), part);
  x = Reshape(x, dims);
  if (!IsComplex(type)) return ctx.Return(x);
  const int64_t last = std::ssize(dims) - 1;
  return ctx.Return(Complex(SliceAt(x, last, 0), SliceAt(x, last, 1)));
}

absl::Status LowerBucketize(KernelContext& ctx) {
  const auto boundaries = ctx.Attr<std::vector<float>>("boundaries");
  if (!absl::c_is_sorted(boundaries))
    return InvalidArgument("the boundaries are not sorted");
  const XlaOp input = ctx.Input(0);
  const XlaOp x = IsFloat(input.type())
                      ? input
                      : ConvertElementType(input, ElementType::kF32);
  const XlaOp edges = ConvertElementType(
      ConstantR1<float>(ctx.builder(), boundaries), x.type());
  const XlaOp passed =
      Not(Lt(Broadcast(x, {std::ssize(boundaries)}), edges, {0}));
  return ctx.Return(
      SumOver(ConvertElementType(passed, ElementType::kS32), {0}));
}

XlaOp Reciprocal(XlaOp x) { return 1 / x; }

// The ops of which TensorFlow's optimizer may make one _UnaryOpsComposition.
constexpr std::pair<std::string_view, UnaryFormula> kComposable[] = {
    {"Abs", Abs},
    {"Acos", ArcCos},
    {"Acosh", ArCosh},
    {"Asin", ArcSin},
    {"Asinh", ArSinh},
    {"Atan", ArcTan},
    {"Atanh", ArTanh},
    {"Ceil", Ceil},
    {"Cos", Cos},
    {"Cosh", HyperbolicCos},
    {"Elu", Elu},
    {"Exp", Exp},
    {"Expm1", Expm1},
    {"Floor", Floor},
    {"Inv", Reciprocal},
    {"Log", Log},
    {"Log1p", Log1p},
    {"Neg", Neg},
    {"Reciprocal", Reciprocal},
    {"Relu", Relu},
    {"Relu6", Relu6},
    {"Rint", RoundToEven},
    {"Round", RoundToEven},
    {"Rsqrt", ReciprocalRoot},
    {"Selu", Selu},
    {"Sigmoid", Sigmoid},
    {"Sin", Sin},
    {"Sinh", HyperbolicSin},
    {"Sqrt", Sqrt},
    {"Square", Square},
    {"Tan", Tan},
    {"Tanh", Tanh},
};

absl::Status LowerComposition(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  for (const std::string_view name :
       ctx.Attr<std::vector<std::string_view>>("op_names")) {
    const auto* step = absl::c_find_if(
        kComposable, [&](const auto& row) { return row.first == name; });
    if (step == std::end(kComposable))
      return InvalidArgument("the op '", name, "' cannot be composed");
    x = step->second(x);
  }
  return ctx.Return(x);
}

}  // namespace

void AddUnaryKernels(KernelRegistry& kernels) {
  for (const auto& [op, formula] : kComposable) kernels.Add(op, Unary(formula));
  kernels.Add("_UnaryOpsComposition", LowerComposition);

  kernels.Add("Sign", Unary(SignOf));
  kernels.Add("Erf", Unary(Erf));
  kernels.Add("BesselI0e", Unary(BesselI0e));
  kernels.Add("BesselI1e", Unary(BesselI1e));
  kernels.Add("Digamma", Unary(Digamma));
  kernels.Add("Erfc", Unary(Erfc));
  kernels.Add("Erfinv", Unary(Erfinv));
  kernels.Add("Lgamma", Unary(Lgamma));
  kernels.Add("Ndtri", Unary(Ndtri));

  kernels.Add("IsFinite", Unary(IsFinite));
  kernels.Add("IsInf", Unary(IsInf));
  kernels.Add("IsNan", Unary(IsNan));
  kernels.Add("Invert", Unary(Not));
  kernels.Add("LogicalNot", Unary(Not));
  kernels.Add("PopulationCount", Unary(CountOnes));

  kernels.Add("Angle", Unary([](XlaOp z) { return Atan2(Imag(z), Real(z)); }));
  kernels.Add("ComplexAbs", Unary(Abs));
  kernels.Add("Conj", Unary(Conj));
  kernels.Add("Imag", Unary(Imag));
  kernels.Add("Real", Unary(Real));

  kernels.Add("Bitcast", LowerBitcast);
  kernels.Add("Bucketize", LowerBucketize);
  kernels.Add("Cast", LowerCast);
}

}  // namespace hlopipe::kernels
