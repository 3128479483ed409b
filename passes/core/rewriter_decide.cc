// Rewrites that change no value: a pass decides on hints, shardings, layouts,
// the order of instructions or donations.

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/base/errors.h"
#include "hlo/ir/attribute_set.h"
#include "passes/core/instruction_index.h"
#include "passes/core/reorder.h"
#include "passes/core/rewriter.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

// XLA wants one sharding on a loop or a conditional and on what its callees
// return, and on a loop's state as its callees get it.
const Instruction* SharedOtherwise(const Instruction* instruction,
                                   Sharding sharding,
                                   const CallGraph& call_graph) {
  const auto differs = [&](const Instruction* other) {
    return other != instruction && !other->sharding().empty() &&
           other->sharding() != sharding;
  };
  const auto find_in = [&](const Instruction* caller) -> const Instruction* {
    absl::InlinedVector<const Instruction*, 4> ends = {caller};
    if (caller->is(Opcode::kWhile)) {
      ends.insert(ends.end(),
                  {caller->callee(0)->parameter(0),
                   caller->callee(1)->parameter(0), caller->callee(1)->root()});
    } else if (caller->is(Opcode::kConditional)) {
      for (const Computation* branch : caller->callees())
        ends.push_back(branch->root());
    }
    const auto found = absl::c_find_if(ends, differs);
    return found != ends.end() && absl::c_linear_search(ends, instruction)
               ? *found
               : nullptr;
  };
  if (const Instruction* other = find_in(instruction)) return other;
  if (!instruction->is_root() && !instruction->is(Opcode::kParameter))
    return nullptr;
  for (const Instruction* caller :
       call_graph.CallersOf(instruction->parent())) {
    if (const Instruction* other = find_in(caller)) return other;
  }
  return nullptr;
}

}  // namespace

bool Rewriter::SetHint(Instruction* instruction, std::string_view key,
                       std::string_view value) {
  return DecideHint(instruction, key, value);
}

bool Rewriter::RemoveHint(Instruction* instruction, std::string_view key) {
  return DecideHint(instruction, key, std::nullopt);
}

bool Rewriter::DecideHint(Instruction* instruction, std::string_view key,
                          std::optional<std::string_view> value) {
  Begin(instruction, draft_.rule());
  Annotations annotations = instruction->annotations();
  if (annotations.attributes.Find(key) == value) return false;
  if (!IsValidAttributeKey(key))
    return transaction_->checks.Fail(
        InvalidArgument("'", key, "' is not an attribute key"));
  // XLA refuses attributes there.
  if (value && instruction->is(Opcode::kParameter) &&
      instruction->shape().is_tuple())
    return transaction_->checks.Deny(kPlace, instruction);
  if (!transaction_->checks.IsWithinLimit(instruction)) return false;
  transaction_->Announce();
  run_.ledger().RecordDecision(instruction, key, value);
  annotations.attributes =
      value ? annotations.attributes.With(context(), key, *value)
            : annotations.attributes.Without(context(), key);
  transaction_->annotator.Decide(instruction, annotations, key);
  return true;
}

bool Rewriter::RemoveModuleHint(std::string_view key) {
  Begin(module_.entry()->root(), draft_.rule());
  AttributeSet& hints = module_.mutable_config().attributes;
  if (!hints.Find(key) || !transaction_->checks.IsWithinLimit(root()))
    return false;
  transaction_->Announce();
  hints = hints.Without(context(), key);
  return true;
}

bool Rewriter::SetSharding(Instruction* instruction, Sharding sharding,
                           Instruction* source) {
  Begin(instruction, draft_.rule());
  if (instruction->sharding() == sharding) return false;
  if (!sharding.empty()) {
    // An outfeed yields a token, but has the sharding of its data.
    const Shape shape = instruction->shape();
    if (!shape.is_token() && !sharding.Suits(shape))
      return transaction_->checks.Fail(
          InvalidArgument("sharding ", sharding, " does not suit ", shape));
    if (const Instruction* other =
            SharedOtherwise(instruction, sharding, call_graph()))
      return transaction_->checks.Deny(kSharding, other);
  }
  if (!transaction_->checks.IsWithinLimit(instruction)) return false;
  transaction_->Announce();
  transaction_->annotator.Decide(
      instruction,
      {instruction->metadata(), instruction->attributes(), sharding}, "",
      source);
  return true;
}

