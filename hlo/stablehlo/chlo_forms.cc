// The ops of CHLO that HLO has no opcode for. The others have their rows with
// the family of their opcode.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/elementwise.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/plumbing.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

using enum Opcode;

bool TakesOperands(OpImport& op, size_t count) {
  if (op.num_operands() != count) op.Refuse("must have ", count, " operands");
  return op.ok();
}

// --- Functions of their elements.

template <XlaOp (*kFunction)(XlaOp)>
void ReadUnary(OpImport& op) {
  if (TakesOperands(op, 1)) op.Define(kFunction(op.Operand(0)));
}

template <XlaOp (*kFunction)(XlaOp, XlaOp)>
void ReadBinary(OpImport& op) {
  if (TakesOperands(op, 2)) op.Define(kFunction(op.Operand(0), op.Operand(1)));
}

// A float without infinities would round one to its largest value, or to NaN.
XlaOp IsAnyInf(XlaOp x) { return IsInf(Widen(x)); }
XlaOp IsNegInf(XlaOp x) { return Eq(Widen(x), -kInfinity); }
XlaOp IsPosInf(XlaOp x) { return Eq(Widen(x), kInfinity); }

// The real part of a product with itself cancels, and overflows too soon.
XlaOp AccurateSquare(XlaOp z) {
  if (!IsComplex(z.type())) return Square(z);
  const XlaOp x = Real(z);
  const XlaOp y = Imag(z);
  const XlaOp real =
      Select(IsFinite(x) & Eq(Abs(x), Abs(y)), 0, (x - y) * (x + y));
  return Complex(real, x * y * 2);
}

// The w for which asin(z) = atan2(Re z, Re w) ± i Im w.
XlaOp ArcSinKernel(XlaOp z) {
  const XlaOp real = Real(Sqrt(1 - z) * Sqrt(z + 1));
  return Complex(real, Abs(Imag(ArcSin(z))));
}

// --- Broadcasting.

// The one of lower rank gets the other's, along `broadcast_dimensions`.
void LineUp(OpImport& op, XlaOp& a, XlaOp& b) {
  const DimVector mapping = op.IntsOrNone("broadcast_dimensions");
  if (mapping.empty() || a.rank() == b.rank()) return;
  XlaOp& lower = a.rank() < b.rank() ? a : b;
  const Dims higher = a.rank() < b.rank() ? b.dims() : a.dims();
  DimVector dims(higher.begin(), higher.end());
  for (size_t i = 0; i < mapping.size() && i < lower.dims().size(); ++i) {
    if (mapping[i] >= 0 && mapping[i] < std::ssize(dims) && lower.dim(i) != 1)
      dims[mapping[i]] = lower.dim(i);
  }
  lower = BroadcastInDim(lower, dims, mapping);
}

// The op's `count` operands, grown to the same dimensions as by NumPy.
XlaOpList BroadcastOperands(OpImport& op, size_t count) {
  TakesOperands(op, count);
  XlaOpList operands;
  for (size_t i = 0; i < count; ++i) operands.push_back(op.Operand(i));
  for (const XlaOp x : operands) {
    if (IsUnbounded(x.shape()))
      op.Refuse("cannot tell whether ", x.shape(), " must grow");
  }
  if (count == 2) LineUp(op, operands[0], operands[1]);
  DimVector dims;
  for (const XlaOp x : operands) dims = op.Check(BroadcastDims(dims, x.dims()));
  for (XlaOp& x : operands) x = BroadcastTo(x, dims);
  return operands;
}

void ReadBroadcasting(OpImport& op) { op.Emit(BroadcastOperands(op, 2)); }

template <XlaOp (*kFunction)(XlaOp, XlaOp)>
void ReadBroadcasting(OpImport& op) {
  const XlaOpList operands = BroadcastOperands(op, 2);
  op.Define(kFunction(operands[0], operands[1]));
}

void ReadBroadcastCompare(OpImport& op) {
  if (const Attr type = op.Find("compare_type");
      type != nullptr && type->text == "TOTALORDER")
    op.Set(field::kComparisonType, ComparisonType::kTotalOrder);
  op.Emit(BroadcastOperands(op, 2));
}

void ReadBroadcastSelect(OpImport& op) { op.Emit(BroadcastOperands(op, 3)); }

constexpr Form Broadcasting(Opcode opcode, std::string_view op,
                            void (*read)(OpImport&) = ReadBroadcasting) {
  return {opcode, op, {}, read, nullptr};
}

// --- Constants.

// `#complex.number<:f32 1.0, 2.0>`, of which the tree has only the text.
XlaOp ComplexNumber(OpImport& op, Attr number, ElementType type) {
  const std::vector<std::string_view> words =
      absl::StrSplit(number->text, absl::ByAnyChar(" ,"), absl::SkipEmpty());
  double real = 0;
  double imaginary = 0;
  if (number->name != "complex.number" || words.size() != 3 ||
      !absl::SimpleAtod(words[1], &real) ||
      !absl::SimpleAtod(words[2], &imaginary) || words[1].starts_with("0x") ||
      words[2].starts_with("0x"))
    op.Refuse("'value' must be a number in decimal digits");
  const ElementType part = ComponentType(type);
  return Complex(ConstantR0WithType(op.builder(), part, real),
                 ConstantR0WithType(op.builder(), part, imaginary));
}

XlaOp Number(OpImport& op, ElementType type) {
  const Attr value = op.Find("value");
  if (value != nullptr && value->kind == AttrKind::kDialect)
    return ComplexNumber(op, value, type);
  if (value != nullptr && value->kind == AttrKind::kFloat)
    return ConstantR0WithType(op.builder(), type, value->real);
  return IntConstant(op.builder(), type, op.Int("value"));
}

