#include "passes/core/rewrite_checks.h"

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/derive.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/buffer_uses.h"
#include "passes/core/guards.h"
#include "passes/core/layout_needs.h"
#include "passes/core/markers.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

bool LosesSharding(const Instruction* instruction, Sharding remaining) {
  return !instruction->sharding().empty() &&
         instruction->sharding() != remaining;
}

bool IsSpecial(Shape shape, bool layouts_fixed) {
  return shape.is_dynamic() || (layouts_fixed && !shape.has_default_layout());
}

bool HasSizesOrLayoutThatRulesIgnore(const Instruction* instruction,
                                     bool layouts_fixed) {
  if (IsPlumbing(instruction->opcode()) || IsControlFlow(instruction->opcode()))
    return false;
  const auto is_special = [&](const Instruction* value) {
    return IsSpecial(value->shape(), layouts_fixed);
  };
  return is_special(instruction) ||
         absl::c_any_of(instruction->operands(), is_special);
}

// Whoever makes or absorbs one of these has looked at its layouts.
bool IsAboutLayouts(const Instruction* instruction) {
  return instruction->is(Opcode::kBitcast) || instruction->is(Opcode::kCopy) ||
         instruction->is(Opcode::kFusion);
}

// JAX tags no broadcast. Without hints one belongs to its user, as a constant
// does, unless that is a broadcast too.
bool BelongsTo(const Instruction* user, const Instruction* value) {
  return value->is(Opcode::kBroadcast) && value->attributes().empty() &&
         !user->is(Opcode::kBroadcast);
}

}  // namespace

bool RewriteChecks::Deny(const Instruction* root, Refusal::Reason reason,
                         const Instruction* cause) {
  draft_.set_refusal({reason, cause});
  run_.Notify(draft_.rule(), root, {reason, cause});
  return false;
}

bool RewriteChecks::Fail(const absl::Status& error) {
  failure_.Update(
      AtInstruction(Internal("ill-formed rewrite of ", root()->name(),
                             draft_.rule().empty() ? "" : " by rule ",
                             draft_.rule(), ": ", error.message()),
                    root()));
  return Deny(kIllFormed, root());
}

bool RewriteChecks::RejectIllFormed(const absl::Status& error) {
  // What is derived from such a root is refused however well it is formed.
  return HasSizesOrLayoutThatRulesIgnore(root(), /*layouts_fixed=*/false)
             ? Deny(kLayout, root())
             : Fail(error);
}

bool RewriteChecks::IsWithinLimit(const Instruction* root) {
  if (const Instruction* unknown = run_.unknown_buffer_use())
    return Deny(root, kBuffers, unknown);
  // Its values were found to fit their memory spaces as they are.
  if (run_.works_in_place() &&
      root->parent()->module().buffer_stage() == BufferStage::kAssigned)
    return Deny(root, kBuffers, root);
  return !run_.AllowsNoMoreRewrites() || Deny(root, kStopped, root);
}

bool RewriteChecks::FollowsFromItsValue(const Instruction* root,
                                        Instructions matched) {
  const auto has_effect = [&](const Computation* callee) {
    return call_graph().HasSideEffect(callee);
  };
  // An identity may change how often a reducer or a comparator runs.
  if (absl::c_any_of(root->callees(), has_effect) && !root->is(Opcode::kCall) &&
      !root->is(Opcode::kFusion) && !root->is(Opcode::kCustomCall))
    return Deny(kOrder, root);
  if (SaysMoreThanItsValue(root)) return Deny(kSaysMore, root);
  if (ReadsPlacedConstant(root)) return Deny(kSharding, root);
  const auto opaque = absl::c_find_if(matched, IsOpaque);
  return opaque == matched.end() || Deny(kSaysMore, *opaque);
}

// A copy stays since it would only come back. The rest may work in place, or
// have callees that must be its own, or run only in the form that XLA gave it.
bool RewriteChecks::IsKeptForBuffers(const Instruction* instruction) const {
  if (!run_.works_in_place()) return false;
  return instruction->is(Opcode::kCopy)
             ? !draft_.IsTentative(instruction) &&
                   !call_graph().IsSealed(instruction->parent())
             : !OnlyReads(instruction);
}

