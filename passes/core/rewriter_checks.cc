// Which rewrites the Rewriter refuses.

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

bool HasSizesOrLayoutThatRulesIgnore(const Instruction* instruction,
                                     bool layouts_fixed) {
  if (IsPlumbing(instruction->opcode()) || instruction->is(Opcode::kWhile) ||
      instruction->is(Opcode::kConditional))
    return false;
  const auto is_special = [&](const Instruction* value) {
    return value->shape().is_dynamic() ||
           (layouts_fixed && !value->shape().has_default_layout());
  };
  return is_special(instruction) ||
         absl::c_any_of(instruction->operands(), is_special);
}

}  // namespace

bool Rewriter::IsDerived(const Instruction* instruction) const {
  return IsTentative(instruction) &&
         tentatives_[instruction->id() - first_tentative_id_].original ==
             nullptr;
}

bool Rewriter::Poll() {
  // Reading the clock costs about as much as trying a rule.
  constexpr uint32_t kPollsPerCheck = 16;
  if (stop_.ok() && polls_++ % kPollsPerCheck == 0)
    stop_ = options_.cancellation->Check();
  return !stop_.ok();
}

bool Rewriter::IsWithinLimit() {
  return !ShouldStop() &&
         (!options_.rewrite_limit || rewrite_count_ < *options_.rewrite_limit);
}

bool Rewriter::IsWellFormed(Shape wanted, Shape given) {
  if (!Compatible(wanted, given))
    ReportError(Internal(given, " cannot take the place of ", wanted));
  if (status().ok()) return true;
  if (options_.fail_on_ill_formed_rewrite) {
    failure_.Update(
        AtInstruction(Internal("ill-formed rewrite of ", root_->name(),
                               rule_.empty() ? "" : " by rule ", rule_, ": ",
                               status().message()),
                      root_));
  }
  return false;
}

bool Rewriter::MayRemove(const Instruction* instruction,
                         const Instruction* blamed, bool inlined) {
  AttributeSet pinned = ledger_.Pinned(instruction->attributes());
  if (pinned.empty()) return true;
  if (inlined) {
    for (const Attribute& attribute : AttributeSet(pinned)) {
      if (GoesWithCall(attribute.key.view(), attribute.value.view()))
        pinned = pinned.Without(context(), attribute.key.view());
    }
  }
  ledger_.RecordBlocked(blamed, pinned, {});
  return pinned.empty();
}

bool Rewriter::MayAbsorb(const Instruction* root, Instructions absorbed) {
  if (!MayRemove(root, root)) return false;
  const AttributeSet kept = KeptAttributes(root);
  for (const Instruction* instruction : absorbed) {
    if (!MayRemove(instruction, root)) return false;
    if (IsPlumbing(instruction->opcode()) ||
        KeptAttributes(instruction) == kept)
      continue;
    ledger_.RecordBlocked(root, kept, KeptAttributes(instruction));
    return false;
  }
  return true;
}

bool Rewriter::MayStandIn(const Instruction* value,
                          const Instruction* old_value) const {
  if (value->shape() == old_value->shape()) return true;
  // Tiles and memory spaces are asked for on purpose, even before layout
  // assignment.
  return !layouts_fixed_ &&
         value->shape().layout().details == old_value->shape().layout().details;
}

bool Rewriter::KeepsLayoutsAndSizes(const Instruction* replacement,
                                    Instructions absorbed) const {
  const auto is_special = [&](const Instruction* instruction) {
    return HasSizesOrLayoutThatRulesIgnore(instruction, layouts_fixed_);
  };
  if (absl::c_any_of(absorbed, is_special)) return false;
  for (const Tentative& tentative : tentatives_) {
    if (tentative.original == nullptr && !tentative.instruction->is_erased() &&
        is_special(tentative.instruction))
      return false;
  }
  // A constant can be had in any layout.
  if (IsDerived(replacement) && replacement->shape().is_array() &&
      !IsPlumbing(replacement->opcode())) {
    return !layouts_fixed_ || root_->shape().has_default_layout() ||
           replacement->is(Opcode::kConstant);
  }
  return MayStandIn(replacement, root_);
}

bool Rewriter::MayReplace(const Instruction* replacement,
                          Instructions absorbed) {
  if (root_->has_control_edges() || root_->is(Opcode::kParameter) ||
      !KeepsLayoutsAndSizes(replacement, absorbed))
    return false;
  const auto loses_sharding = [&](const Instruction* instruction,
                                  Sharding remaining) {
    return !instruction->sharding().empty() &&
           instruction->sharding() != remaining;
  };
  if (!IsTentative(replacement) &&
      loses_sharding(root_, replacement->sharding()))
    return false;
  const Sharding remaining =
      IsTentative(replacement) ? root_->sharding() : replacement->sharding();
  for (const Instruction* instruction : absorbed) {
    if (instruction->has_control_edges() ||
        loses_sharding(instruction, remaining))
      return false;
  }

  bool derives = false;
  bool moves_root = false;
  for (const Tentative& tentative : tentatives_) {
    if (tentative.instruction->is_erased()) continue;
    derives |= tentative.original == nullptr;
    moves_root |= tentative.original == root_;
  }
  const auto may_remove = [&](const Instruction* instruction) {
    return MayRemove(instruction, root_);
  };
  if (!absl::c_all_of(bypassed_, may_remove)) return false;
  if (derives && !absorbed.empty()) return MayAbsorb(root_, absorbed);
  return MayRemove(root_, root_,
                   /*inlined=*/root_->is(Opcode::kCall) && !moves_root) &&
         absl::c_all_of(absorbed, may_remove);
}

}  // namespace hlopipe
