#include "hlo/mlir/text/attribute_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/elements_reader.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

using Kind = Attribute::Kind;

AttributeReader::AttributeReader(Scanner& scanner, Tree& tree)
    : scanner_(scanner),
      tree_(tree),
      unit_(tree.NewAttribute({.kind = Kind::kUnit})),
      alias_numbers_("#loc", scanner.text().size()) {}

const Attribute* AttributeReader::NewInteger(int64_t value, ElementType type) {
  return tree_.NewAttribute(
      {.kind = Kind::kInteger, .type = Element(type), .integer = value});
}

const Attribute* AttributeReader::NewFloat(double value) {
  return tree_.NewAttribute({.kind = Kind::kFloat,
                             .type = Element(ElementType::kF64),
                             .real = value});
}

const Attribute* AttributeReader::NewIntegers(Dims values, ElementType type) {
  return tree_.NewAttribute({.kind = Kind::kIntegers,
                             .type = Element(type),
                             .integers = tree_.Keep(values)});
}

const Attribute* AttributeReader::NewElements(Dims values, const Type* element,
                                              Dims dims) {
  Literal literal = Literal::Uninitialized(StoredAs(element), dims);
  for (size_t i = 0; i < values.size(); ++i) literal.SetInt(i, values[i]);
  return tree_.NewAttribute({.kind = Kind::kElements,
                             .type = tree_.TensorOf(element, dims),
                             .literal = tree_.KeepLiteral(literal)});
}

const Attribute* AttributeReader::NewString(std::string_view text) {
  return tree_.NewAttribute({.kind = Kind::kString, .text = text});
}

const Attribute* AttributeReader::NewArray(
    absl::Span<const Attribute* const> items) {
  return tree_.NewAttribute({.kind = Kind::kArray, .items = tree_.Keep(items)});
}

const Attribute* AttributeReader::NewDictionary(NamedAttributes kept) {
  return tree_.NewAttribute({.kind = Kind::kDictionary, .fields = kept});
}

// A type may follow it.
const Attribute* AttributeReader::NewOpaque(std::string_view name,
                                            std::string_view text) {
  const Type* type = scanner_.Try(':') ? ReadType() : nullptr;
  return tree_.NewAttribute(
      {.kind = Kind::kDialect, .type = type, .name = name, .text = text});
}

std::string_view AttributeReader::ReadString() {
  const std::string_view raw = scanner_.RawString();
  if (raw.find('\\') == std::string_view::npos) return raw;
  const absl::Span<char> text = tree_.NewArray<char>(raw.size());
  size_t size = 0;
  for (size_t i = 0; i < raw.size(); ++i) {
    char c = raw[i];
    if (c == '\\') {
      c = raw[++i];
      if (c == 'n' || c == 't') {
        c = c == 'n' ? '\n' : '\t';
      } else if (HexValue(c) >= 0 && i + 1 < raw.size() &&
                 HexValue(raw[i + 1]) >= 0) {
        c = static_cast<char>(HexValue(c) * 16 + HexValue(raw[++i]));
      } else if (c != '"' && c != '\\') {
        scanner_.Refuse(&raw[i - 1], "a string has no such escape");
      }
    }
    text[size++] = c;
  }
  return {text.data(), size};
}

std::string_view AttributeReader::ReadSymbol() {
  scanner_.Expect('@');
  return scanner_.Peek() == '"' ? ReadString() : scanner_.Word("a name");
}

void AttributeReader::ReadDictionary(FieldList& fields) {
  scanner_.Expect('{');
  scanner_.List('}', [&] {
    const std::string_view name = scanner_.Peek() == '"'
                                      ? ReadString()
                                      : scanner_.Word("an attribute's name");
    fields.push_back({name, scanner_.Try('=') ? ReadAttribute() : unit_});
  });
}

NamedAttributes AttributeReader::KeepSorted(FieldList& fields, const char* at) {
  if (fields.size() > 1) {
    std::ranges::sort(fields, {}, &NamedAttribute::name);
    const auto* twice =
        std::ranges::adjacent_find(fields, {}, &NamedAttribute::name);
    if (twice != fields.end()) {
      scanner_.Refuse(at, "'", absl::CHexEscape(twice->name),
                      "' is given twice here");
    }
  }
  return tree_.Keep<NamedAttribute>(fields);
}

