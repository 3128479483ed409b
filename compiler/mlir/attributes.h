// The values of fields and annotations as MLIR attributes.

#ifndef HLOPIPE_COMPILER_MLIR_ATTRIBUTES_H_
#define HLOPIPE_COMPILER_MLIR_ATTRIBUTES_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "mlir/IR/Attributes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace hlopipe::stablehlo_internal {

inline constexpr std::string_view kFrontendAttributes =
    "mhlo.frontend_attributes";
inline constexpr std::string_view kSharding = "mhlo.sharding";

// Larger constants are printed in hexadecimal.
inline constexpr int64_t kMaxDecimalElements = 100;

// `#dialect<text>`. The text is printed as it is, so it never holds a user's.
mlir::Attribute DialectAttr(mlir::Builder& builder, std::string_view dialect,
                            std::string_view text);

// `a = [0, 1], b = [2]`, for such a text. Empty lists are left out.
std::string NamedLists(
    std::initializer_list<std::pair<std::string_view, Dims>> lists);

// `array<i64: 0, 1>`
mlir::Attribute IntsAttr(mlir::Builder& builder, Dims values);
// `dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>`
mlir::Attribute MatrixAttr(mlir::Builder& builder, Dims values,
                           int64_t columns);
// `dense<[1, 0]> : tensor<2xindex>`, as layouts and tiles are written.
mlir::Attribute IndicesAttr(mlir::Builder& builder, Dims values);
// A list with the layout of each leaf.
mlir::Attribute LayoutsAttr(mlir::Builder& builder, Shape shape);

// The literal is an array of a type that StableHLO has.
mlir::Attribute LiteralAttr(mlir::Builder& builder, const Literal& literal);
// Whether every version of MLIR reads that attribute alike. They differ in how
// they pack preds into hexadecimal.
bool IsPortable(const Literal& literal);

mlir::DictionaryAttr HintsAttr(mlir::Builder& builder, AttributeSet hints);

// Reads a dictionary in MLIR's syntax, which is how HLO holds the attributes of
// composites and of typed custom calls. The empty text is the empty dictionary.
absl::StatusOr<mlir::DictionaryAttr> ParseDictionary(mlir::Builder& builder,
                                                     std::string_view text);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_ATTRIBUTES_H_
