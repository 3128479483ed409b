#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "passes/cleanup/cleanup.h"
#include "passes/cleanup/unused_results.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"

namespace hlopipe {
namespace {

class Dce : public Pass {
 public:
  std::string_view name() const override { return "dce"; }
  bool is_idempotent() const override { return true; }
  bool is_incremental() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    EraseDeadCode(rewriter);
    return unused_results_->Run(rewriter);
  }

 private:
  static void EraseDeadCode(Rewriter& rewriter) {
    // The Rewriter erases what a rewrite leaves unused. So after the first run
    // only what has lost its side effects can be dead.
    if (const PassContext& run = rewriter.pass_context(); !run.is_first_run()) {
      run.ForEachChange(
          [&](Instruction* changed) { Visit(changed, rewriter); });
      return;
    }
    for (Computation* computation : rewriter.module().computations())
      rewriter.EraseIfDead(computation);
    for (const Computation* computation : rewriter.module().computations()) {
      for (Instruction* instruction :
           IndexOf(rewriter).Find(computation, OpcodeSet::All()))
        Visit(instruction, rewriter);
    }
  }

  static void Visit(Instruction* instruction, Rewriter& rewriter) {
    if (instruction->num_uses() == 0) rewriter.EraseIfDead(instruction);
  }

  const std::unique_ptr<Pass> unused_results_ =
      MakeRulePass("dce", UnusedResultsRules());
};

}  // namespace

std::unique_ptr<Pass> MakeDce() { return std::make_unique<Dce>(); }

}  // namespace hlopipe
