#include "passes/control_flow/iteration.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/eval/evaluator.h"
#include "passes/control_flow/loop.h"

namespace hlopipe {
namespace {

// What steers a loop is small.
constexpr EvaluationOptions kStepLimits = {.max_work = 1024,
                                           .max_bytes = 16384};

std::optional<Literal> Evaluate(const Instruction* instruction,
                                const KnownValues& state,
                                const KnownValues& values,
                                const CallGraph& call_graph) {
  if (const Literal* literal = instruction->literal()) return *literal;
  if (const std::optional<int64_t> element = Loop::ElementReadBy(instruction)) {
    const auto found = state.find(*element);
    return found == state.end() ? std::nullopt : std::optional(found->second);
  }
  if (!call_graph.IsPredictable(instruction) ||
      !instruction->callees().empty() || instruction->is(Opcode::kParameter))
    return std::nullopt;
  std::vector<Literal> operands;
  for (const Instruction* operand : instruction->operands()) {
    const auto found = values.find(operand->id());
    if (found == values.end()) return std::nullopt;
    operands.push_back(found->second);
  }
  absl::StatusOr<Literal> value =
      EvaluateInstruction(instruction, operands, kStepLimits);
  return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
}

}  // namespace

KnownValues EvaluateIteration(
    const Computation* computation, const KnownValues& state,
    const CallGraph& call_graph,
    absl::FunctionRef<bool(const Instruction*)> wanted) {
  KnownValues values;
  for (const Instruction* instruction : computation->instructions()) {
    if (!wanted(instruction)) continue;
    if (std::optional<Literal> value =
            Evaluate(instruction, state, values, call_graph))
      values[instruction->id()] = *std::move(value);
  }
  return values;
}

}  // namespace hlopipe
