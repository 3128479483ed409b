// The Rewriter's parts, and the steps that its kinds of rewrite share. Each of
// those goes the same way:
//
//     1. The pass makes a draft.
//     2. The checks allow it, or it is undone.
//     3. It is announced, and the annotator commits it.
//     4. Users are redirected, and the eraser removes what that leaves dead.
//     5. Finish.

#ifndef HLOPIPE_PASSES_CORE_TRANSACTION_H_
#define HLOPIPE_PASSES_CORE_TRANSACTION_H_

#include <cstddef>

#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "passes/core/annotator.h"
#include "passes/core/draft.h"
#include "passes/core/eraser.h"
#include "passes/core/pass_context.h"
#include "passes/core/rewrite_checks.h"

namespace hlopipe {

class Rewriter;

struct Transaction {
  Transaction(Rewriter& rewriter, Module& module, PassContext& run,
              Draft& draft)
      : rewriter(rewriter),
        module(module),
        run(run),
        draft(draft),
        checks(run, draft),
        annotator(module, run, draft),
        eraser(module, run, annotator) {}

  // Erases the tentative instructions that `results` turned out not to need.
  void DropUnused(Instructions results);
  // Counts the rewrite, and tells the hooks. There is no way back from here.
  void Announce() { run.Announce(draft.rule(), draft.root()); }
  void Redirect(Instruction* old_value, Instruction* new_value);
  void SetCallee(Instruction* caller, size_t index, Computation* callee);
  // Copies a callee that others share, or whose members gain from `scope`. That
  // is a part of the rewrite that was announced last.
  void GiveOwnCallee(Instruction* caller, size_t index, Scope scope = {});
  // Erases what was made in vain, and leaves the draft empty.
  void Finish();
  // The last step of that: gives each new fusion a body of its own.
  void CopyBodies();

  Rewriter& rewriter;
  Module& module;
  PassContext& run;
  Draft& draft;
  RewriteChecks checks;
  Annotator annotator;
  Eraser eraser;

 private:
  bool is_copying_bodies_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TRANSACTION_H_
