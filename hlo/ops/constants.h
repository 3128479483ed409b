// Constants and their broadcasts, which count as one kind of value: frontends
// write a large array of one number as the broadcast of a scalar.

#ifndef HLOPIPE_HLO_OPS_CONSTANTS_H_
#define HLOPIPE_HLO_OPS_CONSTANTS_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

// The operand of a broadcast; any other value itself.
inline const Instruction* BeforeBroadcast(const Instruction* value) {
  return value->is(Opcode::kBroadcast) ? value->operand(0) : value;
}

// Whether it is a constant or the broadcast of one, even if the input elided
// its elements.
inline bool IsConstantValue(const Instruction* value) {
  return BeforeBroadcast(value)->is(Opcode::kConstant);
}

// The literal that has the elements of such a value. Null for any other, and
// for a broadcast that rounds them to another type.
inline const Literal* ConstantOf(const Instruction* value) {
  const Instruction* source = BeforeBroadcast(value);
  return source->is(Opcode::kConstant) && source->type() == value->type()
             ? source->literal()
             : nullptr;
}

// The same, if all its elements are equal.
inline const Literal* SplatOf(const Instruction* value) {
  const Literal* literal = ConstantOf(value);
  return literal != nullptr && literal->is_splat() ? literal : nullptr;
}

// Whether every element is `number`. Either zero matches 0, and true is 1.
inline bool IsSplatOf(const Instruction* value, double number) {
  const Literal* splat = SplatOf(value);
  return splat != nullptr && splat->GetComplex() == number;
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_CONSTANTS_H_
