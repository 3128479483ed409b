#include "compiler/cpu/run/steps.h"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/cpu/plan/plan.h"
#include "compiler/cpu/run/collective.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// As in the evaluator.
constexpr uint64_t kFirstRandomState = 0x7012395;

absl::StatusOr<BoundStep> BindHostCall(const Instruction* call) {
  if (!pjrt::HostCall::HasHandler(call)) return CannotCompile(call);
  HLOPIPE_ASSIGN_OR_RETURN(const std::shared_ptr<const pjrt::HostCall> bound,
                           pjrt::HostCall::Bind(call));
  size_t operands = 0;
  for (const Instruction* operand : call->operands())
    operands += CountArrays(operand->shape());
  return [bound, operands, results = CountArrays(call->shape())](
             const DeviceRun& run, void* const* arrays) {
    return bound->Run({arrays, operands}, {arrays + operands, results},
                      run.host);
  };
}

BoundStep BindDeviceId(bool of_replica, int64_t partitions) {
  return [=](const DeviceRun& run, void* const* arrays) {
    *static_cast<uint32_t*>(arrays[0]) =
        of_replica ? run.device / partitions : run.device % partitions;
    return absl::OkStatus();
  };
}

}  // namespace

absl::StatusOr<BoundStep> StepBinder::Bind(
    const Instruction* instruction, absl::Span<const Combiner> combiners) {
  switch (instruction->opcode()) {
    case kCustomCall:
      return BindHostCall(instruction);
    case kPartitionId:
    case kReplicaId:
      return BindDeviceId(instruction->is(kReplicaId), grid_.partitions);
    case kRngGetAndUpdateState:
      return BindRandomState(instruction);
    default:
      break;
  }
  HLOPIPE_ASSIGN_OR_RETURN(Collective collective,
                           Collective::Of(instruction, grid_, combiners));
  return [collective = std::move(collective)](const DeviceRun& run,
                                              void* const* arrays) {
    return run.rendezvous.Meet(collective, run.device, arrays);
  };
}

absl::StatusOr<BoundStep> StepBinder::BindRandomState(
    const Instruction* instruction) {
  if (instruction->type() != ElementType::kU64 ||
      instruction->shape().element_count() != 2)
    return CannotCompile(instruction, "a random state other than u64[2]");
  if (drawn_ == nullptr)
    drawn_ =
        std::make_shared<std::vector<std::atomic<uint64_t>>>(grid_.count());
  return [drawn = drawn_, delta = instruction->Get(field::kDelta)](
             const DeviceRun& run, void* const* arrays) {
    auto* state = static_cast<uint64_t*>(arrays[0]);
    state[0] = kFirstRandomState + (*drawn)[run.device].fetch_add(delta);
    state[1] = 0;
    return absl::OkStatus();
  };
}

DeviceContext::DeviceContext(absl::Span<const BoundStep> steps,
                             const DeviceRun& run,
                             absl::Span<std::atomic<int64_t>> laps)
    : steps_(steps), run_(run), laps_(laps) {
  if (!laps.empty()) last_lap_ = std::chrono::steady_clock::now();
}

bool DeviceContext::TakeStep(int64_t step, void* const* arrays) {
  // No exception can pass through compiled code.
  if (!CompletesInMemory([&] { status_ = steps_[step](run_, arrays); }))
    status_ = OutOfMemory();
  return status_.ok();
}

void DeviceContext::Lap(int64_t slot) {
  const auto now = std::chrono::steady_clock::now();
  laps_[slot] +=
      std::chrono::nanoseconds(now - std::exchange(last_lap_, now)).count();
}

}  // namespace hlopipe::cpu_internal
