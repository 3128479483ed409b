#include "passes/check/rewrite_check.h"

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

using enum Opcode;
using Event = AuditEvent::Kind;
using Labels = std::set<std::string_view>;

std::string Describe(std::string_view key, const Labels& labels) {
  return absl::StrCat(key, "=\"", absl::StrJoin(labels, ","), "\"");
}

bool Calls(const Instruction* caller, const Computation* callee) {
  return absl::c_linear_search(caller->callees(), callee);
}

// What does work in a fusion, and in the fusions among those.
std::vector<const Instruction*> MembersOf(const Instruction* fusion) {
  std::vector<const Instruction*> all = {fusion};
  absl::flat_hash_set<const Computation*> bodies;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!all[i]->is(kFusion) || !bodies.insert(all[i]->callee()).second)
      continue;
    for (const Instruction* member : all[i]->callee()->instructions()) {
      if (!IsPlumbing(member->opcode())) all.push_back(member);
    }
  }
  all.erase(all.begin());
  return all;
}

}  // namespace

RewriteCheck::RewriteCheck(const Instruction* root, const Audit& audit,
                           const AttributePolicies& policies,
                           VettedAnnotations& vetted)
    : root_(root),
      audit_(audit),
      policies_(policies),
      vetted_(vetted),
      first_event_(audit.events().size()),
      was_result_(root->is_root()) {
  if (const Use* use = root->first_use()) {
    user_ = use->user();
    operand_index_ = use->operand_index();
  }
}

// --- What the rules give.

RewriteCheck::Hints RewriteCheck::HintsOf(AttributeSet attributes) const {
  Hints hints;
  for (const auto& [key, value] : attributes) {
    hints[key.view()] =
        policies_.Of(key.view()) == Policy::kUnion
            ? Labels(absl::StrSplit(value.view(), ',', absl::SkipEmpty()))
            : Labels{value.view()};
  }
  return hints;
}

RewriteCheck::Hints RewriteCheck::UnpinnedHintsOf(
    const Instruction* instruction) const {
  Hints hints = HintsOf(vetted_.Of(instruction).attributes);
  std::erase_if(hints, [&](const auto& hint) {
    return policies_.Of(hint.first) == Policy::kPin;
  });
  return hints;
}

RewriteCheck::Hints RewriteCheck::MeantForCallees(
    const Instruction* caller) const {
  Hints hints = UnpinnedHintsOf(caller);
  if (!caller->is(kFusion)) return hints;
  for (const Instruction* member : MembersOf(caller)) {
    for (const Attribute& attribute : vetted_.Of(member).attributes)
      hints.erase(attribute.key.view());
  }
  return hints;
}

const RewriteCheck::Hints& RewriteCheck::ScopeAround(
    const Instruction* original, const Instruction* scope) {
  const auto in_fusion = fusion_scopes_.find(original->parent());
  if (in_fusion != fusion_scopes_.end() && !Calls(scope, original->parent()))
    return in_fusion->second;
  const auto [entry, is_new] = scopes_.try_emplace(scope);
  if (!is_new) return entry->second;
  entry->second = MeantForCallees(scope);
  for (auto [key, labels] : UnpinnedHintsOf(scope)) {
    // The rest only sum up the members of a fusion, if they are true.
    if (!entry->second.contains(key)) {
      for (const Instruction* member : MembersOf(scope)) {
        for (std::string_view label : Labels(UnpinnedHintsOf(member)[key]))
          labels.erase(label);
      }
      if (!labels.empty()) continue;
    }
    carried_.emplace(scope, key);
  }
  return entry->second;
}

absl::Status RewriteCheck::MergeInto(Hints& merged,
                                     const Instruction* absorbed) {
  const Hints theirs = UnpinnedHintsOf(absorbed);
  for (const Hints* hints : {&theirs, &std::as_const(merged)}) {
    for (const auto& [key, labels] : *hints) {
      const bool both_have = theirs.contains(key) && merged.contains(key);
      const bool must_be_equal =
          policies_.Of(key) == Policy::kKeep ||
          (policies_.Of(key) == Policy::kAgree && both_have);
      if (must_be_equal && !(both_have && theirs.at(key) == merged.at(key))) {
        return ContractViolation(absorbed,
                                 "was merged with an instruction "
                                 "that differs from it in ",
                                 Describe(key, labels));
      }
    }
  }
  for (const auto& [key, labels] : theirs) {
    carried_.emplace(absorbed, key);
    Labels& ours = merged.try_emplace(key, labels).first->second;
    if (ours == labels) continue;
    const bool unites = policies_.Of(key) == Policy::kUnion;
    owed_.push_back(
        {unites ? Event::kUnited : Event::kOverridden, absorbed, key});
    if (unites) ours.insert(labels.begin(), labels.end());
  }
  return absl::OkStatus();
}

