// A 64-bit type in its 32-bit kin. Floats lose precision and range. Integers
// keep their values as long as those fit.

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "passes/legalize/types/carrier_conversion.h"
#include "passes/legalize/types/conversions.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;
using Type = ElementType;

// For the operations that look at the high word too, which is all signs.
std::optional<XlaOp> ApplyTo64Bits(Opcode opcode, XlaOp x, XlaOp y) {
  const bool is_signed = IsSigned(x.type());
  switch (opcode) {
    case kClz:
      return is_signed ? Select(Lt(x, 0), 0, Clz(x) + 32) : Clz(x) + 32;
    case kMulhi:
      return is_signed ? (Sign(x) * Sign(y)) >> 31 : ZerosLike(x);
    case kPopulationCount:
      if (!is_signed) break;
      return PopulationCount(x) + ((x >> 31) & 32);
    case kShiftRightArithmetic:
      return x >> y;
    case kShiftRightLogical:
      if (!is_signed) break;
      return Select(Ge(y, 0) & Lt(y, 32), x >> y,
                    ShiftRightLogical(x >> 31, y - 32));
    default:
      break;
  }
  return std::nullopt;
}

class Demotion final : public CarrierConversion {
 public:
  Demotion(Rewriter& rewriter, const Target& target)
      : CarrierConversion(rewriter, target) {
    constexpr std::pair<ElementType, ElementType> kKin[] = {
        {Type::kF64, Type::kF32},
        {Type::kC128, Type::kC64},
        {Type::kS64, Type::kS32},
        {Type::kU64, Type::kU32}};
    for (const auto& [type, kin] : kKin) {
      if (IsDemoted(type, target)) Replace(type, kin);
    }
  }

 private:
  bool ReducesEachPart(const Instruction*) override { return false; }

  bool CanLower(const Instruction* old) override {
    if (old->num_operands() == 0) return true;
    const ElementType from = old->operand(0)->type(), to = old->type();
    // It needs all 64 bits, unless it only changes the signedness.
    if (old->is(kBitcastConvert)) {
      return IsInteger(from) && IsInteger(to) && Replaces(from) && Replaces(to);
    }
    // The parts of a complex number must be of its precision.
    const bool takes_parts = IsComplex(from) != IsComplex(to) &&
                             !old->is(kConvert) && !old->is(kCompare);
    const bool has_c128 =
        !Replaces(Type::kC128) && (from == Type::kC128 || to == Type::kC128);
    return !(takes_parts && has_c128) && CarrierConversion::CanLower(old);
  }

  Parts Lower(Site& site) override {
    const Instruction* old = site.old;
    const ElementType type = PartType(old->type());
    if (old->is(kConvert)) {
      const XlaOp x = site.operands[0][0];
      if (x.type() == type) return {x};
    }
    if (IsInteger(type) && IsElementwise(old->opcode())) {
      if (const auto result = ApplyTo64Bits(
              old->opcode(), site.operands.front()[0], site.operands.back()[0]))
        return {*result};
    }
    // An fft of reals, for one, has a result that follows from its operand's.
    const XlaOp result = CopyOnCarriers(site);
    return {result.shape().is_array() ? ConvertElementType(result, type)
                                      : result};
  }
};

}  // namespace

absl::Status Demote64BitTypes(Rewriter& rewriter, const Target& target) {
  return Demotion(rewriter, target).Run("demote");
}

}  // namespace hlopipe::types_internal
