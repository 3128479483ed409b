#include "hlo/ir/instruction.h"

#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

std::string_view Instruction::name() const {
  return parent_->module().names_.TextOf(name_, id_);
}

bool Instruction::is_root() const { return parent_->root() == this; }

absl::Span<Instruction* const> Instruction::control_predecessors() const {
  if (!has_control_edges_) return {};
  return parent_->module().control_edges_.at(id_).predecessors;
}

absl::Span<Instruction* const> Instruction::control_successors() const {
  if (!has_control_edges_) return {};
  return parent_->module().control_edges_.at(id_).successors;
}

bool Instruction::has_own_side_effect() const {
  if (Info(opcode_).traits & OpcodeInfo::kSideEffect) return true;
  if (properties_.empty()) return false;
  if (is(Opcode::kCustomCall) && Get(field::kHasSideEffect)) return true;
  if (IsCollective(opcode_)) {
    // On a channel it meets an instruction of another program, unless all
    // partitions run this one.
    const bool on_channel = properties_.Has(Field::kChannelId) &&
                            !parent_->module().config().is_spmd();
    if (on_channel || Get(field::kConstrainLayout)) return true;
  }
  return properties_.Has(Field::kUnknownFields);
}

}  // namespace hlopipe
