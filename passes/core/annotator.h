// Gives what a rewrite has made its hints, metadata, shardings and origins, by
// the rules of docs/attributes.md, and accounts for the hints that go. It tells
// the hooks of each step, so the rewrite must have been announced.

#ifndef HLOPIPE_PASSES_CORE_ANNOTATOR_H_
#define HLOPIPE_PASSES_CORE_ANNOTATOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "passes/core/attribute_ledger.h"
#include "passes/core/draft.h"
#include "passes/core/pass_context.h"

namespace hlopipe {

// A call, loop or fusion that copies leave, and the hints that they get from
// it.
struct Scope {
  Instruction* instruction = nullptr;
  AttributeSet hints;
};

// A new fusion or asynchronous operation, which must have a body of its own.
struct BodyToCopy {
  Instruction* caller;
  Scope scope;  // None, unless the members are to get something from it.
};

class Annotator {
 public:
  Annotator(Module& module, PassContext& run, const Draft& draft)
      : module_(module), run_(run), ledger_(run.ledger()), draft_(draft) {}

  // Annotates the tentative instructions, and shows them to the analyses. What
  // is derived inherits from the root and from `absorbed`. `scope` may say
  // beforehand which hints copies get from that instruction.
  void Commit(Instructions absorbed, Scope scope = {}) {
    Commit(draft_.tentatives(), absorbed, scope);
  }
  // The same for some of them.
  void Commit(absl::Span<const Tentative> tentatives, Instructions absorbed,
              Scope scope = {});
  // The same as the first, but that each of `replacements` gets the metadata of
  // the root in its place, if that has any.
  void CommitSeveral(Instructions roots, Instructions replacements,
                     Instructions absorbed);
  void AnnotateCopy(const Tentative& copy, const Scope& scope);

  // A new replacement gets the layout, the sharding and the origin of the
  // value.
  void TakePlaceOf(const Instruction* old_value, Instruction* replacement);
  // Unless it has one.
  void GiveOrigin(Instruction* replacement, const OriginalValue* origin);
  // If nothing has taken over the root's hints, the audit hears that they go.
  void AccountForRoot(Instruction* replacement, Instructions absorbed);
  void Merge(Instruction* survivor, Instruction* duplicate);
  // A pass has decided on the hint `key`, or on the sharding if that is empty.
  void Decide(Instruction* instruction, const Annotations& annotations,
              std::string_view key, Instruction* source = nullptr);

  // Whether this rewrite has carried its hints elsewhere, and so may erase it
  // without loss.
  bool IsCarried(const Instruction* instruction) const {
    return carrying_rewrite_ == run_.rewrite_count() &&
           instruction->id() < is_carried_.size() &&
           is_carried_[instruction->id()];
  }

  // Those that Commit has met, until they are taken away.
  std::vector<BodyToCopy>& bodies_to_copy() { return bodies_to_copy_; }

 private:
  Annotations Absorb(Instructions absorbed);
  Scope ScopeOf(Instruction* caller);
  AttributeSet EnterFusion(const Tentative& fusion, const Scope& scope,
                           AttributeSet attributes);
  void MarkCarried(const Instruction* instruction);

  Instruction* root() const { return draft_.root(); }
  Context& context() const { return module_.context(); }

  Module& module_;
  PassContext& run_;
  AttributeLedger& ledger_;
  const Draft& draft_;
  // The last rewrite that carried hints, and whose: as a list of ids, and by
  // id.
  int64_t carrying_rewrite_ = 0;
  std::vector<uint32_t> carried_;
  std::vector<bool> is_carried_;
  std::vector<BodyToCopy> bodies_to_copy_;
  // During CommitSeveral, by the id of a replacement.
  absl::flat_hash_map<uint32_t, Metadata> own_metadata_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ANNOTATOR_H_
