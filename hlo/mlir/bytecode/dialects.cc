#include "hlo/mlir/bytecode/dialects.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/bytecode/builtin.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/bytecode/quant.h"
#include "hlo/mlir/bytecode/records.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

using Kind = Attribute::Kind;

// --- Records.

// See Field::content.
bool Is(const Attribute& attribute, std::string_view content) {
  if (content == "string") return attribute.kind == Kind::kString;
  if (content == "dense") return attribute.kind == Kind::kElements;
  return attribute.kind == Kind::kDialect &&
         attribute.name.substr(attribute.name.find('.') + 1) == content;
}

bool HasRightContent(const Field& field, const Attribute& value) {
  if (field.encoding == Encoding::kMeshOrName)
    return value.kind == Kind::kSymbol || Is(value, "mesh");
  if (field.encoding == Encoding::kAttributes ||
      field.encoding == Encoding::kArrayAttribute) {
    return value.kind == Kind::kArray &&
           std::ranges::all_of(value.items, [&](const Attribute* item) {
             return Is(*item, field.content);
           });
  }
  return field.content.empty() || Is(value, field.content);
}

// Null if it is absent.
const Attribute* DecodeField(Decoder& decoder, Encoding encoding, Cursor& in) {
  switch (encoding) {
    case Encoding::kInteger:
      return decoder.Integer(in.Signed(), decoder.i64());
    case Encoding::kOptionalInteger: {
      const auto [value, is_present] = in.UnsignedAndFlag();
      if (!is_present) return nullptr;
      return decoder.Integer(static_cast<int64_t>(value), decoder.i64());
    }
    case Encoding::kIntegers:
      return decoder.Integers(decoder.ReadIntegers(in), decoder.i64());
    case Encoding::kReduction: {
      const int64_t reduction = in.Signed();
      in.CheckIndex(reduction, 3, "reduction");
      return decoder.Integer(reduction,
                             decoder.tree().Element(ElementType::kS32));
    }
    case Encoding::kBool:
      return decoder.Boolean(in.Byte() != 0);
    case Encoding::kBoolAsNumber:
      return decoder.Boolean(in.Unsigned() != 0);
    case Encoding::kDouble:
      return decoder.Double(std::bit_cast<double>(in.Signed()));
    case Encoding::kString:
      return decoder.Text(Kind::kString, decoder.ReadString(in));
    case Encoding::kType:
      return decoder.TypeAttribute(decoder.ReadType(in));
    case Encoding::kAttribute:
      return decoder.ReadAttribute(in);
    case Encoding::kOptionalAttribute:
      return decoder.ReadOptionalAttribute(in);
    case Encoding::kAttributeIfBool:
      return in.Byte() != 0 ? decoder.ReadAttribute(in) : nullptr;
    case Encoding::kAttributeIfNumber:
      return in.Unsigned() != 0 ? decoder.ReadAttribute(in) : nullptr;
    case Encoding::kAttributes:
      return decoder.Array(decoder.ReadAttributes(in));
    case Encoding::kArrayAttribute: {
      const Attribute* array = decoder.ReadAttribute(in);
      return in.Spend(array->items.size()) ? array : nullptr;
    }
    case Encoding::kMeshOrName: {
      // VHLO has strings for symbols.
      const Attribute* mesh = decoder.ReadAttribute(in);
      return mesh->kind == Kind::kString
                 ? decoder.Text(Kind::kSymbol, mesh->text)
                 : mesh;
    }
  }
  return nullptr;
}

const Attribute* DecodeRecord(Decoder& decoder, const Record& record,
                              Cursor& in) {
  if (!record.cases.empty()) {
    const uint64_t value = in.Unsigned();
    if (value >= record.cases.size() || record.cases[value].empty()) {
      in.FailAsUnknown("case ", value, " of #", record.name);
      return decoder.unit();
    }
    return decoder.tree().NewAttribute({.kind = Kind::kDialect,
                                        .name = record.name,
                                        .text = record.cases[value]});
  }
  absl::InlinedVector<NamedAttribute, 9> fields;
  for (const Field& field : record.fields) {
    const Attribute* value = DecodeField(decoder, field.encoding, in);
    if (!IsShown(field, value)) continue;
    if (!HasRightContent(field, *value))
      in.Fail("the ", field.name, " of #", record.name, " is of a wrong kind");
    fields.push_back({field.name, value});
  }
  return decoder.Record(record.name, fields);
}

// --- VHLO's twins of what is builtin. These give null for other codes.

const Attribute* DecodeVhloAttribute(Decoder& decoder, uint64_t code,
                                     Cursor& in) {
  switch (code) {
    case 1:
      return decoder.Array(decoder.ReadAttributes(in));
    case 2:
      return decoder.Boolean(in.Unsigned() != 0);
    case 5:  // The version of a custom call's API.
      return decoder.Integer(static_cast<int32_t>(in.Unsigned()),
                             decoder.tree().Element(ElementType::kS32));
    case 6:
      return DecodeDictionary(decoder, in);
    case 8:
      return DecodeFloat(decoder, in);
    case 9:
      return DecodeInteger(decoder, in);
    case 14:
      return decoder.Text(Kind::kString, decoder.ReadString(in));
    case 15:
      return DecodeElements(decoder, in);
    case 17:
      return decoder.TypeAttribute(decoder.ReadType(in));
    default:
      return nullptr;
  }
}

