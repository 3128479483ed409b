#include "compiler/mlir/types.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/mlir/attributes.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace hlopipe::stablehlo_internal {
namespace {

void AppendLeafShapes(Shape shape, llvm::SmallVector<Shape>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (const Shape element : shape.elements())
    AppendLeafShapes(element, leaves);
}

}  // namespace

llvm::SmallVector<Shape> LeafShapes(Shape shape) {
  llvm::SmallVector<Shape> leaves;
  AppendLeafShapes(shape, leaves);
  return leaves;
}

mlir::Type DialectType(mlir::Builder& builder, std::string_view dialect,
                       std::string_view text) {
  return mlir::OpaqueType::get(builder.getStringAttr(dialect), text);
}

mlir::Type ConvertElementType(mlir::Builder& builder, ElementType type) {
  using enum ElementType;
  // i1 is taken by pred.
  if (type == kS1 || type == kU1) return {};
  if (IsSigned(type)) return builder.getIntegerType(BitWidth(type));
  if (IsUnsigned(type))
    return builder.getIntegerType(BitWidth(type), /*isSigned=*/false);
  if (IsComplex(type))
    return mlir::ComplexType::get(
        ConvertElementType(builder, ComponentType(type)));
  // clang-format off
  switch (type) {
    case kPred: return builder.getI1Type();
    case kF4E2M1FN: return builder.getType<mlir::Float4E2M1FNType>();
    case kF6E2M3FN: return builder.getType<mlir::Float6E2M3FNType>();
    case kF6E3M2FN: return builder.getType<mlir::Float6E3M2FNType>();
    case kF8E3M4: return builder.getType<mlir::Float8E3M4Type>();
    case kF8E4M3: return builder.getType<mlir::Float8E4M3Type>();
    case kF8E4M3FN: return builder.getType<mlir::Float8E4M3FNType>();
    case kF8E4M3FNUZ: return builder.getType<mlir::Float8E4M3FNUZType>();
    case kF8E4M3B11FNUZ: return builder.getType<mlir::Float8E4M3B11FNUZType>();
    case kF8E5M2: return builder.getType<mlir::Float8E5M2Type>();
    case kF8E5M2FNUZ: return builder.getType<mlir::Float8E5M2FNUZType>();
    case kF8E8M0FNU: return builder.getType<mlir::Float8E8M0FNUType>();
    case kBF16: return builder.getBF16Type();
    case kF16: return builder.getF16Type();
    case kF32: return builder.getF32Type();
    case kF64: return builder.getF64Type();
    default: return {};
  }
  // clang-format on
}

mlir::Type Types::Of(Shape shape) {
  if (const auto found = known_.find(shape); found != known_.end())
    return found->second;
  const mlir::Type type = Convert(shape);
  known_.emplace(shape, type);
  return type;
}

llvm::SmallVector<mlir::Type> Types::OfLeaves(Shape shape) {
  llvm::SmallVector<mlir::Type> types;
  for (const Shape leaf : LeafShapes(shape)) types.push_back(Of(leaf));
  return types;
}

mlir::Type Types::Convert(Shape shape) {
  if (shape.is_array()) return ConvertArray(shape);
  if (shape.is_token()) return DialectType(builder_, "stablehlo", "token");
  llvm::SmallVector<mlir::Type> elements;
  for (const Shape element : shape.elements()) {
    elements.push_back(Of(element));
    if (!elements.back()) return {};
  }
  if (shape.is_tuple()) return builder_.getTupleType(elements);
  if (shape.type() != ElementType::kBuffer) return {};
  const auto array = mlir::cast<mlir::ShapedType>(elements[0]);
  return mlir::MemRefType::get(array.getShape(), array.getElementType());
}

mlir::Type Types::ConvertArray(Shape shape) {
  const mlir::Type element = ConvertElementType(builder_, shape.type());
  if (!element) return {};
  llvm::SmallVector<int64_t> sizes(shape.dims().begin(), shape.dims().end());
  std::vector<std::string> bounds(sizes.size(), "?");
  bool is_bounded = false;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.dim(d) == kUnboundedSize) {
      sizes[d] = mlir::ShapedType::kDynamic;
    } else if (shape.is_dynamic_dim(d)) {
      sizes[d] = mlir::ShapedType::kDynamic;
      bounds[d] = absl::StrCat(shape.dim(d));
      is_bounded = true;
    }
  }
  if (!is_bounded) return mlir::RankedTensorType::get(sizes, element);
  return mlir::RankedTensorType::get(
      sizes, element,
      DialectAttr(builder_, "stablehlo",
                  absl::StrCat("bounds<", absl::StrJoin(bounds, ", "), ">")));
}

}  // namespace hlopipe::stablehlo_internal