bool RewriteChecks::MayRemove(const Instruction* instruction,
                              const Instruction* blamed, bool inlined) {
  if (IsKeptForBuffers(instruction)) return Deny(blamed, kBuffers, instruction);
  if (const Target* target = run_.options().target;
      inlined && target != nullptr && target->KeepsWhole(instruction))
    return Deny(blamed, kPlace, instruction);
  AttributeSet pinned = ledger_.Pinned(instruction->attributes());
  if (pinned.empty()) return true;
  if (inlined) {
    for (const Attribute& attribute : AttributeSet(pinned)) {
      if (GoesWithCall(attribute.key.view(), attribute.value.view()))
        pinned = pinned.Without(run_.context(), attribute.key.view());
    }
  }
  ledger_.RecordBlocked(blamed, pinned, {});
  return pinned.empty() || Deny(blamed, kPinned, instruction);
}

bool RewriteChecks::MayMergeHints(const Instruction* root, AttributeSet hints,
                                  const Instruction* other) {
  return ledger_.MayMerge(root, hints, other->attributes()) ||
         Deny(root, kHintsDiffer, other);
}

bool RewriteChecks::MayAbsorb(const Instruction* root, Instructions absorbed) {
  if (!MayRemove(root, root)) return false;
  AttributeSet hints = root->attributes();
  for (const Instruction* instruction : absorbed) {
    if (!MayRemove(instruction, root)) return false;
    if (IsPlumbing(instruction->opcode()) || BelongsTo(root, instruction))
      continue;
    if (!MayMergeHints(root, hints, instruction)) return false;
    // The absorbed must agree with each other too.
    hints = ledger_.Merge(hints, ledger_.Agreed(instruction->attributes()));
  }
  return true;
}

bool RewriteChecks::MayInline(const Instruction* caller) {
  if (IsControlFlow(caller->opcode()) && call_graph().HasSideEffect(caller))
    return Deny(caller, kOrder, caller);
  return MayRemove(caller, caller, /*inlined=*/true);
}

bool RewriteChecks::MayEnter(const Instruction* value,
                             const Instruction* caller) {
  const auto has = [&](const Attribute& hint) {
    return value->attributes().Find(hint.key.view()).has_value();
  };
  return absl::c_all_of(
             ledger_.Unpinned(HintsForCallees(run_.context(), caller)), has) ||
         Deny(caller, kGainsHint, value);
}

bool RewriteChecks::MayStandIn(const Instruction* value,
                               const Instruction* old_value) const {
  if (value->shape() == old_value->shape()) return true;
  // Tiles and memory spaces are asked for on purpose, even before layout
  // assignment.
  return !layouts_fixed() &&
         value->shape().layout().details == old_value->shape().layout().details;
}

bool RewriteChecks::KeepsLayoutsAndSizes(const Instruction* replacement,
                                         Instructions absorbed) {
  // The members of a fusion keep their layouts.
  const bool ignores_layouts = layouts_fixed() && !IsAboutLayouts(replacement);
  // A concatenate may be absorbed as often as it has operands, so those are not
  // read each time. Their layouts mean nothing to it, and its sizes are theirs.
  for (const Instruction* instruction : absorbed) {
    if (instruction->is(Opcode::kConcatenate)
            ? IsSpecial(instruction->shape(), ignores_layouts)
            : HasSizesOrLayoutThatRulesIgnore(
                  instruction, ignores_layouts && !IsAboutLayouts(instruction)))
      return Deny(kLayout, instruction);
    if (IsInOtherMemory(instruction, root())) return Deny(kLayout, instruction);
  }
  const Target* target = layouts_fixed() ? run_.options().target : nullptr;
  for (const auto [made, original, scope] : draft_.tentatives()) {
    if (made->is_erased()) continue;
    if ((original == nullptr &&
         HasSizesOrLayoutThatRulesIgnore(
             made, layouts_fixed() && !IsAboutLayouts(made))) ||
        (target != nullptr && !HasLayoutsThatTargetNeeds(made, *target)))
      return Deny(kLayout, root());
  }
  // A constant can be had in any layout.
  if (draft_.IsDerived(replacement) && replacement->shape().is_array() &&
      !IsPlumbing(replacement->opcode())) {
    return !layouts_fixed() || root()->shape().has_default_layout() ||
           replacement->is(Opcode::kConstant) ||
           (IsAboutLayouts(replacement) &&
            replacement->shape() == root()->shape()) ||
           Deny(kLayout, root());
  }
  return MayStandIn(replacement, root()) || Deny(kLayout, root());
}

