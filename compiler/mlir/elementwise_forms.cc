// Ops whose every element depends on the same element of the operands.

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/forms.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/text/codec.h"
#include "hlo/text/field_parts.h"

namespace hlopipe::stablehlo_internal {
namespace {

std::string AccuracyText(const ResultAccuracy& accuracy) {
  constexpr std::string_view kMode = "mode = #stablehlo.result_accuracy_mode";
  if (!accuracy.tolerance)
    return absl::StrCat(kMode, accuracy.highest ? "<HIGHEST>" : "<DEFAULT>");
  const auto [atol, rtol, ulps] = *accuracy.tolerance;
  return absl::StrFormat("atol = %.16e, rtol = %.16e, ulps = %d, %s<TOLERANCE>",
                         atol, rtol, ulps, kMode);
}

absl::Status EmitInexact(Translation& t) {
  if (t.Has(Field::kResultAccuracy)) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const ResultAccuracy accuracy,
        FromText<ResultAccuracy>(t.Get(field::kResultAccuracy)));
    t.Set("result_accuracy",
          DialectAttr(
              t.builder(), "stablehlo",
              absl::StrCat("result_accuracy<", AccuracyText(accuracy), ">")));
  }
  return EmitInOnePrecision(t);
}

absl::Status EmitCompare(Translation& t) {
  t.SetEnum("comparison_direction", "comparison_direction", Field::kDirection);
  if (t.Has(Field::kComparisonType))
    t.SetEnum("compare_type", "comparison_type", Field::kComparisonType);
  const Shape lhs = t.hlo()->operand(0)->shape();
  const Shape rhs = t.hlo()->operand(1)->shape();
  ElementType common = ElementType::kF32;
  if (ConvertsExactly(lhs.type(), rhs.type())) common = rhs.type();
  if (ConvertsExactly(rhs.type(), lhs.type())) common = lhs.type();
  return t.Emit({t.Convert(t.Operand(0), lhs, common),
                 t.Convert(t.Operand(1), rhs, common)});
}

using enum Opcode;

// What StableHLO lacks is MHLO: XLA would take CHLO apart, and lose its hints.
constexpr Form kForms[] = {
    {kAbs, "stablehlo.abs", EmitInOnePrecision},
    {kAcos, "mhlo.acos", EmitInexact},
    {kAcosh, "mhlo.acosh", EmitInexact},
    {kAdd, "stablehlo.add", EmitInOnePrecision},
    {kAnd, "stablehlo.and"},
    {kAsin, "mhlo.asin", EmitInexact},
    {kAsinh, "mhlo.asinh", EmitInexact},
    {kAtan2, "stablehlo.atan2", EmitInOnePrecision},
    {kAtanh, "mhlo.atanh", EmitInexact},
    {kBitcastConvert, "stablehlo.bitcast_convert"},
    {kCbrt, "stablehlo.cbrt", EmitInexact},
    {kCeil, "stablehlo.ceil", EmitInOnePrecision},
    {kClamp, "stablehlo.clamp", EmitInOnePrecision},
    {kClz, "stablehlo.count_leading_zeros"},
    {kCompare, "stablehlo.compare", EmitCompare},
    {kComplex, "stablehlo.complex"},
    {kConvert, "stablehlo.convert"},
    {kCos, "stablehlo.cosine", EmitInexact},
    {kCosh, "mhlo.cosh", EmitInexact},
    {kDivide, "stablehlo.divide", EmitInOnePrecision},
    {kErf, "mhlo.erf", EmitInexact},
    {kExp, "stablehlo.exponential", EmitInexact},
    {kExpm1, "stablehlo.exponential_minus_one", EmitInexact},
    {kFloor, "stablehlo.floor", EmitInOnePrecision},
    {kImag, "stablehlo.imag"},
    {kIsFinite, "stablehlo.is_finite"},
    {kLog, "stablehlo.log", EmitInexact},
    {kLog1p, "stablehlo.log_plus_one", EmitInexact},
    {kLogistic, "stablehlo.logistic", EmitInexact},
    {kMaximum, "stablehlo.maximum", EmitInOnePrecision},
    {kMinimum, "stablehlo.minimum", EmitInOnePrecision},
    {kMulhi, "mhlo.mulhi"},
    {kMultiply, "stablehlo.multiply", EmitInOnePrecision},
    {kNegate, "stablehlo.negate", EmitInOnePrecision},
    {kNot, "stablehlo.not"},
    {kOr, "stablehlo.or"},
    {kPopulationCount, "stablehlo.popcnt"},
    {kPower, "stablehlo.power", EmitInOnePrecision},
    {kReal, "stablehlo.real"},
    {kReducePrecision,
     "stablehlo.reduce_precision",
     EmitInOnePrecision,
     {{"exponent_bits", Field::kExponentBits, CopiedField::kI32},
      {"mantissa_bits", Field::kMantissaBits, CopiedField::kI32}}},
    {kRemainder, "stablehlo.remainder", EmitInOnePrecision},
    {kRoundNearestAfz, "stablehlo.round_nearest_afz", EmitInOnePrecision},
    {kRoundNearestEven, "stablehlo.round_nearest_even", EmitInOnePrecision},
    {kRsqrt, "stablehlo.rsqrt", EmitInexact},
    {kSelect, "stablehlo.select", EmitInOnePrecision},
    {kShiftLeft, "stablehlo.shift_left"},
    {kShiftRightArithmetic, "stablehlo.shift_right_arithmetic"},
    {kShiftRightLogical, "stablehlo.shift_right_logical"},
    {kSign, "stablehlo.sign", EmitInOnePrecision},
    {kSin, "stablehlo.sine", EmitInexact},
    {kSinh, "mhlo.sinh", EmitInexact},
    {kSqrt, "stablehlo.sqrt", EmitInexact},
    {kStochasticConvert, "mhlo.stochastic_convert"},
    {kSubtract, "stablehlo.subtract", EmitInOnePrecision},
    {kTan, "stablehlo.tan", EmitInexact},
    {kTanh, "stablehlo.tanh", EmitInexact},
    {kXor, "stablehlo.xor"},
};

}  // namespace

absl::Span<const Form> ElementwiseForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
