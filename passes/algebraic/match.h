// Questions that rules ask about operands, beyond the public ones. All are
// cheap, and change nothing.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_
#define HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_

#include <cstdint>

#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/algebra.h"    // IWYU pragma: export
#include "hlo/ops/reduction.h"  // IWYU pragma: export
#include "passes/core/match.h"  // IWYU pragma: export

namespace hlopipe::algebraic {

// Whether `value` has the opcode and one use, so that it goes when its user
// does.
inline bool IsSole(const Instruction* value, Opcode opcode) {
  return value->is(opcode) && value->has_one_use();
}

// The operand of `binary` beside `known`; null if `known` is neither.
Instruction* OtherOperand(const Instruction* binary, const Instruction* known);

// Integers and pred: no rounding, no NaN and one zero.
inline bool IsDiscrete(ElementType type) {
  return IsInteger(type) || type == ElementType::kPred;
}

// The floats in which one more rounding is a small error: 16 bits and up.
inline bool IsWideFloat(ElementType type) {
  return IsFloat(type) && BitWidth(type) >= 16;
}

// Further sets of types that rules hold for.
inline bool IsPred(ElementType type) { return type == ElementType::kPred; }
inline bool IsNotPred(ElementType type) { return !IsPred(type); }
inline bool IsNotComplex(ElementType type) { return !IsComplex(type); }
inline bool IsIntegerOrWideFloat(ElementType type) {
  return IsInteger(type) || IsWideFloat(type);
}
inline bool IsSignedOrWideFloat(ElementType type) {
  return IsSigned(type) || IsWideFloat(type);
}
// f8e8m0fnu holds only positive powers of two. Unsigned integers wrap.
inline bool HasZeroAndNegation(ElementType type) {
  return type != ElementType::kF8E8M0FNU;
}

// Whether `opcode(x, identity)` turns a zero x into the other one. Of the float
// zeros only -0 can be added, and only +0 subtracted, without that.
bool ChangesSignOfZero(Opcode opcode, const Instruction* identity);

// Whether the float type holds the number with all its precision: it neither
// overflows nor becomes subnormal.
bool IsNormal(ElementType type, double number);

// The value of an integer splat, as a type whose arithmetic wraps.
inline uint64_t Bits(const Literal& splat) { return splat.GetInt(); }

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_
