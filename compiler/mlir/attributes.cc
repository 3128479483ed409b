#include "compiler/mlir/attributes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "compiler/mlir/types.h"
#include "hlo/base/errors.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr int kMaxDictionaryDepth = 64;

llvm::ArrayRef<int64_t> AsArrayRef(Dims values) {
  return {values.data(), values.size()};
}

// MLIR's parser crashes on an `array<index>`.
bool StartsArrayOfIndex(std::string_view text) {
  for (const std::string_view token : {"array", "<", "index"}) {
    if (!absl::ConsumePrefix(&text, token)) return false;
    text = text.substr(std::min(
        text.size(), text.find_first_not_of(std::string_view(" \t\n\r\0", 5))));
  }
  return true;
}

// MLIR's parser recurses on brackets, and on the terms of affine expressions.
bool IsSafeToParse(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest[0] == '"') {
      quoted = !quoted;
    } else if (quoted ? rest[0] == '\\' : rest.starts_with("->")) {
      ++i;
    } else if (quoted) {
      continue;
    } else if (StartsArrayOfIndex(rest)) {
      return false;
    } else if (rest.starts_with("affine_") || rest.starts_with("//")) {
      return false;  // A comment could hide brackets from this count.
    } else if (rest.substr(0, 1).find_first_of("([{<") == 0) {
      if (++depth > kMaxDictionaryDepth) return false;
    } else if (rest.substr(0, 1).find_first_of(")]}>") == 0) {
      if (--depth < 0) return false;
    }
  }
  return true;
}

}  // namespace

mlir::Attribute DialectAttr(mlir::Builder& builder, std::string_view dialect,
                            std::string_view text) {
  return mlir::OpaqueAttr::get(builder.getStringAttr(dialect), text,
                               builder.getNoneType());
}

std::string NamedLists(
    std::initializer_list<std::pair<std::string_view, Dims>> lists) {
  std::string text;
  for (const auto& [name, values] : lists) {
    if (values.empty()) continue;
    absl::StrAppend(&text, text.empty() ? "" : ", ", name, " = [",
                    absl::StrJoin(values, ", "), "]");
  }
  return text;
}

mlir::Attribute IntsAttr(mlir::Builder& builder, Dims values) {
  return builder.getDenseI64ArrayAttr(AsArrayRef(values));
}

mlir::Attribute MatrixAttr(mlir::Builder& builder, Dims values,
                           int64_t columns) {
  const int64_t rows = columns == 0 ? 0 : std::ssize(values) / columns;
  return mlir::DenseElementsAttr::get(
      mlir::RankedTensorType::get({rows, columns}, builder.getI64Type()),
      AsArrayRef(values));
}

mlir::Attribute IndicesAttr(mlir::Builder& builder, Dims values) {
  return builder.getIndexTensorAttr(AsArrayRef(values));
}

mlir::Attribute LayoutsAttr(mlir::Builder& builder, Shape shape) {
  llvm::SmallVector<mlir::Attribute> layouts;
  for (const Shape leaf : LeafShapes(shape)) {
    const Shape array =
        leaf.type() == ElementType::kBuffer ? leaf.element(0) : leaf;
    layouts.push_back(IndicesAttr(builder, array.minor_to_major()));
  }
  return builder.getArrayAttr(layouts);
}

mlir::Attribute LiteralAttr(mlir::Builder& builder, const Literal& literal) {
  const auto type = mlir::RankedTensorType::get(
      AsArrayRef(literal.dims()), ConvertElementType(builder, literal.type()));
  std::string_view bytes = literal.element_count() > 0 ? literal.bytes() : "";
  if (literal.type() == ElementType::kPred)
    return mlir::DenseElementsAttr::get(
        type, llvm::ArrayRef(reinterpret_cast<const bool*>(bytes.data()),
                             bytes.size()));
  // A literal extends narrow integers by their sign, and MLIR by zeros.
  std::string masked;
  if (const int bits = BitWidth(literal.type()); bits < 8) {
    for (const char byte : bytes)
      masked += static_cast<char>(byte & ((1 << bits) - 1));
    bytes = masked;
  }
  return mlir::DenseElementsAttr::getFromRawBuffer(
      type, {bytes.data(), bytes.size()});
}

bool IsPortable(const Literal& literal) {
  return literal.type() != ElementType::kPred || literal.is_splat() ||
         literal.element_count() <= kMaxDecimalElements;
}

mlir::DictionaryAttr HintsAttr(mlir::Builder& builder, AttributeSet hints) {
  llvm::SmallVector<mlir::NamedAttribute> entries;
  for (const auto& [key, value] : hints)
    entries.push_back(
        builder.getNamedAttr(key.view(), builder.getStringAttr(value.view())));
  return builder.getDictionaryAttr(entries);
}

absl::StatusOr<mlir::DictionaryAttr> ParseDictionary(mlir::Builder& builder,
                                                     std::string_view text) {
  if (text.empty()) return builder.getDictionaryAttr({});
  if (!IsSafeToParse(text))
    return Unimplemented(
        "it must have no comments, no affine maps, no array<index>, and ",
        "brackets that match and nest at most ", kMaxDictionaryDepth, " deep");
  std::string problem = "it is another kind of attribute";
  const mlir::ScopedDiagnosticHandler handler(
      builder.getContext(),
      [&](mlir::Diagnostic& diagnostic) { problem = diagnostic.str(); });
  auto dictionary = mlir::dyn_cast_or_null<mlir::DictionaryAttr>(
      mlir::parseAttribute(text, builder.getContext()));
  if (!dictionary) return Unimplemented(problem);
  const mlir::WalkResult walk =
      dictionary.walk([](mlir::DenseElementsAttr dense) {
        const bool is_packed = dense.getElementType().isInteger(1) &&
                               !dense.isSplat() &&
                               dense.size() > kMaxDecimalElements;
        return is_packed ? mlir::WalkResult::interrupt()
                         : mlir::WalkResult::advance();
      });
  if (walk.wasInterrupted())
    return Unimplemented("it must have no tensor of more than ",
                         kMaxDecimalElements, " i1");
  return dictionary;
}

}  // namespace hlopipe::stablehlo_internal
