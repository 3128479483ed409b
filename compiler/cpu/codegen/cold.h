// Finds the code that runs so briefly that to optimize it would not pay.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_COLD_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_COLD_H_

#include "compiler/cpu/codegen/program.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace hlopipe::cpu_internal {

// Any function takes LLVM as long as dozens of instructions, so this puts the
// kernels on scalars into their callers.
void InlineTinyKernels(llvm::Module& module, const Workload& workload);

// Unoptimized, the functions that it marks add a few percent to a run, or else
// less than a microsecond.
void MarkColdFunctions(llvm::Module& module, const Workload& workload);
bool IsCold(const llvm::Function& function);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_COLD_H_
