// Which rewrites the Rewriter refuses. No question changes the module. One that
// is answered with no leaves its reason in the draft, and tells the hooks.

#ifndef HLOPIPE_PASSES_CORE_REWRITE_CHECKS_H_
#define HLOPIPE_PASSES_CORE_REWRITE_CHECKS_H_

#include <utility>

#include "absl/status/status.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/instruction.h"
#include "passes/core/attribute_ledger.h"
#include "passes/core/draft.h"
#include "passes/core/pass_context.h"
#include "passes/core/refusal.h"

namespace hlopipe {

class RewriteChecks {
 public:
  RewriteChecks(PassContext& run, Draft& draft)
      : run_(run), ledger_(run.ledger()), draft_(draft) {}

  // --- Saying no. These return false.

  bool Deny(const Instruction* root, Refusal::Reason reason,
            const Instruction* cause);
  bool Deny(Refusal::Reason reason, const Instruction* cause) {
    return Deny(draft_.root(), reason, cause);
  }
  // The draft is ill-formed, so the running pass will fail.
  bool Fail(const absl::Status& error);

  // The same, unless the root has dynamic sizes, which rules need not expect.
  bool RejectIllFormed(const absl::Status& error);

  // The first error that Fail has got since the last call.
  absl::Status TakeFailure() { return std::exchange(failure_, {}); }

  // --- About instructions of the module.

  // Whether the run allows any further rewrite.
  bool IsWithinLimit(const Instruction* root);
  // Whether an identity of values tells the whole story.
  bool FollowsFromItsValue(const Instruction* root, Instructions matched);
  // `blamed` is the root of the rewrite that would remove or inline it.
  bool MayRemove(const Instruction* instruction, const Instruction* blamed,
                 bool inlined = false);
  bool MayMergeHints(const Instruction* root, AttributeSet hints,
                     const Instruction* other);
  // As the Rewriter's methods of these names.
  bool MayAbsorb(const Instruction* root, Instructions absorbed);
  bool MayInline(const Instruction* caller);
  bool MayEnter(const Instruction* value, const Instruction* caller);

  // Whether their layouts allow it. These two only answer, and deny nothing.
  bool MayStandIn(const Instruction* value, const Instruction* old_value) const;
  // Whether it must stay as it is because the module works in place.
  bool IsKeptForBuffers(const Instruction* instruction) const;

  // --- About the draft.

  // What any rewrite must respect. `replacement` is null if the root stays.
  bool MayCommit(const Instruction* replacement, Instructions absorbed = {});
  // Whether it makes nothing that the run's target lacks, unless what it
  // replaces or copies is illegal already.
  bool KeepsLegal(Instructions absorbed);
  // Whether its operands are in its computation, and none is the root.
  bool ReadsWhatItCan(const Instruction* tentative);
  bool KeepsShardings(const Instruction* replacement, Instructions absorbed);
  // Those, and all else that replacing the root must respect.
  bool MayReplace(const Instruction* replacement, Instructions absorbed);
  // If the root is a done, and `absorbed` has the start that only it uses:
  // that.
  Instruction* AbsorbedStart(Instructions absorbed) const;

 private:
  bool KeepsLayoutsAndSizes(const Instruction* replacement,
                            Instructions absorbed);
  Sharding ShardingToBe(const Instruction* value) const;
  bool MayCopy(const Tentative& copy, const Instruction* replacement);
  bool MayBypassAll();

  Instruction* root() const { return draft_.root(); }
  const CallGraph& call_graph() const { return run_.call_graph(); }
  bool layouts_fixed() const { return run_.layouts_fixed(); }

  PassContext& run_;
  AttributeLedger& ledger_;
  Draft& draft_;
  absl::Status failure_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REWRITE_CHECKS_H_