bool Rewriter::SetLayout(Instruction* instruction, Shape shape) {
  Begin(instruction, draft_.rule());
  if (shape == instruction->shape() ||
      !IsWellFormed(instruction->shape(), shape))
    return Refuse();
  // Once layouts are fixed, these must have those of their neighbours.
  const auto passes_layouts_on = [](const Instruction* value) {
    return IsPlumbing(value->opcode()) || IsBarrier(value->opcode()) ||
           value->is(Opcode::kBitcast) || !value->callees().empty();
  };
  if (layouts_fixed() &&
      (instruction->is_root() || passes_layouts_on(instruction) ||
       absl::c_any_of(instruction->users(), passes_layouts_on)))
    return transaction_->checks.Deny(kLayout, instruction);
  if (!transaction_->checks.IsWithinLimit(instruction)) return false;
  transaction_->Announce();
  module_.SetShape(instruction, shape);
  run_.Journal(instruction);
  return true;
}

bool Rewriter::AddControlEdge(Instruction* first, Instruction* second) {
  Begin(first, draft_.rule());
  if (first == second) return transaction_->checks.Deny(kCycle, first);
  if (absl::c_linear_search(first->control_successors(), second)) return false;
  if (second->is(Opcode::kParameter))
    return transaction_->checks.Deny(kPlace, second);
  const std::vector<Instruction*> stretch =
      StretchOf(*transaction_, {first, second});
  if (stretch.empty() || !transaction_->checks.IsWithinLimit(first))
    return false;
  std::vector<Instruction*> to_move;
  if (stretch.front() == second) {
    to_move = *ReadersToMove(*transaction_, {second}, stretch);
    if (!to_move.empty() && to_move.back() == first)
      return transaction_->checks.Deny(kCycle, first);
    to_move.insert(to_move.begin(), second);
  }
  transaction_->Announce();
  MoveBehindRoot(*transaction_, to_move);
  module_.AddControlEdge(first, second);
  run_.Journal(first);
  run_.Journal(second);
  return true;
}

void Rewriter::Schedule(Computation* computation, Instructions order) {
  Begin(nullptr);
  if (const Instruction* unknown = run_.unknown_buffer_use()) {
    transaction_->checks.Deny(computation->root(), kBuffers, unknown);
    return;
  }
  run_.AdvanceTo(Stage::kScheduled);
  bool changed = !std::exchange(module_.mutable_config().is_scheduled, true);
  Instruction* next = computation->first();
  for (Instruction* instruction : order) {
    changed |= instruction != next;
    module_.Move(instruction, next);
    next = instruction->next();
  }
  run_.index().Reordered(computation);
  if (changed) run_.Announce(draft_.rule(), computation->root());
}

bool Rewriter::FixLayouts() {
  Begin(module_.entry()->root(), draft_.rule());
  if (layouts_fixed() || !transaction_->checks.IsWithinLimit(root()))
    return false;
  transaction_->Announce();
  module_.MarkAsLaidOut();
  run_.AdvanceTo(Stage::kLaidOut);
  return true;
}

bool Rewriter::DropDonations() {
  Begin(module_.entry()->root(), draft_.rule());
  ModuleConfig& config = module_.mutable_config();
  if ((config.aliases.empty() && config.donors.empty()) ||
      !transaction_->checks.IsWithinLimit(root()))
    return false;
  transaction_->Announce();
  config.aliases.clear();
  config.donors.clear();
  return true;
}

}  // namespace hlopipe