absl::Status RewriteCheck::Expect(const Instruction* instruction,
                                  const Hints& wanted) {
  const Hints has = HintsOf(instruction->attributes());
  for (const auto& [key, labels] : has) {
    if (!wanted.contains(key))
      return ContractViolation(instruction, "gained ", Describe(key, labels),
                               ", which is not meant for it");
  }
  for (const auto& [key, labels] : wanted) {
    if (!has.contains(key) || has.at(key) != labels)
      return ContractViolation(instruction, "should have ",
                               Describe(key, labels), ", but has ",
                               instruction->attributes().ToString());
  }
  vetted_.Accept(instruction, instruction->annotations());
  return absl::OkStatus();
}

// --- The changes, one by one.

absl::Status RewriteCheck::Follow(const Change& change) {
  const Instruction* result = change.result;
  switch (change.kind) {
    case Change::Kind::kDerived:
      return FollowDerived(result, change.sources);
    case Change::Kind::kCopied:
      return FollowCopied(result, change.sources);
    case Change::Kind::kMerged:
      return FollowMerged(result, change.sources);
    case Change::Kind::kWrapped:
      return FollowWrapped(result, change.sources);
    case Change::Kind::kDecided:
      return FollowDecided(result, change.key);
    case Change::Kind::kForwarded:
      for (const Instruction* source : change.sources)
        forwards_.push_back({result, source});
      // A tuple's sharding speaks for each of its elements.
      if (change.sources[0] == root_ && root_->is(kGetTupleElement))
        forwards_.push_back({result, root_->operand(0)});
      break;
    case Change::Kind::kErased:
      erased_.push_back(result);
      vetted_.AcceptErasure(result);
      break;
  }
  return absl::OkStatus();
}

void RewriteCheck::NoteMade(const Instruction* instruction) {
  made_.push_back(instruction);
  for (const Computation* callee : instruction->callees())
    new_callers_[callee] = instruction;
}

absl::Status RewriteCheck::FollowDerived(const Instruction* result,
                                         Sources sources) {
  // Only the conversion of a module derives from more than one root.
  const Instruction* root = sources[0];
  if (root != root_ && result->parent() == root->parent())
    return ContractViolation(result, "is not derived from ", root_->name());
  if (std::exchange(derived_from_, root) != root) {
    inherited_ = UnpinnedHintsOf(root);
    for (const auto& [key, labels] : inherited_) carried_.emplace(root, key);
    for (const Instruction* absorbed : sources.subspan(1)) {
      absorbed_.push_back(absorbed);
      const bool belongs_to_root = absorbed->is(kBroadcast) &&
                                   !root_->is(kBroadcast) &&
                                   vetted_.Of(absorbed).attributes.empty();
      if (!IsPlumbing(absorbed->opcode()) && !belongs_to_root)
        HLOPIPE_RETURN_IF_ERROR(MergeInto(inherited_, absorbed));
    }
  }
  const Annotations of_root = vetted_.Of(root);
  // Where several are replaced at once, each stand-in has its own root's.
  const auto may_be_own_root = [&](const Instruction* source) {
    return !result->metadata().empty() &&
           result->metadata() == vetted_.Of(source).metadata &&
           Compatible(result->shape(), source->shape());
  };
  if (!of_root.metadata.empty() && result->metadata() != of_root.metadata &&
      absl::c_none_of(sources, may_be_own_root))
    return ContractViolation(result, "lacks the metadata of ", root->name());
  if (!result->sharding().empty() && result->sharding() != of_root.sharding)
    return ContractViolation(result, "has a sharding without a source");
  NoteMade(result);
  return Expect(result, result->is(kParameter) ? Hints() : inherited_);
}

