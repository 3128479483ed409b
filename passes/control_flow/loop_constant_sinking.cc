// Elements of a loop's state that start as a constant and keep its value become
// that constant.

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/constants.h"
#include "passes/cleanup/unused_results.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/iteration.h"
#include "passes/control_flow/loop.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// For each element of the state, whether it starts as a constant that may move
// into the loop.
std::vector<bool> SinkableElements(const Loop& loop, Rewriter& rewriter) {
  const Instruction* root = loop.instruction();
  const auto may_move = [&](const Instruction* value) {
    return !rewriter.IsPinned(value) && rewriter.MayEnter(value, root);
  };
  // What reads a result of a loop with effects runs after them.
  const std::vector<bool> orders_work =
      rewriter.call_graph().HasSideEffect(root)
          ? UsedElements(root)
          : std::vector<bool>(loop.size());
  std::vector<bool> sinkable(loop.size());
  for (int64_t i = 0; i < loop.size(); ++i) {
    const Instruction* value = loop.initial(i);
    const Instruction* constant = BeforeBroadcast(value);
    sinkable[i] = constant->literal() != nullptr && !orders_work[i] &&
                  may_move(value) && may_move(constant);
  }
  for (const Computation* callee : root->callees()) {
    for (const Instruction* reader : callee->parameter(0)->users()) {
      const int64_t element = *Loop::ElementReadBy(reader);
      if (rewriter.IsPinned(reader) ||
          (!reader->sharding().empty() &&
           reader->sharding() != loop.initial(element)->sharding()))
        sinkable[element] = false;
    }
  }
  return sinkable;
}

// Clears in `constant` the elements of the state that may change. It supposes
// that none does, evaluates one iteration, and then also clears all that depend
// on an element that changed. So elements that keep each other constant are
// found at once.
void RuleOutChanging(const Loop& loop, std::vector<bool>& constant,
                     Rewriter& rewriter) {
  KnownValues state;
  std::vector<const Instruction*> computed;
  for (int64_t i = 0; i < loop.size(); ++i) {
    const Literal* initial = constant[i] ? loop.initial(i)->literal() : nullptr;
    if (initial == nullptr) continue;
    state[i] = *initial;
    if (!loop.IsPassedThrough(i)) computed.push_back(loop.next(i));
  }
  const Loop::Dependencies needed = loop.DependenciesOf(std::move(computed));
  KnownValues values = EvaluateIteration(
      loop.body(), state, rewriter.call_graph(),
      [&](const Instruction* instruction) {
        return needed.instruction_ids.contains(instruction->id()) &&
               instruction->sharding().empty() &&
               !rewriter.IsPinned(instruction);
      });

  absl::flat_hash_map<int64_t, std::vector<const Instruction*>> readers;
  for (const Instruction* reader : loop.body()->parameter(0)->users())
    readers[*Loop::ElementReadBy(reader)].push_back(reader);
  std::vector<const Instruction*> changing;
  const auto rule_out = [&](int64_t element) {
    if (!constant[element]) return;
    constant[element] = false;
    absl::c_copy(readers[element], std::back_inserter(changing));
  };
  for (int64_t i = 0; i < loop.size(); ++i) {
    const auto next = values.find(loop.next(i)->id());
    const bool stays = next != values.end() && state.contains(i) &&
                       next->second == state.at(i);
    if (!stays && !loop.IsPassedThrough(i)) rule_out(i);
  }
  while (!changing.empty()) {
    const Instruction* value = changing.back();
    changing.pop_back();
    if (values.erase(value->id()) == 0) continue;
    for (const Use* use = value->first_use(); use != nullptr;
         use = use->next()) {
      if (use->user()->is_root()) {
        rule_out(use->operand_index());
      } else {
        changing.push_back(use->user());
      }
    }
  }
}

// while(tuple(x, c)) => while(tuple(x)) with the constant c inside, where no
// iteration changes it
constexpr RuleDefinition kSinkConstants = {
    .name = "sink-constants",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<Loop> loop = Loop::Of(root);
      if (!loop || !root->operand(0)->is(Opcode::kTuple) ||
          !MayRebuild(*loop, rewriter))
        return false;
      LoopEdit edit(*loop);
      edit.sunk = SinkableElements(*loop, rewriter);
      if (!absl::c_linear_search(edit.sunk, true)) return false;
      RuleOutChanging(*loop, edit.sunk, rewriter);
      for (int64_t i = 0; i < loop->size(); ++i) {
        if (edit.sunk[i]) edit.source[i] = LoopEdit::kDropped;
      }
      return absl::c_linear_search(edit.sunk, true) &&
             Rebuild(*loop, edit, rewriter);
    }};

}  // namespace

std::unique_ptr<Pass> MakeLoopConstantSinking() {
  return MakeRulePass("while-loop-constant-sinking",
                      MakeRules<kSinkConstants>());
}

}  // namespace hlopipe
