// Giving what a rewrite made its hints, metadata, shardings and origins, and
// accounting for the hints that go.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/derive.h"
#include "passes/core/match.h"
#include "passes/core/origins.h"
#include "passes/core/rewriter.h"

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

Annotations Rewriter::Absorb(Instructions absorbed) {
  Annotations merged = root_->annotations();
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

Rewriter::Scope Rewriter::ScopeOf(Instruction* caller) {
  return {caller, ledger_.Unpinned(HintsForCallees(context(), caller))};
}

// Has the scope passed on to the members, and returns what the fusion has then.
AttributeSet Rewriter::EnterFusion(const Tentative& fusion, const Scope& scope,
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
      {fusion.instruction, changes_members ? inside : Scope{nullptr, {}}});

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

void Rewriter::AnnotateCopy(const Tentative& copy, const Scope& scope) {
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
    bodies_to_copy_.push_back({instruction, {nullptr, {}}});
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

// `scope` may say beforehand which hints copies get from that instruction.
void Rewriter::Commit(Instructions absorbed, Scope scope) {
  std::optional<Annotations> inherited;
  absl::InlinedVector<Instruction*, 8> sources;
  bool inlines_root = false;
  for (const Tentative& tentative : tentatives_) {
    Instruction* instruction = tentative.instruction;
    if (instruction->is_erased()) continue;
    if (tentative.original != nullptr) {
      if (tentative.scope != nullptr && tentative.scope != scope.instruction)
        scope = ScopeOf(tentative.scope);
      AnnotateCopy(tentative, scope);
      inlines_root |= tentative.scope == root_;
    } else {
      if (!inherited) {
        inherited = Absorb(absorbed);
        sources = Joined(root_, absorbed);
      }
      Annotations annotations =
          DeriveAnnotations(*inherited, root_->shape(), instruction->shape());
      if (instruction->parent() != root_->parent()) annotations.sharding = {};
      // It does no work, and XLA refuses attributes on a tuple parameter.
      if (instruction->is(Opcode::kParameter)) annotations.attributes = {};
      module_.SetAnnotations(instruction, annotations);
      if (instruction->is(Opcode::kFusion) ||
          instruction->is(Opcode::kAsyncStart))
        bodies_to_copy_.push_back({instruction, {nullptr, {}}});
      run_.Notify({Change::Kind::kDerived, instruction, sources});
    }
    run_.Added(instruction);
  }
  for (const auto [original, stand_in] : bypassed_) {
    if (IsCarried(original) || stand_in->is_erased()) continue;
    run_.Notify({Change::Kind::kForwarded, stand_in, {original}});
    ledger_.Record(Kind::kEliminated, original, original->attributes());
    MarkCarried(original);
  }
  if (inlines_root && !inherited && root_->is(Opcode::kFusion))
    ledger_.RecordDefusing(root_, ScopeOf(root_).hints);
  if (inlines_root || inherited) MarkCarried(root_);
}

void Rewriter::AccountForRoot(Instruction* replacement, Instructions absorbed) {
  if (IsCarried(root_)) {
    // A pinned hint that let its call be inlined goes with that call.
    ledger_.Record(Kind::kEliminated, root_,
                   ledger_.Pinned(root_->attributes()));
    return;
  }
  run_.Notify({Change::Kind::kForwarded, replacement, Joined(root_, absorbed)});
  ledger_.Record(Kind::kEliminated, root_, root_->attributes());
  MarkCarried(root_);
}

void Rewriter::GiveOrigin(Instruction* replacement, const std::string& origin) {
  if (HasOrigin(replacement)) return;
  module_.SetProperties(
      replacement, WithOrigin(context(), replacement->properties(), origin));
}

}  // namespace hlopipe
