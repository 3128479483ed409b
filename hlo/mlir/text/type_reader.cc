#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/casts.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/elements_reader.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

const Type* AttributeReader::Element(ElementType element) {
  const Type*& type = elements_[static_cast<int>(element)];
  if (type == nullptr) type = tree_.Element(element);
  return type;
}

// A text has few tensor types and says them often, so they are remembered by
// their text up to the first `>`, if that is where they end.
const Type* AttributeReader::ReadType() {
  constexpr size_t kLongestRemembered = 64;
  if (scanner_.Peek() != 't') return ReadNewType();
  std::string_view text = scanner_.rest().substr(0, kLongestRemembered);
  text = text.substr(0, text.find('>') + 1);
  const char* const end = text.data() + text.size();
  if (const auto found = types_by_text_.find(text);
      found != types_by_text_.end()) {
    scanner_.MoveTo(end);
    return found->second;
  }
  const int outer_deepest = std::exchange(deepest_, depth_);
  const Type* type = ReadNewType();
  const bool is_flat = deepest_ - depth_ <= 2;
  deepest_ = std::max(deepest_, outer_deepest);
  if (is_flat && scanner_.position() == end) types_by_text_.emplace(text, type);
  return type;
}

void AttributeReader::ReadTypes(TypeList& types) {
  do {
    types.push_back(ReadType());
  } while (scanner_.Try(','));
}

void AttributeReader::ReadSignature(TypeList& inputs, TypeList& results) {
  scanner_.Expect('(');
  scanner_.List(')', [&] { inputs.push_back(ReadType()); });
  scanner_.Expect(" -> ");
  if (scanner_.Try('(')) {
    scanner_.List(')', [&] { results.push_back(ReadType()); });
  } else {
    results.push_back(ReadType());
  }
}

const Type* AttributeReader::FunctionType(const TypeList& inputs,
                                          const TypeList& results) {
  TypeList parts = inputs;
  parts.insert(parts.end(), results.begin(), results.end());
  return tree_.Intern({.kind = Type::Kind::kFunction,
                       .num_inputs = static_cast<uint32_t>(inputs.size()),
                       .parts = parts});
}

const Type* AttributeReader::ReadNewType() {
  const Level level(*this);
  const char* const start = scanner_.Mark();
  if (scanner_.Peek() == '!') return ReadDialectType();
  TypeList parts;
  if (scanner_.Peek() == '(') {
    TypeList results;
    ReadSignature(parts, results);
    return FunctionType(parts, results);
  }
  const std::string_view word = scanner_.TryWord();
  if (word == "tensor" || word == "memref") return ReadShapedType(word);
  if (const ElementType element = ElementNamed(word);
      element != ElementType::kInvalid) {
    return Element(element);
  }
  if (word == "index") return Index();
  if (word == "tuple") {
    scanner_.Expect('<');
    scanner_.List('>', [&] { parts.push_back(ReadType()); });
    return tree_.Intern({.kind = Type::Kind::kTuple, .parts = parts});
  }
  if (word == "complex") {
    if (scanner_.Try("<f32>")) return Element(ElementType::kC64);
    if (scanner_.Try("<f64>")) return Element(ElementType::kC128);
  }
  if (StartsOpaqueType(word)) return OpaqueType(start);
  scanner_.MoveTo(start);
  scanner_.Expected("a type");
  return Index();
}

// The scanner is past the name, which starts at `start`.
const Type* AttributeReader::OpaqueType(const char* start) {
  if (scanner_.Adjacent('<')) scanner_.Bracketed();
  if (!scanner_.ok()) return Index();
  return tree_.Intern(
      {.kind = Type::Kind::kOther, .name = {start, scanner_.position()}});
}

// Types are equal only if their fields have one address.
const Attribute* AttributeReader::SharedFields(std::string key,
                                               FieldList& fields) {
  const Attribute*& shared = type_fields_[std::move(key)];
  if (shared == nullptr)
    shared = NewDictionary(KeepSorted(fields, scanner_.position()));
  return shared;
}

