#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "passes/cleanup/unused_results.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/loop.h"
#include "passes/control_flow/trip_count.h"
#include "passes/core/markers.h"
#include "passes/core/rules.h"

namespace hlopipe {
namespace {

// while(x) => x, or body(x)
bool RunsAtMostOnce(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> trips =
      TripCount(root, rewriter.call_graph(), /*max_simulated_trips=*/1);
  if (!trips || *trips > 1 || !rewriter.MayInline(root)) return false;
  return rewriter.ReplaceUnguarded(
      *trips == 0 ? root->operand(0)
                  : rewriter.CopyBody(root->callee(1), root->operands(),
                                      /*scope=*/root));
}

// get-tuple-element(while(tuple(..., x, ...))) => x, if the body passes it
// through
bool PassedThroughResult(Instruction* root, Rewriter& rewriter) {
  Instruction* loop = root->operand(0);
  if (!loop->is(Opcode::kWhile) || !loop->operand(0)->is(Opcode::kTuple) ||
      rewriter.layouts_fixed())
    return false;
  const int64_t element = root->Get(field::kTupleIndex);
  Instruction* initial = loop->operand(0);
  Instruction* next = loop->callee(1)->root();
  // A token that went through the loop says that the loop is over.
  if (!root->shape().is_array() || !next->is(Opcode::kTuple) ||
      Loop::ElementReadBy(next->operand(element)) != element)
    return false;
  return rewriter.ReplaceUnguarded(
      initial->operand(element),
      {loop, initial, loop->callee(0)->parameter(0),
       loop->callee(1)->parameter(0), next->operand(element), next});
}

// Whether the initial value will do for the element after the loop.
bool MayBypass(const Loop& loop, int64_t element, const Rewriter& rewriter) {
  return loop.IsPassedThrough(element) &&
         loop.next(element)->shape().is_array() &&
         loop.next(element)->sharding().empty() &&
         !rewriter.call_graph().HasSideEffect(loop.instruction());
}

// Drops the elements on which no result, no test, no side effect and no
// sharding constraint depends.
bool UnusedState(Instruction* root, Rewriter& rewriter) {
  const std::optional<Loop> loop = Loop::Of(root);
  if (!loop || !MayRebuild(*loop, rewriter)) return false;
  std::vector<const Instruction*> needed = {loop->condition()->root()};
  for (const Computation* computation : root->callees()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (rewriter.call_graph().HasSideEffect(instruction) ||
          instruction->has_control_edges() ||
          instruction->is(Opcode::kAsyncDone) ||
          (IsShardingConstraint(instruction) && instruction->num_uses() == 0))
        needed.push_back(instruction);
    }
  }
  const bool has_effects = rewriter.call_graph().HasSideEffect(root);
  std::vector<bool> is_result = UsedElements(root);
  for (int64_t i = 0; i < loop->size(); ++i) {
    if (MayBypass(*loop, i, rewriter)) is_result[i] = false;
    if (has_effects && MayOrderEffects(loop->initial(i))) is_result[i] = true;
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
}

// Equal for values that are the same instruction, or constants of one value and
// without a sharding.
const void* IdentityOf(const Instruction* value) {
  if (value->literal() != nullptr && value->sharding().empty())
    return value->literal();
  return value;
}

// Of two counters that start equal and take the same steps, the second is made
// to step from the first. Merging the steps is then for `cse` and the policies,
// and RepeatedState does the rest.
bool TwinCounters(Instruction* root, Rewriter& rewriter) {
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
            .try_emplace({IdentityOf(loop->initial(*counter)), step->opcode(),
                          IdentityOf(step->operand(1))},
                         step)
            .first->second;
    if (first != step &&
        first->operand(0)->sharding() == step->operand(0)->sharding())
      steps_and_counters.emplace_back(step, first->operand(0));
  }
  bool changed = false;
  for (const auto& [step, counter] : steps_and_counters) {
    rewriter.Begin(step, "twin-counters");
    changed |= rewriter.ReplaceOperand(0, counter);
  }
  return changed;
}

// Keeps one of the elements that start equal and stay so.
bool RepeatedState(Instruction* root, Rewriter& rewriter) {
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
    edit.source[i] = firsts.try_emplace({IdentityOf(loop->initial(i)), next}, i)
                         .first->second;
    repeats |= edit.source[i] != i;
  }
  return repeats && Rebuild(*loop, edit, rewriter);
}

}  // namespace

std::unique_ptr<Pass> MakeLoopSimplifier() {
  return MakeRulePass(
      "simplify-while-loops",
      {
          {"runs-at-most-once",
           {Opcode::kWhile},
           RunsAtMostOnce,
           Rule::kAnyShape | Rule::kInlines},
          {"unused-state", {Opcode::kWhile}, UnusedState, Rule::kAnyShape},
          {"twin-counters", {Opcode::kWhile}, TwinCounters, Rule::kAnyShape},
          {"repeated-state", {Opcode::kWhile}, RepeatedState, Rule::kAnyShape},
          {"passed-through-result",
           {Opcode::kGetTupleElement},
           PassedThroughResult,
           Rule::kAnyShape},
      });
}

}  // namespace hlopipe