void ReadConstantLike(OpImport& op) {
  const XlaOp like = op.Operand(0);
  XlaOp filled = Broadcast(Number(op, op.ResultShape().type()), like.dims());
  for (int64_t d = 0; d < like.rank(); ++d) {
    if (like.shape().is_dynamic_dim(d))
      filled = SetDimensionSize(filled, GetDimensionSize(like, d), d);
  }
  op.Define(filled);
}

// --- Composites.

// A portable artifact has no CHLO. It has these ops as composites, with all
// their attributes, hints too, among those of the composite.
constexpr std::string_view kWrappedOps[] = {
    "chlo.acos", "chlo.acosh", "chlo.asin",  "chlo.asinh", "chlo.atanh",
    "chlo.cosh", "chlo.erf",   "chlo.mulhi", "chlo.sinh",  "chlo.top_k"};

void ReadWrappedOp(OpImport& op) {
  const Attr said = op.Find("composite_attributes", AttrKind::kDictionary);
  const AttributeReader own(
      said != nullptr ? said->fields : mir::NamedAttributes(), op.builder());
  const Annotations annotations =
      op.importer().annotations().Read(own, nullptr);
  for (const auto& [key, value] : annotations.attributes)
    op.SetHint(key.view(), value.view());
  if (!annotations.sharding.empty()) op.SetSharding(annotations.sharding);
  if (const Form* form = FormToRead(op.String("name")))
    op.ReadAs(*form, own.attributes());
}

constexpr Form kWrappedOp = SpelledOut("stablehlo.composite", ReadWrappedOp);

constexpr Form kForms[] = {
    SpelledOut("chlo._asin_acos_kernel", ReadUnary<ArcSinKernel>),
    SpelledOut("chlo.atan", ReadUnary<ArcTan>),
    SpelledOut("chlo.bessel_i1e", ReadUnary<BesselI1e>),
    SpelledOut("chlo.conj", ReadUnary<Conj>),
    SpelledOut("chlo.digamma", ReadUnary<Digamma>),
    SpelledOut("chlo.erf_inv", ReadUnary<Erfinv>),
    SpelledOut("chlo.erfc", ReadUnary<Erfc>),
    SpelledOut("chlo.is_inf", ReadUnary<IsAnyInf>),
    SpelledOut("chlo.is_neg_inf", ReadUnary<IsNegInf>),
    SpelledOut("chlo.is_pos_inf", ReadUnary<IsPosInf>),
    SpelledOut("chlo.lgamma", ReadUnary<Lgamma>),
    SpelledOut("chlo.next_after", ReadBinary<NextAfter>),
    SpelledOut("chlo.polygamma", ReadBinary<Polygamma>),
    SpelledOut("chlo.square", ReadUnary<AccurateSquare>),
    SpelledOut("chlo.zeta", ReadBinary<Zeta>),

    Broadcasting(kAdd, "chlo.broadcast_add"),
    Broadcasting(kAnd, "chlo.broadcast_and"),
    Broadcasting(kAtan2, "chlo.broadcast_atan2"),
    Broadcasting(kComplex, "chlo.broadcast_complex"),
    Broadcasting(kDivide, "chlo.broadcast_divide"),
    Broadcasting(kMaximum, "chlo.broadcast_maximum"),
    Broadcasting(kMinimum, "chlo.broadcast_minimum"),
    Broadcasting(kMultiply, "chlo.broadcast_multiply"),
    Broadcasting(kOr, "chlo.broadcast_or"),
    Broadcasting(kPower, "chlo.broadcast_power"),
    Broadcasting(kRemainder, "chlo.broadcast_remainder"),
    Broadcasting(kSelect, "chlo.broadcast_select", ReadBroadcastSelect),
    Broadcasting(kShiftLeft, "chlo.broadcast_shift_left"),
    Broadcasting(kShiftRightArithmetic,
                 "chlo.broadcast_shift_right_arithmetic"),
    Broadcasting(kShiftRightLogical, "chlo.broadcast_shift_right_logical"),
    Broadcasting(kSubtract, "chlo.broadcast_subtract"),
    Broadcasting(kXor, "chlo.broadcast_xor"),
    {kCompare,
     "chlo.broadcast_compare",
     {Enumerated("comparison_direction", Field::kDirection,
                 "comparison_direction")},
     ReadBroadcastCompare,
     nullptr},
    SpelledOut("chlo.broadcast_next_after", ReadBroadcasting<NextAfter>),
    SpelledOut("chlo.broadcast_polygamma", ReadBroadcasting<Polygamma>),
    SpelledOut("chlo.broadcast_zeta", ReadBroadcasting<Zeta>),

    SpelledOut("chlo.constant_like", ReadConstantLike),
};

}  // namespace

absl::Span<const Form> ChloForms() { return kForms; }

const Form* ChloFormOfComposite(const mir::Op& op) {
  const Attr name = op.Find("name");
  const Attr version = op.Find("version");
  const Attr hints = op.Find(kHints);
  // One with this hint was a call in HLO, and becomes that again.
  const bool was_call =
      hints != nullptr && mir::Find(hints->fields, kCompositeName) != nullptr;
  return name != nullptr && absl::c_linear_search(kWrappedOps, name->text) &&
                 version != nullptr && version->integer == 1 && !was_call
             ? &kWrappedOp
             : nullptr;
}

}  // namespace hlopipe::stablehlo_internal