absl::Status RewriteCheck::FollowCopied(const Instruction* result,
                                        Sources sources) {
  const Instruction* original = sources[0];
  const Annotations had = vetted_.Of(original);
  const Instruction* scope = sources.size() > 1 ? sources[1] : nullptr;
  if (scope == nullptr && result->parent() == root_->parent() &&
      Calls(root_, original->parent()))
    scope = root_;
  if (scope != nullptr && IsControlFlow(scope->opcode()) &&
      result->has_own_side_effect())
    return ContractViolation(original, "left ", scope->name(),
                             ", which ordered its side effect");
  if (!had.metadata.empty() && result->metadata() != had.metadata)
    return ContractViolation(result, "lacks the metadata of ",
                             original->name());
  if (!result->sharding().empty() && result->sharding() != had.sharding)
    return ContractViolation(result, "has a sharding without a source");
  copies_.push_back({result, original});
  NoteMade(result);

  Hints wanted = HintsOf(had.attributes);
  for (const auto& [key, labels] : wanted) carried_.emplace(original, key);
  if (scope == nullptr) return Expect(result, wanted);
  Hints outer = ScopeAround(original, scope);
  for (const auto& [key, labels] : outer) {
    if (wanted.try_emplace(key, labels).first->second != labels)
      owed_.push_back({Event::kOverridden, result, key});
  }
  if (result->is(kFusion)) {
    for (const auto& [key, labels] : MeantForCallees(original))
      outer.erase(key);
    // It sums up its members, of which some may gain these labels.
    Hints has = HintsOf(result->attributes());
    for (auto [key, labels] : outer) {
      labels.insert(wanted[key].begin(), wanted[key].end());
      if (policies_.Of(key) == Policy::kUnion && has[key] == labels)
        wanted[key] = labels;
    }
    fusion_scopes_[result->callee()] = outer;
    entered_fusions_.emplace_back(result, std::move(outer));
  }
  return Expect(result, wanted);
}

absl::Status RewriteCheck::FollowMerged(const Instruction* result,
                                        Sources sources) {
  const Sharding sharding = vetted_.Of(result).sharding;
  if (result->sharding() != sharding ||
      vetted_.Of(sources[0]).sharding != sharding)
    return ContractViolation(sources[0], "was merged with ", result->name(),
                             ", which has another sharding");
  Hints merged = UnpinnedHintsOf(result);
  HLOPIPE_RETURN_IF_ERROR(MergeInto(merged, sources[0]));
  return Expect(result, merged);
}

absl::Status RewriteCheck::FollowWrapped(const Instruction* result,
                                         Sources sources) {
  if (!result->sharding().empty() &&
      result->sharding() != vetted_.Of(sources[0]).sharding)
    return ContractViolation(result, "has a sharding without a source");
  Hints common = result->is(kCall) ? UnpinnedHintsOf(sources[0]) : Hints();
  for (const Instruction* member : sources) {
    std::erase_if(common, [&](const auto& hint) {
      return vetted_.Of(member).attributes.Find(hint.first) !=
             vetted_.Of(sources[0]).attributes.Find(hint.first);
    });
  }
  NoteMade(result);
  return Expect(result, common);
}

absl::Status RewriteCheck::FollowDecided(const Instruction* result,
                                         std::string_view key) {
  const Annotations had = vetted_.Of(result);
  if (result->metadata() != had.metadata ||
      (!key.empty() && result->sharding() != had.sharding))
    return ContractViolation(result, "changed in more than was decided");
  Hints wanted = HintsOf(had.attributes);
  if (const Hints has = HintsOf(result->attributes()); has.contains(key)) {
    const auto [own_key, labels] = *has.find(key);
    wanted[own_key] = labels;
    owed_.push_back({Event::kSet, result, own_key});
  } else if (const auto removed = wanted.extract(key)) {
    owed_.push_back({Event::kRemoved, result, removed.key()});
  }
  return Expect(result, wanted);
}

// --- The rewrite as a whole.

absl::Status RewriteCheck::Finish() {
  HLOPIPE_RETURN_IF_ERROR(CheckShardings());
  HLOPIPE_RETURN_IF_ERROR(CheckScopes());
  return CheckEvents();
}

