// Evaluates one instruction at a time on each of several devices, for a caller
// that holds the values and follows the control flow itself.
//
//     HLOPIPE_RETURN_IF_ERROR(stepper.Begin(device, all_reduce, operands));
//     ...  // The other devices come to it too.
//     HLOPIPE_ASSIGN_OR_RETURN(auto value, stepper.Finish(device));
//
// Devices meet as devices.h says, but that a start waits for its group, and
// that `send` and `recv` are Unimplemented. After an error a stepper may only
// be destroyed.

#ifndef HLOPIPE_HLO_EVAL_STEPPER_H_
#define HLOPIPE_HLO_EVAL_STEPPER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe {

class Stepper {
 public:
  // The limits hold for all steps together.
  Stepper(DeviceGrid grid, const EvaluationOptions& options);
  ~Stepper();

  // `operands` must fit those of the instruction, and the device must have
  // finished its last one.
  absl::Status Begin(int64_t device, const Instruction* instruction,
                     std::vector<Literal> operands);
  // Its value, or nothing while it waits for other devices.
  absl::StatusOr<std::optional<Literal>> Finish(int64_t device);

  // Counts the times that a device has come to a collective.
  int64_t arrivals() const;
  // For when no device can go on: says who waits for whom, if any does.
  absl::Status CheckAllHaveMet() const;

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_STEPPER_H_
