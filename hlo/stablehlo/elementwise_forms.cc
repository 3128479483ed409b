// Ops whose every element depends on the same element of the operands.

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/field.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// A pred has eight bits in HLO, and one in StableHLO.
bool ChangesPred(ElementType from, ElementType to) {
  return (from == ElementType::kPred) != (to == ElementType::kPred);
}

void ReadBitcastConvert(OpImport& op) {
  if (ChangesPred(op.Operand(0).type(), op.ResultShape().type()))
    return op.Fail(Unimplemented("HLO has no form for the bits of an i1"));
  op.Emit();
}

absl::Status WriteBitcastConvert(OpExport& op) {
  if (ChangesPred(op.hlo()->operand(0)->type(), op.hlo()->type()))
    return NoForm("the bits of a pred");
  return op.Emit();
}

bool LeavesComplex(ElementType from, ElementType to) {
  return IsComplex(from) && !IsComplex(to);
}

// StableHLO ignores the imaginary part, even for a pred.
void ReadConvert(OpImport& op) {
  if (op.num_operands() != 1 ||
      !LeavesComplex(op.Operand(0).type(), op.ResultShape().type()))
    return op.Emit();
  op.Emit({Real(op.Operand(0))});
}

absl::Status WriteConvert(OpExport& op) {
  const Shape from = op.hlo()->operand(0)->shape();
  if (!LeavesComplex(from.type(), op.hlo()->type())) return op.Emit();
  op.StandIn();
  if (op.hlo()->type() != ElementType::kPred) return op.Emit();
  // In HLO it is true unless both parts are zero.
  return op.Emit({op.Adapt("stablehlo.abs", {op.Operand(0)},
                           from.WithElementType(ComponentType(from.type())))});
}

constexpr std::string_view kAccuracy = "result_accuracy";

void ReadInexact(OpImport& op) {
  if (op.Find(kAccuracy) == nullptr) return op.Emit();
  const AttributeReader said = op.Nested(kAccuracy);
  const auto real = [&](std::string_view name) {
    const Attr found = said.Find(name, AttrKind::kFloat);
    return ExactDouble{found != nullptr ? found->real : 0};
  };
  const std::string_view mode = said.Get("mode", AttrKind::kDialect)->text;
  ResultAccuracy accuracy = {.highest = mode == "HIGHEST"};
  if (mode == "TOLERANCE")
    accuracy.tolerance = {real("atol"), real("rtol"), said.Int("ulps", 0)};
  op.Set(field::kResultAccuracy, op.context().InternRecord(accuracy));
  op.Emit();
}

Attr Accuracy(AttributeWriter& make, const ResultAccuracy& accuracy) {
  constexpr std::string_view kDialect = "stablehlo.";
  const auto mode = [&](std::string_view name) {
    return make.Enum(kDialect, "result_accuracy_mode", name);
  };
  if (!accuracy.tolerance)
    return make.Struct(kDialect, kAccuracy, {{"mode", mode("HIGHEST")}});
  const auto [atol, rtol, ulps] = *accuracy.tolerance;
  return make.Struct(kDialect, kAccuracy,
                     {{"atol", make.Float(atol.value, ElementType::kF64)},
                      {"rtol", make.Float(rtol.value, ElementType::kF64)},
                      {"ulps", make.Int(ulps)},
                      {"mode", mode("TOLERANCE")}});
}

absl::Status WriteInexact(OpExport& op) {
  const ResultAccuracy* accuracy = op.Get(field::kResultAccuracy);
  if (accuracy != nullptr) op.Set(kAccuracy, Accuracy(op.make(), *accuracy));
  // CHLO has no accuracies, and XLA cannot spell it out for dynamic shapes.
  if (std::string_view name = op.op();
      (accuracy != nullptr || op.shape().is_dynamic()) &&
      absl::ConsumePrefix(&name, "chlo."))
    op.SetOp(op.exporter().tree().Name(absl::StrCat("mhlo.", name))->text);
  return op.Emit();
}

constexpr FieldAttribute kOrder =
    Enumerated("compare_type", Field::kComparisonType, "comparison_type");

