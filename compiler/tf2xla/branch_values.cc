#include "compiler/tf2xla/branch_values.h"

#include <cstddef>

#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {

const Instruction* BranchValues::ConditionalOf(const Instruction* x) {
  if (!x->is(Opcode::kGetTupleElement)) return nullptr;
  const Instruction* choice = x->operand(0);
  if (!choice->is(Opcode::kConditional)) return nullptr;
  for (size_t branch = 0; branch < choice->callees().size(); ++branch) {
    if (!choice->callee(branch)->root()->is(Opcode::kTuple) ||
        !choice->operand(1 + branch)->is(Opcode::kTuple))
      return nullptr;
  }
  return choice;
}

Instruction* BranchValues::ResultOf(const Instruction* x, int branch) {
  const Instruction* choice = x->operand(0);
  const Computation* callee = choice->callee(branch);
  operands_[callee->parameter(0)] = choice->operand(1 + branch);
  return Outer(callee->root()->operand(x->Get(field::kTupleIndex)));
}

Instruction* BranchValues::Outer(Instruction* x) const {
  while (x->is(Opcode::kGetTupleElement)) {
    const auto passed = operands_.find(x->operand(0));
    if (passed == operands_.end()) break;
    x = passed->second->operand(x->Get(field::kTupleIndex));
  }
  return x;
}

}  // namespace hlopipe::internal
