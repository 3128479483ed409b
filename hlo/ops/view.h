// A view gives the operands, fields and callees of one kind of instruction the
// names of their roles.
//
//     if (const auto dot = ViewAs<DotView>(instruction))
//       terms += dot->terms();
//
// Where the opcode is known, construct it directly: `DotView(instruction)`.
// The instruction must pass the verifier. A view is cheap to make and to copy,
// and may be used as long as the instruction.

#ifndef HLOPIPE_HLO_OPS_VIEW_H_
#define HLOPIPE_HLO_OPS_VIEW_H_

#include <optional>

#include "hlo/ir/instruction.h"

namespace hlopipe {

// The base of views. Each has a static `Accepts(opcode)`, which says which
// instructions its constructor may be given.
class InstructionView {
 public:
  explicit InstructionView(const Instruction* instruction)
      : instruction_(instruction) {}

  const Instruction* instruction() const { return instruction_; }

 private:
  const Instruction* instruction_;
};

// Nothing if the instruction is of another kind.
template <typename View>
std::optional<View> ViewAs(const Instruction* instruction) {
  if (!View::Accepts(instruction->opcode())) return std::nullopt;
  return View(instruction);
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_VIEW_H_
