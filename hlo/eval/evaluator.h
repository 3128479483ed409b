// Computes the values of HLO on the host: the reference for what a module
// means, and what constant folding runs.
//
//   HLOPIPE_ASSIGN_OR_RETURN(
//       Literal result, EvaluateModule(module, {Literal::Scalar(1.5f)}));
//
// What is evaluated must pass the verifier; the arguments are checked here.
// Errors name the instruction at fault and carry its ErrorSite:
//
//   InvalidArgument    an argument does not fit its parameter
//   Unimplemented      it has no meaning on one device, as an unknown custom
//                      call, an elided constant or a collective among several
//                      devices, for which see devices.h
//   ResourceExhausted  it would go past the limits
//
// Splats stay splats, at a cost that is independent of their size, through
// elementwise operations and those that only move elements. The literal of a
// dynamic shape has the sizes that it has at run time. Results depend on
// nothing but the arguments: by default `rng` always starts from the same
// state.
//
// Results may share elements with arguments and constants, and outlive the
// module. Like any use of a module, these are for one thread at a time.

#ifndef HLOPIPE_HLO_EVAL_EVALUATOR_H_
#define HLOPIPE_HLO_EVAL_EVALUATOR_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CustomCalls;  // hlo/ops/custom_calls.h

// Both limits are charged before the work is done or the memory is taken.
struct EvaluationOptions {
  // About one unit for each scalar operation.
  int64_t max_work = int64_t{1} << 40;
  // Held at one time, apart from arguments and constants.
  int64_t max_bytes = int64_t{1} << 33;
  // A backend's. Those that have an `evaluate` get a meaning.
  const CustomCalls* custom_calls = nullptr;
  // If set, `rng` goes on where earlier evaluations left off. This counts what
  // they drew, from 0, and the evaluation adds its own.
  uint64_t* random_draws = nullptr;
};

// The value of `instruction` if its operands had the values `operands`.
absl::StatusOr<Literal> EvaluateInstruction(
    const Instruction* instruction, absl::Span<const Literal> operands,
    const EvaluationOptions& options = {});

// The same for an operation that is in no computation. `spec.operands` is
// ignored, and it is for the caller to see that `operands` suit the rest.
absl::StatusOr<Literal> EvaluateOperation(
    const InstructionSpec& spec, absl::Span<const Literal> operands,
    const EvaluationOptions& options = {});

absl::StatusOr<Literal> EvaluateComputation(
    const Computation* computation, absl::Span<const Literal> arguments,
    const EvaluationOptions& options = {});

// Evaluates the entry computation.
absl::StatusOr<Literal> EvaluateModule(const Module& module,
                                       absl::Span<const Literal> arguments,
                                       const EvaluationOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_EVALUATOR_H_