// The sharding that `value` has of its own once the rewrite is committed.
Sharding RewriteChecks::ShardingToBe(const Instruction* value) const {
  const Instruction* original = draft_.OriginalOf(value);
  if (original == nullptr || original->sharding().empty())
    return value->sharding();
  return DeriveAnnotations(original->annotations(), original->shape(),
                           value->shape())
      .sharding;
}

bool RewriteChecks::KeepsShardings(const Instruction* replacement,
                                   Instructions absorbed) {
  Sharding remaining = ShardingToBe(replacement);
  if (remaining.empty() && draft_.IsTentative(replacement))
    remaining = root()->sharding();
  if (remaining.empty() && root()->sharding().empty() && absorbed.empty())
    return true;
  // XLA wants one sharding on a loop or a conditional and on what its callees
  // return, so neither may gain one.
  if (IsControlFlow(replacement->opcode()) &&
      remaining != ShardingToBe(replacement))
    return Deny(kSharding, root());
  if (root()->is_root() && remaining != root()->sharding() &&
      absl::c_any_of(call_graph().CallersOf(root()->parent()),
                     [](const Instruction* caller) {
                       return IsControlFlow(caller->opcode());
                     }))
    return Deny(kSharding, root());
  if (LosesSharding(root(), remaining)) return Deny(kSharding, root());
  for (const Instruction* instruction : absorbed) {
    if (LosesSharding(instruction, remaining) ||
        HasUnusedConstraint(instruction))
      return Deny(kSharding, instruction);
  }
  return true;
}

bool RewriteChecks::MayCopy(const Tentative& copy,
                            const Instruction* replacement) {
  const auto [instruction, original, scope] = copy;
  // Whatever its shape, a copy need not have what the root's stand-in will.
  const bool root_answers = replacement != nullptr &&
                            original->parent() == root()->parent() &&
                            original->sharding() == root()->sharding();
  if (!root_answers && LosesSharding(original, ShardingToBe(instruction)))
    return Deny(kSharding, original);
  // A channel belongs to one instruction, which a shared callee would keep. But
  // XLA too inlines collectives from calls, and JAX counts on it.
  const bool leaves_call = scope != nullptr && scope->is(Opcode::kCall);
  if (replacement != nullptr && original->parent() != root()->parent() &&
      original->parent()->num_callers() > 1 &&
      call_graph().Holds(
          original, leaves_call ? CallGraph::kSendOrRecv : CallGraph::kChannel))
    return Deny(kPlace, original);
  if (scope != nullptr)
    return !IsControlFlow(scope->opcode()) ||
           !call_graph().HasSideEffect(original) || Deny(kOrder, original);
  const bool enters_root =
      (IsControlFlow(root()->opcode()) || root()->is(Opcode::kCall)) &&
      original->parent() == root()->parent() &&
      instruction->parent() != root()->parent();
  return !enters_root || original == root() || MayEnter(original, root());
}

bool RewriteChecks::MayBypassAll() {
  if (draft_.bypasses().empty()) return true;
  absl::flat_hash_set<const Instruction*> copied_elsewhere;
  for (const Tentative& tentative : draft_.tentatives()) {
    if (!tentative.instruction->is_erased())
      copied_elsewhere.insert(tentative.original);
  }
  return absl::c_all_of(draft_.bypasses(), [&](const Bypass& bypass) {
    if (copied_elsewhere.contains(bypass.original)) return true;
    return LosesSharding(bypass.original, ShardingToBe(bypass.stand_in))
               ? Deny(kSharding, bypass.original)
               : MayRemove(bypass.original, root());
  });
}

bool RewriteChecks::ReadsWhatItCan(const Instruction* tentative) {
  for (const Instruction* operand : tentative->operands()) {
    if (operand == root())
      return Fail(Internal(
          "a new instruction stands before the root, and cannot read it"));
    if (operand->parent() != tentative->parent())
      return Fail(Internal(operand->name(), " is in another computation"));
  }
  return true;
}

