#include "passes/testing/stand_ins.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/devices.h"
#include "hlo/ops/control_flow.h"

namespace hlopipe {
namespace {

using enum Opcode;

// A loop that waits for a made-up value may never end.
constexpr int64_t kMaxSteps = 1 << 13;
// How many more the changed module may take, as expanders make loops.
constexpr int64_t kReplayFactor = 64;

std::string Describe(const Instruction* instruction) {
  return absl::StrCat(instruction->shape().WithDefaultLayout(), " ",
                      instruction->opcode(), " ",
                      instruction->Get(field::kCustomCallTarget));
}

}  // namespace

absl::StatusOr<Literal> StandIns::Record(const Module& module,
                                         absl::Span<const Literal> arguments) {
  steps_left_ = kMaxSteps;
  had_custom_calls_ = module.Count(kCustomCall) > 0;
  return RunModule(module, arguments);
}

absl::StatusOr<Literal> StandIns::Replay(const Module& module,
                                         absl::Span<const Literal> arguments) {
  BeginReplay();
  // The evaluator skips a custom call that nothing needs, but may not see that
  // once its users are fused.
  if (calls_.empty() && !had_custom_calls_)
    return EvaluateModule(module, arguments, options_);
  HLOPIPE_ASSIGN_OR_RETURN(Literal result, RunModule(module, arguments));
  HLOPIPE_RETURN_IF_ERROR(CheckEffects());
  return result;
}

absl::StatusOr<std::vector<Literal>> StandIns::Record(const Module& module,
                                                      DeviceGrid grid,
                                                      PerDevice arguments) {
  steps_left_ = kMaxSteps;
  return RunOnDevices(module, grid, arguments, /*partitioned=*/false);
}

absl::StatusOr<std::vector<Literal>> StandIns::Replay(const Module& module,
                                                      DeviceGrid grid,
                                                      PerDevice arguments,
                                                      bool partitioned) {
  BeginReplay();
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> results,
                           RunOnDevices(module, grid, arguments, partitioned));
  if (!partitioned) HLOPIPE_RETURN_IF_ERROR(CheckEffects());
  return results;
}

void StandIns::BeginReplay() {
  replaying_ = true;
  steps_left_ = kReplayFactor * kMaxSteps;
  options_ = {.custom_calls = options_.custom_calls};
}

absl::Status StandIns::CheckEffects() const {
  for (const auto& [description, calls] : calls_) {
    for (const Call& call : calls) {
      if (call.effects == 0) continue;
      return Internal("the side effect ", description, " happens ",
                      call.effects > 0 ? "less" : "more",
                      " often than before with the same operands");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Literal>> StandIns::RunOnDevices(
    const Module& module, DeviceGrid grid, PerDevice arguments,
    bool partitioned) {
  const CallGraph graph(module);
  const auto outside = [&](const Instruction* instruction,
                           absl::Span<const Literal> operands,
                           int64_t /*device*/) -> absl::StatusOr<Literal> {
    if (--steps_left_ < 0) return ResourceExhausted("it takes too many steps");
    if (partitioned && !calls_.contains(Describe(instruction)))
      return absl::FailedPreconditionError(
          "nothing tells what a piece of it is");
    return StandIn(instruction, operands, graph.HasSideEffect(instruction));
  };
  return EvaluateOnDevices(module, arguments, {options_, grid, outside});
}

absl::StatusOr<Literal> StandIns::RunModule(
    const Module& module, absl::Span<const Literal> arguments) {
  const CallGraph graph(module);
  if (!graph.HasSideEffect(module.entry())) {
    absl::StatusOr<Literal> result =
        EvaluateModule(module, arguments, options_);
    if (!absl::IsUnimplemented(result.status())) return result;
  }
  return Run(module.entry(), arguments, graph);
}

absl::StatusOr<Literal> StandIns::Run(const Computation* computation,
                                      absl::Span<const Literal> arguments,
                                      const CallGraph& graph) {
  absl::flat_hash_map<uint32_t, Literal> values;
  for (const Instruction* instruction : computation->instructions()) {
    if (--steps_left_ < 0) return ResourceExhausted("it takes too many steps");
    if (instruction->is(kParameter)) {
      values[instruction->id()] =
          arguments[instruction->Get(field::kParameterNumber)];
      continue;
    }
    std::vector<Literal> operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(values[operand->id()]);
    HLOPIPE_ASSIGN_OR_RETURN(values[instruction->id()],
                             Run(instruction, operands, graph));
  }
  return values[computation->root()->id()];
}

absl::StatusOr<Literal> StandIns::Run(const Instruction* instruction,
                                      absl::Span<const Literal> operands,
                                      const CallGraph& graph) {
  const bool has_effect = graph.HasSideEffect(instruction);
  if (!has_effect) {
    absl::StatusOr<Literal> value =
        EvaluateInstruction(instruction, operands, options_);
    if (!absl::IsUnimplemented(value.status())) return value;
  }
  switch (instruction->opcode()) {
    case kCall:
    case kFusion:
      return Run(instruction->callee(), operands, graph);
    case kConditional: {
      const size_t branch =
          BranchFor(operands[0], instruction->callees().size());
      return Run(instruction->callee(branch), {operands[branch + 1]}, graph);
    }
    case kWhile:
      for (Literal state = operands[0];;) {
        HLOPIPE_ASSIGN_OR_RETURN(
            const Literal goes_on,
            Run(WhileView(instruction).condition(), {state}, graph));
        if (goes_on.GetInt() == 0) return state;
        HLOPIPE_ASSIGN_OR_RETURN(
            state, Run(WhileView(instruction).body(), {state}, graph));
      }
    default:
      return StandIn(instruction, operands, has_effect);
  }
}

absl::StatusOr<Literal> StandIns::StandIn(const Instruction* instruction,
                                          absl::Span<const Literal> operands,
                                          bool has_effect) {
  const Literal given = Literal::Tuple({operands.begin(), operands.end()});
  std::vector<Call>& calls = calls_[Describe(instruction)];
  auto call = absl::c_find_if(calls, [&](const Call& known) {
    return same_(instruction, known.operands, given);
  });
  if (call == calls.end()) {
    HLOPIPE_ASSIGN_OR_RETURN(Literal result, MakeUp(instruction->shape()));
    call = calls.insert(calls.end(), {given, std::move(result)});
  }
  if (has_effect) call->effects += replaying_ ? -1 : 1;
  return call->result;
}

absl::StatusOr<Literal> StandIns::MakeUp(Shape shape) {
  if (shape.is_array()) return make_array_(shape);
  if (!shape.is_tuple()) return Literal::Token();
  std::vector<Literal> elements;
  for (Shape element : shape.elements()) {
    HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(), MakeUp(element));
  }
  return Literal::Tuple(std::move(elements));
}

}  // namespace hlopipe
