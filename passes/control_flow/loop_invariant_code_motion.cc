#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ops/constants.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/loop.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// A fusion is worth looking into, since few have a loop or a call.
bool MayLoop(const Instruction* instruction) {
  if (!instruction->is(Opcode::kFusion))
    return CallsOnArrays(instruction->opcode());
  for (const Instruction* member : instruction->callee()->instructions()) {
    if (CallsOnArrays(member->opcode())) return true;
  }
  return false;
}

bool MayMove(const Instruction* instruction, Rewriter& rewriter) {
  // The members of a group must stay in one computation.
  const auto names_group = [](const Attribute& attribute) {
    return NamesGroup(attribute.key.view());
  };
  // The loop may not run at all, and an inner loop might then never end.
  return !MayLoop(instruction) && !instruction->is(Opcode::kParameter) &&
         !instruction->is_root() && !instruction->has_control_edges() &&
         rewriter.call_graph().IsPredictable(instruction) &&
         !rewriter.IsPinned(instruction) &&
         absl::c_none_of(instruction->attributes(), names_group);
}

// Whether hoisting the instruction saves work, and keeps no value alive that is
// larger than its inputs.
bool IsWorthHoisting(const Instruction* instruction) {
  if (IsPlumbing(instruction->opcode()) || instruction->num_operands() == 0 ||
      instruction->is(Opcode::kBroadcast) || instruction->is(Opcode::kReshape))
    return false;
  int64_t elements_read = 0;
  for (const Instruction* operand : instruction->operands()) {
    elements_read = std::max(elements_read,
                             BeforeBroadcast(operand)->shape().element_count());
  }
  return instruction->shape().element_count() <=
             elements_read *
                 static_cast<int64_t>(instruction->num_operands()) ||
         instruction->is(Opcode::kDot);
}

// while(tuple(x, y)) => while(tuple(x, y, f(y))), where the body computes f(y)
// and no iteration changes y
constexpr RuleDefinition kHoistInvariants = {
    .name = "hoist-invariants",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<Loop> loop = Loop::Of(root);
      if (!loop || !MayRebuild(*loop, rewriter)) return false;
      // Work in a manual region may not leave it, and what is offloaded is
      // fetched in each iteration so that it need not stay in memory.
      if (rewriter.call_graph().Holds(
              root, CallGraph::kManualBoundary | CallGraph::kMemoryTransfer))
        return false;

      absl::flat_hash_set<uint32_t> invariant;
      const auto is_invariant = [&](const Instruction* instruction) {
        return invariant.contains(instruction->id());
      };
      std::vector<const Instruction*> worth_hoisting;
      for (const Instruction* instruction : loop->body()->instructions()) {
        const std::optional<int64_t> element = Loop::ElementReadBy(instruction);
        if (element ? !loop->IsPassedThrough(*element) ||
                          !instruction->sharding().empty()
                    : !absl::c_all_of(instruction->operands(), is_invariant) ||
                          !MayMove(instruction, rewriter))
          continue;
        invariant.insert(instruction->id());
        if (IsWorthHoisting(instruction) && instruction->num_uses() > 0)
          worth_hoisting.push_back(instruction);
      }
      if (worth_hoisting.empty()) return false;

      // The operands of hoisted work leave the loop with it. Those that the
      // loop still needs are copied.
      const absl::flat_hash_set<uint32_t> moved =
          loop->DependenciesOf(worth_hoisting).instruction_ids;
      const auto stays_needed = [&](const Instruction* instruction) {
        for (const Instruction* user : instruction->users()) {
          if (!moved.contains(user->id()) || !IsWorthHoisting(user))
            return true;
        }
        return false;
      };
      LoopEdit edit(*loop);
      absl::flat_hash_map<uint32_t, Instruction*> outside;
      for (Instruction* instruction : loop->body()->instructions()) {
        if (!moved.contains(instruction->id())) continue;
        if (const std::optional<int64_t> element =
                Loop::ElementReadBy(instruction)) {
          outside[instruction->id()] = InitialValue(*loop, *element, rewriter);
          continue;
        }
        std::vector<Instruction*> operands;
        for (const Instruction* operand : instruction->operands())
          operands.push_back(outside[operand->id()]);
        Instruction* copy = outside[instruction->id()] =
            rewriter.Copy(instruction, operands, /*scope=*/root);
        if (IsWorthHoisting(instruction) && stays_needed(instruction))
          edit.hoisted.emplace_back(instruction, copy);
      }
      return !edit.hoisted.empty() && Rebuild(*loop, edit, rewriter);
    }};

}  // namespace

std::unique_ptr<Pass> MakeLoopInvariantCodeMotion() {
  return MakeRulePass("while-loop-invariant-code-motion",
                      MakeRules<kHoistInvariants>());
}

}  // namespace hlopipe
