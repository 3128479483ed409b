#include "hlo/stablehlo/attribute_writer.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {

AttributeList::AttributeList(mir::NamedAttributes attributes) {
  for (const auto& [name, value] : attributes) Set(name, value);
}

void AttributeList::Set(std::string_view name, Attr value) {
  const auto* place =
      std::ranges::lower_bound(list_, name, {}, &mir::NamedAttribute::name);
  if (place != list_.end() && place->name == name) place = list_.erase(place);
  if (value != nullptr) list_.insert(place, {name, value});
}

Attr AttributeWriter::Unit() { return tree_.NewAttribute({AttrKind::kUnit}); }

Attr AttributeWriter::Int(int64_t value, ElementType type) {
  return tree_.NewAttribute({.kind = AttrKind::kInteger,
                             .type = tree_.Element(type),
                             .integer = value});
}

Attr AttributeWriter::Int32(int64_t value) {
  using Limits = std::numeric_limits<int32_t>;
  return Int(std::clamp<int64_t>(value, Limits::min(), Limits::max()),
             ElementType::kS32);
}

Attr AttributeWriter::Float(double value, ElementType type) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kFloat, .type = tree_.Element(type), .real = value});
}

Attr AttributeWriter::String(std::string_view text) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kString, .text = tree_.KeepString(text)});
}

Attr AttributeWriter::Symbol(std::string_view name) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kSymbol, .text = tree_.KeepString(name)});
}

Attr AttributeWriter::Type(const mir::Type* type) {
  return tree_.NewAttribute({.kind = AttrKind::kType, .type = type});
}

Attr AttributeWriter::Array(absl::Span<const Attr> items) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kArray, .items = tree_.Keep(items)});
}

Attr AttributeWriter::Dictionary(mir::NamedAttributes fields) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kDictionary, .fields = tree_.Keep(fields)});
}

Attr AttributeWriter::Ints(Dims values, ElementType type) {
  return tree_.NewAttribute({.kind = AttrKind::kIntegers,
                             .type = tree_.Element(type),
                             .integers = tree_.Keep(values)});
}

Attr AttributeWriter::Matrix(Dims values, int64_t columns) {
  const int64_t rows = columns == 0 ? 0 : std::ssize(values) / columns;
  return Elements(Literal::Array<int64_t>({rows, columns}, values).Compact());
}

Attr AttributeWriter::Indices(Dims values) {
  const mir::Type* index = tree_.Intern({.kind = mir::Type::Kind::kIndex});
  return tree_.NewAttribute(
      {.kind = AttrKind::kElements,
       .type = tree_.TensorOf(index, {std::ssize(values)}),
       .literal = tree_.KeepLiteral(Literal::Vector<int64_t>(values))});
}

Attr AttributeWriter::Layouts(Shape shape) {
  std::vector<Attr> layouts;
  for (const Shape leaf : LeafShapes(shape)) {
    const Shape array =
        leaf.type() == ElementType::kBuffer ? leaf.element(0) : leaf;
    layouts.push_back(Indices(array.minor_to_major()));
  }
  return Array(layouts);
}

Attr AttributeWriter::Elements(const Literal& literal) {
  return tree_.NewAttribute(
      {.kind = AttrKind::kElements,
       .type = tree_.TensorOf(tree_.Element(literal.type()), literal.dims()),
       .literal = tree_.KeepLiteral(literal)});
}

std::string_view AttributeWriter::DialectName(std::string_view like,
                                              std::string_view mnemonic) {
  return tree_.KeepString(
      absl::StrCat(like.substr(0, like.find('.')), ".", mnemonic));
}

Attr AttributeWriter::Struct(std::string_view like, std::string_view mnemonic,
                             mir::NamedAttributes fields) {
  return tree_.NewAttribute({.kind = AttrKind::kDialect,
                             .name = DialectName(like, mnemonic),
                             .fields = tree_.Keep(fields)});
}

Attr AttributeWriter::Enum(std::string_view like, std::string_view mnemonic,
                           std::string_view name) {
  return tree_.NewAttribute({.kind = AttrKind::kDialect,
                             .name = DialectName(like, mnemonic),
                             .text = tree_.KeepString(name)});
}

Attr AttributeWriter::Hints(AttributeSet hints) {
  Attr& known = hints_[hints];
  if (known != nullptr) return known;
  std::vector<mir::NamedAttribute> entries;
  for (const auto& [key, value] : hints)
    entries.push_back({key.view(), String(value.view())});
  return known = Dictionary(entries);
}

Attr AttributeWriter::ShapeText(Shape shape) {
  std::string text;
  shape.AppendWithLayout(text);
  return String(text);
}

absl::StatusOr<Attr> AttributeWriter::ParseDictionary(std::string_view text) {
  if (text.empty()) return Dictionary({});
  HLOPIPE_ASSIGN_OR_RETURN(
      const Attr parsed,
      mir::ParseAttributeText(tree_.KeepString(text), tree_));
  if (parsed->kind != AttrKind::kDictionary)
    return InvalidArgument("it is another kind of attribute");
  return parsed;
}

void AttributeWriter::Set(mir::Op* op, std::string_view name, Attr value) {
  AttributeList attributes(op->attributes);
  attributes.Set(tree_.KeepString(name), value);
  op->attributes = tree_.Keep(attributes.span());
}

}  // namespace hlopipe::stablehlo_internal