struct VhloElementType {
  uint8_t code;
  ElementType type;
};
constexpr VhloElementType kVhloElementTypes[] = {
    {0, ElementType::kPred},        {2, ElementType::kBF16},
    {3, ElementType::kF16},         {4, ElementType::kF32},
    {5, ElementType::kF64},         {6, ElementType::kF8E4M3FN},
    {7, ElementType::kF8E5M2},      {10, ElementType::kS4},
    {11, ElementType::kS8},         {12, ElementType::kS16},
    {13, ElementType::kS32},        {14, ElementType::kS64},
    {15, ElementType::kU4},         {16, ElementType::kU8},
    {17, ElementType::kU16},        {18, ElementType::kU32},
    {19, ElementType::kU64},        {27, ElementType::kF8E4M3FNUZ},
    {28, ElementType::kF8E5M2FNUZ}, {29, ElementType::kF8E4M3B11FNUZ},
    {31, ElementType::kS2},         {32, ElementType::kU2},
    {35, ElementType::kF8E4M3},     {36, ElementType::kF8E3M4},
    {37, ElementType::kF4E2M1FN},   {38, ElementType::kF6E2M3FN},
    {39, ElementType::kF6E3M2FN},   {40, ElementType::kF8E8M0FNU},
};

const Type* Token(Decoder& decoder) {
  return decoder.tree().Intern({.kind = Type::Kind::kToken});
}

const Type* DecodeFuture(Decoder& decoder, Cursor& in) {
  return DecodeTypeList(decoder, in, Type::Kind::kOther, "stablehlo.future");
}

const Type* DecodeVhloType(Decoder& decoder, uint64_t code, Cursor& in) {
  switch (code) {
    case 1:
      return DecodeComplexType(decoder, in);
    case 8:
      return DecodeFunctionType(decoder, in);
    case 9:
      return decoder.index_type();
    case 20:
      return DecodeTensorType(decoder, in, /*has_encoding=*/false);
    case 21:
      return DecodeTensorType(decoder, in, /*has_encoding=*/true);
    case 22:
      return Token(decoder);
    case 23:
      return DecodeTypeList(decoder, in, Type::Kind::kTuple);
    case 24:
      return DecodeQuantizedType(decoder, in, /*is_per_axis=*/false);
    case 25:
      return DecodeUnrankedTensorType(decoder, in);
    case 26:
      return NamedType(decoder, "shape.witness");
    case 30:
      return DecodeQuantizedType(decoder, in, /*is_per_axis=*/true);
    case 33:
      return NamedType(decoder, "none");
    case 34:
      return NamedType(decoder, "tf32");
    case 41:
      return DecodeBufferType(decoder, in);
    case 42:
      return DecodeFuture(decoder, in);
    default:
      for (const VhloElementType& element : kVhloElementTypes)
        if (element.code == code) return decoder.tree().Element(element.type);
      return nullptr;
  }
}

// Null for an unknown code.
const Type* DecodeTypeOf(Decoder& decoder, Dialect dialect, uint64_t code,
                         Cursor& in) {
  switch (dialect) {
    case Dialect::kVhlo:
      return DecodeVhloType(decoder, code, in);
    case Dialect::kStablehlo:
      if (code == 0) return Token(decoder);
      return code == 1 ? DecodeFuture(decoder, in) : nullptr;
    case Dialect::kMhlo:
      if (code == 0) return Token(decoder);
      return code == 1 ? DecodeTypeList(decoder, in, Type::Kind::kOther,
                                        "mhlo.async_bundle")
                       : nullptr;
    case Dialect::kQuant:
      if (code != 4 && code != 5) return nullptr;
      return DecodeQuantizedType(decoder, in, /*is_per_axis=*/code == 5);
    default:
      return nullptr;
  }
}

void FailAtCode(Cursor& in, const Container::DialectEntry& dialect,
                const char* what, uint64_t code) {
  in.FailAsUnknown("the ", Printable(dialect.name), " ", what, " with code ",
                   code);
}

}  // namespace

const Attribute* DecodeDialectAttribute(Decoder& decoder,
                                        const Container::DialectEntry& dialect,
                                        Cursor& in) {
  const uint64_t code = in.Unsigned();
  if (const Record* record = FindRecord(dialect.known_as, code))
    return DecodeRecord(decoder, *record, in);
  if (dialect.known_as == Dialect::kVhlo) {
    if (const Attribute* twin = DecodeVhloAttribute(decoder, code, in))
      return twin;
  }
  FailAtCode(in, dialect, "attribute", code);
  return decoder.unit();
}

const Type* DecodeDialectType(Decoder& decoder,
                              const Container::DialectEntry& dialect,
                              Cursor& in) {
  const uint64_t code = in.Unsigned();
  if (const Type* type = DecodeTypeOf(decoder, dialect.known_as, code, in))
    return type;
  FailAtCode(in, dialect, "type", code);
  return decoder.index_type();
}

}  // namespace hlopipe::mir::bytecode
