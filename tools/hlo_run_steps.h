// How hlo-run repeats a step. A result that aliases a parameter is that
// parameter's argument in the next step.

#ifndef HLOPIPE_TOOLS_HLO_RUN_STEPS_H_
#define HLOPIPE_TOOLS_HLO_RUN_STEPS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// The N of its arr_N among the inputs, and among the results.
struct CarriedArray {
  int64_t input;
  int64_t result;
};

std::vector<CarriedArray> CarriedArrays(const Module& module);

struct Steps {
  int64_t count;
  std::vector<CarriedArray> carried;
  bool per_device;
  int64_t max_bytes;
};

// An argument's array that has one more leading dimension than its parameter's
// gives a part to each step. The result is a flat tuple: the last value of each
// carried array, and the others with a leading dimension for the steps.
absl::StatusOr<Literal> RunSteps(
    const Module& module, const Steps& steps,
    absl::Span<const Literal> arguments,
    absl::FunctionRef<absl::StatusOr<Literal>(absl::Span<const Literal>)> run);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_STEPS_H_