bool RewriteChecks::KeepsLegal(Instructions absorbed) {
  const Target* target = run_.options().target;
  if (target == nullptr) return true;
  for (const Tentative& tentative : draft_.tentatives()) {
    if (tentative.instruction->is_erased()) continue;
    const absl::Status fits = CheckCustomCall(tentative.instruction, *target);
    if (!fits.ok()) return Fail(fits);
  }
  const auto is_illegal = [&](const Instruction* instruction) {
    return !target->IsLegal(instruction);
  };
  const auto becomes_illegal = [&](const Tentative& tentative) {
    return !tentative.instruction->is_erased() &&
           is_illegal(tentative.instruction) &&
           (tentative.original == nullptr || !is_illegal(tentative.original));
  };
  return absl::c_none_of(draft_.tentatives(), becomes_illegal) ||
         is_illegal(root()) || absl::c_any_of(absorbed, is_illegal) ||
         // `legalize` spells out XLA's own, which every target tolerates.
         (root()->is(Opcode::kCustomCall) &&
          target->custom_calls().Find(root()) == nullptr) ||
         Deny(kIllegal, root());
}

bool RewriteChecks::MayCommit(const Instruction* replacement,
                              Instructions absorbed) {
  if (replacement != nullptr && replacement->parent() != root()->parent())
    return Fail(Internal(replacement->name(), " is in another computation"));
  // The two ends of a transfer find each other by the loops around them.
  if (replacement != nullptr && IsControlFlow(root()->opcode()) &&
      call_graph().Holds(root(), CallGraph::kSendOrRecv))
    return Deny(kOrder, root());
  for (const Tentative& tentative : draft_.tentatives()) {
    if (tentative.instruction->is_erased()) continue;
    if (!ReadsWhatItCan(tentative.instruction)) return false;
    if (IsKeptForBuffers(tentative.instruction)) return Deny(kBuffers, root());
    if (tentative.original != nullptr && !MayCopy(tentative, replacement))
      return false;
  }
  return MayBypassAll() && KeepsLegal(absorbed);
}

Instruction* RewriteChecks::AbsorbedStart(Instructions absorbed) const {
  if (!FinishesAsync(root()->opcode())) return nullptr;
  Instruction* start = root()->operand(0);
  return StartsAsync(start->opcode()) && start->has_one_use() &&
                 absl::c_linear_search(absorbed, start)
             ? start
             : nullptr;
}

bool RewriteChecks::MayReplace(const Instruction* replacement,
                               Instructions absorbed) {
  // What takes over a start together with its done has the effect of both.
  const Instruction* start = AbsorbedStart(absorbed);
  const auto is_start = [&](const Instruction* instruction) {
    return instruction == start ||
           (start != nullptr &&
            absl::c_linear_search(start->callees(), instruction->parent()));
  };
  // What follows such an instruction may rely on running after it.
  const auto orders_work = [&](const Instruction* instruction) {
    return instruction->has_control_edges() ||
           (call_graph().HasSideEffect(instruction) && !is_start(instruction));
  };
  if (root()->has_control_edges()) return Deny(kOrder, root());
  if (root()->is(Opcode::kParameter)) return Deny(kPlace, root());
  for (const Instruction* instruction : absorbed) {
    if (orders_work(instruction)) return Deny(kOrder, instruction);
  }
  if (!KeepsLayoutsAndSizes(replacement, absorbed) ||
      !KeepsShardings(replacement, absorbed) ||
      !MayCommit(replacement, absorbed))
    return false;

  bool derives = false;
  bool moves_root = false;
  for (const Tentative& tentative : draft_.tentatives()) {
    if (tentative.instruction->is_erased()) continue;
    derives |= tentative.original == nullptr;
    moves_root |= tentative.original == root();
  }
  if (derives && !absorbed.empty()) return MayAbsorb(root(), absorbed);
  const bool inlined =
      (root()->is(Opcode::kCall) || IsControlFlow(root()->opcode())) &&
      !moves_root;
  return MayRemove(root(), root(), inlined) &&
         absl::c_all_of(absorbed, [&](const Instruction* instruction) {
           return MayRemove(instruction, root());
         });
}

}  // namespace hlopipe
