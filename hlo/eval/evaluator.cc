#include "hlo/eval/evaluator.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/interpreter.h"
#include "hlo/eval/operation.h"

namespace hlopipe {
namespace {

using eval_internal::CheckValues;
using eval_internal::Values;

struct OneDevice {
  explicit OneDevice(const EvaluationOptions& options)
      : evaluation(options), interpreter(evaluation, device) {}

  eval_internal::Evaluation evaluation;
  eval_internal::Device device;
  eval_internal::Interpreter interpreter;
};

}  // namespace

absl::StatusOr<Literal> EvaluateInstruction(const Instruction* instruction,
                                            absl::Span<const Literal> operands,
                                            const EvaluationOptions& options) {
  HLOPIPE_RETURN_IF_ERROR(CheckValues(operands, instruction->operands(),
                                      "operand", instruction->name()));
  absl::StatusOr<Literal> result = OneDevice(options).interpreter.Evaluate(
      instruction, Values(operands.begin(), operands.end()));
  if (!result.ok()) return eval_internal::Blame(result.status(), instruction);
  return result;
}

absl::StatusOr<Literal> EvaluateOperation(const InstructionSpec& spec,
                                          absl::Span<const Literal> operands,
                                          const EvaluationOptions& options) {
  InstructionSpec detached = spec;
  detached.operands = {};
  return OneDevice(options).interpreter.Evaluate(
      detached, Values(operands.begin(), operands.end()));
}

absl::StatusOr<Literal> EvaluateComputation(const Computation* computation,
                                            absl::Span<const Literal> arguments,
                                            const EvaluationOptions& options) {
  HLOPIPE_RETURN_IF_ERROR(CheckValues(arguments, computation->parameters(),
                                      "argument", computation->name()));
  return OneDevice(options).interpreter.Call(
      computation, Values(arguments.begin(), arguments.end()));
}

absl::StatusOr<Literal> EvaluateModule(const Module& module,
                                       absl::Span<const Literal> arguments,
                                       const EvaluationOptions& options) {
  if (module.entry() == nullptr)
    return InvalidArgument("the module has no entry computation");
  return EvaluateComputation(module.entry(), arguments, options);
}

}  // namespace hlopipe
