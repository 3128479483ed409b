#include "passes/core/copy_insertion.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "passes/alias/alias_analysis.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

class CopyInserter {
 public:
  explicit CopyInserter(Transaction& transaction)
      : transaction_(transaction), rewriter_(transaction.rewriter) {}

  void CopyOperand(const Hazards::Operand& hazard) {
    Begin(hazard.writer);
    Instruction* old_value = hazard.writer->operand(hazard.index);
    Instruction* value = WithCopies(old_value, 0, hazard.leaves);
    Commit();
    transaction_.module.SetOperand(hazard.writer, hazard.index, value);
    Finish(old_value);
  }

  void CopyResults(Computation* computation,
                   absl::Span<const Hazards::Result> hazards) {
    std::vector<int64_t> leaves;
    for (const Hazards::Result& hazard : hazards) leaves.push_back(hazard.leaf);
    Instruction* old_root = computation->root();
    Begin(old_root);
    // At the end of the list, since a reader may stand behind the root.
    Instruction* root = transaction_.draft.AppendTo(
        computation, [&] { return WithCopies(old_root, 0, leaves); });
    Commit();
    transaction_.module.SetRoot(computation, root);
    for (size_t i = 0; i < hazards.size(); ++i) {
      for (Instruction* reader : hazards[i].readers)
        transaction_.module.AddControlEdge(reader, copies_[i]);
    }
    Finish(old_root);
  }

 private:
  void Begin(Instruction* root) {
    rewriter_.Begin(root, "insert-copy");
    copies_.clear();
  }

  void Commit() {
    transaction_.Announce();
    transaction_.annotator.Commit({});
  }

  void Finish(Instruction* old_value) {
    transaction_.run.Journal(rewriter_.root());
    transaction_.eraser.Release(old_value);
    transaction_.eraser.EraseReleased();
    transaction_.Finish();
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
          transaction_.draft.Add({Opcode::kCopy, shape, {value}}));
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

  Transaction& transaction_;
  Rewriter& rewriter_;
  std::vector<Instruction*> copies_;  // Of the rewrite, by ascending leaf.
};

}  // namespace

void InsertCopies(Transaction& transaction) {
  AliasAnalysis analysis(transaction.module);
  CopyInserter inserter(transaction);
  for (Computation* computation :
       transaction.module.ComputationsInPostOrder()) {
    for (Hazards hazards; !(hazards = analysis.Find(computation)).empty();) {
      for (const Hazards::Operand& operand : hazards.operands)
        inserter.CopyOperand(operand);
      if (!hazards.results.empty())
        inserter.CopyResults(computation, hazards.results);
    }
  }
  transaction.rewriter.Begin(nullptr);
  transaction.run.JournalCallers();
}

}  // namespace hlopipe
