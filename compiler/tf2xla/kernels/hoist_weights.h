// Turns the large constants of a program into parameters of its entry, which
// calls, loops and branches pass on to where the constants were.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_HOIST_WEIGHTS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_HOIST_WEIGHTS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe::internal {

struct HoistedWeight {
  Literal value;
  Annotations annotations;  // The constant's, in the program's context.
};

// Gives one for each new parameter; those come last. A constant stays where no
// operand can reach it: in a reducer, a composite or a sharded loop, and in a
// program that has manual regions.
std::vector<HoistedWeight> HoistWeights(
    Module& program, absl::FunctionRef<bool(const Literal&)> is_weight);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_HOIST_WEIGHTS_H_
