// What a TypeConversion decides before it converts anything.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "passes/core/markers.h"
#include "passes/core/target_code.h"
#include "passes/legalize/types/type_conversion.h"

namespace hlopipe::types_internal {

using enum Opcode;

absl::Status TypeConversion::Run(std::string_view rule) {
  if (!replaces_any_) return absl::OkStatus();
  FindSealed();
  if (!FindKept()) return absl::OkStatus();
  if (ChooseConventions(rule)) {
    FindKept();
    FindNeededWhole();
    rewriter_.Begin(nullptr, rule);
    if (rewriter_.ConvertModule(*this)) return absl::OkStatus();
  }
  // The run itself reports these two.
  const std::optional<Refusal>& refusal = rewriter_.refusal();
  if (!refusal || refusal->reason == Refusal::Reason::kStopped ||
      refusal->reason == Refusal::Reason::kIllFormed)
    return absl::OkStatus();
  return AtInstruction(
      Unimplemented(rule,
                    " cannot change the module's types: ", refusal->ToString()),
      refusal->cause);
}

bool TypeConversion::Touches(const Instruction* instruction) {
  return Affects(instruction->shape()) ||
         absl::c_any_of(instruction->operands(), [&](const Instruction* x) {
           return Affects(x->shape());
         });
}

// The bodies that only tell a backend what to do, and are matched by their
// form.
void TypeConversion::FindSealed() {
  const std::vector<bool> is_descriptive =
      FindDescriptiveBodies(rewriter_.module(), target_);
  for (uint32_t id = 0; id < is_descriptive.size(); ++id) {
    if (is_descriptive[id]) sealed_.insert(id);
  }
}

// Whether it must keep its types, wherever its operands come from.
bool TypeConversion::IsForeign(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  switch (opcode) {
    case kBitcast:
    case kInfeed:
    case kOutfeed:
    case kRng:
    case kRngBitGenerator:
    case kRngGetAndUpdateState:
    case kStochasticConvert:
    case kUnknown:
      return true;
    case kCustomCall:
      if (!IsMarkerCall(instruction)) return true;
      break;
    default:
      break;
  }
  // Only these may be spelled out without a copy, which would hold the pin.
  const bool is_spelled_out = IsElementwise(opcode) || IsConversion(opcode);
  return (is_spelled_out && rewriter_.IsPinned(instruction)) ||
         instruction->Get(field::kIsHostTransfer) ||
         sealed_.contains(instruction->parent()->id()) ||
         target_.KeepsWhole(instruction) || !CanLower(instruction);
}

bool TypeConversion::FindKept() {
  const Module& module = rewriter_.module();
  values_.assign(module.instruction_id_limit(), {});
  bool has_work = false;
  for (const Computation* computation : module.computations()) {
    const bool takes_whole = ConventionOf(computation) == Convention::kWhole;
    for (const Instruction* instruction : computation->instructions()) {
      if (!Touches(instruction)) continue;
      bool& is_kept = values_[instruction->id()].is_kept;
      if (instruction->is(kParameter)) {
        is_kept = takes_whole;
        continue;
      }
      const bool takes_apart =
          instruction->is(kGetTupleElement) || IsSplit(instruction);
      is_kept = IsForeign(instruction) ||
                (takes_apart && values_[instruction->operand(0)->id()].is_kept);
      // Whether these are at an edge shows in their users.
      const bool puts_together = instruction->is(kTuple) || IsJoin(instruction);
      has_work |= !is_kept && !puts_together;
    }
  }
  return has_work;
}

void TypeConversion::FindNeededWhole() {
  for (const Computation* computation : rewriter_.module().computations()) {
    values_[computation->root()->id()].is_needed_whole =
        ConventionOf(computation) == Convention::kWhole;
    for (const Instruction* user = computation->last(); user != nullptr;
         user = user->previous()) {
      const Value& value = values_[user->id()];
      if (!value.is_kept && !(user->is(kTuple) && value.is_needed_whole))
        continue;
      for (const Instruction* operand : user->operands())
        values_[operand->id()].is_needed_whole = true;
    }
  }
}

TypeConversion::Convention TypeConversion::ConventionFor(
    const Instruction* caller) {
  if (!Touches(caller) || IsForeign(caller)) return Convention::kWhole;
  if (Accumulates(caller->opcode()) && ReducesEachPart(caller))
    return Convention::kOnePart;
  if (part_count_ == 1 || IsControlFlow(caller->opcode()))
    return Convention::kPacked;
  return caller->is(kSort) ? Convention::kInterleaved : Convention::kInARow;
}

TypeConversion::Convention TypeConversion::ConventionOf(
    const Computation* computation) const {
  const auto found = conventions_.find(computation->id());
  return found == conventions_.end() ? Convention::kWhole : found->second;
}

bool TypeConversion::ChooseConventions(std::string_view rule) {
  const auto is_affected = [&](const Instruction* value) {
    return Affects(value->shape());
  };
  absl::flat_hash_map<std::pair<uint32_t, Convention>, Computation*> copies;
  std::vector<Computation*> computations = rewriter_.module().computations();
  for (size_t next = 0; next < computations.size(); ++next) {
    for (Instruction* caller : computations[next]->instructions()) {
      if (caller->callees().empty()) continue;
      const Convention wanted = ConventionFor(caller);
      for (size_t i = 0; i < caller->callees().size(); ++i) {
        const Computation* callee = caller->callee(i);
        if ((!is_affected(callee->root()) &&
             absl::c_none_of(callee->parameters(), is_affected)) ||
            conventions_.try_emplace(callee->id(), wanted).first->second ==
                wanted)
          continue;
        rewriter_.Begin(caller, rule);
        Computation*& copy = copies[{callee->id(), wanted}];
        if (copy == nullptr) {
          copy = computations.emplace_back(rewriter_.CopyComputation(callee));
          conventions_[copy->id()] = wanted;
        }
        if (!rewriter_.ReplaceCallee(i, copy)) return false;
      }
    }
  }
  return true;
}

}  // namespace hlopipe::types_internal
