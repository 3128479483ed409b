#include "passes/core/annotator.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/derive.h"
#include "passes/core/match.h"
#include "passes/core/origins.h"

namespace hlopipe {
namespace {

using Kind = AuditEvent::Kind;

absl::InlinedVector<Instruction*, 8> Joined(Instruction* root,
                                            Instructions absorbed) {
  absl::InlinedVector<Instruction*, 8> all = {root};
  all.insert(all.end(), absorbed.begin(), absorbed.end());
  return all;
}

}  // namespace

Annotations Annotator::Absorb(Instructions absorbed) {
  Annotations merged = root()->annotations();
  merged.attributes = ledger_.Unpinned(merged.attributes);
  for (Instruction* instruction : absorbed) {
    if (IsPlumbing(instruction->opcode())) continue;
    ledger_.RecordMerge(merged.attributes, instruction);
    merged.attributes =
        ledger_.Merge(merged.attributes, instruction->attributes());
    if (merged.metadata.empty()) merged.metadata = instruction->metadata();
    MarkCarried(instruction);
  }
  return merged;
}

Scope Annotator::ScopeOf(Instruction* caller) {
  return {caller, ledger_.Unpinned(HintsForCallees(context(), caller))};
}

// Has the scope passed on to the members, and returns what the fusion has then.
AttributeSet Annotator::EnterFusion(const Tentative& fusion, const Scope& scope,
                                    AttributeSet attributes) {
  // A hint that was put on the fusion itself is the inner one.
  Scope inside = scope;
  if (!inside.hints.empty()) {
    for (const Attribute& own : HintsForCallees(context(), fusion.original))
      inside.hints = inside.hints.Without(context(), own.key.view());
  }
  const bool changes_members =
      !inside.hints.empty() || HasOrigin(fusion.original);
  bodies_to_copy_.push_back(
      {fusion.instruction, changes_members ? inside : Scope()});

  AttributeSet gained;
  for (const Attribute& hint : inside.hints) {
    for (const Instruction* member :
         fusion.instruction->callee()->instructions()) {
      if (IsPlumbing(member->opcode()) || ConstantOf(member) != nullptr ||
          member->attributes().Find(hint.key.view()))
        continue;
      gained = gained.With(context(), hint.key.view(), hint.value.view());
      break;
    }
  }
  return ledger_.Merge(attributes, gained);
}

void Annotator::AnnotateCopy(const Tentative& copy, const Scope& scope) {
  Instruction* const instruction = copy.instruction;
  Instruction* const original = copy.original;
  Annotations annotations = DeriveAnnotations(
      original->annotations(), original->shape(), instruction->shape());
  if (copy.scope != nullptr) {
    ledger_.RecordShadowing(instruction, scope.hints, annotations.attributes);
    annotations.attributes =
        scope.hints.OverlaidWith(context(), annotations.attributes);
    if (annotations.metadata.empty())
      annotations.metadata = copy.scope->metadata();
  }
  if (instruction->is(Opcode::kFusion) && copy.scope != nullptr) {
    annotations.attributes = EnterFusion(copy, scope, annotations.attributes);
  } else if (instruction->is(Opcode::kFusion) ||
             instruction->is(Opcode::kAsyncStart)) {
    bodies_to_copy_.push_back({instruction});
  }
  module_.SetAnnotations(instruction, annotations);
  if (IsCarried(original))
    ledger_.Record(Kind::kDuplicated, instruction,
                   ledger_.Unique(original->attributes()));
  MarkCarried(original);
  Instruction* const sources[] = {original, copy.scope};
  run_.Notify({Change::Kind::kCopied,
               instruction,
               {sources, copy.scope != nullptr ? size_t{2} : size_t{1}}});
}

void Annotator::Commit(absl::Span<const Tentative> tentatives,
                       Instructions absorbed, Scope scope) {
  std::optional<Annotations> inherited;
  absl::InlinedVector<Instruction*, 8> sources;
  bool inlines_root = false;
  for (const Tentative& tentative : tentatives) {
    Instruction* instruction = tentative.instruction;
    if (instruction->is_erased()) continue;
    if (tentative.original != nullptr) {
      if (tentative.scope != nullptr && tentative.scope != scope.instruction)
        scope = ScopeOf(tentative.scope);
      AnnotateCopy(tentative, scope);
      inlines_root |= tentative.scope == root();
    } else {
      if (!inherited) {
        inherited = Absorb(absorbed);
        sources = Joined(root(), absorbed);
      }
      Annotations annotations =
          DeriveAnnotations(*inherited, root()->shape(), instruction->shape());
      if (instruction->parent() != root()->parent()) annotations.sharding = {};
      // It does no work, and XLA refuses attributes on a tuple parameter.
      if (instruction->is(Opcode::kParameter)) annotations.attributes = {};
      if (const auto own = own_metadata_.find(instruction->id());
          own != own_metadata_.end())
        annotations.metadata = own->second;
      module_.SetAnnotations(instruction, annotations);
      if (instruction->is(Opcode::kFusion) ||
          instruction->is(Opcode::kAsyncStart))
        bodies_to_copy_.push_back({instruction});
      run_.Notify({Change::Kind::kDerived, instruction, sources});
    }
    run_.Added(instruction);
  }
  for (const auto [original, stand_in] : draft_.bypasses()) {
    if (IsCarried(original) || stand_in->is_erased()) continue;
    run_.Notify({Change::Kind::kForwarded, stand_in, {original}});
    ledger_.Record(Kind::kEliminated, original, original->attributes());
    MarkCarried(original);
  }
  if (inlines_root && !inherited && root()->is(Opcode::kFusion))
    ledger_.RecordDefusing(root(), ScopeOf(root()).hints);
  if (inlines_root || inherited) MarkCarried(root());
}

void Annotator::CommitSeveral(Instructions roots, Instructions replacements,
                              Instructions absorbed) {
  for (size_t i = 0; i < roots.size(); ++i) {
    if (!roots[i]->metadata().empty())
      own_metadata_.emplace(replacements[i]->id(), roots[i]->metadata());
  }
  Commit(absorbed);
  own_metadata_.clear();
}

void Annotator::AccountForRoot(Instruction* replacement,
                               Instructions absorbed) {
  if (IsCarried(root())) {
    // A pinned hint that let its call be inlined goes with that call.
    ledger_.Record(Kind::kEliminated, root(),
                   ledger_.Pinned(root()->attributes()));
    return;
  }
  run_.Notify(
      {Change::Kind::kForwarded, replacement, Joined(root(), absorbed)});
  ledger_.Record(Kind::kEliminated, root(), root()->attributes());
  MarkCarried(root());
}

void Annotator::GiveOrigin(Instruction* replacement,
                           const OriginalValue* origin) {
  if (HasOrigin(replacement)) return;
  module_.SetProperties(
      replacement, WithOrigin(context(), replacement->properties(), origin));
}

void Annotator::TakePlaceOf(const Instruction* old_value,
                            Instruction* replacement) {
  if (!draft_.IsTentative(replacement)) return;
  // Unless the pass has asked for a layout.
  if (draft_.IsDerived(replacement) && replacement->shape().is_array() &&
      replacement->shape().has_default_layout() &&
      !IsPlumbing(replacement->opcode()))
    module_.SetShape(replacement, old_value->shape());
  if (replacement->sharding().empty()) {
    module_.SetAnnotations(replacement,
                           {replacement->metadata(), replacement->attributes(),
                            old_value->sharding()});
  }
  if (HasOrigin(old_value)) GiveOrigin(replacement, OriginOfStandIn(old_value));
}

void Annotator::Merge(Instruction* survivor, Instruction* duplicate) {
  Annotations merged = survivor->annotations();
  ledger_.RecordMerge(merged.attributes, duplicate);
  merged.attributes = ledger_.Merge(merged.attributes, duplicate->attributes());
  if (merged.metadata.empty() && survivor->parent() == duplicate->parent())
    merged.metadata = duplicate->metadata();
  // With another key it may enter scopes that it could not.
  if (merged.attributes.size() != survivor->attributes().size()) {
    for (Instruction* user : survivor->users()) run_.Journal(user);
  }
  module_.SetAnnotations(survivor, merged);
  MarkCarried(duplicate);
  run_.Notify({Change::Kind::kMerged, survivor, {duplicate}});
}

void Annotator::Decide(Instruction* instruction, const Annotations& annotations,
                       std::string_view key, Instruction* source) {
  module_.SetAnnotations(instruction, annotations);
  const Instructions sources(&source, source == nullptr ? 0 : 1);
  run_.Notify({Change::Kind::kDecided, instruction, sources, key});
  // What a policy or a sharding blocked may be possible now.
  run_.Journal(instruction);
  for (Instruction* user : instruction->users()) run_.Journal(user);
}

void Annotator::MarkCarried(const Instruction* instruction) {
  if (carrying_rewrite_ != run_.rewrite_count()) {
    carrying_rewrite_ = run_.rewrite_count();
    for (const uint32_t id : carried_) is_carried_[id] = false;
    carried_.clear();
  }
  if (instruction->id() >= is_carried_.size())
    is_carried_.resize(2 * size_t{module_.instruction_id_limit()});
  is_carried_[instruction->id()] = true;
  carried_.push_back(instruction->id());
}

}  // namespace hlopipe
