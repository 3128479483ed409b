// The views of loops and conditionals; see view.h.

#ifndef HLOPIPE_HLO_OPS_CONTROL_FLOW_H_
#define HLOPIPE_HLO_OPS_CONTROL_FLOW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/view.h"

namespace hlopipe {

// Both callees take the state, and the body returns the next.
class WhileView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) { return opcode == Opcode::kWhile; }

  Instruction* initial_state() const { return instruction()->operand(0); }
  Computation* condition() const { return instruction()->callee(0); }
  Computation* body() const { return instruction()->callee(1); }
};

// Which of `count` branches a selector of this value runs. True is the first,
// and an index out of range the last.
inline size_t BranchFor(const Literal& selector, size_t count) {
  if (selector.type() == ElementType::kPred)
    return selector.GetInt() != 0 ? 0 : 1;
  return std::min<uint64_t>(selector.GetInt(), count - 1);
}

class ConditionalView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) { return opcode == Opcode::kConditional; }

  // A pred or an index.
  Instruction* selector() const { return instruction()->operand(0); }
  absl::Span<Computation* const> branches() const {
    return instruction()->callees();
  }
  // What that branch is given.
  Instruction* argument(size_t branch) const {
    return instruction()->operand(branch + 1);
  }
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_CONTROL_FLOW_H_
