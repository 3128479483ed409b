// Computes what all replicas and partitions of a module compute together.
//
//     // One list of arguments, and one result, for each device.
//     HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> results,
//                              EvaluateOnDevices(module, {{x0}, {x1}}));
//     // Or, after `spmd`, with the values of the whole program.
//     HLOPIPE_ASSIGN_OR_RETURN(Literal result, EvaluateWhole(module, {x}));
//
// The devices take turns on the calling thread, so results depend on nothing
// but the arguments. Those of a group meet when each has come to a collective
// of the same kind and channel; a reduction takes them in the group's order. A
// start does not wait, but whatever uses it does. A send is done once its recv
// has started.
//
// All that evaluator.h says holds here too, and the limits are for all devices
// together. Devices that would wait for ever are an InvalidArgument that names
// the instructions.

#ifndef HLOPIPE_HLO_EVAL_DEVICES_H_
#define HLOPIPE_HLO_EVAL_DEVICES_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe {

// More are ResourceExhausted.
inline constexpr int64_t kMaxEvaluatedDevices = 4096;

struct DeviceOptions {
  EvaluationOptions evaluation;
  // Instead of DevicesToEvaluate.
  std::optional<DeviceGrid> grid;
  // If set, it gives the value of what HLO leaves to the world outside: random
  // numbers, and whatever would be Unimplemented, such as an infeed.
  std::function<absl::StatusOr<Literal>(const Instruction* instruction,
                                        absl::Span<const Literal> operands,
                                        int64_t device)>
      outside;
};

// DeviceGridOf, with the partitions that manual regions need. Fails if that is
// past the limit.
absl::StatusOr<DeviceGrid> DevicesToEvaluate(const Module& module);

// Both lists are by device: replica * partitions + partition.
absl::StatusOr<std::vector<Literal>> EvaluateOnDevices(
    const Module& module, absl::Span<const std::vector<Literal>> arguments,
    const DeviceOptions& options = {});

// Takes and gives whole values. Each replica gets the same arguments, and the
// result is the first one's.
//
// - For a module that `is_partitioned`, they are split and joined as pieces.h
//   says.
// - One that is not, but has manual regions, also runs on all its devices. Each
//   has all of every value outside the regions, and its own part inside them.
// - Any other is left to EvaluateModule.
absl::StatusOr<Literal> EvaluateWhole(const Module& module,
                                      absl::Span<const Literal> arguments,
                                      const EvaluationOptions& options = {});

// Splits and joins as EvaluateWhole does, around another way to run the devices
// of DevicesToEvaluate. Unless the module is partitioned, each gets the whole
// arguments.
using DeviceRun = absl::FunctionRef<absl::StatusOr<std::vector<Literal>>(
    absl::Span<const std::vector<Literal>> arguments)>;
absl::StatusOr<Literal> RunOnWholeValues(const Module& module,
                                         absl::Span<const Literal> arguments,
                                         int64_t max_bytes, DeviceRun run);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_DEVICES_H_
