// The rewrites that give a module the form from which fast code is made.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_RULES_H_
#define HLOPIPE_COMPILER_CPU_PLAN_RULES_H_

#include <memory>

#include "hlo/ir/element_type.h"
#include "passes/core/pass.h"

namespace hlopipe::cpu_internal {

// Gives the libraries the types and the layouts that they take, and threads the
// parts of a large reduction. Splits long concatenations, and argmax.
std::unique_ptr<Pass> MakeCanonicalizer();

// Gives each user of a broadcast or an iota its own, to fuse with.
std::unique_ptr<Pass> MakeBroadcastCopier();

// Spares the kernels for what no fusion took: a reshape becomes a bitcast,
// which shares its operand's buffer, and a broadcast constant a splat.
std::unique_ptr<Pass> MakeLeftoverRemover();

// Such floats are stored as integers, and computed in f32.
bool IsNarrowFloat(ElementType type);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_RULES_H_
