#include "hlo/mlir/text/attribute_writer.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/elements_writer.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

using Kind = Attribute::Kind;

bool IsWord(std::string_view text) {
  return !text.empty() && StartsWord(text[0]) &&
         absl::c_all_of(text, IsWordCharacter);
}

}  // namespace

void AttributeWriter::WriteType(const Type* type) {
  if (type->id >= type_texts_.size()) type_texts_.resize(type->id + 1);
  if (!type_texts_[type->id].empty()) {
    out_ += type_texts_[type->id];
    return;
  }
  const size_t start = out_.size();
  WriteNewType(type);
  if (type->kind == Type::Kind::kTensor)
    type_texts_[type->id] = out_.substr(start);
}

void AttributeWriter::WriteTypes(absl::Span<const Type* const> types) {
  List(types, [&](const Type* type) { WriteType(type); });
}

void AttributeWriter::WriteSignature(absl::Span<const Type* const> inputs,
                                     absl::Span<const Type* const> results) {
  out_ += '(';
  WriteTypes(inputs);
  out_ += ") -> ";
  if (results.size() == 1 && results[0]->kind != Type::Kind::kFunction)
    return WriteType(results[0]);
  out_ += '(';
  WriteTypes(results);
  out_ += ')';
}

void AttributeWriter::WriteNewType(const Type* type) {
  switch (type->kind) {
    case Type::Kind::kElement:
      out_ += NameOfElement(type->element);
      return;
    case Type::Kind::kIndex:
      out_ += "index";
      return;
    case Type::Kind::kToken:
      out_ += "!stablehlo.token";
      return;
    case Type::Kind::kTensor:
    case Type::Kind::kUnrankedTensor:
      return WriteShapedType(type);
    case Type::Kind::kFunction:
      return WriteSignature(type->parts.first(type->num_inputs),
                            type->parts.subspan(type->num_inputs));
    case Type::Kind::kTuple:
      out_ += "tuple";
      break;
    case Type::Kind::kOther:
      if (!type->parts.empty() &&
          (type->name == "tensor" || type->name == "memref")) {
        return WriteShapedType(type);
      }
      if (!StartsOpaqueType(type->name.substr(0, type->name.find('<'))))
        out_ += '!';
      out_ += type->name;
      if (type->fields != nullptr) return WriteQuantizedType(type);
      if (type->parts.empty() && !HasListOfTypes(type->name)) return;
  }
  out_ += '<';
  WriteTypes(type->parts);
  out_ += '>';
}

void AttributeWriter::WriteSize(int64_t size) {
  if (size == kDynamic) {
    out_ += '?';
  } else {
    absl::StrAppend(&out_, size);
  }
}

void AttributeWriter::WriteShapedType(const Type* type) {
  out_ += type->name.empty() ? "tensor" : type->name;
  out_ += type->kind == Type::Kind::kUnrankedTensor ? "<*x" : "<";
  for (const int64_t size : type->dims) {
    WriteSize(size);
    out_ += 'x';
  }
  WriteType(type->parts[0]);
  if (!type->bounds.empty()) {
    out_ += ", #stablehlo.bounds<";
    List(type->bounds, [&](int64_t bound) { WriteSize(bound); });
    out_ += '>';
  } else if (type->fields != nullptr) {
    out_ += ", ";
    WriteAttribute(Find(type->fields->fields, "encoding"));
  }
  out_ += '>';
}

void AttributeWriter::WriteQuantizedType(const Type* type) {
  const auto field = [&](std::string_view name) {
    return Find(type->fields->fields, name);
  };
  const auto write_scale = [&](const Attribute* scale, int64_t zero_point) {
    WriteNumber(scale);
    if (zero_point != 0) absl::StrAppend(&out_, ":", zero_point);
  };
  const ElementType storage = type->parts[0]->element;
  absl::StrAppend(&out_, IsUnsigned(storage) ? "<u" : "<i", BitWidth(storage));
  const int64_t least = field("storage_type_min")->integer;
  const int64_t most = field("storage_type_max")->integer;
  if (const auto whole = RangeOf(storage);
      least != whole.least || most != whole.most) {
    absl::StrAppend(&out_, "<", least, ":", most, ">");
  }
  out_ += ':';
  WriteType(type->parts[1]);
  if (const Attribute* dimension = field("quantized_dimension")) {
    absl::StrAppend(&out_, ":", dimension->integer, ", {");
    const int64_t* zero_point = field("zero_points")->integers.data();
    List(field("scales")->items,
         [&](const Attribute* scale) { write_scale(scale, *zero_point++); });
    out_ += '}';
  } else {
    out_ += ", ";
    write_scale(field("scale"), field("zero_point")->integer);
  }
  out_ += '>';
}

void AttributeWriter::WriteString(std::string_view text) {
  out_ += '"';
  for (const char c : text) {
    if (c == '\\') {
      out_ += "\\\\";
    } else if (c != '"' && absl::ascii_isprint(c)) {
      out_ += c;
    } else {
      absl::StrAppendFormat(&out_, "\\%02X", static_cast<uint8_t>(c));
    }
  }
  out_ += '"';
}

void AttributeWriter::WriteSymbol(std::string_view name) {
  out_ += '@';
  if (!IsWord(name)) return WriteString(name);
  out_ += name;
}

