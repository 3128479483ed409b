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
#include "passes/core/rules.h"

namespace hlopipe {
namespace {

// while(x) => x, or body(x)
bool RunsAtMostOnce(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> trips =
      TripCount(root, rewriter.call_graph(), /*max_simulated_trips=*/1);
  if (!trips || *trips > 1 || !rewriter.MayAbsorb(root, {})) return false;
  return rewriter.ReplaceUnguarded(
      *trips == 0 ? root->operand(0)
                  : rewriter.CopyBody(root->callee(1), root->operands(),
                                      /*scope=*/root));
}

// get-tuple-element(while(tuple(..., x, ...))) => x, if the body passes it
// through
bool PassedThroughResult(Instruction* root, Rewriter& rewriter) {
  const Instruction* loop = root->operand(0);
  if (!loop->is(Opcode::kWhile) || !loop->operand(0)->is(Opcode::kTuple) ||
      rewriter.layouts_fixed())
    return false;
  const int64_t element = root->Get(field::kTupleIndex);
  const Instruction* next = loop->callee(1)->root();
  // A token that went through the loop says that the loop is over.
  if (!root->shape().is_array() || !next->is(Opcode::kTuple) ||
      Loop::ElementReadBy(next->operand(element)) != element)
    return false;
  return rewriter.ReplaceUnguarded(loop->operand(0)->operand(element));
}

// Drops the elements on which no result, no test and no side effect depends.
bool UnusedState(Instruction* root, Rewriter& rewriter) {
  const std::optional<Loop> loop = Loop::Of(root);
  if (!loop || !MayRebuild(*loop, rewriter)) return false;
  std::vector<const Instruction*> needed = {loop->condition()->root()};
  for (const Computation* computation : root->callees()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (rewriter.call_graph().HasSideEffect(instruction) ||
          instruction->has_control_edges() ||
          instruction->is(Opcode::kAsyncDone))
        needed.push_back(instruction);
    }
  }
  std::vector<bool> is_result = UsedElements(root);
  for (int64_t i = 0; i < loop->size(); ++i) {
    if (loop->IsPassedThrough(i) && root->shape().element(i).is_array())
      is_result[i] = false;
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

// Equal for values that are the same instruction, or constants of one value.
const void* IdentityOf(const Instruction* value) {
  if (const Literal* literal = value->literal()) return literal;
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
    if (first == step) continue;
    rewriter.Begin(step, "twin-counters");
    return rewriter.ReplaceOperand(0, first->operand(0));
  }
  return false;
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
        loop->IsPassedThrough(i) ? -1 : int64_t{loop->next(i)->id()};
    edit.source[i] = firsts.try_emplace({IdentityOf(loop->initial(i)), next}, i)
                         .first->second;
    repeats |= edit.source[i] != i;
  }
  return repeats && Rebuild(*loop, edit, rewriter);
}

bool IsSinkable(const Instruction* value, Rewriter& rewriter) {
  const Instruction* constant =
      value->is(Opcode::kBroadcast) ? value->operand(0) : value;
  return constant->literal() != nullptr && !rewriter.IsPinned(value) &&
         !rewriter.IsPinned(constant);
}

// Elements that start as a constant and keep its value become that constant.
bool SinkConstants(Instruction* root, Rewriter& rewriter) {
  const std::optional<Loop> loop = Loop::Of(root);
  if (!loop || !root->operand(0)->is(Opcode::kTuple) ||
      !MayRebuild(*loop, rewriter))
    return false;
  LoopEdit edit(*loop);
  for (int64_t i = 0; i < loop->size(); ++i) {
    const Instruction* initial = loop->initial(i);
    const bool is_reassigned = initial->literal() != nullptr &&
                               initial->literal() == loop->next(i)->literal();
    edit.sunk[i] = (loop->IsPassedThrough(i) || is_reassigned) &&
                   IsSinkable(initial, rewriter);
    if (edit.sunk[i]) edit.source[i] = LoopEdit::kDropped;
  }
  return absl::c_linear_search(edit.sunk, true) &&
         Rebuild(*loop, edit, rewriter);
}

}  // namespace

std::unique_ptr<Pass> MakeLoopSimplifier() {
  return MakeRulePass(
      "simplify-while-loops",
      {
          {"runs-at-most-once",
           {Opcode::kWhile},
           RunsAtMostOnce,
           Rule::kAnyShape},
          {"unused-state", {Opcode::kWhile}, UnusedState, Rule::kAnyShape},
          {"twin-counters", {Opcode::kWhile}, TwinCounters, Rule::kAnyShape},
          {"repeated-state", {Opcode::kWhile}, RepeatedState, Rule::kAnyShape},
          {"passed-through-result",
           {Opcode::kGetTupleElement},
           PassedThroughResult,
           Rule::kAnyShape},
      });
}

std::unique_ptr<Pass> MakeLoopConstantSinking() {
  return MakeRulePass(
      "while-loop-constant-sinking",
      {{"sink-constants", {Opcode::kWhile}, SinkConstants, Rule::kAnyShape}});
}

}  // namespace hlopipe