const Attribute* AttributeReader::ReadAttribute() {
  const Level level(*this);
  const char* const start = scanner_.Mark();
  switch (const char first = scanner_.Peek()) {
    case '"': {
      const std::string_view text = ReadString();
      const Type* type = scanner_.Try(':') ? ReadType() : nullptr;
      return tree_.NewAttribute(
          {.kind = Kind::kString, .type = type, .text = text});
    }
    case '@': {
      const std::string_view name = ReadSymbol();
      if (scanner_.Try("::"))
        scanner_.Refuse(start, "symbols within symbols are not supported");
      return tree_.NewAttribute({.kind = Kind::kSymbol, .text = name});
    }
    case '[': {
      AttributeList items;
      scanner_.Expect('[');
      scanner_.List(']', [&] { items.push_back(ReadAttribute()); });
      return NewArray(items);
    }
    case '{': {
      FieldList fields;
      ReadDictionary(fields);
      return NewDictionary(KeepSorted(fields, start));
    }
    case '#': {
      if (!AtAlias()) return ReadDialectAttribute();
      const Attribute* attribute = ReadAliasUse().attribute;
      return attribute != nullptr ? attribute : unit_;
    }
    case '!':
    case '(':
      return tree_.NewAttribute({.kind = Kind::kType, .type = ReadType()});
    default:
      return first == '-' || IsDigit(first) ? ReadNumberAttribute()
                                            : ReadKeywordAttribute();
  }
}

const Attribute* AttributeReader::ReadKeywordAttribute() {
  const char* const start = scanner_.Mark();
  const std::string_view word = scanner_.Word("an attribute");
  if (word == "dense") return ReadDense();
  if (word == "array") return ReadDenseArray();
  if (word == "true" || word == "false")
    return NewInteger(word == "true" ? 1 : 0, ElementType::kPred);
  if (word == "unit") return unit_;
  if (word == "dense_resource") return ReadResourceUse();
  if (StartsOpaqueAttribute(word) && scanner_.Peek() == '<')
    return NewOpaque(word, scanner_.Bracketed());
  scanner_.MoveTo(start);
  if (word == "loc") {
    const Location location = TryLocation();
    return location != nullptr ? location : unit_;
  }
  return tree_.NewAttribute({.kind = Kind::kType, .type = ReadType()});
}

const Attribute* AttributeReader::ReadNumberAttribute() {
  const Number number = scanner_.ReadNumber();
  const Type* type = scanner_.Try(':') ? ReadType()
                     : number.form == Number::Form::kReal
                         ? Element(ElementType::kF64)
                         : Element(ElementType::kS64);
  const ElementType element = StoredAs(type);
  if (IsFloat(element)) {
    return tree_.NewAttribute(
        {.kind = Kind::kFloat,
         .type = type,
         .real = DecodeFloat(element, ToFloatBits(scanner_, number, element))});
  }
  if (!IsInteger(element) && element != ElementType::kPred) {
    scanner_.Refuse(number.at, "numbers of this type are not supported");
    return unit_;
  }
  return tree_.NewAttribute({.kind = Kind::kInteger,
                             .type = type,
                             .integer = ToInteger(scanner_, number, element)});
}

const Attribute* AttributeReader::ReadDenseArray() {
  const char* const open = scanner_.Mark();
  scanner_.Expect('<');
  const ElementType element = ElementNamed(scanner_.Word("a type"));
  if (!IsInteger(element) && element != ElementType::kPred) {
    scanner_.MoveTo(open);
    return NewOpaque("array", scanner_.Bracketed());
  }
  DimVector values;
  if (scanner_.Try(':')) {
    scanner_.List('>',
                  [&] { values.push_back(ReadInteger(scanner_, element)); });
  } else {
    scanner_.Expect('>');
  }
  return NewIntegers(values, element);
}

const Type* AttributeReader::ReadConstantType() {
  scanner_.Expect(':');
  const char* const start = scanner_.Mark();
  const Type* type = ReadType();
  if (type->kind != Type::Kind::kTensor ||
      absl::c_linear_search(type->dims, kDynamic)) {
    scanner_.Refuse(start, "a constant must be a tensor of known sizes");
  } else if (StoredAs(type->parts[0]) == ElementType::kInvalid) {
    scanner_.Refuse(start, "constants of this element type are not supported");
  } else if (CheckedElementCount(type->dims) < 0) {
    scanner_.Refuse(start, "this tensor is too large");
  }
  return type;
}

// The type follows the elements, but is needed to read them.
const Attribute* AttributeReader::ReadDense() {
  const char* const open = scanner_.Mark();
  scanner_.Expect('<');
  const std::string_view rest = scanner_.rest();
  const size_t size = rest.find('>');
  if (size != std::string_view::npos &&
      rest.substr(0, size).find('/') == std::string_view::npos) {
    scanner_.MoveTo(rest.data() + size + 1);
  } else {
    scanner_.MoveTo(open);
    scanner_.Bracketed();
  }
  if (!scanner_.ok()) return unit_;
  const char* const close = scanner_.position() - 1;
  const Type* type = ReadConstantType();
  if (!scanner_.ok()) return unit_;

  const char* const end = scanner_.position();
  scanner_.MoveTo(rest.data());
  const Literal* literal = tree_.KeepLiteral(
      ReadElements(scanner_, close, StoredAs(type->parts[0]), type->dims));
  if (scanner_.Mark() != close) scanner_.Expected("'>'");
  if (!scanner_.ok()) return unit_;
  scanner_.MoveTo(end);
  return tree_.NewAttribute(
      {.kind = Kind::kElements, .type = type, .literal = literal});
}

