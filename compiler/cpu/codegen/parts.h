// Compiles one LLVM module as several, on all cores.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_PARTS_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_PARTS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace hlopipe::cpu_internal {

// It is called on several threads at once, each time with another context.
using PartCompiler = absl::FunctionRef<absl::StatusOr<std::string>(
    llvm::Module& part, bool is_cold)>;

// Gives objects that are to be linked with each other. Each function is defined
// in one of them, and each has its own copy of the private constants. Functions
// that are IsCold have parts of their own.
absl::StatusOr<std::vector<std::string>> CompileInParts(llvm::Module& module,
                                                        PartCompiler compile);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_PARTS_H_
