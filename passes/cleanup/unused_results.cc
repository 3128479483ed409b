#include "passes/cleanup/unused_results.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "passes/core/markers.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

using InstructionSet = absl::flat_hash_set<const Instruction*>;

InstructionSet NeededFor(const Computation* callee,
                         const std::vector<bool>& kept_results) {
  const std::vector<Instruction*> results =
      OnlyKept(callee->root()->operands(), kept_results);
  InstructionSet needed(results.begin(), results.end());
  for (const Instruction* instruction = callee->last(); instruction != nullptr;
       instruction = instruction->previous()) {
    if (needed.contains(instruction))
      needed.insert(instruction->operands().begin(),
                    instruction->operands().end());
  }
  return needed;
}

// Whether a fusion can do with the `needed` members alone. XLA allows it no
// member without users, and its hints must go on summing up its members: a key
// that none of them has would be meant for all.
bool MayLoseTheRest(const Instruction* fusion, const InstructionSet& needed,
                    const CallGraph& call_graph) {
  absl::flat_hash_set<std::pair<InternedString, InternedString>> kept, lost;
  for (const Instruction* member : fusion->callee()->instructions()) {
    const bool is_needed = needed.contains(member);
    if (!is_needed &&
        (member->has_control_edges() || call_graph.HasSideEffect(member) ||
         IsShardingConstraint(member) || member->is(Opcode::kFusion)))
      return false;
    if (IsPlumbing(member->opcode())) continue;
    for (const auto& [key, value] : member->attributes()) {
      if (fusion->attributes().Find(key.view()))
        (is_needed ? kept : lost).emplace(key, value);
    }
  }
  return absl::c_all_of(lost,
                        [&](const auto& hint) { return kept.contains(hint); });
}

Computation* Narrowed(const Computation* callee,
                      const std::vector<bool>& kept_parameters,
                      const std::vector<bool>& kept_results,
                      Rewriter& rewriter) {
  const auto edit = [&](Instruction* original,
                        Instructions operands) -> std::optional<Instruction*> {
    if (!original->is_root()) return std::nullopt;
    return rewriter.CopyAs(
        original, {Opcode::kTuple, {}, OnlyKept(operands, kept_results)});
  };
  return rewriter.NewComputationWith(
      callee, OnlyKept(callee->parameters(), kept_parameters),
      [&](Instructions parameters) {
        std::vector<Instruction*> arguments;
        for (int64_t index : IndicesAmongKept(kept_parameters))
          arguments.push_back(index < 0 ? nullptr : parameters[index]);
        return rewriter.CopyBody(callee, arguments, nullptr, edit);
      });
}

}  // namespace

bool IsOnlyTakenApart(const Instruction* tuple) {
  for (const Instruction* user : tuple->users()) {
    if (!user->is(Opcode::kGetTupleElement)) return false;
  }
  return tuple->shape().is_tuple() && !tuple->is_root();
}

std::vector<bool> UsedElements(const Instruction* tuple) {
  const bool taken_apart = IsOnlyTakenApart(tuple);
  std::vector<bool> used(tuple->shape().elements().size(), !taken_apart);
  if (!taken_apart) return used;
  for (const Instruction* user : tuple->users())
    used[user->Get(field::kTupleIndex)] = true;
  return used;
}

DimVector IndicesAmongKept(const std::vector<bool>& kept) {
  DimVector indices;
  int64_t next = 0;
  for (bool is_kept : kept) indices.push_back(is_kept ? next++ : -1);
  return indices;
}

namespace {

// call(...), conditional(...), fusion(...) => the same without the results that
// nothing reads, where the callees end in a tuple
constexpr RuleDefinition kUnusedResults = {
    .name = "unused-results",
    .roots = {Opcode::kCall, Opcode::kConditional, Opcode::kFusion},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!root->shape().is_tuple() || root->num_uses() == 0 ||
          rewriter.layouts_fixed())
        return false;
      // Any other field may refer to results by number, or depend on what the
      // callee returns.
      const auto is_plain = [](Field field) {
        return field == Field::kFusionKind || field == Field::kOriginalValue;
      };
      if (!absl::c_all_of(root->properties().fields(), is_plain) ||
          root->Get(field::kFusionKind) == FusionKind::kCustom)
        return false;
      const std::vector<bool> used = UsedElements(root);
      const auto ends_in_tuple = [](const Computation* callee) {
        const Instruction* result = callee->root();
        return result->is(Opcode::kTuple) && result->num_uses() == 0 &&
               !result->has_control_edges() && !result->sharding().is_tuple();
      };
      if (!absl::c_linear_search(used, false) ||
          !absl::c_all_of(root->callees(), ends_in_tuple) ||
          !rewriter.MayAbsorb(root, {}))
        return false;

      std::vector<Instruction*> operands(root->operands().begin(),
                                         root->operands().end());
      std::vector<Computation*> callees;
      for (const Computation* callee : root->callees()) {
        std::vector<bool> parameters(callee->parameters().size(), true);
        // A fusion may have no unused parameter.
        if (root->is(Opcode::kFusion)) {
          const InstructionSet needed = NeededFor(callee, used);
          if (!MayLoseTheRest(root, needed, rewriter.call_graph()))
            return false;
          for (size_t i = 0; i < parameters.size(); ++i)
            parameters[i] = needed.contains(callee->parameter(i));
          operands = OnlyKept(root->operands(), parameters);
        }
        callees.push_back(Narrowed(callee, parameters, used, rewriter));
      }
      return rewriter.ReplaceElements(
          rewriter.CopyAs(
              root,
              {root->opcode(), {}, operands, root->properties(), callees}),
          IndicesAmongKept(used));
    }};

}  // namespace

std::vector<Rule> UnusedResultsRules() { return MakeRules<kUnusedResults>(); }

}  // namespace hlopipe