void AttributeWriter::WriteIntegers(Dims values, ElementType type) {
  out_ += '[';
  List(values, [&](int64_t value) { AppendInteger(type, value, out_); });
  out_ += ']';
}

void AttributeWriter::WriteDictionary(NamedAttributes fields) {
  out_ += '{';
  List(fields, [&](const NamedAttribute& field) {
    if (IsWord(field.name)) {
      out_ += field.name;
    } else {
      WriteString(field.name);
    }
    if (field.value->kind == Kind::kUnit) return;
    out_ += " = ";
    WriteAttribute(field.value);
  });
  out_ += '}';
}

// Without its type. One that has none is an i64 or an f64.
void AttributeWriter::WriteNumber(const Attribute* number) {
  if (number->kind == Kind::kInteger)
    return AppendInteger(ElementOf(number), number->integer, out_);
  const ElementType type =
      number->type != nullptr ? number->type->element : ElementType::kF64;
  AppendFloat(type, EncodeFloat(type, number->real), out_);
}

void AttributeWriter::WriteAttribute(const Attribute* attribute) {
  switch (attribute->kind) {
    case Kind::kUnit:
      out_ += "unit";
      return;
    case Kind::kInteger:
    case Kind::kFloat:
      WriteNumber(attribute);
      if (ElementOf(attribute) == ElementType::kPred) return;
      break;
    case Kind::kString:
      WriteString(attribute->text);
      break;
    case Kind::kSymbol:
      return WriteSymbol(attribute->text);
    case Kind::kType:
      return WriteType(attribute->type);
    case Kind::kArray:
      out_ += '[';
      List(attribute->items, [&](const Attribute* item) {
        // MLIR leaves out `: i64` here.
        if (item->kind == Kind::kInteger && IsOf(item, ElementType::kS64))
          return WriteNumber(item);
        WriteAttribute(item);
      });
      out_ += ']';
      return;
    case Kind::kDictionary:
      return WriteDictionary(attribute->fields);
    case Kind::kIntegers:
      absl::StrAppend(&out_, "array<", NameOfElement(ElementOf(attribute)),
                      attribute->integers.empty() ? "" : ": ");
      List(attribute->integers, [&](int64_t value) {
        AppendInteger(ElementOf(attribute), value, out_);
      });
      out_ += '>';
      return;
    case Kind::kElements:
      if (attribute->literal == nullptr) {
        out_ += "dense_resource<__elided__>";
      } else {
        out_ += "dense<";
        AppendElements(*attribute->literal, out_);
        out_ += '>';
      }
      break;
    case Kind::kDialect:
      WriteDialectAttribute(attribute);
      break;
    default:
      out_ += "loc(";
      WriteWholeLocation(attribute);
      out_ += ')';
  }
  if (attribute->type == nullptr) return;
  out_ += " : ";
  WriteType(attribute->type);
}

template <typename WriteInner>
void AttributeWriter::WriteLocation(Location location, WriteInner write_inner) {
  if (location == nullptr) {
    out_ += "unknown";
  } else if (location->kind == Kind::kCallLocation) {
    out_ += "callsite(";
    write_inner(location->items[0]);
    out_ += " at ";
    write_inner(location->items[1]);
    out_ += ')';
  } else if (location->kind == Kind::kFusedLocation) {
    out_ += "fused[";
    List(location->items, write_inner);
    out_ += ']';
  } else if (location->kind == Kind::kNameLocation) {
    WriteString(location->text);
    if (location->items.empty() || location->items[0] == nullptr) return;
    out_ += '(';
    write_inner(location->items[0]);
    out_ += ')';
  } else {
    const Dims place = location->integers;
    WriteString(location->text);
    absl::StrAppend(&out_, ":", place.empty() ? 0 : place[0], ":",
                    place.size() < 2 ? 0 : place[1]);
    if (place.size() < 4) return;
    out_ += " to ";
    if (place[2] != place[0]) absl::StrAppend(&out_, place[2]);
    absl::StrAppend(&out_, ":", place[3]);
  }
}

void AttributeWriter::WriteWholeLocation(Location location) {
  WriteLocation(location, [&](Location inner) { WriteWholeLocation(inner); });
}

// An alias may use only those above it, so the inner ones come first.
uint32_t AttributeWriter::AliasOf(Location location) {
  if (location->id >= aliases_.size()) aliases_.resize(location->id + 1);
  if (aliases_[location->id] != 0) return aliases_[location->id];
  for (const Location inner : location->items) {
    if (inner != nullptr) AliasOf(inner);
  }
  aliases_[location->id] = ++num_aliases_;
  absl::StrAppend(&alias_definitions_, "#loc", num_aliases_, " = loc(");
  AttributeWriter(alias_definitions_)
      .WriteLocation(location, [&](Location inner) {
        if (inner == nullptr) {
          alias_definitions_ += "unknown";
        } else {
          absl::StrAppend(&alias_definitions_, "#loc", aliases_[inner->id]);
        }
      });
  alias_definitions_ += ")\n";
  return num_aliases_;
}

void AttributeWriter::WriteLocationAlias(Location location) {
  if (location == nullptr) {
    out_ += "loc(unknown)";
  } else {
    absl::StrAppend(&out_, "loc(#loc", AliasOf(location), ")");
  }
}

std::string TypeText(const Type* type) {
  constexpr size_t kLongest = 200;
  std::string text;
  AttributeWriter(text).WriteType(type);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace hlopipe::mir::text_internal
