// Optionals, in which the branches of a conditional hand what they have
// computed to those of its gradient.
//
// One result of the conditional holds quite different things, depending on the
// branch. Its form keeps them apart, so each branch of the gradient knows at
// compile time what the same branch has put there.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_OPTIONALS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_OPTIONALS_H_

#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

// These leave all but optionals as they are.
// Notes that it is what one of `count` branches gives.
void MarkBranch(Value& value, int branch, int count, Region& region);
// Keeps only what that branch may have given.
void SelectBranch(Value& value, int branch, Region& region);

void RegisterOptionalKernels(KernelRegistry& registry);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_OPTIONALS_H_
