// Makes a `while` of a condition and a body that the caller lowers.
//
//     LowerLoop(lowering, region, {"count", plumbing, {{initial, "i"}}},
//               [&](const Values& i, Region& condition) { ... },
//               [&](const Values& i, Region& body) { ... });
//
// Resources that the two use are carried too. A value that never changes needs
// no variable: the regions capture it, and it stays known at compile time.
//
// A variable may outgrow its initial form: a list gets its first element, or an
// array gets longer. The two are then lowered again, for a form that holds all
// iterations. A loop inside them remembers what it has found out, so attempts
// add up where loops nest, and do not multiply.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOOP_H_
#define HLOPIPE_COMPILER_TF2XLA_LOOP_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/lowering.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

// Advice that ends an error.
inline constexpr std::string_view kGiveTheLoopABound =
    "give the loop a constant maximum_iterations, in AutoGraph with "
    "tf.autograph.experimental.set_loop_options";

struct LoopSpec {
  struct Variable {
    Value initial;
    std::string name;  // For messages; no two are equal.
    // The sizes that the graph states here are sure to stay.
    PartialDims declared_dims;
  };

  std::string name;
  // Only the `while` itself gets the builder's annotations; the tuples around
  // it get these.
  Annotations plumbing;
  std::vector<Variable> variables;
};

// Both get a value for each variable. The body gives the next ones.
using LoopCondition =
    absl::FunctionRef<absl::StatusOr<XlaOp>(const Values&, Region&)>;
using LoopBody =
    absl::FunctionRef<absl::StatusOr<Values>(const Values&, Region&)>;

// Gives the values of the variables after the loop.
absl::StatusOr<Values> LowerLoop(Lowering& lowering, Region& outer,
                                 const LoopSpec& spec, LoopCondition condition,
                                 LoopBody body);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_LOOP_H_
