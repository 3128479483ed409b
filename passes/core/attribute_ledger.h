// Applies the policies to attribute sets, and writes what came of it into the
// audit. Internal: it is installed only because rewriter.h includes it.

#ifndef HLOPIPE_PASSES_CORE_ATTRIBUTE_LEDGER_H_
#define HLOPIPE_PASSES_CORE_ATTRIBUTE_LEDGER_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"

namespace hlopipe {

class AttributeLedger {
 public:
  // `audit` may be null.
  AttributeLedger(Context& context, const AttributePolicies& policies,
                  Audit* audit)
      : context_(context), policies_(policies), audit_(audit) {}

  void set_pass(std::string_view pass) { pass_ = pass; }

  // The attributes of a set whose policy is `pin`, `keep`, `agree`, or not
  // `pin`.
  AttributeSet Pinned(AttributeSet set) {
    return set.empty() ? set : PartsOf(set).pinned;
  }
  AttributeSet Kept(AttributeSet set) {
    return set.empty() ? set : PartsOf(set).kept;
  }
  AttributeSet Agreed(AttributeSet set) {
    return set.empty() ? set : PartsOf(set).agreed;
  }
  AttributeSet Unpinned(AttributeSet set) {
    return set.empty() ? set : PartsOf(set).unpinned;
  }
  // Those that a copy makes ambiguous: pinned ones, and the ids of groups.
  AttributeSet Unique(AttributeSet set) {
    return set.empty() ? set : PartsOf(set).unique;
  }

  // Whether `keep` and `agree` let the sets merge. If not, the audit blames the
  // rewrite of `root`.
  bool MayMerge(const Instruction* root, AttributeSet ours,
                AttributeSet theirs);
  // For sets that may. The events are about `absorbed`.
  AttributeSet Merge(AttributeSet root, AttributeSet absorbed);
  void RecordMerge(AttributeSet root, const Instruction* absorbed);

  // One event for each attribute of `set`.
  void Record(AuditEvent::Kind kind, const Instruction* instruction,
              AttributeSet set);
  // One for each attribute of the scope `outer` that `inner` has otherwise.
  void RecordShadowing(const Instruction* instruction, AttributeSet outer,
                       AttributeSet inner);
  // One `eliminated` for each attribute of a dissolved fusion that is neither
  // among those that it `passed_on` nor what its members have.
  void RecordDefusing(const Instruction* fusion, AttributeSet passed_on);
  // A `set` or a `removed`, before the pass's decision takes effect.
  void RecordDecision(const Instruction* instruction, std::string_view key,
                      std::optional<std::string_view> value);
  // One for each key on which the sets differ, unless `root` had one for it.
  void RecordBlocked(const Instruction* root, AttributeSet ours,
                     AttributeSet theirs);

 private:
  struct Parts {
    AttributeSet pinned;
    AttributeSet kept;
    AttributeSet agreed;
    AttributeSet unpinned;
    AttributeSet unique;
  };

  Parts PartsOf(AttributeSet set);
  bool recording() const { return audit_ != nullptr && audit_->keeps_events(); }
  void Record(AuditEvent::Kind kind, const Instruction* instruction,
              std::string_view key,
              std::initializer_list<std::optional<std::string_view>> values);

  Context& context_;
  const AttributePolicies& policies_;
  Audit* audit_;
  std::string_view pass_;
  absl::flat_hash_map<AttributeSet, Parts> parts_;
  absl::flat_hash_map<std::pair<AttributeSet, AttributeSet>, AttributeSet>
      merges_;
  // Instruction ids with a key, and with none for the instruction as a whole.
  absl::flat_hash_set<std::pair<uint32_t, InternedString>> blocked_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ATTRIBUTE_LEDGER_H_
