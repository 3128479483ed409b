// Builds the MLIR module: its functions, their regions, and the values that
// flow between the ops. What each opcode becomes is in forms.h.
//
// Functions and regions take and give the leaves of tuples, as StableHLO has
// it, so most tuples never become ops.

#ifndef HLOPIPE_COMPILER_MLIR_EXPORTER_H_
#define HLOPIPE_COMPILER_MLIR_EXPORTER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "compiler/mlir/locations.h"
#include "compiler/mlir/types.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/module.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlopipe::stablehlo_internal {

using Values = llvm::SmallVector<mlir::Value>;

// The value of an instruction, or of an element of one. A tuple is known as one
// MLIR value, as its elements, or as both.
struct Result {
  // What the ops that put it together or take it apart derive from.
  const Instruction* source;
  Shape shape;
  mlir::Value whole;
  std::vector<Result*> elements;
};

// How a function takes and gives tuples.
enum class Tuples : uint8_t { kFlat, kWhole };

class Exporter {
 public:
  Exporter(mlir::MLIRContext& context, const Module& module);

  // Call it once.
  absl::Status Run();
  mlir::ModuleOp result() { return *result_; }

  const Module& module() const { return module_; }
  mlir::OpBuilder& builder() { return builder_; }
  Types& types() { return types_; }

  // Adds an op with the frontend attributes and the location of `source`.
  // Every op but a terminator is made here, so none can lack them.
  mlir::Operation* Create(const Instruction* source, std::string_view name,
                          mlir::ValueRange operands, mlir::TypeRange results,
                          llvm::ArrayRef<mlir::NamedAttribute> attributes = {},
                          int num_regions = 0);
  void Terminate(const Instruction* source, std::string_view name,
                 mlir::ValueRange operands);

  // --- Values.

  Result*& ResultOf(const Instruction* instruction) {
    return results_[instruction->id()];
  }
  Result* Keep(Result result) { return &kept_.emplace_back(std::move(result)); }
  // Takes the leaves of `shape` from the front of `leaves`.
  Result* FromLeaves(const Instruction* source, Shape shape,
                     mlir::ValueRange& leaves);
  // These add the ops that it takes.
  mlir::Value Whole(Result* result);
  void AppendLeaves(Result* result, Values& leaves);
  // The same leaves, with the types of those of `to`.
  Values Convert(const Instruction* source, mlir::ValueRange leaves, Shape to);

  // --- Computations.

  // The name of the function for a computation. Its body is written later.
  mlir::FlatSymbolRefAttr Function(const Computation* computation,
                                   Tuples tuples = Tuples::kFlat);
  // An empty private function, named `like` or nearly so.
  mlir::func::FuncOp AddFunction(std::string_view like);

  // Writes `callee` into a region of `op`, which derives from `caller`. It
  // takes `captured` for the leaves of its parameters, or else block arguments.
  // The floats that it takes and gives have `precision`, if there is one.
  absl::Status FillRegion(const Instruction* caller, mlir::Operation* op,
                          int index, const Computation* callee,
                          std::optional<mlir::ValueRange> captured = {},
                          std::optional<ElementType> precision = {});

 private:
  struct PendingFunction {
    const Computation* computation;
    Tuples tuples;
    mlir::func::FuncOp op;
  };

  absl::Status CheckTypes();
  absl::Status WriteFunction(PendingFunction function);
  absl::Status WriteInstructions(const Computation* computation);
  void AddArguments(const Computation* computation, Tuples tuples,
                    mlir::Block* block,
                    std::optional<ElementType> precision = {});
  void BindParameters(const Computation* computation, mlir::ValueRange leaves);
  bool MayWriteInRegion(const Computation* computation);

  const Module& module_;
  mlir::OpBuilder builder_;
  Types types_;
  Locations locations_;
  mlir::OwningOpRef<mlir::ModuleOp> result_;
  absl::flat_hash_map<AttributeSet, mlir::DictionaryAttr> hints_;

  std::vector<Result*> results_;  // By instruction id.
  std::deque<Result> kept_;
  std::vector<std::pair<mlir::Operation*, const Instruction*>> sources_;

  absl::flat_hash_map<std::pair<uint32_t, Tuples>, mlir::FlatSymbolRefAttr>
      functions_;
  absl::flat_hash_set<std::string> function_names_;
  std::deque<PendingFunction> pending_;
  absl::flat_hash_set<const Computation*> written_in_regions_;
  int region_depth_ = 0;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_EXPORTER_H_
