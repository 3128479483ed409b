#include "passes/algebraic/match.h"

#include <cmath>
#include <complex>
#include <optional>

#include "hlo/ir/computation.h"

namespace hlopipe::algebraic {

using enum Opcode;

Instruction* OtherOperand(const Instruction* binary, const Instruction* known) {
  if (AreSame(binary->operand(1), known)) return binary->operand(0);
  return AreSame(binary->operand(0), known) ? binary->operand(1) : nullptr;
}

bool IsIdentityOf(Opcode opcode, const Instruction* value) {
  const Literal* splat = SplatOf(value);
  if (splat == nullptr) return false;
  const ElementType type = splat->type();
  switch (opcode) {
    case kAdd:
    case kSubtract:
    case kOr:
    case kXor:
    case kShiftLeft:
    case kShiftRightArithmetic:
    case kShiftRightLogical:
      return IsSplatOf(value, 0);
    case kMultiply:
    case kDivide:
    case kPower:
      // A complex infinity times 1 + 0i has a NaN in it.
      return !IsComplex(type) && IsSplatOf(value, 1);
    case kAnd:
      return splat->bytes() == Literal::FromInt(type, -1).bytes();
    case kMaximum:
      return !IsComplex(type) &&
             splat->bytes() == Literal::Lowest(type).bytes();
    case kMinimum:
      return !IsComplex(type) &&
             splat->bytes() == Literal::Highest(type).bytes();
    default:
      return false;
  }
}

bool ChangesSignOfZero(Opcode opcode, const Instruction* identity) {
  const ElementType type = identity->type();
  if ((opcode != kAdd && opcode != kSubtract) || IsDiscrete(type)) return false;
  const std::complex<double> zero = SplatOf(identity)->GetComplex();
  const bool harmless_sign = opcode == kAdd;
  return std::signbit(zero.real()) != harmless_sign ||
         (IsComplex(type) && std::signbit(zero.imag()) != harmless_sign);
}

std::optional<Opcode> ReducerOpcode(const Computation* reducer) {
  const Instruction* root = reducer->root();
  if (reducer->size() != 3 || reducer->parameters().size() != 2 ||
      !IsCommutative(root->opcode()) || root->is(kMulhi) ||
      OtherOperand(root, reducer->parameter(0)) != reducer->parameter(1))
    return std::nullopt;
  return root->opcode();
}

bool IsNormal(ElementType type, double number) {
  const double rounded = Literal::FromDouble(type, number).GetDouble();
  return std::isfinite(rounded) &&
         std::abs(rounded) >= std::ldexp(1.0, 1 - Info(type).exponent_bias);
}

}  // namespace hlopipe::algebraic
