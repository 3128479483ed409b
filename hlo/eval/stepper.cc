#include "hlo/eval/stepper.h"

#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/interpreter.h"
#include "hlo/eval/manual_regions.h"
#include "hlo/eval/network.h"
#include "hlo/eval/operation.h"
#include "hlo/ops/collective.h"

namespace hlopipe {
namespace {

using eval_internal::Interpreter;
using eval_internal::Values;

bool IsMeeting(const Instruction* instruction) {
  return CollectiveView::Accepts(instruction->opcode());
}

struct Member {
  Member(eval_internal::Evaluation& evaluation, eval_internal::Device device)
      : device(device), interpreter(evaluation, this->device) {}

  eval_internal::Device device;
  Interpreter interpreter;
  const Instruction* instruction = nullptr;
  // The collective in its callee at which the interpreter has paused, if any.
  std::optional<Interpreter::Pause> pause;
  // That of the collective, or else of the instruction, once it is known.
  std::optional<Literal> value;
};

}  // namespace

struct Stepper::State {
  State(DeviceGrid grid, const EvaluationOptions& options)
      : evaluation(options), network(grid, no_regions) {
    evaluation.involves_others = IsMeeting;
    for (uint32_t replica = 0; replica < grid.replicas; ++replica) {
      for (uint32_t partition = 0; partition < grid.partitions; ++partition)
        members.emplace_back(evaluation,
                             eval_internal::Device{replica, partition});
    }
  }

  absl::Status Begin(int64_t device, Values operands) {
    Member& member = members[device];
    const Instruction* instruction = member.instruction;
    if (IsMeeting(instruction))
      return Arrive(device, instruction, std::move(operands));
    if (CallsOnArrays(instruction->opcode())) {
      HLOPIPE_RETURN_IF_ERROR(
          member.interpreter.Start(instruction->spec(), std::move(operands)));
      return Resume(device);
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        member.value,
        member.interpreter.Evaluate(instruction, std::move(operands)));
    return absl::OkStatus();
  }

  absl::Status Arrive(int64_t device, const Instruction* collective,
                      Values operands) {
    HLOPIPE_RETURN_IF_ERROR(
        eval_internal::CheckAttributesAreKnown(collective->spec()));
    Member& member = members[device];
    ++arrivals;
    return network.Post(
        collective, device, std::move(operands),
        [&member](Literal value) { member.value = std::move(value); },
        member.interpreter);
  }

  absl::Status Resume(int64_t device) {
    Member& member = members[device];
    HLOPIPE_ASSIGN_OR_RETURN(Interpreter::Pause pause,
                             member.interpreter.Resume());
    if (pause.reason == Interpreter::Pause::kFinished) {
      member.value = std::move(pause.values[0]);
      return absl::OkStatus();
    }
    member.pause = {pause.reason, pause.slot, pause.instruction};
    return Arrive(device, pause.instruction, std::move(pause.values));
  }

  // Goes on with a callee for as long as its collectives have their values.
  absl::Status Continue(int64_t device) {
    Member& member = members[device];
    while (member.pause && member.value) {
      const Interpreter::Pause pause =
          *std::exchange(member.pause, std::nullopt);
      HLOPIPE_RETURN_IF_ERROR(member.interpreter.Fulfil(
          pause.slot, pause.instruction->shape(),
          *std::exchange(member.value, std::nullopt)));
      HLOPIPE_RETURN_IF_ERROR(Resume(device));
    }
    return absl::OkStatus();
  }

  eval_internal::Evaluation evaluation;
  const eval_internal::ManualRegions no_regions{};
  eval_internal::Network network;
  std::deque<Member> members;
  int64_t arrivals = 0;
};

Stepper::Stepper(DeviceGrid grid, const EvaluationOptions& options)
    : state_(std::make_unique<State>(grid, options)) {}
Stepper::~Stepper() = default;

absl::Status Stepper::Begin(int64_t device, const Instruction* instruction,
                            std::vector<Literal> operands) {
  state_->members[device].instruction = instruction;
  const absl::Status status =
      state_->Begin(device, Values(std::make_move_iterator(operands.begin()),
                                   std::make_move_iterator(operands.end())));
  return status.ok() ? status : eval_internal::Blame(status, instruction);
}

absl::StatusOr<std::optional<Literal>> Stepper::Finish(int64_t device) {
  Member& member = state_->members[device];
  if (const absl::Status status = state_->Continue(device); !status.ok())
    return eval_internal::Blame(status, member.instruction);
  return std::exchange(member.value, std::nullopt);
}

int64_t Stepper::arrivals() const { return state_->arrivals; }

absl::Status Stepper::CheckAllHaveMet() const {
  return state_->network.CheckAllHaveMet();
}

}  // namespace hlopipe
