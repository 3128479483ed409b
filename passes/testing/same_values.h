// Tests by evaluation that a transformation kept a module's meaning.

#ifndef HLOPIPE_PASSES_TESTING_SAME_VALUES_H_
#define HLOPIPE_PASSES_TESTING_SAME_VALUES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/closeness.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CustomCalls;  // hlo/ops/custom_calls.h

// How two results may differ, besides in which NaN they hold. Each allows
// what those before it do.
enum class Tolerance {
  kNone,
  kSignOfZero,
  kRounding,  // And the sign of a zero; see Closeness::kByElement.
};

// The error describes the first difference.
absl::Status CheckWithin(Tolerance tolerance, const Literal& want,
                         const Literal& got);

// Runs both modules on the same seeded arguments, ordinary ones and awkward
// ones (NaN, infinities, -0, integer extremes), and describes the first
// difference in their results or side effects. Custom calls and the like get
// stand-ins (stand_ins.h). Arguments on which `before` still cannot be
// evaluated prove nothing; if that is all of them, the error is
// FailedPrecondition.
//
// Modules with collectives or manual regions run on all their devices, mostly
// with other arguments on each, and every device's result is compared. If only
// `after` is partitioned, it gets the pieces of whole arguments, with
// infinities for padding, and may round: every copy of every piece of its
// result must be that of `before`, as EvaluateWhole computes it.
absl::Status CheckSameValues(const Module& before, const Module& after,
                             Tolerance tolerance, uint64_t seed = 0,
                             int rounds = 4,
                             const CustomCalls* custom_calls = nullptr);

// The same against another way to run the program, such as a backend.
// There are no stand-ins.
using RunFunction = absl::FunctionRef<absl::StatusOr<Literal>(
    absl::Span<const Literal> arguments)>;
absl::Status CheckSameValues(const Module& before, RunFunction after,
                             Closeness closeness, uint64_t seed = 0,
                             int rounds = 4);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_SAME_VALUES_H_
