// For the ContractChecker: the rules of docs/attributes.md, applied to one
// rewrite. It shares no code with the Rewriter, so that a fault in that cannot
// hide itself.

#ifndef HLOPIPE_PASSES_CHECK_REWRITE_CHECK_H_
#define HLOPIPE_PASSES_CHECK_REWRITE_CHECK_H_

#include <cstddef>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "passes/check/vetted_annotations.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"

namespace hlopipe {

class RewriteCheck {
 public:
  // To be made when the rewrite is announced, before it changes anything.
  RewriteCheck(const Instruction* root, const Audit& audit,
               const AttributePolicies& policies, VettedAnnotations& vetted);

  absl::Status Follow(const Change& change);
  // Checks what can be told only once all changes are made.
  absl::Status Finish();

 private:
  // By key. Only under `union` does a value have other than one label.
  using Hints = std::map<std::string_view, std::set<std::string_view>>;
  using Sources = absl::Span<Instruction* const>;

  struct OwedEvent {
    AuditEvent::Kind kind;
    const Instruction* instruction;
    std::string_view key;
  };
  // `instruction` was made from `source`, or stands in for it.
  struct Link {
    const Instruction* instruction;
    const Instruction* source;
  };

  Hints HintsOf(AttributeSet attributes) const;
  Hints UnpinnedHintsOf(const Instruction* instruction) const;
  Hints MeantForCallees(const Instruction* caller) const;
  const Hints& ScopeAround(const Instruction* original,
                           const Instruction* scope);
  absl::Status MergeInto(Hints& merged, const Instruction* absorbed);
  absl::Status Expect(const Instruction* instruction, const Hints& wanted);

  void NoteMade(const Instruction* instruction);
  absl::Status FollowDerived(const Instruction* result, Sources sources);
  absl::Status FollowCopied(const Instruction* result, Sources sources);
  absl::Status FollowMerged(const Instruction* result, Sources sources);
  absl::Status FollowWrapped(const Instruction* result, Sources sources);
  absl::Status FollowDecided(const Instruction* result, std::string_view key);

  absl::Status CheckShardings();
  absl::Status CheckScopes();
  absl::Status CheckEvents();

  const Instruction* const root_;
  const Audit& audit_;
  const AttributePolicies& policies_;
  VettedAnnotations& vetted_;
  const size_t first_event_;
  // Where the root was used, and its stand-in will be. Null if nowhere.
  const Instruction* user_ = nullptr;
  size_t operand_index_ = 0;
  const bool was_result_;

  std::vector<const Instruction*> made_;
  std::vector<Link> copies_;
  std::vector<Link> forwards_;
  std::vector<const Instruction*> absorbed_;
  std::vector<const Instruction*> erased_;
  std::vector<OwedEvent> owed_;
  // What the derived instructions have; they all have the same sources.
  Hints inherited_;
  const Instruction* derived_from_ = nullptr;
  // Hints that live on in another instruction.
  absl::flat_hash_set<std::pair<const Instruction*, std::string_view>> carried_;
  // What leaves a callee gains these, and so does all in a fusion's body.
  std::map<const Instruction*, Hints> scopes_;
  std::map<const Computation*, Hints> fusion_scopes_;
  std::vector<std::pair<const Instruction*, Hints>> entered_fusions_;
  absl::flat_hash_map<const Computation*, const Instruction*> new_callers_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CHECK_REWRITE_CHECK_H_
