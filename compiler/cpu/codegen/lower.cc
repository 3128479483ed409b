#include "compiler/cpu/codegen/lower.h"

#include <memory>
#include <utility>

#include "llvm/IR/Module.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"

namespace hlopipe::cpu_internal {
namespace {

mlir::LogicalResult Approximate(mlir::ModuleOp module) {
  mlir::RewritePatternSet patterns(module.getContext());
  // arithmetic.cc chooses which functions of f32 are math operations.
  mlir::populateMathPolynomialApproximationPatterns(
      patterns, [](llvm::StringRef) { return true; });
  return mlir::applyPatternsGreedily(module, std::move(patterns));
}

// In one conversion, with a plain pointer for each memref.
mlir::LogicalResult ConvertToLlvmDialect(mlir::ModuleOp module) {
  mlir::MLIRContext* context = module.getContext();
  mlir::LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  mlir::LLVMTypeConverter types(context, options);
  mlir::RewritePatternSet patterns(context);
  mlir::SymbolTableCollection symbols;
  mlir::arith::populateArithToLLVMConversionPatterns(types, patterns);
  mlir::cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  mlir::populateComplexToLLVMConversionPatterns(types, patterns);
  mlir::populateFinalizeMemRefToLLVMConversionPatterns(types, patterns,
                                                       &symbols);
  mlir::populateFuncToLLVMConversionPatterns(types, patterns, &symbols);
  mlir::populateMathToLLVMConversionPatterns(types, patterns);
  mlir::ub::populateUBToLLVMConversionPatterns(types, patterns);
  return mlir::applyPartialConversion(
      module, mlir::LLVMConversionTarget(*context), std::move(patterns));
}

template <typename... Passes>
mlir::LogicalResult Run(mlir::ModuleOp module, Passes... passes) {
  mlir::PassManager manager(module.getContext());
  manager.enableVerifier(false);
  (manager.addPass(std::move(passes)), ...);
  return manager.run(module);
}

}  // namespace

void LoadDialects(mlir::MLIRContext& context) {
  context.loadDialect<mlir::arith::ArithDialect, mlir::complex::ComplexDialect,
                      mlir::func::FuncDialect, mlir::linalg::LinalgDialect,
                      mlir::LLVM::LLVMDialect, mlir::math::MathDialect,
                      mlir::memref::MemRefDialect, mlir::scf::SCFDialect>();
  mlir::registerBuiltinDialectTranslation(context);
  mlir::registerLLVMDialectTranslation(context);
}

void Tidy(mlir::ModuleOp module) {
  // If it fails, the module is only longer.
  (void)mlir::applyPatternsGreedily(module, mlir::FrozenRewritePatternSet());
  (void)Run(module, mlir::createCSEPass());
}

std::unique_ptr<llvm::Module> LowerToLlvm(mlir::ModuleOp module,
                                          llvm::LLVMContext& context) {
  const bool ok =
      mlir::succeeded(Run(module, mlir::createConvertLinalgToLoopsPass())) &&
      mlir::succeeded(Approximate(module)) &&
      mlir::succeeded(Run(module, mlir::createConvertComplexToStandardPass(),
                          mlir::createLowerAffinePass(),
                          mlir::createSCFToControlFlowPass())) &&
      mlir::succeeded(ConvertToLlvmDialect(module)) &&
      mlir::succeeded(Run(module, mlir::createReconcileUnrealizedCastsPass()));
  return ok ? mlir::translateModuleToLLVMIR(module, context, "hlopipe")
            : nullptr;
}

}  // namespace hlopipe::cpu_internal
