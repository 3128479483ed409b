// Tests by evaluation that a transformation kept a module's meaning.

#ifndef HLOPIPE_PASSES_TESTING_SAME_VALUES_H_
#define HLOPIPE_PASSES_TESTING_SAME_VALUES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/closeness.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe {

// Runs both modules on the same seeded arguments, ordinary ones and awkward
// ones (NaN, infinities, -0, integer extremes), and describes the first
// difference. Under strict numerics the bits must be equal, but for those of a
// NaN; otherwise floats may differ by rounding and in the sign of a zero.
// Arguments on which `before` cannot be evaluated prove nothing, and are passed
// over.
absl::Status CheckSameValues(const Module& before, const Module& after,
                             Numerics numerics, uint64_t seed = 0,
                             int rounds = 4);

// The same against another way to run the program, such as a backend.
using RunFunction = absl::FunctionRef<absl::StatusOr<Literal>(
    absl::Span<const Literal> arguments)>;
absl::Status CheckSameValues(const Module& before, RunFunction after,
                             Closeness closeness, uint64_t seed = 0,
                             int rounds = 4);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_SAME_VALUES_H_
