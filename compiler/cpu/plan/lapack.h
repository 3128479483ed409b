// The custom calls that go to LAPACK: those of JAX's lowering for the CPU, such
// as `lapack_sgeqrf_ffi`, and XLA's own two for a QR factorization.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_LAPACK_H_
#define HLOPIPE_COMPILER_CPU_PLAN_LAPACK_H_

#include <optional>
#include <string>
#include <vector>

#include "compiler/cpu/plan/library.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::cpu_internal {

// Their `custom_call_target`s.
std::vector<std::string> LapackTargets();
bool HasLapackTarget(const Instruction* instruction);

// Nothing unless it has such a target, and the operands, results and options
// that the routine takes.
std::optional<LibraryCall> AsLapackCall(const Instruction* call);

// Whether it is such a call for singular values alone. Its results 2 and 3, the
// vectors, may then have any size.
bool GivesOnlySingularValues(const Instruction* call);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_LAPACK_H_
