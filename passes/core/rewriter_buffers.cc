// Keeping a module right whose instructions work in place. Passes reason about
// values; the hazards that this brings (passes/alias/alias_analysis.h) are
// removed after each of them.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "passes/alias/alias_analysis.h"
#include "passes/alias/buffer_uses.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

// Removes hazards. Its rewrites cannot be refused, even if the run has stopped.
class Rewriter::CopyInserter {
 public:
  explicit CopyInserter(Rewriter& rewriter) : rewriter_(rewriter) {}

  void CopyOperand(const Hazards::Operand& hazard) {
    Begin(hazard.writer);
    Instruction* old_value = hazard.writer->operand(hazard.index);
    Instruction* value = WithCopies(old_value, 0, hazard.leaves);
    Commit();
    rewriter_.module_.SetOperand(hazard.writer, hazard.index, value);
    Finish(old_value);
  }

  void CopyResults(Computation* computation,
                   absl::Span<const Hazards::Result> hazards) {
    std::vector<int64_t> leaves;
    for (const Hazards::Result& hazard : hazards) leaves.push_back(hazard.leaf);
    Instruction* old_root = computation->root();
    Begin(old_root);
    // At the end of the list, since a reader may stand behind the root.
    rewriter_.new_computation_ = computation;
    Instruction* root = WithCopies(old_root, 0, leaves);
    rewriter_.new_computation_ = nullptr;
    Commit();
    rewriter_.module_.SetRoot(computation, root);
    for (size_t i = 0; i < hazards.size(); ++i) {
      for (Instruction* reader : hazards[i].readers)
        rewriter_.module_.AddControlEdge(reader, copies_[i]);
    }
    Finish(old_root);
  }

 private:
  void Begin(Instruction* root) {
    rewriter_.Begin(root, "insert-copy");
    copies_.clear();
  }

  void Commit() {
    rewriter_.run_.Announce(rewriter_.rule_, rewriter_.root_);
    rewriter_.Commit({});
  }

  void Finish(Instruction* old_value) {
    rewriter_.run_.Journal(rewriter_.root_);
    rewriter_.Release(old_value);
    rewriter_.EraseReleased();
    rewriter_.Finish();
  }

  // `value`, whose leaves count from `first`, with copies for these of them.
  Instruction* WithCopies(Instruction* value, int64_t first,
                          absl::Span<const int64_t> leaves) {
    const Shape shape = value->shape();
    const auto next = absl::c_lower_bound(leaves, first);
    if (next == leaves.end() || *next >= first + shape.leaf_count())
      return value;
    if (!shape.is_tuple()) {
      return copies_.emplace_back(
          rewriter_.Add({Opcode::kCopy, shape, {value}}));
    }
    const bool is_replaced =
        value->is(Opcode::kTuple) && !value->has_control_edges();
    std::vector<Instruction*> elements;
    for (size_t i = 0; i < shape.elements().size(); ++i) {
      elements.push_back(WithCopies(
          is_replaced ? value->operand(i) : rewriter_.GetTupleElement(value, i),
          first, leaves));
      first += shape.element(i).leaf_count();
    }
    return is_replaced ? rewriter_.Copy(value, elements)
                       : rewriter_.Tuple(elements);
  }

  Rewriter& rewriter_;
  std::vector<Instruction*> copies_;  // Of the rewrite, by ascending leaf.
};

void Rewriter::InsertCopies() {
  AliasAnalysis analysis(module_);
  CopyInserter inserter(*this);
  for (Computation* computation : module_.ComputationsInPostOrder()) {
    for (Hazards hazards; !(hazards = analysis.Find(computation)).empty();) {
      for (const Hazards::Operand& operand : hazards.operands)
        inserter.CopyOperand(operand);
      if (!hazards.results.empty())
        inserter.CopyResults(computation, hazards.results);
    }
  }
  Begin(nullptr);
  run_.JournalCallers();
}

// A copy stays since it would only come back. The rest may work in place, or
// have callees that must be its own, or run only in the form that XLA gave it.
bool Rewriter::IsKeptForBuffers(const Instruction* instruction) const {
  if (!run_.works_in_place()) return false;
  return instruction->is(Opcode::kCopy)
             ? !IsTentative(instruction) &&
                   !call_graph().IsSealed(instruction->parent())
             : !OnlyReads(instruction);
}

bool Rewriter::DropDonations() {
  Begin(module_.entry()->root(), rule_);
  const auto is_donation = [](const ModuleConfig::Setting& setting) {
    return setting.key == "input_output_alias" || setting.key == "buffer_donor";
  };
  if (absl::c_none_of(module_.config().settings, is_donation) ||
      !IsWithinLimit(root_))
    return false;
  run_.Announce(rule_, root_);
  std::erase_if(module_.mutable_config().settings, is_donation);
  return true;
}

}  // namespace hlopipe