const Attribute* AttributeReader::ReadResourceUse() {
  scanner_.Expect('<');
  const char* const at = scanner_.Mark();
  const std::string_view key =
      scanner_.Peek() == '"' ? ReadString() : scanner_.Word("a name");
  scanner_.Expect('>');
  const Type* type = ReadConstantType();
  if (!scanner_.ok()) return unit_;
  const Attribute* constant = tree_.NewAttribute(
      {.kind = Kind::kElements, .type = type, .literal = nullptr});
  resource_uses_.push_back({key, at, const_cast<Attribute*>(constant)});
  return constant;
}

void AttributeReader::ReadResources() {
  const auto read_key = [&] {
    const std::string_view key =
        scanner_.Peek() == '"' ? ReadString() : scanner_.Word("a name");
    scanner_.Expect(':');
    return key;
  };
  const auto read_owner = [&] {
    const bool is_builtin = read_key() == "builtin";
    scanner_.Expect('{');
    scanner_.List('}', [&] {
      const std::string_view key = read_key();
      if (scanner_.TryWord().empty()) {
        const std::string_view blob = scanner_.RawString();
        if (is_builtin) resources_[key] = blob;
      }
    });
  };
  scanner_.Expect("{-#");
  while (StartsWord(scanner_.Peek())) {
    read_key();
    scanner_.Expect('{');
    scanner_.List('}', read_owner);
    scanner_.Try(',');
  }
  scanner_.Expect("#-}");
}

void AttributeReader::ResolveResources() {
  // A blob is "0x", four bytes of alignment, and the elements.
  constexpr size_t kHeaderSize = 10;
  absl::flat_hash_map<std::string_view, const Literal*> decoded;
  for (const auto& [key, at, constant] : resource_uses_) {
    const auto found = resources_.find(key);
    if (!scanner_.ok() || found == resources_.end()) continue;
    const std::string_view blob = found->second;
    if (!blob.starts_with("0x") || blob.size() < kHeaderSize)
      return scanner_.Refuse(blob.data(), "expected hexadecimal data");
    const ElementType element = StoredAs(constant->type->parts[0]);
    const Dims dims = constant->type->dims;
    const Literal*& first = decoded[key];
    if (first == nullptr) {
      first = tree_.KeepLiteral(
          DecodeElements(scanner_, blob.substr(kHeaderSize), element, dims));
      constant->literal = first;
    } else if (first->type() == element &&
               first->element_count() == CheckedElementCount(dims)) {
      constant->literal = tree_.KeepLiteral(first->Reshaped(dims));
    } else {
      scanner_.Refuse(at, "this resource is also used with other elements");
    }
  }
}

Location AttributeReader::TryLocation() {
  if (scanner_.Peek() != 'l' || !scanner_.Try("loc(")) return nullptr;
  const Location location = ReadLocation();
  scanner_.Expect(')');
  return location;
}

// After `"file":` comes `1`, `1:2`, `1:2 to :4` or `1:2 to 3:4`.
Location AttributeReader::ReadFileLocation(std::string_view file) {
  DimVector place = {scanner_.Digits()};
  place.push_back(scanner_.Try(':') ? scanner_.Digits() : 0);
  if (scanner_.Peek() == 't' && scanner_.Try("to ")) {
    place.push_back(scanner_.Peek() == ':' ? place[0] : scanner_.Digits());
    scanner_.Expect(':');
    place.push_back(scanner_.Digits());
  }
  return tree_.NewAttribute({.kind = Kind::kFileLocation,
                             .text = file,
                             .integers = tree_.Keep<int64_t>(place)});
}

Location AttributeReader::ReadLocation() {
  const char* const start = scanner_.Mark();
  if (scanner_.Peek() == '#') {
    const Alias alias = ReadAliasUse();
    if (!alias.is_location) scanner_.Refuse(start, "this is not a location");
    return alias.attribute;
  }
  const Level level(*this);
  Attribute location{.kind = Kind::kNameLocation};
  AttributeList items;
  if (scanner_.Peek() == '"') {
    location.text = ReadString();
    if (scanner_.Try(':')) return ReadFileLocation(location.text);
    if (scanner_.Try('(')) {
      if (const Location inner = ReadLocation()) items.push_back(inner);
      scanner_.Expect(')');
    }
  } else if (scanner_.Try("callsite(")) {
    location.kind = Kind::kCallLocation;
    items.push_back(ReadLocation());
    scanner_.Expect(" at ");
    items.push_back(ReadLocation());
    scanner_.Expect(')');
  } else if (scanner_.Try("fused")) {
    location.kind = Kind::kFusedLocation;
    if (scanner_.Peek() == '<') scanner_.Bracketed();
    scanner_.Expect('[');
    scanner_.List(']', [&] { items.push_back(ReadLocation()); });
  } else {
    if (!scanner_.Try("unknown")) scanner_.Expected("a location");
    return nullptr;
  }
  location.items = tree_.Keep<Location>(items);
  return tree_.NewAttribute(location);
}

}  // namespace hlopipe::mir::text_internal
