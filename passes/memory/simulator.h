// Runs a placed program on all its devices, from the bytes that its MemoryPlan
// assigns. See docs/backend-tutorial.md.
//
//     const Simulator simulator(MyUnits);
//     HLOPIPE_ASSIGN_OR_RETURN(const Literal y,
//                              simulator.RunWhole(module, &chip, {x}));
//
// Each device is a SimulatedDevice. An instruction reads its operands where
// they lie and in their layouts, and writes its result so, which makes a wrong
// assignment give wrong values. What the backend's units leave is computed by
// the evaluator, whose limits and errors hold. An instruction that the target
// lacks is an error.
//
// Devices meet in collectives as hlo/eval/devices.h says, but that a start
// waits for its group; `send` and `recv` are Unimplemented. Several threads may
// share a simulator, each with a module of its own.

#ifndef HLOPIPE_PASSES_MEMORY_SIMULATOR_H_
#define HLOPIPE_PASSES_MEMORY_SIMULATOR_H_

#include <functional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "passes/memory/simulated_device.h"

namespace hlopipe {

class Target;

class Simulator {
 public:
  // Is offered each instruction that computes or copies something, and returns
  // whether it has written the result.
  using Units = std::function<bool(const Instruction*, SimulatedDevice&)>;

  Simulator() = default;
  explicit Simulator(Units units) : units_(std::move(units)) {}

  // `place` must have run, for `target`, which may be null. The arguments and
  // results are as for EvaluateOnDevices.
  absl::StatusOr<std::vector<Literal>> Run(
      const Module& module, const Target* target,
      absl::Span<const std::vector<Literal>> arguments,
      EvaluationOptions limits = {}) const;
  // The same with whole values, as for EvaluateWhole.
  absl::StatusOr<Literal> RunWhole(const Module& module, const Target* target,
                                   absl::Span<const Literal> arguments,
                                   const EvaluationOptions& limits = {}) const;

 private:
  Units units_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_SIMULATOR_H_
