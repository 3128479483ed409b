// Which rewrites the Rewriter refuses.

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/derive.h"
#include "hlo/ir/error_site.h"
#include "passes/core/guards.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

bool IsControlFlow(const Instruction* instruction) {
  return instruction->is(Opcode::kWhile) ||
         instruction->is(Opcode::kConditional);
}

bool LosesSharding(const Instruction* instruction, Sharding remaining) {
  return !instruction->sharding().empty() &&
         instruction->sharding() != remaining;
}

bool IsSpecial(Shape shape, bool layouts_fixed) {
  return shape.is_dynamic() || (layouts_fixed && !shape.has_default_layout());
}

bool HasSizesOrLayoutThatRulesIgnore(const Instruction* instruction,
                                     bool layouts_fixed) {
  if (IsPlumbing(instruction->opcode()) || IsControlFlow(instruction))
    return false;
  const auto is_special = [&](const Instruction* value) {
    return IsSpecial(value->shape(), layouts_fixed);
  };
  return is_special(instruction) ||
         absl::c_any_of(instruction->operands(), is_special);
}

// JAX tags no broadcast. Without hints one belongs to its user, as a constant
// does, unless that is a broadcast too.
bool BelongsTo(const Instruction* user, const Instruction* value) {
  return value->is(Opcode::kBroadcast) && value->attributes().empty() &&
         !user->is(Opcode::kBroadcast);
}

}  // namespace

bool Rewriter::Deny(const Instruction* root, Refusal::Reason reason,
                    const Instruction* cause) {
  refusal_ = {reason, cause};
  run_.Notify(rule_, root, *refusal_);
  return false;
}

bool Rewriter::Fail(const absl::Status& error) {
  failure_.Update(AtInstruction(
      Internal("ill-formed rewrite of ", root_->name(),
               rule_.empty() ? "" : " by rule ", rule_, ": ", error.message()),
      root_));
  return Deny(kIllFormed, root_);
}

bool Rewriter::IsWithinLimit(const Instruction* root) {
  if (const Instruction* unknown = run_.unknown_buffer_use())
    return Deny(root, kBuffers, unknown);
  return !run_.AllowsNoMoreRewrites() || Deny(root, kStopped, root);
}

bool Rewriter::IsWellFormed(Shape wanted, Shape given) {
  if (!Compatible(wanted, given))
    ReportError(Internal(given, " cannot take the place of ", wanted));
  return status().ok() || Fail(status());
}

