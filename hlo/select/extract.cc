#include "hlo/select/extract.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/derive.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ops/constants.h"
#include "hlo/select/selector.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

// Callers come first. A match inside the callee of a match comes along with
// that, and is not listed.
std::vector<Instruction*> OutermostMatches(const Selector& selector,
                                           const Module& module) {
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  std::vector<bool> is_searched(module.computation_id_limit());
  std::vector<Instruction*> matches;
  for (const Computation* computation : computations) {
    if (computation->num_callers() > 0 && !is_searched[computation->id()])
      continue;
    for (Instruction* instruction : computation->instructions()) {
      if (selector.Matches(instruction)) {
        matches.push_back(instruction);
        continue;
      }
      for (const Computation* callee : instruction->callees())
        is_searched[callee->id()] = true;
    }
  }
  return matches;
}

// By computation: the hints that it is under, whichever way it is called.
std::vector<AttributeSet> EnclosingHints(
    const Module& module,
    absl::FunctionRef<bool(std::string_view)> stays_on_caller) {
  Context& context = module.context();
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  std::vector<AttributeSet> enclosing(module.computation_id_limit());
  std::vector<bool> has_caller(module.computation_id_limit());
  for (const Computation* computation : computations) {
    for (const Instruction* caller : computation->instructions()) {
      if (caller->callees().empty()) continue;
      AttributeSet hints = enclosing[computation->id()];
      for (const auto& [key, value] : HintsForCallees(context, caller)) {
        if (!stays_on_caller(key.view()))
          hints = hints.With(context, key.view(), value.view());
      }
      for (const Computation* callee : caller->callees()) {
        AttributeSet& agreed = enclosing[callee->id()];
        if (!has_caller[callee->id()]) agreed = hints;
        has_caller[callee->id()] = true;
        for (const auto& [key, value] : AttributeSet(agreed)) {
          if (hints.Find(key.view()) != value.view())
            agreed = agreed.Without(context, key.view());
        }
      }
    }
  }
  return enclosing;
}

// Gives it the hints that it lacks, and so on for the members of a fusion.
void PutInScope(Instruction* outermost, AttributeSet outermost_hints,
                Module& module) {
  Context& context = module.context();
  std::vector<std::pair<Instruction*, AttributeSet>> stack = {
      {outermost, outermost_hints}};
  while (!stack.empty()) {
    const auto [instruction, hints] = stack.back();
    stack.pop_back();
    if (instruction->is(Opcode::kParameter) || hints.empty()) continue;
    if (instruction->is(Opcode::kFusion)) {
      AttributeSet inner = hints;
      for (const Attribute& own : HintsForCallees(context, instruction))
        inner = inner.Without(context, own.key.view());
      for (Instruction* member : instruction->callee()->instructions())
        stack.emplace_back(member, inner);
    }
    Annotations annotations = instruction->annotations();
    annotations.attributes =
        hints.OverlaidWith(context, annotations.attributes);
    module.SetAnnotations(instruction, annotations);
  }
}

// Builds the new entry beside the old computations.
class EntryBuilder {
 public:
  EntryBuilder(const Selector& selector, std::vector<AttributeSet> enclosing,
               Module& module)
      : selector_(selector),
        enclosing_(std::move(enclosing)),
        module_(module),
        entry_(module.AddComputation(module.FreshName("extracted"))),
        copies_(module.instruction_id_limit()) {}

  Computation* Build(absl::Span<Instruction* const> matches) {
    // Its parameters keep their order if a whole computation is extracted.
    for (const Instruction* parameter :
         matches.front()->parent()->parameters()) {
      if (selector_.Matches(parameter)) ValueOf(parameter);
    }
    std::vector<Instruction*> results;
    for (const Instruction* match : matches) {
      Instruction* copy = ValueOf(match);
      if (IsResult(match)) results.push_back(copy);
    }
    // Only now, since the selector must not see what members gain.
    for (const auto& [copy, hints] : copied_) PutInScope(copy, hints, module_);
    module_.SetParameters(entry_, parameters_);
    module_.SetRoot(entry_, results.size() == 1 ? results[0] : Tuple(results));
    return entry_;
  }

