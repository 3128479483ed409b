// A narrow float or integer in a wider type. Each result is rounded or wrapped,
// so that a carrier holds only values of the narrow type.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/reduction.h"
#include "passes/legalize/types/carrier_conversion.h"
#include "passes/legalize/types/conversions.h"
#include "passes/legalize/types/narrow_floats.h"
#include "passes/legalize/types/narrow_integers.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;
using Type = ElementType;

std::optional<ElementType> CarrierOf(ElementType type, const Target& target) {
  if (BitWidth(type) >= 32) return std::nullopt;
  // In a narrower one, results would be rounded twice.
  if (IsFloat(type) && target.Has(Type::kF32)) return Type::kF32;
  if (!IsInteger(type)) return std::nullopt;
  for (int bits = std::max(8, 2 * BitWidth(type)); bits <= 32; bits *= 2) {
    const ElementType wider = IntegerType(bits, IsSigned(type));
    if (target.Has(wider)) return wider;
  }
  return std::nullopt;
}

bool CountsExactly(const Instruction* iota) {
  const ElementType type = iota->type();
  const int64_t last = iota->shape().dim(iota->Get(field::kIotaDimension)) - 1;
  return Literal::FromInt(type, last).GetDouble() == last &&
         (IsInteger(type) || (type != Type::kF8E8M0FNU &&
                              last <= int64_t{2} << Info(type).mantissa_bits));
}

// Whether it gives values of its type when it runs on carriers.
bool IsExact(const Instruction* instruction) {
  const ElementType type = instruction->type();
  if (MixesPrecisions(instruction)) return false;
  switch (instruction->opcode()) {
    case kAnd:
    case kClamp:
    case kMaximum:
    case kMinimum:
    case kMulhi:
    case kOr:
    case kReal:
    case kSelect:
    case kXor:
      return true;
    case kIota:
      return CountsExactly(instruction);
    case kNot:
    case kShiftRightArithmetic:
      return IsSigned(type);
    case kShiftRightLogical:
      return IsUnsigned(type);
    case kRemainder:
    case kSign:
      return IsInteger(type) || BitWidth(type) == 16;
    // A smaller float may lack -0, or the integer above its largest value.
    case kAbs:
    case kCeil:
    case kFloor:
    case kNegate:
    case kRoundNearestAfz:
    case kRoundNearestEven:
      return IsFloat(type) && BitWidth(type) == 16;
    case kBatchNormGrad:
    case kBatchNormInference:
    case kBatchNormTraining:
    case kCholesky:
    case kTriangularSolve:
      return false;
    default:  // It moves values, or leaves the arithmetic to its callees.
      return !IsElementwise(instruction->opcode()) &&
             !IsProduct(instruction->opcode());
  }
}

// --- Bitcasts, by way of u32 arrays with a field of bits in each element.

int StoredBits(ElementType type) {
  return type == Type::kPred ? 8 : BitWidth(type);
}
int FieldBits(ElementType type) { return std::min(StoredBits(type), 32); }

// `x` holds values of `type`.
XlaOp ToFields(XlaOp x, ElementType type) {
  if (BitWidth(type) >= 32) return BitcastConvertType(x, Type::kU32);
  if (IsFloat(type)) return EncodeBits(Widen(x), type);
  const XlaOp word = ConvertElementType(x, Type::kU32);
  return IsSigned(type) ? word & LowMask(BitWidth(type)) : word;
}

// The first field is in the lowest bits.
XlaOp Regrouped(XlaOp fields, int from, int to, Shape result) {
  if (from > to) {
    std::vector<XlaOp> pieces;
    for (int start = 0; start < from; start += to) {
      pieces.push_back(start + to == from ? fields >> start
                                          : (fields >> start) & LowMask(to));
    }
    return ReshapeLike(Stack(pieces), result);
  }
  if (from == to) return fields;
  fields = ReshapeLike(fields, WithLastDim(result, to / from));
  XlaOp joined = Unstack(fields, 0);
  for (int64_t i = 1; i < to / from; ++i)
    joined = joined | (Unstack(fields, i) << (i * from));
  return joined;
}

class NarrowTypes final : public CarrierConversion {
 public:
  NarrowTypes(Rewriter& rewriter, const Target& target)
      : CarrierConversion(rewriter, target) {
    for (int i = 0; i < kNumElementTypes; ++i) {
      const auto type = static_cast<ElementType>(i);
      if (target.Has(type)) continue;
      if (const auto carrier = CarrierOf(type, target)) Replace(type, *carrier);
    }
  }

