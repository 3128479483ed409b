#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ops/control_flow.h"
#include "passes/cleanup/unused_results.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/loop.h"
#include "passes/control_flow/trip_count.h"
#include "passes/core/markers.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// while(x) => x, or body(x)
constexpr RuleDefinition kRunsAtMostOnce = {
    .name = "runs-at-most-once",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape | Rule::kInlines,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> trips =
          TripCount(root, rewriter.call_graph(), /*max_simulated_trips=*/1);
      if (!trips || *trips > 1 || !rewriter.MayInline(root)) return false;
      return rewriter.ReplaceUnguarded(
          *trips == 0
              ? root->operand(0)
              : rewriter.CopyBody(WhileView(root).body(), root->operands(),
                                  /*scope=*/root));
    }};

// get-tuple-element(while(tuple(..., x, ...))) => x, if the body passes it
// through
constexpr RuleDefinition kPassedThroughResult = {
    .name = "passed-through-result",
    .roots = {Opcode::kGetTupleElement},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* loop = root->operand(0);
      if (!loop->is(Opcode::kWhile) || !loop->operand(0)->is(Opcode::kTuple) ||
          rewriter.layouts_fixed())
        return false;
      const int64_t element = root->Get(field::kTupleIndex);
      const WhileView view(loop);
      Instruction* initial = view.initial_state();
      Instruction* next = view.body()->root();
      // Only an array may bypass the loop: a token orders its users after it.
      if (!root->shape().is_array() || !next->is(Opcode::kTuple) ||
          Loop::ElementReadBy(next->operand(element)) != element)
        return false;
      return rewriter.ReplaceUnguarded(
          initial->operand(element),
          {loop, initial, view.condition()->parameter(0),
           view.body()->parameter(0), next->operand(element), next});
    }};

// Whether the initial value will do for the element after the loop.
bool MayBypass(const Loop& loop, int64_t element, const Rewriter& rewriter) {
  return loop.IsPassedThrough(element) &&
         loop.next(element)->shape().is_array() &&
         loop.next(element)->sharding().empty() &&
         !rewriter.call_graph().HasSideEffect(loop.instruction());
}

// while(tuple(x, y)) => while(tuple(x)), where no result, no test, no side
// effect and no sharding constraint depends on y
constexpr RuleDefinition kUnusedState = {
    .name = "unused-state",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<Loop> loop = Loop::Of(root);
      if (!loop || !MayRebuild(*loop, rewriter)) return false;
      std::vector<const Instruction*> needed = {loop->condition()->root()};
      for (const Computation* computation : root->callees()) {
        for (const Instruction* instruction : computation->instructions()) {
          if (rewriter.call_graph().HasSideEffect(instruction) ||
              instruction->has_control_edges() ||
              instruction->is(Opcode::kAsyncDone) ||
              (IsShardingConstraint(instruction) &&
               instruction->num_uses() == 0))
            needed.push_back(instruction);
        }
      }
      const bool has_effects = rewriter.call_graph().HasSideEffect(root);
      std::vector<bool> is_result = UsedElements(root);
      for (int64_t i = 0; i < loop->size(); ++i) {
        if (MayBypass(*loop, i, rewriter)) is_result[i] = false;
        if (has_effects && MayOrderEffects(loop->initial(i)))
          is_result[i] = true;
        if (is_result[i]) needed.push_back(loop->next(i));
      }
      const std::vector<bool> is_read =
          loop->DependenciesOf(std::move(needed)).elements;
      LoopEdit edit(*loop);
      for (int64_t i = 0; i < loop->size(); ++i) {
        if (!is_read[i] && !is_result[i]) edit.source[i] = LoopEdit::kDropped;
      }
      return absl::c_linear_search(edit.source, LoopEdit::kDropped) &&
             Rebuild(*loop, edit, rewriter);
    }};

// Equal for values that are the same instruction, or constants of one value and
// without a sharding.
const void* IdentityOf(const Instruction* value) {
  if (value->literal() != nullptr && value->sharding().empty())
    return value->literal();
  return value;
}

// The rule begins a rewrite of its own, under this name, for each counter.
constexpr std::string_view kTwinCountersName = "twin-counters";

// i + c, j + c => i + c, i + c, in the body of a loop whose counters i and j
// start equal. `cse` then merges the sums if the policies allow it, and
// "repeated-state" drops j.
constexpr RuleDefinition kTwinCounters = {
    .name = kTwinCountersName,
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<Loop> loop = Loop::Of(root);
      if (!loop || !root->operand(0)->is(Opcode::kTuple) ||
          loop->body()->num_callers() > 1 || !MayRebuild(*loop, rewriter))
        return false;
      absl::flat_hash_map<std::tuple<const void*, Opcode, const void*>,
                          Instruction*>
          firsts;
      std::vector<std::pair<Instruction*, Instruction*>> steps_and_counters;
      for (Instruction* step : loop->body()->instructions()) {
        if (!step->is(Opcode::kAdd) && !step->is(Opcode::kSubtract)) continue;
        const std::optional<int64_t> counter =
            Loop::ElementReadBy(step->operand(0));
        if (!counter || loop->next(*counter) != step) continue;
        const Instruction* first =
            firsts
                .try_emplace({IdentityOf(loop->initial(*counter)),
                              step->opcode(), IdentityOf(step->operand(1))},
                             step)
                .first->second;
        if (first != step &&
            first->operand(0)->sharding() == step->operand(0)->sharding())
          steps_and_counters.emplace_back(step, first->operand(0));
      }
      bool changed = false;
      for (const auto& [step, counter] : steps_and_counters) {
        rewriter.Begin(step, kTwinCountersName);
        changed |= rewriter.ReplaceOperand(0, counter);
      }
      return changed;
    }};

// while(tuple(x, x)) => while(tuple(x)), where the two elements stay equal
constexpr RuleDefinition kRepeatedState = {
    .name = "repeated-state",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<Loop> loop = Loop::Of(root);
      if (!loop || !root->operand(0)->is(Opcode::kTuple) ||
          !MayRebuild(*loop, rewriter))
        return false;
      LoopEdit edit(*loop);
      bool repeats = false;
      absl::flat_hash_map<std::pair<const void*, int64_t>, int64_t> firsts;
      for (int64_t i = 0; i < loop->size(); ++i) {
        const int64_t next =
            loop->IsPassedThrough(i) && loop->next(i)->sharding().empty()
                ? -1
                : int64_t{loop->next(i)->id()};
        edit.source[i] =
            firsts.try_emplace({IdentityOf(loop->initial(i)), next}, i)
                .first->second;
        repeats |= edit.source[i] != i;
      }
      return repeats && Rebuild(*loop, edit, rewriter);
    }};

}  // namespace

std::unique_ptr<Pass> MakeLoopSimplifier() {
  return MakeRulePass("simplify-while-loops",
                      MakeRules<kRunsAtMostOnce, kUnusedState, kTwinCounters,
                                kRepeatedState, kPassedThroughResult>());
}

}  // namespace hlopipe
