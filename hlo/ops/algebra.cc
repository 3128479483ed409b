#include "hlo/ops/algebra.h"

#include <complex>
#include <optional>

#include "hlo/ops/constants.h"

namespace hlopipe {
namespace {

using enum OpcodeInfo::Trait;

std::optional<Literal> ZeroOf(ElementType type, double zero) {
  if (type == ElementType::kF8E8M0FNU) return std::nullopt;  // It has none.
  if (type == ElementType::kC64)
    return Literal::Scalar(std::complex<float>(std::complex(zero, zero)));
  if (type == ElementType::kC128)
    return Literal::Scalar(std::complex(zero, zero));
  return Literal::FromDouble(type, zero);
}

}  // namespace

std::optional<Literal> IdentityElement(Opcode opcode, ElementType type) {
  // 0 + -0 is 0, and so is -0 - -0.
  if (HasTrait(opcode, kIdentityZero))
    return ZeroOf(type, opcode == Opcode::kAdd ? -0.0 : 0.0);
  // A complex infinity times 1 + 0i has a NaN in it, and the order of complex
  // numbers has no ends.
  if (IsComplex(type)) return std::nullopt;
  if (HasTrait(opcode, kIdentityOne)) return Literal::FromInt(type, 1);
  if (HasTrait(opcode, kIdentityAllOnes)) return Literal::FromInt(type, -1);
  if (HasTrait(opcode, kIdentityLowest)) return Literal::Lowest(type);
  if (HasTrait(opcode, kIdentityHighest)) return Literal::Highest(type);
  return std::nullopt;
}

bool IsIdentityOf(Opcode opcode, const Instruction* value) {
  // Rules ask about these two most often, so they make no literal.
  if (HasTrait(opcode, kIdentityZero)) return IsSplatOf(value, 0);
  if (HasTrait(opcode, kIdentityOne))
    return !IsComplex(value->type()) && IsSplatOf(value, 1);
  const Literal* splat = SplatOf(value);
  if (splat == nullptr) return false;
  const std::optional<Literal> identity =
      IdentityElement(opcode, splat->type());
  return identity && identity->bytes() == splat->bytes();
}

bool MixesPrecisions(const Instruction* instruction) {
  if (!AllowsMixedPrecision(instruction->opcode()) ||
      IsProduct(instruction->opcode()))
    return false;
  ElementType seen = instruction->type();
  for (const Instruction* operand : instruction->operands()) {
    if (!IsFloat(operand->type())) continue;
    if (IsFloat(seen) && seen != operand->type()) return true;
    seen = operand->type();
  }
  return false;
}

}  // namespace hlopipe