void ReadCompare(OpImport& op) {
  const ElementType type = op.Operand(0).type();
  const std::string_view own = IsFloat(type) || IsComplex(type) ? "FLOAT"
                               : IsSigned(type)                 ? "SIGNED"
                                                                : "UNSIGNED";
  if (const Attr order = op.Find(kOrder.name);
      order != nullptr && order->text != own && order->text != "NOTYPE")
    ReadFields(op, {kOrder});
  op.Emit();
}

absl::Status WriteCompare(OpExport& op) {
  if (op.Has(Field::kComparisonType)) WriteFields(op, {kOrder});
  return op.Emit();
}

constexpr Form Inexact(Opcode opcode, std::string_view op) {
  return {opcode, op, {}, ReadInexact, WriteInexact};
}

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
    {kAbs, "stablehlo.abs"},
    Inexact(kAcos, "chlo.acos"),
    Inexact(kAcosh, "chlo.acosh"),
    {kAdd, "stablehlo.add"},
    {kAnd, "stablehlo.and"},
    Inexact(kAsin, "chlo.asin"),
    Inexact(kAsinh, "chlo.asinh"),
    {kAtan2, "stablehlo.atan2"},
    Inexact(kAtanh, "chlo.atanh"),
    {kBitcastConvert, "stablehlo.bitcast_convert", {}, ReadBitcastConvert,
     WriteBitcastConvert},
    Inexact(kCbrt, "stablehlo.cbrt"),
    {kCeil, "stablehlo.ceil"},
    {kClamp, "stablehlo.clamp"},
    {kClz, "stablehlo.count_leading_zeros"},
    {kCompare, "stablehlo.compare",
     {Enumerated("comparison_direction", Field::kDirection,
                 "comparison_direction")},
     ReadCompare, WriteCompare},
    {kComplex, "stablehlo.complex"},
    {kConvert, "stablehlo.convert", {}, ReadConvert, WriteConvert},
    Inexact(kCos, "stablehlo.cosine"),
    Inexact(kCosh, "chlo.cosh"),
    {kDivide, "stablehlo.divide"},
    Inexact(kErf, "chlo.erf"),
    Inexact(kExp, "stablehlo.exponential"),
    Inexact(kExpm1, "stablehlo.exponential_minus_one"),
    {kFloor, "stablehlo.floor"},
    {kImag, "stablehlo.imag"},
    {kIsFinite, "stablehlo.is_finite"},
    Inexact(kLog, "stablehlo.log"),
    Inexact(kLog1p, "stablehlo.log_plus_one"),
    Inexact(kLogistic, "stablehlo.logistic"),
    {kMaximum, "stablehlo.maximum"},
    {kMinimum, "stablehlo.minimum"},
    {kMulhi, "chlo.mulhi"},
    {kMultiply, "stablehlo.multiply"},
    {kNegate, "stablehlo.negate"},
    {kNot, "stablehlo.not"},
    {kOr, "stablehlo.or"},
    {kPopulationCount, "stablehlo.popcnt"},
    {kPower, "stablehlo.power"},
    {kReal, "stablehlo.real"},
    {kReducePrecision, "stablehlo.reduce_precision",
     {{"exponent_bits", Field::kExponentBits, FieldAttribute::kI32},
      {"mantissa_bits", Field::kMantissaBits, FieldAttribute::kI32}}},
    {kRemainder, "stablehlo.remainder"},
    {kRoundNearestAfz, "stablehlo.round_nearest_afz"},
    {kRoundNearestEven, "stablehlo.round_nearest_even"},
    Inexact(kRsqrt, "stablehlo.rsqrt"),
    {kSelect, "stablehlo.select"},
    {kShiftLeft, "stablehlo.shift_left"},
    {kShiftRightArithmetic, "stablehlo.shift_right_arithmetic"},
    {kShiftRightLogical, "stablehlo.shift_right_logical"},
    {kSign, "stablehlo.sign"},
    Inexact(kSin, "stablehlo.sine"),
    Inexact(kSinh, "chlo.sinh"),
    Inexact(kSqrt, "stablehlo.sqrt"),
    {kStochasticConvert, "mhlo.stochastic_convert"},
    {kSubtract, "stablehlo.subtract"},
    Inexact(kTan, "stablehlo.tan"),
    {kTan, "chlo.tan", {}, ReadOp, nullptr},
    Inexact(kTanh, "stablehlo.tanh"),
    {kXor, "stablehlo.xor"},
};
// clang-format on

}  // namespace

absl::Span<const Form> ElementwiseForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
