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
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::stablehlo_internal {
namespace {

std::string AccuracyText(const ResultAccuracy& accuracy) {
  constexpr std::string_view kMode = "mode = #stablehlo.result_accuracy_mode";
  if (!accuracy.tolerance)
    return absl::StrCat(kMode, accuracy.highest ? "<HIGHEST>" : "<DEFAULT>");
  const auto [atol, rtol, ulps] = *accuracy.tolerance;
  return absl::StrFormat("atol = %.16e, rtol = %.16e, ulps = %d, %s<TOLERANCE>",
                         atol.value, rtol.value, ulps, kMode);
}

// A pred has eight bits in HLO, and one in StableHLO.
absl::Status EmitBitcastConvert(Translation& t) {
  if ((t.hlo()->type() == ElementType::kPred) !=
      (t.hlo()->operand(0)->type() == ElementType::kPred))
    return NoForm("the bits of a pred");
  return t.Emit();
}

absl::Status EmitInexact(Translation& t) {
  if (const ResultAccuracy* accuracy = t.Get(field::kResultAccuracy)) {
    t.Set("result_accuracy",
          DialectAttr(
              t.builder(), "stablehlo",
              absl::StrCat("result_accuracy<", AccuracyText(*accuracy), ">")));
  }
  return t.Emit();
}

absl::Status EmitCompare(Translation& t) {
  t.SetEnum("comparison_direction", "comparison_direction", Field::kDirection);
  if (t.Has(Field::kComparisonType))
    t.SetEnum("compare_type", "comparison_type", Field::kComparisonType);
  return t.Emit();
}

using enum Opcode;

// What StableHLO lacks is MHLO: XLA would take CHLO apart, and lose its hints.
constexpr Form kForms[] = {
    {kAbs, "stablehlo.abs"},
    {kAcos, "mhlo.acos", EmitInexact},
    {kAcosh, "mhlo.acosh", EmitInexact},
    {kAdd, "stablehlo.add"},
    {kAnd, "stablehlo.and"},
    {kAsin, "mhlo.asin", EmitInexact},
    {kAsinh, "mhlo.asinh", EmitInexact},
    {kAtan2, "stablehlo.atan2"},
    {kAtanh, "mhlo.atanh", EmitInexact},
    {kBitcastConvert, "stablehlo.bitcast_convert", EmitBitcastConvert},
    {kCbrt, "stablehlo.cbrt", EmitInexact},
    {kCeil, "stablehlo.ceil"},
    {kClamp, "stablehlo.clamp"},
    {kClz, "stablehlo.count_leading_zeros"},
    {kCompare, "stablehlo.compare", EmitCompare},
    {kComplex, "stablehlo.complex"},
    {kConvert, "stablehlo.convert"},
    {kCos, "stablehlo.cosine", EmitInexact},
    {kCosh, "mhlo.cosh", EmitInexact},
    {kDivide, "stablehlo.divide"},
    {kErf, "mhlo.erf", EmitInexact},
    {kExp, "stablehlo.exponential", EmitInexact},
    {kExpm1, "stablehlo.exponential_minus_one", EmitInexact},
    {kFloor, "stablehlo.floor"},
    {kImag, "stablehlo.imag"},
    {kIsFinite, "stablehlo.is_finite"},
    {kLog, "stablehlo.log", EmitInexact},
    {kLog1p, "stablehlo.log_plus_one", EmitInexact},
    {kLogistic, "stablehlo.logistic", EmitInexact},
    {kMaximum, "stablehlo.maximum"},
    {kMinimum, "stablehlo.minimum"},
    {kMulhi, "mhlo.mulhi"},
    {kMultiply, "stablehlo.multiply"},
    {kNegate, "stablehlo.negate"},
    {kNot, "stablehlo.not"},
    {kOr, "stablehlo.or"},
    {kPopulationCount, "stablehlo.popcnt"},
    {kPower, "stablehlo.power"},
    {kReal, "stablehlo.real"},
    {kReducePrecision,
     "stablehlo.reduce_precision",
     EmitOp,
     {{"exponent_bits", Field::kExponentBits, CopiedField::kI32},
      {"mantissa_bits", Field::kMantissaBits, CopiedField::kI32}}},
    {kRemainder, "stablehlo.remainder"},
    {kRoundNearestAfz, "stablehlo.round_nearest_afz"},
    {kRoundNearestEven, "stablehlo.round_nearest_even"},
    {kRsqrt, "stablehlo.rsqrt", EmitInexact},
    {kSelect, "stablehlo.select"},
    {kShiftLeft, "stablehlo.shift_left"},
    {kShiftRightArithmetic, "stablehlo.shift_right_arithmetic"},
    {kShiftRightLogical, "stablehlo.shift_right_logical"},
    {kSign, "stablehlo.sign"},
    {kSin, "stablehlo.sine", EmitInexact},
    {kSinh, "mhlo.sinh", EmitInexact},
    {kSqrt, "stablehlo.sqrt", EmitInexact},
    {kStochasticConvert, "mhlo.stochastic_convert"},
    {kSubtract, "stablehlo.subtract"},
    {kTan, "stablehlo.tan", EmitInexact},
    {kTanh, "stablehlo.tanh", EmitInexact},
    {kXor, "stablehlo.xor"},
};

}  // namespace

absl::Span<const Form> ElementwiseForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
