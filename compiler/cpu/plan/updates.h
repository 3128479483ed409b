// The steps that let an update work on its array in place.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_UPDATES_H_
#define HLOPIPE_COMPILER_CPU_PLAN_UPDATES_H_

#include <memory>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "passes/core/pass.h"

namespace hlopipe::cpu_internal {

// The operands that the instruction's results start as: all that it does is to
// change some of their elements.
absl::Span<Instruction* const> UpdatedOperands(const Instruction* instruction);

// Turns a choice between an array and its update into an update that may have
// no effect. JAX makes such choices of a branch or a loop under `vmap`.
std::unique_ptr<Pass> MakeUpdateSelector();

// In a scheduled module, puts off each update until all else that can has read
// its array.
std::unique_ptr<Pass> MakeUpdatePostponer();

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_UPDATES_H_
