#include "compiler/cpu/codegen/codegen.h"

#include <memory>
#include <optional>
#include <string>

#include "compiler/cpu/codegen/host.h"
#include "compiler/cpu/codegen/lower.h"
#include "compiler/cpu/codegen/native.h"
#include "compiler/cpu/codegen/outline.h"
#include "compiler/cpu/codegen/program.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"

namespace hlopipe::cpu_internal {

absl::StatusOr<Code> GenerateCode(const Module& module,
                                  const CodeRequest& request) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  LoadDialects(context);
  std::string complaints;
  const mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic& diagnostic) {
        complaints += diagnostic.str() + "\n";
      });

  Program program(context, request.max_bytes);
  HLOPIPE_ASSIGN_OR_RETURN(Code code,
                           EmitHostFunction(program, module, request));
  if (mlir::failed(mlir::verify(program.module())))
    return Internal("the CPU backend made ill-formed MLIR: ", complaints);
  if (request.stage == Stage::kLinalg) {
    Tidy(program.module());
    llvm::raw_string_ostream stream(code.parts.emplace_back());
    program.module().print(stream);
    return code;
  }
  const std::optional<unsigned> arguments_in_array = OutlineIfLong(
      program.module().lookupSymbol<mlir::func::FuncOp>(request.function_name));
  llvm::LLVMContext llvm_context;
  const std::unique_ptr<llvm::Module> lowered =
      LowerToLlvm(program.module(), llvm_context);
  if (lowered == nullptr)
    return Internal("MLIR could not lower what the CPU backend made: ",
                    complaints);
  HLOPIPE_ASSIGN_OR_RETURN(code.parts,
                           CompileLlvm(*lowered, program.workload(), code,
                                       arguments_in_array, request));
  return code;
}

}  // namespace hlopipe::cpu_internal