absl::Status RewriteCheck::CheckShardings() {
  const auto check_kept = [&](const Link& link) {
    const Sharding had = vetted_.Of(link.source).sharding;
    if (had.empty() || link.instruction->sharding() == had)
      return absl::OkStatus();
    return ContractViolation(link.source, "lost its sharding ", had, ", which ",
                             link.instruction->name(), " lacks");
  };
  const Sharding of_root = vetted_.Of(root_).sharding;
  const Instruction* stand_in = user_ != nullptr
                                    ? user_->operand(operand_index_)
                                : was_result_ ? root_->parent()->root()
                                              : nullptr;
  if (stand_in != nullptr && stand_in != root_) {
    HLOPIPE_RETURN_IF_ERROR(check_kept({stand_in, root_}));
    for (const Instruction* absorbed : absorbed_)
      HLOPIPE_RETURN_IF_ERROR(check_kept({stand_in, absorbed}));
  }
  // The new instruction in the root's place gets its sharding last of all.
  for (const Instruction* made : made_) {
    Annotations annotations = vetted_.Of(made);
    if ((made != stand_in && stand_in != nullptr) || made->is_erased() ||
        !annotations.sharding.empty() || made->sharding() != of_root)
      continue;
    annotations.sharding = of_root;
    vetted_.Accept(made, annotations);
  }
  for (const Link& forward : forwards_)
    HLOPIPE_RETURN_IF_ERROR(check_kept(forward));
  for (const Link& copy : copies_) {
    const bool root_answers = copy.source->parent() == root_->parent() &&
                              vetted_.Of(copy.source).sharding == of_root;
    if (!root_answers) HLOPIPE_RETURN_IF_ERROR(check_kept(copy));
  }
  return absl::OkStatus();
}

absl::Status RewriteCheck::CheckScopes() {
  for (const auto [copy, original] : copies_) {
    const auto found = new_callers_.find(copy->parent());
    if (found == new_callers_.end() || original == root_) continue;
    const Instruction* caller = found->second;
    if (caller->parent() != original->parent() ||
        !(IsControlFlow(caller->opcode()) || caller->is(kCall)))
      continue;
    for (const auto& [key, labels] : MeantForCallees(caller)) {
      if (!copy->attributes().Find(key))
        return ContractViolation(original, "moved into ", caller->name(),
                                 ", whose ", Describe(key, labels),
                                 " is not meant for it");
    }
  }
  for (const auto& [fusion, hints] : entered_fusions_) {
    if (fusion->is_erased()) continue;
    for (const Instruction* member : fusion->callee()->instructions()) {
      for (const auto& [key, labels] : hints) {
        if (!member->is(kParameter) && !member->attributes().Find(key))
          return ContractViolation(member, "in ", fusion->name(), " lacks ",
                                   Describe(key, labels), " of its scope");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status RewriteCheck::CheckEvents() {
  absl::flat_hash_set<std::tuple<Event, std::string_view, std::string_view>>
      seen;
  for (const AuditEvent& event :
       absl::MakeConstSpan(audit_.events()).subspan(first_event_))
    seen.emplace(event.kind, event.instruction, event.key);
  const auto was_told = [&](Event kind, const Instruction* instruction,
                            std::string_view key) {
    return seen.contains(std::tuple(kind, instruction->name(), key));
  };

  for (const auto [copy, original] : copies_) {
    if (copy->is_erased() || original->is_erased()) continue;
    for (const auto& [key, value] : vetted_.Of(original).attributes) {
      if (policies_.Of(key.view()) == Policy::kPin || NamesGroup(key.view()))
        owed_.push_back({Event::kDuplicated, copy, key.view()});
    }
  }
  for (const auto [kind, instruction, key] : owed_) {
    if (!was_told(kind, instruction, key))
      return ContractViolation(instruction, "needs an event `", Name(kind),
                               "` for ", key, " in the audit");
  }
  for (const Instruction* erased : erased_) {
    for (const Attribute& attribute : vetted_.Of(erased).attributes) {
      const std::string_view key = attribute.key.view();
      const std::string_view value = attribute.value.view();
      if (carried_.contains(std::pair(erased, key))) continue;
      const bool is_dead = was_told(Event::kDead, erased, key);
      if (!is_dead && !was_told(Event::kEliminated, erased, key))
        return ContractViolation(erased, "vanished with ",
                                 Describe(key, {value}),
                                 ", without an audit event");
      if (!is_dead && policies_.Of(key) == Policy::kPin &&
          !GoesWithCall(key, value))
        return ContractViolation(erased, "was rewritten, though ",
                                 Describe(key, {value}), " pins it");
    }
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