 private:
  bool IsResult(const Instruction* match) const {
    if (match->is_root()) return true;
    for (const Instruction* user : match->users()) {
      if (!selector_.Matches(user)) return true;
    }
    return match->num_uses() == 0 && !match->is(Opcode::kParameter);
  }

  // Matches are visited after their operands, so the recursion is shallow.
  Instruction* ValueOf(const Instruction* source) {
    Instruction*& copy = copies_[source->id()];
    if (copy != nullptr) return copy;
    const bool matches = selector_.Matches(source);
    const bool is_copied =
        matches ? !source->is(Opcode::kParameter) : IsConstantValue(source);
    copy = is_copied ? Copy(source) : ParameterFor(source);
    module_.SetAnnotations(copy,
                           matches || is_copied
                               ? source->annotations()
                               : Annotations{.sharding = source->sharding()});
    copied_.emplace_back(copy, enclosing_[source->parent()->id()]);
    return copy;
  }

  Instruction* Copy(const Instruction* source) {
    std::vector<Instruction*> operands;
    for (const Instruction* operand : source->operands())
      operands.push_back(ValueOf(operand));
    InstructionSpec spec = source->spec();
    spec.operands = operands;
    Instruction* copy = Add(spec, source->name());
    for (const Instruction* predecessor : source->control_predecessors()) {
      if (Instruction* copied = copies_[predecessor->id()])
        module_.AddControlEdge(copied, copy);
    }
    return copy;
  }

  Instruction* ParameterFor(const Instruction* source) {
    const Properties number = Properties::Of(
        module_.context(), field::kParameterNumber, parameters_.size());
    return parameters_.emplace_back(
        Add({Opcode::kParameter, source->shape(), {}, number}, source->name()));
  }

  Instruction* Tuple(absl::Span<Instruction* const> elements) {
    std::vector<Shape> shapes;
    for (const Instruction* element : elements)
      shapes.push_back(element->shape());
    return module_.AddInstruction(
        entry_,
        {Opcode::kTuple, Shape::Tuple(module_.context(), shapes), elements});
  }

  // Two computations may have used the same name.
  Instruction* Add(const InstructionSpec& spec, std::string_view name) {
    return module_.AddInstruction(entry_, spec,
                                  names_.insert(name).second
                                      ? std::string(name)
                                      : module_.FreshName(name));
  }

  const Selector& selector_;
  const std::vector<AttributeSet> enclosing_;  // By computation.
  Module& module_;
  Computation* const entry_;
  std::vector<Instruction*> copies_;  // By the id of the original.
  std::vector<std::pair<Instruction*, AttributeSet>> copied_;  // With scopes.
  std::vector<Instruction*> parameters_;
  absl::flat_hash_set<std::string_view> names_;
};

void EraseUncalledComputations(Module& module) {
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  for (Computation* computation : computations) {
    if (computation != module.entry() && computation->num_callers() == 0)
      module.Erase(computation);
  }
}

// Most settings speak of the old entry's parameters and results.
void ForgetOldEntry(ModuleConfig& config) {
  config.entry_layout.reset();
  config.aliases.clear();
  config.donors.clear();
  config.alias_passthrough_params = false;
  config.allow_sharding_propagation_to_parameters.clear();
  config.allow_sharding_propagation_to_output.clear();
  config.use_auto_spmd_partitioning = false;
  config.origin_recoveries.clear();
  config.debug_attributes.clear();
  config.proto_only_fields.clear();
  std::erase_if(config.text_settings, [](const auto& setting) {
    return !setting.unknown_value.empty();
  });
}

}  // namespace

absl::Status Extract(
    const Selector& selector, Module& module,
    absl::FunctionRef<bool(std::string_view key)> stays_on_caller) {
  const std::vector<Instruction*> matches = OutermostMatches(selector, module);
  if (matches.empty()) return selector.NoMatch(module);
  module.SetEntry(
      EntryBuilder(selector, EnclosingHints(module, stays_on_caller), module)
          .Build(matches));
  EraseUncalledComputations(module);
  ForgetOldEntry(module.mutable_config());
  return WithContext(VerifyModule(module),
                     "these instructions cannot stand alone");
}

}  // namespace hlopipe
