// LLVM's passes, which among other things vectorize the kernels.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_OPTIMIZE_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_OPTIMIZE_H_

#include "absl/status/status.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace hlopipe::cpu_internal {

// No function's code depends on another's body, so it is the same in whichever
// part of a module the function is. A machine that does not optimize gets it
// only tidied.
absl::Status Optimize(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_OPTIMIZE_H_