const Type* AttributeReader::ReadShapedType(std::string_view word) {
  Type type{.kind = Type::Kind::kTensor};
  DimVector dims;
  const char* const open = scanner_.Mark();
  scanner_.Expect('<');
  if (scanner_.Try('*')) {
    if (word == "memref") {
      scanner_.MoveTo(open);
      return OpaqueType(word.data());
    }
    type.kind = Type::Kind::kUnrankedTensor;
    scanner_.Expect('x');
  } else {
    while (IsDigit(scanner_.Peek()) || scanner_.Peek() == '?') {
      dims.push_back(scanner_.Try('?') ? kDynamic : scanner_.Digits());
      scanner_.Expect('x');
    }
  }
  if (dims.size() > kMaxRank)
    scanner_.Refuse(open, "this type has more than ", kMaxRank, " dimensions");
  const Type* element = ReadType();
  type.parts = {&element, 1};
  type.dims = dims;

  if (type.kind == Type::Kind::kTensor && scanner_.Try(',')) {
    const char* const start = scanner_.Mark();
    const Attribute* encoding = ReadAttribute();
    const Attribute* bounds = encoding->name.ends_with(".type_extensions")
                                  ? Find(encoding->fields, "bounds")
                                  : nullptr;
    if (bounds != nullptr) {
      type.bounds = bounds->integers;
      if (type.bounds.size() != dims.size()) {
        scanner_.Refuse(start, "these are ", type.bounds.size(),
                        " bounds, for a tensor of rank ", dims.size());
      }
    } else {
      FieldList fields = {{"encoding", encoding}};
      type.fields = SharedFields({start, scanner_.position()}, fields);
    }
  }
  scanner_.Expect('>');
  if (word == "memref" || type.fields != nullptr) {
    type.kind = Type::Kind::kOther;
    type.name = word;
  }
  return tree_.Intern(type);
}

const Type* AttributeReader::ReadDialectType() {
  if (AtAlias()) {
    const Type* type = ReadAliasUse().type;
    return type != nullptr ? type : Index();
  }
  if (!scanner_.ok()) return Index();
  const std::string_view name = ReadSigilAndName().substr(1);
  if (name == "stablehlo.token" || name == "mhlo.token")
    return tree_.Intern({.kind = Type::Kind::kToken});
  if (name == "quant.uniform") return ReadQuantizedType();
  if (HasListOfTypes(name)) {
    TypeList parts;
    scanner_.Expect('<');
    scanner_.List('>', [&] { parts.push_back(ReadType()); });
    return tree_.Intern(
        {.kind = Type::Kind::kOther, .parts = parts, .name = name});
  }
  if (!StartsWord(name[0]) || StartsOpaqueType(name)) {
    scanner_.Refuse(name.data(), "this is not the name of a dialect");
  }
  return OpaqueType(name.data());
}

// `<i8<-127:127>:f32, 0.5:3>`, or along a dimension `<u8:f32:1, {0.5, 2.0:3}>`.
const Type* AttributeReader::ReadQuantizedType() {
  const char* const open = scanner_.Mark();
  const auto opaque = [&] {
    scanner_.MoveTo(open);
    const std::string_view inside = scanner_.Bracketed();
    return tree_.Intern({.kind = Type::Kind::kOther,
                         .name = absl::StrCat("quant.uniform<", inside, ">")});
  };
  scanner_.Expect('<');
  const std::string_view word = scanner_.Word("a type");
  const ElementType storage =
      ElementNamed(word.starts_with('u') && !word.starts_with("ui")
                       ? absl::StrCat("ui", word.substr(1))
                       : std::string(word));
  if (!IsInteger(storage) || BitWidth(storage) > 32) return opaque();

  auto [least, most] = RangeOf(storage);
  if (scanner_.Try('<')) {
    least = scanner_.Integer();
    scanner_.Expect(':');
    most = scanner_.Integer();
    scanner_.Expect('>');
  }
  scanner_.Expect(':');
  const Type* parts[] = {Element(storage), ReadType()};
  FieldList fields = {
      {"storage_type_min", NewInteger(least, ElementType::kS64)},
      {"storage_type_max", NewInteger(most, ElementType::kS64)}};
  std::string key = absl::StrCat(":", least, ":", most);

  AttributeList scales;
  DimVector zero_points;
  const auto read_scale = [&] {
    const uint64_t bits =
        ToFloatBits(scanner_, scanner_.ReadNumber(), ElementType::kF64);
    scales.push_back(NewFloat(absl::bit_cast<double>(bits)));
    zero_points.push_back(scanner_.Try(':') ? scanner_.Integer() : 0);
    absl::StrAppend(&key, ",", bits, ":", zero_points.back());
  };
  if (scanner_.Try(':')) {
    if (scanner_.Peek() == '{') return opaque();  // By blocks.
    const int64_t dimension = scanner_.Integer();
    absl::StrAppend(&key, ":", dimension);
    scanner_.Expect(", {");
    scanner_.List('}', read_scale);
    fields.push_back(
        {"quantized_dimension", NewInteger(dimension, ElementType::kS64)});
    fields.push_back({"scales", NewArray(scales)});
    fields.push_back(
        {"zero_points", NewIntegers(zero_points, ElementType::kS64)});
  } else {
    scanner_.Expect(',');
    read_scale();
    fields.push_back({"scale", scales[0]});
    fields.push_back(
        {"zero_point", NewInteger(zero_points[0], ElementType::kS64)});
  }
  scanner_.Expect('>');
  return tree_.Intern({.kind = Type::Kind::kOther,
                       .parts = parts,
                       .name = "quant.uniform",
                       .fields = SharedFields(std::move(key), fields)});
}

}  // namespace hlopipe::mir::text_internal