 private:
  // Only the total need be wrapped. It alone is rounded too in a plain sum of
  // floats, as by the evaluator and XLA's backends, or small terms would be
  // lost.
  bool ReducesEachPart(const Instruction* old) override {
    const Computation* reducer = old->callees().back();
    const ElementType type = reducer->root()->type();
    if (!Replaces(type) || old->callees().size() != 1 ||
        StartsAsync(old->opcode()))
      return false;
    const std::optional<Opcode> opcode = ReducerOpcode(reducer);
    if (IsInteger(type)) return opcode == kAdd || opcode == kMultiply;
    return opcode == kAdd && (old->is(kReduce) || IsCollective(old->opcode()));
  }

  // The convert at an edge does the rounding by itself.
  XlaOp Join(XlaOps parts, ElementType type) override {
    const bool was_just_narrowed = parts[0].instruction() == last_narrowed_;
    return ConvertElementType(
        was_just_narrowed ? XlaOp(parts[0].builder(), last_wide_) : parts[0],
        type);
  }

  // `x` is of the carrier's type, and may have any value.
  XlaOp Narrowed(XlaOp x, ElementType type) {
    const XlaOp narrowed = IsFloat(type) ? RoundTo(x, type) : WrapTo(x, type);
    last_wide_ = x.instruction();
    last_narrowed_ = narrowed.instruction();
    return narrowed;
  }

  // As `convert`. `x` holds values of the type `from`.
  XlaOp Converted(XlaOp x, ElementType from, ElementType to) {
    const ElementType carrier = PartType(to);
    if (!Replaces(to) || ConvertsExactly(from, to))
      return ConvertElementType(x, carrier);
    if (IsComplex(x.type())) x = Real(x);
    if (IsFloat(to)) return Narrowed(ToF32ForRounding(x, to), to);
    if (!IsFloat(x.type())) return Narrowed(ConvertElementType(x, carrier), to);
    return Clamp(Literal::Lowest(to).GetDouble(),
                 ConvertElementType(x, carrier),
                 Literal::Highest(to).GetDouble());
  }

  XlaOp Reinterpreted(XlaOp x, ElementType from, Shape result) {
    const ElementType to = result.type();
    const XlaOp fields =
        Regrouped(ToFields(x, from), FieldBits(from), FieldBits(to),
                  BitWidth(to) == 64 ? WithLastDim(result, 2) : result);
    if (BitWidth(to) >= 32) return BitcastConvertType(fields, to);
    if (IsFloat(to))
      return ConvertElementType(DecodeBits(fields, to), PartType(to));
    const XlaOp value = ConvertElementType(fields, PartType(to));
    return Replaces(to) && IsSigned(to) ? Narrowed(value, to) : value;
  }

  // What an operation on carriers gave, in the types of `shape`.
  XlaOp Fitted(XlaOp value, Shape shape, bool is_exact) {
    if (is_exact && Compatible(value.shape(), Lowered(shape))) return value;
    if (shape.is_tuple()) {
      std::vector<XlaOp> elements;
      for (const Shape element : shape.elements()) {
        elements.push_back(Fitted(GetTupleElement(value, std::ssize(elements)),
                                  element, is_exact));
      }
      return Tuple(value.builder(), elements);
    }
    return shape.is_array() ? Converted(value, value.type(), shape.type())
                            : value;
  }

  XlaOp OnCarriers(Site& site) {
    const Instruction* old = site.old;
    if (old->is(kReducePrecision) && Replaces(old->operand(0)->type())) {
      return ReducePrecisionOf(site.operands[0][0], old->operand(0)->type(),
                               old->Get(field::kExponentBits),
                               old->Get(field::kMantissaBits));
    }
    const std::optional<XlaOp> special =
        ApplyAtWidthOf(old->type(), old->opcode(), site.AllParts());
    return special ? *special : CopyOnCarriers(site);
  }

  Parts Lower(Site& site) override {
    const Instruction* old = site.old;
    last_narrowed_ = nullptr;
    if (IsConversion(old->opcode())) {
      const XlaOp x = site.operands[0][0];
      const ElementType from = old->operand(0)->type();
      return {old->is(kConvert) ? Converted(x, from, old->type())
                                : Reinterpreted(x, from, old->shape())};
    }
    const bool is_exact =
        IsExact(old) && !(Accumulates(old->opcode()) && ReducesEachPart(old));
    return {Fitted(OnCarriers(site), old->shape(), is_exact)};
  }

  Instruction* last_wide_ = nullptr;
  Instruction* last_narrowed_ = nullptr;
};

}  // namespace

absl::Status CarryNarrowTypes(Rewriter& rewriter, const Target& target) {
  return NarrowTypes(rewriter, target).Run("carry-narrow");
}

}  // namespace hlopipe::types_internal
