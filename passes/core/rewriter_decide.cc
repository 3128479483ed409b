// Rewrites that change no value: a pass sets a hint, a sharding or a layout.

#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/base/errors.h"
#include "hlo/ir/attribute_set.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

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
  return Decide(instruction, key, value);
}

bool Rewriter::RemoveHint(Instruction* instruction, std::string_view key) {
  return Decide(instruction, key, std::nullopt);
}

bool Rewriter::Decide(Instruction* instruction, std::string_view key,
                      std::optional<std::string_view> value) {
  Begin(instruction, rule_);
  Annotations annotations = instruction->annotations();
  if (annotations.attributes.Find(key) == value) return false;
  if (!IsValidAttributeKey(key))
    return Fail(InvalidArgument("'", key, "' is not an attribute key"));
  // XLA refuses attributes there.
  if (value && instruction->is(Opcode::kParameter) &&
      instruction->shape().is_tuple())
    return Deny(Refusal::Reason::kPlace, instruction);
  if (!IsWithinLimit(instruction)) return false;
  run_.Announce(rule_, instruction);
  ledger_.RecordDecision(instruction, key, value);
  annotations.attributes =
      value ? annotations.attributes.With(context(), key, *value)
            : annotations.attributes.Without(context(), key);
  Annotate(instruction, annotations, key);
  return true;
}

bool Rewriter::SetSharding(Instruction* instruction, Sharding sharding) {
  Begin(instruction, rule_);
  if (instruction->sharding() == sharding) return false;
  if (!sharding.empty()) {
    // An outfeed yields a token, but has the sharding of its data.
    const Shape shape = instruction->shape();
    if (!shape.is_token() && !sharding.Suits(shape))
      return Fail(InvalidArgument("sharding ", sharding.text(),
                                  " does not suit ", shape));
    if (const Instruction* other =
            SharedOtherwise(instruction, sharding, call_graph()))
      return Deny(Refusal::Reason::kSharding, other);
  }
  if (!IsWithinLimit(instruction)) return false;
  run_.Announce(rule_, instruction);
  Annotate(instruction,
           {instruction->metadata(), instruction->attributes(), sharding}, "");
  return true;
}

bool Rewriter::SetLayout(Instruction* instruction, Shape shape) {
  Begin(instruction, rule_);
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
    return Deny(Refusal::Reason::kLayout, instruction);
  if (!IsWithinLimit(instruction)) return false;
  run_.Announce(rule_, instruction);
  module_.SetShape(instruction, shape);
  run_.Journal(instruction);
  return true;
}

void Rewriter::Annotate(Instruction* instruction,
                        const Annotations& annotations, std::string_view key) {
  module_.SetAnnotations(instruction, annotations);
  run_.Notify({Change::Kind::kDecided, instruction, {}, key});
  // What a policy or a sharding blocked may be possible now.
  run_.Journal(instruction);
  for (Instruction* user : instruction->users()) run_.Journal(user);
}

}  // namespace hlopipe
