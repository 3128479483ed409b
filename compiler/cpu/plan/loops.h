// Which instructions share a loop.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_LOOPS_H_
#define HLOPIPE_COMPILER_CPU_PLAN_LOOPS_H_

#include <memory>

#include "passes/core/pass.h"

namespace hlopipe::cpu_internal {

// The `fusion` pass, with the choices that suit this backend's kernels.
std::unique_ptr<Pass> MakeLoopFusion();

// Gives each user of a large loop its own copy, where to compute the values
// again is cheaper than to store them. Defusing and fusing once more then puts
// the copies into their users.
std::unique_ptr<Pass> MakeCheapLoopCopier();

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_LOOPS_H_
