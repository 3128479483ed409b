// Operations on each element by itself, and conversions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// A set of TypeClass, and what messages call it.
struct Domain {
  uint32_t classes;
  std::string_view name;
};

constexpr uint32_t Bit(TypeClass type_class) {
  return 1U << static_cast<int>(type_class);
}

constexpr Domain kIntegers = {
    Bit(TypeClass::kSigned) | Bit(TypeClass::kUnsigned), "integer"};
constexpr Domain kBits = {kIntegers.classes | Bit(TypeClass::kPred),
                          "integer or pred"};
constexpr Domain kFloats = {Bit(TypeClass::kFloat), "floating-point"};
constexpr Domain kInexact = {kFloats.classes | Bit(TypeClass::kComplex),
                             "floating-point or complex"};
constexpr Domain kWithSign = {kInexact.classes | Bit(TypeClass::kSigned),
                              "signed, floating-point or complex"};
constexpr Domain kNumbers = {kInexact.classes | kIntegers.classes,
                             "integer, floating-point or complex"};

absl::Status ExpectIn(const Operation& op, const Domain& domain) {
  if ((Bit(Info(op.operand(0).type()).type_class) & domain.classes) != 0)
    return absl::OkStatus();
  return op.Blame(0, absl::StrCat("must have ", domain.name, " elements"));
}

// The shape that the operands from `first` on have in common.
ShapeOr CommonShape(const Operation& op, size_t first = 0) {
  Shape common = op.operand(first);
  for (size_t i = first + 1; i < op.num_operands(); ++i) {
    const Shape next = op.operand(i);
    if (next == common) [[likely]]
      continue;
    for (size_t earlier = first; earlier < i; ++earlier)
      HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, earlier, Types::kAnyPrecision));
    Extents extents(common);
    for (int64_t d = 0; d < next.rank(); ++d) extents.Refine(d, next);
    common = op.Array(WiderType(common.type(), next.type()), extents);
  }
  return common;
}

// `array`, dynamic also where `other` is. That is a scalar, or matches it.
Shape WithSizesOf(const Operation& op, Shape array, Shape other) {
  if (!other.is_dynamic()) return array;
  Extents extents(array);
  for (int64_t d = 0; d < other.rank(); ++d) extents.Refine(d, other);
  return op.Array(array.type(), extents);
}

ShapeOr CommonShapeIn(const Operation& op, const Domain& domain) {
  HLOPIPE_RETURN_IF_ERROR(ExpectIn(op, domain));
  return CommonShape(op);
}

ShapeOr ComponentShape(const Operation& op, const Domain& domain) {
  HLOPIPE_RETURN_IF_ERROR(ExpectIn(op, domain));
  return op.Retyped(op.operand(0), ComponentType(op.operand(0).type()));
}

bool Orders(ComparisonType order, ElementType type) {
  switch (order) {
    case ComparisonType::kDefault:
      return true;
    case ComparisonType::kFloat:
      return IsFloat(type) || IsComplex(type);
    case ComparisonType::kTotalOrder:
      return IsFloat(type);
    case ComparisonType::kSigned:
      return IsSigned(type);
    case ComparisonType::kUnsigned:
      return IsUnsigned(type) || type == ElementType::kPred;
  }
  return false;
}

}  // namespace

ShapeOr InferOnAnyType(const Operation& op) { return CommonShape(op); }
ShapeOr InferOnNumbers(const Operation& op) {
  return CommonShapeIn(op, kNumbers);
}
ShapeOr InferOnIntegers(const Operation& op) {
  return CommonShapeIn(op, kIntegers);
}
ShapeOr InferOnBits(const Operation& op) { return CommonShapeIn(op, kBits); }
ShapeOr InferOnFloats(const Operation& op) {
  return CommonShapeIn(op, kFloats);
}
ShapeOr InferOnInexact(const Operation& op) {
  return CommonShapeIn(op, kInexact);
}
ShapeOr InferSign(const Operation& op) { return CommonShapeIn(op, kWithSign); }
ShapeOr InferAbs(const Operation& op) { return ComponentShape(op, kWithSign); }
ShapeOr InferComplexPart(const Operation& op) {
  return ComponentShape(op, kInexact);
}

