// How hlo-run runs a module: with whole values, or with those of each
// device. Then every array has one more leading dimension, the device.

#ifndef HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_
#define HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/devices.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/device_groups.h"
#include "passes/memory/simulator.h"

namespace hlopipe {

absl::StatusOr<std::vector<Shape>> ArgumentShapes(const Module& module,
                                                  bool per_device);

// Those for which a module is compiled.
absl::StatusOr<DeviceGrid> DevicesToRun(const Module& module, bool per_device);

// Has `run` work on the values of each of those devices.
absl::StatusOr<Literal> RunOnDevices(const Module& module, DeviceGrid grid,
                                     absl::Span<const Literal> arguments,
                                     bool per_device, int64_t max_bytes,
                                     DeviceRun run);

absl::StatusOr<Literal> Interpret(const Module& module,
                                  absl::Span<const Literal> arguments,
                                  bool per_device,
                                  const EvaluationOptions& options);

absl::StatusOr<Literal> Simulate(const Simulator& simulator,
                                 const Target* target, const Module& module,
                                 absl::Span<const Literal> arguments,
                                 bool per_device,
                                 const EvaluationOptions& limits);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_
