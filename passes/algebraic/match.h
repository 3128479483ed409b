// Questions that rules ask about operands, beyond the public ones. All are
// cheap, and change nothing.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_
#define HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_

#include <optional>
#include <vector>

#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/core/match.h"  // IWYU pragma: export

namespace hlopipe::algebraic {

// Whether it has the opcode, and would go if its one user did.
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

// Whether the splat leaves any x as it is in `opcode(x, splat)`, but for the
// sign of a zero.
bool IsIdentityOf(Opcode opcode, const Instruction* value);

// Whether `opcode(x, identity)` turns a zero x into the other one. Of the float
// zeros only -0 can be added, and only +0 subtracted, without that.
bool ChangesSignOfZero(Opcode opcode, const Instruction* identity);

// The opcode of a computation that is just one commutative, associative
// operation on its two parameters.
std::optional<Opcode> ReducerOpcode(const Computation* reducer);

std::vector<Opcode> ElementwiseOpcodes();

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_MATCH_H_
