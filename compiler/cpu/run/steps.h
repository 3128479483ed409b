// What the steps of compiled code do, and the context in which a device takes
// them.

#ifndef HLOPIPE_COMPILER_CPU_RUN_STEPS_H_
#define HLOPIPE_COMPILER_CPU_RUN_STEPS_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/cpu/codegen/run_context.h"
#include "compiler/cpu/run/rendezvous.h"
#include "compiler/pjrt/host_call.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe::cpu_internal {

// One device in one run.
struct DeviceRun {
  int64_t device;  // replica * partitions + partition
  Rendezvous& rendezvous;
  pjrt::HostCallContext host;
};

// It does not refer to its module, and many runs may take it at once. Its
// errors start with the name of the instruction.
using BoundStep =
    std::function<absl::Status(const DeviceRun& run, void* const* arrays)>;

class StepBinder {
 public:
  explicit StepBinder(DeviceGrid grid) : grid_(grid) {}

  absl::StatusOr<BoundStep> Bind(const Instruction* instruction,
                                 absl::Span<const Combiner> combiners);

 private:
  absl::StatusOr<BoundStep> BindRandomState(const Instruction* instruction);

  const DeviceGrid grid_;
  // By device: how far all runs so far have advanced the state of `rng`.
  std::shared_ptr<std::vector<std::atomic<uint64_t>>> drawn_;
};

class DeviceContext final : public RunContext {
 public:
  // `laps` has the slots of a profile, in nanoseconds.
  DeviceContext(absl::Span<const BoundStep> steps, const DeviceRun& run,
                absl::Span<std::atomic<int64_t>> laps);

  bool TakeStep(int64_t step, void* const* arrays) override;
  void Lap(int64_t slot) override;

  // That of the last step.
  const absl::Status& status() const { return status_; }

 private:
  const absl::Span<const BoundStep> steps_;
  const DeviceRun run_;
  const absl::Span<std::atomic<int64_t>> laps_;
  std::chrono::steady_clock::time_point last_lap_;
  absl::Status status_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_STEPS_H_
