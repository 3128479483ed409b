#include "passes/algebraic/match.h"

#include <cmath>
#include <complex>

namespace hlopipe::algebraic {

using enum Opcode;

Instruction* OtherOperand(const Instruction* binary, const Instruction* known) {
  if (AreSame(binary->operand(1), known)) return binary->operand(0);
  return AreSame(binary->operand(0), known) ? binary->operand(1) : nullptr;
}

bool ChangesSignOfZero(Opcode opcode, const Instruction* identity) {
  const ElementType type = identity->type();
  if ((opcode != kAdd && opcode != kSubtract) || IsDiscrete(type)) return false;
  const std::complex<double> zero = SplatOf(identity)->GetComplex();
  const bool harmless_sign = opcode == kAdd;
  return std::signbit(zero.real()) != harmless_sign ||
         (IsComplex(type) && std::signbit(zero.imag()) != harmless_sign);
}

bool IsNormal(ElementType type, double number) {
  const double rounded = Literal::FromDouble(type, number).GetDouble();
  return std::isfinite(rounded) &&
         std::abs(rounded) >= std::ldexp(1.0, 1 - Info(type).exponent_bias);
}

}  // namespace hlopipe::algebraic
