// Shapes as MLIR types.

#ifndef HLOPIPE_COMPILER_MLIR_TYPES_H_
#define HLOPIPE_COMPILER_MLIR_TYPES_H_

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Types.h"

namespace hlopipe::stablehlo_internal {

// The arrays and tokens of a shape, depth first.
llvm::SmallVector<Shape> LeafShapes(Shape shape);

// `!dialect.text`
mlir::Type DialectType(mlir::Builder& builder, std::string_view dialect,
                       std::string_view text);

// Null if StableHLO has no such type.
mlir::Type ConvertElementType(mlir::Builder& builder, ElementType type);

class Types {
 public:
  explicit Types(mlir::MLIRContext& context) : builder_(&context) {}

  // Null if StableHLO lacks one of its element types. A type has no layout.
  mlir::Type Of(Shape shape);
  llvm::SmallVector<mlir::Type> OfLeaves(Shape shape);

 private:
  mlir::Type Convert(Shape shape);
  mlir::Type ConvertArray(Shape shape);

  mlir::Builder builder_;
  absl::flat_hash_map<Shape, mlir::Type> known_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_TYPES_H_