ShapeOr InferIsFinite(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectIn(op, kFloats));
  return op.Retyped(op.operand(0), ElementType::kPred);
}

ShapeOr InferComplex(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape parts, CommonShape(op));
  const ElementType type = ComplexType(parts.type());
  if (type == ElementType::kInvalid)
    return op.Blame(0, "must have f32 or f64 elements");
  return op.Retyped(parts, type);
}

ShapeOr InferCompare(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape compared, CommonShape(op));
  if (!Orders(op.Get(field::kComparisonType), compared.type()))
    return op.Blame(0, "cannot be compared in the order that `type` names");
  return op.Retyped(compared, ElementType::kPred);
}

ShapeOr InferSelect(const Operation& op) {
  if (op.operand(0).type() != ElementType::kPred)
    return op.Blame(0, "must have pred elements");
  if (!op.operand(0).is_scalar()) {
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(0, 1, Types::kAny));
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(0, 2, Types::kAny));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Shape chosen, CommonShape(op, 1));
  return WithSizesOf(op, chosen, op.operand(0));
}

ShapeOr InferClamp(const Operation& op) {
  for (size_t bound : {0, 2}) {
    HLOPIPE_RETURN_IF_ERROR(
        op.operand(bound).is_scalar()
            ? op.ExpectScalarOf(bound, 1)
            : op.ExpectAlike(bound, 1, Types::kAnyPrecision));
  }
  return WithSizesOf(op, WithSizesOf(op, op.operand(1), op.operand(0)),
                     op.operand(2));
}

ShapeOr InferReducePrecision(const Operation& op) {
  if (op.Get(field::kExponentBits) < 1)
    return InvalidArgument("exponent_bits must be at least 1");
  if (op.Get(field::kMantissaBits) < 0)
    return InvalidArgument("mantissa_bits must not be negative");
  return CommonShapeIn(op, kFloats);
}

ShapeOr InferConvert(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape target, op.DeclaredArray());
  return op.Retyped(op.operand(0), target.type());
}

ShapeOr InferStochasticConvert(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectIn(op, kFloats));
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(1, 0, Types::kAny));
  const ElementType random = op.operand(1).type();
  if (!IsUnsigned(random) || BitWidth(random) != BitWidth(op.operand(0).type()))
    return op.BlameAgainst(1, "have unsigned elements as wide as those of", 0);
  HLOPIPE_ASSIGN_OR_RETURN(const Shape converted, InferConvert(op));
  return WithSizesOf(op, converted, op.operand(1));
}

ShapeOr InferBitcastConvert(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape target, op.DeclaredArray());
  const Shape input = op.operand(0);
  const auto stored_bits = [](ElementType type) {
    return type == ElementType::kPred ? 8 : BitWidth(type);
  };
  const int from = stored_bits(input.type());
  const int to = stored_bits(target.type());
  if (IsComplex(input.type()) != IsComplex(target.type()) ||
      std::max(from, to) % std::min(from, to) != 0)
    return op.Blame(0,
                    absl::StrCat("cannot be reinterpreted as ", target.type()));
  if (from == to) return op.Retyped(input, target.type());
  if (from > to) {
    Extents extents(input);
    extents.Add(from / to);
    return op.Array(target.type(), extents);
  }
  if (input.rank() == 0 || input.dims().back() != to / from)
    return op.Blame(0, absl::StrCat("must end in a dimension of size ",
                                    to / from, " to become ", target.type()));
  Extents extents;
  extents.AddFrom(input, Sequence(input.rank() - 1));
  return op.Array(target.type(), extents);
}

}  // namespace hlopipe::verify_internal