// Whether an identity of values tells the whole story.
bool Rewriter::FollowsFromItsValue(const Instruction* root,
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

bool Rewriter::MayRemove(const Instruction* instruction,
                         const Instruction* blamed, bool inlined) {
  if (IsKeptForBuffers(instruction)) return Deny(blamed, kBuffers, instruction);
  AttributeSet pinned = ledger_.Pinned(instruction->attributes());
  if (pinned.empty()) return true;
  if (inlined) {
    for (const Attribute& attribute : AttributeSet(pinned)) {
      if (GoesWithCall(attribute.key.view(), attribute.value.view()))
        pinned = pinned.Without(context(), attribute.key.view());
    }
  }
  ledger_.RecordBlocked(blamed, pinned, {});
  return pinned.empty() || Deny(blamed, kPinned, instruction);
}

bool Rewriter::MayMergeHints(const Instruction* root, AttributeSet hints,
                             const Instruction* other) {
  return ledger_.MayMerge(root, hints, other->attributes()) ||
         Deny(root, kHintsDiffer, other);
}

bool Rewriter::MayAbsorb(const Instruction* root, Instructions absorbed) {
  if (!MayRemove(root, root)) return false;
  AttributeSet hints = root->attributes();
  for (const Instruction* instruction : absorbed) {
    if (!MayRemove(instruction, root)) return false;
    if (IsPlumbing(instruction->opcode()) || BelongsTo(root, instruction))
      continue;
    if (!MayMergeHints(root, hints, instruction)) return false;
    // The absorbed must agree with each other too.
    hints = ledger_.Merge(hints, AgreedAttributes(instruction));
  }
  return true;
}

bool Rewriter::MayInline(const Instruction* caller) {
  if (IsControlFlow(caller) && call_graph().HasSideEffect(caller))
    return Deny(caller, kOrder, caller);
  return MayRemove(caller, caller, /*inlined=*/true);
}

bool Rewriter::MayEnter(const Instruction* value, const Instruction* caller) {
  const auto has = [&](const Attribute& hint) {
    return value->attributes().Find(hint.key.view()).has_value();
  };
  return absl::c_all_of(ledger_.Unpinned(HintsForCallees(context(), caller)),
                        has) ||
         Deny(caller, kGainsHint, value);
}

bool Rewriter::MayStandIn(const Instruction* value,
                          const Instruction* old_value) const {
  if (value->shape() == old_value->shape()) return true;
  // Tiles and memory spaces are asked for on purpose, even before layout
  // assignment.
  return !layouts_fixed() &&
         value->shape().layout().details == old_value->shape().layout().details;
}

bool Rewriter::KeepsLayoutsAndSizes(const Instruction* replacement,
                                    Instructions absorbed) {
  const auto is_special = [&](const Instruction* instruction) {
    return HasSizesOrLayoutThatRulesIgnore(instruction, layouts_fixed());
  };
  // A concatenate may be absorbed as often as it has operands, so those are not
  // read each time. Their layouts mean nothing to it, and its sizes are theirs.
  for (const Instruction* instruction : absorbed) {
    if (instruction->is(Opcode::kConcatenate)
            ? IsSpecial(instruction->shape(), layouts_fixed())
            : is_special(instruction))
      return Deny(kLayout, instruction);
  }
  for (const Tentative& tentative : tentatives_) {
    if (tentative.original == nullptr && !tentative.instruction->is_erased() &&
        is_special(tentative.instruction))
      return Deny(kLayout, root_);
  }
  // A constant can be had in any layout.
  if (IsDerived(replacement) && replacement->shape().is_array() &&
      !IsPlumbing(replacement->opcode())) {
    return !layouts_fixed() || root_->shape().has_default_layout() ||
           replacement->is(Opcode::kConstant) || Deny(kLayout, root_);
  }
  return MayStandIn(replacement, root_) || Deny(kLayout, root_);
}

// The sharding that `value` has of its own once the rewrite is committed.
Sharding Rewriter::ShardingToBe(const Instruction* value) const {
  const Instruction* original = OriginalOf(value);
  if (original == nullptr || original->sharding().empty())
    return value->sharding();
  return DeriveAnnotations(original->annotations(), original->shape(),
                           value->shape())
      .sharding;
}

bool Rewriter::KeepsShardings(const Instruction* replacement,
                              Instructions absorbed) {
  Sharding remaining = ShardingToBe(replacement);
  if (remaining.empty() && IsTentative(replacement))
    remaining = root_->sharding();
  if (remaining.empty() && root_->sharding().empty() && absorbed.empty())
    return true;
  // XLA wants one sharding on a loop or a conditional and on what its callees
  // return, so neither may gain one.
  if (IsControlFlow(replacement) && remaining != ShardingToBe(replacement))
    return Deny(kSharding, root_);
  if (root_->is_root() && remaining != root_->sharding() &&
      absl::c_any_of(call_graph().CallersOf(root_->parent()), IsControlFlow))
    return Deny(kSharding, root_);
  if (LosesSharding(root_, remaining)) return Deny(kSharding, root_);
  for (const Instruction* instruction : absorbed) {
    if (LosesSharding(instruction, remaining) ||
        HasUnusedConstraint(instruction))
      return Deny(kSharding, instruction);
  }
  return true;
}

bool Rewriter::MayCopy(const Tentative& copy, const Instruction* replacement) {
  const auto [instruction, original, scope] = copy;
  // Whatever its shape, a copy need not have what the root's stand-in will.
  const bool root_answers = replacement != nullptr &&
                            original->parent() == root_->parent() &&
                            original->sharding() == root_->sharding();
  if (!root_answers && LosesSharding(original, ShardingToBe(instruction)))
    return Deny(kSharding, original);
  // A channel belongs to one instruction, which a shared callee would keep. But
  // XLA too inlines collectives from calls, and JAX counts on it.
  const bool leaves_call = scope != nullptr && scope->is(Opcode::kCall);
  if (replacement != nullptr && original->parent() != root_->parent() &&
      original->parent()->num_callers() > 1 &&
      call_graph().Holds(
          original, leaves_call ? CallGraph::kSendOrRecv : CallGraph::kChannel))
    return Deny(kPlace, original);
  if (scope != nullptr)
    return !IsControlFlow(scope) || !call_graph().HasSideEffect(original) ||
           Deny(kOrder, original);
  const bool enters_root = (IsControlFlow(root_) || root_->is(Opcode::kCall)) &&
                           original->parent() == root_->parent() &&
                           instruction->parent() != root_->parent();
  return !enters_root || original == root_ || MayEnter(original, root_);
}

bool Rewriter::MayBypassAll() {
  if (bypassed_.empty()) return true;
  absl::flat_hash_set<const Instruction*> copied_elsewhere;
  for (const Tentative& tentative : tentatives_) {
    if (!tentative.instruction->is_erased())
      copied_elsewhere.insert(tentative.original);
  }
  return absl::c_all_of(bypassed_, [&](const Bypass& bypass) {
    if (copied_elsewhere.contains(bypass.original)) return true;
    return LosesSharding(bypass.original, ShardingToBe(bypass.stand_in))
               ? Deny(kSharding, bypass.original)
               : MayRemove(bypass.original, root_);
  });
}

// What any rewrite must respect. `replacement` is null if the root stays.
bool Rewriter::MayCommit(const Instruction* replacement) {
  // The two ends of a transfer find each other by the loops around them.
  if (replacement != nullptr && IsControlFlow(root_) &&
      call_graph().Holds(root_, CallGraph::kSendOrRecv))
    return Deny(kOrder, root_);
  for (const Tentative& tentative : tentatives_) {
    if (tentative.instruction->is_erased()) continue;
    if (IsKeptForBuffers(tentative.instruction)) return Deny(kBuffers, root_);
    if (tentative.original != nullptr && !MayCopy(tentative, replacement))
      return false;
  }
  return MayBypassAll();
}

bool Rewriter::MayReplace(const Instruction* replacement,
                          Instructions absorbed) {
  // What follows such an instruction may rely on running after it.
  const auto orders_work = [&](const Instruction* instruction) {
    return instruction->has_control_edges() ||
           call_graph().HasSideEffect(instruction);
  };
  if (root_->has_control_edges()) return Deny(kOrder, root_);
  if (root_->is(Opcode::kParameter)) return Deny(kPlace, root_);
  for (const Instruction* instruction : absorbed) {
    if (orders_work(instruction)) return Deny(kOrder, instruction);
  }
  if (!KeepsLayoutsAndSizes(replacement, absorbed) ||
      !KeepsShardings(replacement, absorbed) || !MayCommit(replacement))
    return false;

  bool derives = false;
  bool moves_root = false;
  for (const Tentative& tentative : tentatives_) {
    if (tentative.instruction->is_erased()) continue;
    derives |= tentative.original == nullptr;
    moves_root |= tentative.original == root_;
  }
  if (derives && !absorbed.empty()) return MayAbsorb(root_, absorbed);
  const bool inlined =
      (root_->is(Opcode::kCall) || IsControlFlow(root_)) && !moves_root;
  return MayRemove(root_, root_, inlined) &&
         absl::c_all_of(absorbed, [&](const Instruction* instruction) {
           return MayRemove(instruction, root_);
         });
}

}  // namespace hlopipe
