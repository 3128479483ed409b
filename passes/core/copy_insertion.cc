#include "passes/core/copy_insertion.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "passes/alias/alias_analysis.h"

namespace hlopipe {
namespace {

void CopyResults(Computation* computation,
                 absl::Span<const Hazards::Result> hazards, Placer& placer) {
  std::vector<int64_t> leaves;
  for (const Hazards::Result& hazard : hazards) leaves.push_back(hazard.leaf);
  const std::vector<Instruction*> copies =
      placer.CopyRoot(computation, computation->root()->shape(), leaves);
  for (size_t i = 0; i < hazards.size(); ++i) {
    for (Instruction* reader : hazards[i].readers)
      placer.AddControlEdge(reader, copies[i]);
  }
}

}  // namespace

void InsertCopies(Computation* computation, AliasAnalysis& analysis,
                  Placer& placer) {
  for (Hazards hazards; !(hazards = analysis.Find(computation)).empty();) {
    for (const auto& [writer, index, leaves] : hazards.operands)
      placer.CopyOperand(writer, index, writer->operand(index)->shape(),
                         leaves);
    if (!hazards.results.empty())
      CopyResults(computation, hazards.results, placer);
  }
}

void InsertCopies(Placer& placer) {
  AliasAnalysis analysis(placer.module());
  for (Computation* computation : placer.module().ComputationsInPostOrder())
    InsertCopies(computation, analysis, placer);
  placer.rewriter().Begin(nullptr);
  placer.rewriter().pass_context().JournalCallers();
}

}  // namespace hlopipe
