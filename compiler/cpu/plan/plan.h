// The steps before code generation, all of them in HLO.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_PLAN_H_
#define HLOPIPE_COMPILER_CPU_PLAN_PLAN_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe::cpu_internal {

// Tells `legalize` what has no code of its own, and which custom calls have.
void DescribeCpu(Target& target);

// A copy that is legal, fused and scheduled, in which every array is row-major
// and every bitcast a mere reshape.
absl::StatusOr<std::unique_ptr<Module>> PlanForCpu(const Module& module,
                                                   RunOptions options);

// The error for an instruction without code generation: "NAME: the CPU backend
// cannot compile WHAT". By default that is its opcode.
absl::Status CannotCompile(const Instruction* instruction,
                           std::string_view what = {});

// Whether it is a custom call that only tells a compiler where its operand is
// to lie, and gives that operand or nothing.
bool OnlyPlaces(const Instruction* instruction);

// The shapes in `shape` that are not tuples, depth first.
std::vector<Shape> LeavesOf(Shape shape);
// How many of those are arrays.
size_t CountArrays(Shape shape);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_PLAN_H_
