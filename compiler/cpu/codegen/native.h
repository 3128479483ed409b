// From LLVM IR to machine code.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_NATIVE_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_NATIVE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/cpu/codegen/codegen.h"
#include "compiler/cpu/codegen/program.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace hlopipe::cpu_internal {

// Before LLVM compiles or loads anything.
void InitializeLlvm();

// Spreads the calls of the parallel kernels over threads, optimizes, and gives
// the `parts` of the Code that the request names. For `arguments_in_array` see
// OutlineIfLong.
absl::StatusOr<std::vector<std::string>> CompileLlvm(
    llvm::Module& module, const Workload& workload, const Code& code,
    std::optional<unsigned> arguments_in_array, const CodeRequest& request);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_NATIVE_H_
