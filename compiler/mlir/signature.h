// What is said about arguments, results and the module as a whole: hints,
// shardings, layouts, aliasing and the numbers of devices.

#ifndef HLOPIPE_COMPILER_MLIR_SIGNATURE_H_
#define HLOPIPE_COMPILER_MLIR_SIGNATURE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/mlir/exporter.h"
#include "hlo/ir/module.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlopipe::stablehlo_internal {

// The sharding of each leaf of the instruction's shape; empty texts for none.
std::vector<std::string> LeafShardings(const Instruction* instruction);

mlir::Attribute ThreadAttr(mlir::Builder& builder,
                           const Computation* computation);

// Each puts the annotations of the first argument on what was made of it.
absl::Status DescribeFunction(const Computation* computation, Tuples tuples,
                              mlir::func::FuncOp function);
absl::Status DescribeRegion(const Computation* computation, mlir::Operation* op,
                            int index);
absl::Status DescribeModule(const Module& module, mlir::ModuleOp op,
                            mlir::func::FuncOp main);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_SIGNATURE_H_
