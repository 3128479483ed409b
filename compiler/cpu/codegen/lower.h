// From linalg to LLVM IR, by MLIR's own passes.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_LOWER_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_LOWER_H_

#include <memory>

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace hlopipe::cpu_internal {

void LoadDialects(mlir::MLIRContext& context);

// Removes repeats and dead code, for a human reader. LLVM does that faster for
// itself.
void Tidy(mlir::ModuleOp module);

// Null after a diagnostic.
std::unique_ptr<llvm::Module> LowerToLlvm(mlir::ModuleOp module,
                                          llvm::LLVMContext& context);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_LOWER_H_
