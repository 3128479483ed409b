#include "hlo/mlir/bytecode/builtin.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

using Kind = Attribute::Kind;

// The order is that of the codes, in both.
enum class AttributeCode : uint64_t {  // NOLINT(performance-enum-size)
  kArray,
  kDictionary,
  kString,
  kTypedString,
  kSymbol,
  kNestedSymbol,
  kType,
  kUnit,
  kInteger,
  kFloat,
  kCallLocation,
  kFileLocation,
  kFusedLocation,
  kFusedLocationWithMetadata,
  kNameLocation,
  kUnknownLocation,
  kResource,
  kDenseArray,
  kElements,
  kStringElements,
  kSparseElements,
  kDistinct,
  kFileRange,
};

enum class TypeCode : uint64_t {  // NOLINT(performance-enum-size)
  kInteger,
  kIndex,
  kFunction,
  kBF16,
  kF16,
  kF32,
  kF64,
  kF80,
  kF128,
  kComplex,
  kBuffer,
  kBufferInMemorySpace,
  kNone,
  kTensor,
  kTensorWithEncoding,
  kTuple,
  kUnrankedBuffer,
  kUnrankedBufferInMemorySpace,
  kUnrankedTensor,
  kVector,
  kScalableVector,
  kTF32,
  kFirstNarrowFloat,
};

// Before LLVM 23 they were written as text.
constexpr ElementType kNarrowFloats[] = {
    ElementType::kF8E5M2,     ElementType::kF8E4M3,
    ElementType::kF8E4M3FN,   ElementType::kF8E5M2FNUZ,
    ElementType::kF8E4M3FNUZ, ElementType::kF8E4M3B11FNUZ,
    ElementType::kF8E3M4,     ElementType::kF4E2M1FN,
    ElementType::kF6E2M3FN,   ElementType::kF6E3M2FN,
    ElementType::kF8E8M0FNU};

// --- Numbers.

// The type in which a literal keeps values of `type`, or kInvalid.
ElementType StoredType(const Type& type) {
  return type.kind == Type::Kind::kIndex ? ElementType::kS64 : type.element;
}

// The low bits of `bits` that `type` has, extended by the sign if it has one.
int64_t Extend(uint64_t bits, ElementType type) {
  const int spare = 64 - BitWidth(type);
  return IsSigned(type) ? static_cast<int64_t>(bits << spare) >> spare
                        : static_cast<int64_t>(bits << spare >> spare);
}

int64_t ReadBits(Cursor& in, ElementType type) {
  return Extend(BitWidth(type) <= 8 ? in.Byte() : in.Signed(), type);
}

// --- Constants.

// `bytes` has all `count` elements, or one that stands for all.
Literal LiteralOfBytes(Cursor& in, ElementType type, Dims dims, int64_t count,
                       std::string_view bytes) {
  const size_t width = ByteWidth(type);
  if (bytes.size() != width &&
      (bytes.size() % width != 0 || bytes.size() / width != count)) {
    in.Fail(bytes.size(), " bytes are not ", count, " elements of ", type);
    return {};
  }
  if (count == 0) return Literal::Uninitialized(type, dims);
  if (BitWidth(type) >= 8) return Literal::FromBytes(type, dims, bytes);
  const bool is_splat = bytes.size() == 1;
  Literal literal = Literal::Uninitialized(type, is_splat ? Dims() : dims);
  std::ranges::transform(bytes, literal.mutable_data(), [&](char byte) {
    return static_cast<char>(Extend(byte, type));
  });
  return is_splat ? literal.Splat(dims) : literal;
}

Literal LiteralOfPackedBits(Dims dims, int64_t count, std::string_view bytes) {
  Literal literal = Literal::Uninitialized(ElementType::kPred, dims);
  char* elements = literal.mutable_data();
  for (int64_t i = 0; i < count; ++i)
    elements[i] = static_cast<char>(bytes[i / 8] >> i % 8 & 1);
  return literal.Compact();
}

// Without `bytes` the constant is elided.
const Attribute* MakeElements(Decoder& decoder, Cursor& in, const Type* type,
                              std::optional<std::string_view> bytes,
                              bool may_be_packed) {
  const bool is_tensor =
      type->kind == Type::Kind::kTensor && type->dims.size() <= kMaxRank;
  const int64_t count = is_tensor ? CheckedElementCount(type->dims) : -1;
  if (count < 0 || StoredType(*type->parts[0]) == ElementType::kInvalid)
    in.Fail(
        "a constant must be a tensor of numbers, of a static shape that HLO "
        "allows");
  if (!in.Spend(bytes.value_or("").size())) return decoder.unit();
  const Literal* literal = nullptr;
  if (bytes) {
    const ElementType element = StoredType(*type->parts[0]);
    const bool is_packed = may_be_packed && element == ElementType::kPred &&
                           bytes->size() == (count + 7) / 8;
    literal = decoder.tree().KeepLiteral(
        is_packed ? LiteralOfPackedBits(type->dims, count, *bytes)
                  : LiteralOfBytes(in, element, type->dims, count, *bytes));
  }
  return decoder.tree().NewAttribute(
      {.kind = Kind::kElements, .type = type, .literal = literal});
}

const Attribute* DecodeResource(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  const uint64_t index = in.Unsigned();
  const auto& resources = decoder.container().resources;
  if (!in.CheckIndex(index, resources.size(), "resource"))
    return decoder.unit();
  return MakeElements(decoder, in, type, resources[index],
                      /*may_be_packed=*/false);
}

const Attribute* DecodeDenseArray(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  const ElementType element = StoredType(*type);
  const int64_t count = static_cast<int64_t>(in.Count());
  const std::string_view bytes = in.Blob();
  const size_t width = ByteWidth(element);
  if (width == 0 || IsComplex(element) || bytes.size() != count * width)
    in.Fail(bytes.size(), " bytes are not an array of ", count, " numbers");
  if (!in.ok()) return decoder.unit();
  const absl::Span<int64_t> values = decoder.tree().NewArray<int64_t>(count);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    bytes.copy(reinterpret_cast<char*>(&bits), width, i * width);
    values[i] = Extend(bits, element);
  }
  if (!IsFloat(element)) return decoder.Integers(values, type);
  // A tree has only the text of such an array. Bits are an exact form of it.
  std::string text = absl::StrCat(element);
  for (size_t i = 0; i < values.size(); ++i)
    absl::StrAppend(&text, i == 0 ? ": 0x" : ", 0x", absl::Hex(values[i]));
  return decoder.tree().NewAttribute({.kind = Kind::kDialect,
                                      .name = "array",
                                      .text = decoder.tree().KeepString(text)});
}

// --- Locations.

// `count` numbers follow the file's name: none, a line, a line and a column,
// these and the last column, or these and the last line and column.
const Attribute* DecodeFileLocation(Decoder& decoder, Cursor& in,
                                    bool is_range) {
  const std::string_view file = decoder.ReadStringAttribute(in);
  const uint64_t count = is_range ? in.Unsigned() : 2;
  if (count > 4) {
    in.Fail("a location cannot have ", count, " numbers");
    return decoder.unit();
  }
  const auto numbers = decoder.tree().NewArray<int64_t>(count <= 2 ? 2 : 4);
  for (uint64_t i = 0; i < count; ++i)
    numbers[i] = static_cast<uint32_t>(in.Unsigned());
  if (count == 3) {
    numbers[3] = numbers[2];
    numbers[2] = numbers[0];
  }
  return decoder.tree().NewAttribute(
      {.kind = Kind::kFileLocation, .text = file, .integers = numbers});
}

const Attribute* DecodeLocations(Decoder& decoder, Cursor& in, Kind kind,
                                 size_t count) {
  const absl::Span<Location> items = decoder.tree().NewArray<Location>(count);
  for (Location& item : items) item = decoder.ReadLocation(in);
  return decoder.tree().NewAttribute({.kind = kind, .items = items});
}

const Attribute* DecodeNameLocation(Decoder& decoder, Cursor& in) {
  Attribute name = {.kind = Kind::kNameLocation,
                    .text = decoder.ReadStringAttribute(in)};
  if (const Location inner = decoder.ReadLocation(in))
    name.items = decoder.tree().Keep<Location>({inner});
  return decoder.tree().NewAttribute(name);
}

// --- Types.

const Type* DecodeIntegerType(Decoder& decoder, Cursor& in) {
  constexpr std::string_view kPrefixes[] = {"i", "si", "ui"};
  const uint64_t both = in.Unsigned();
  const uint64_t width = both >> 2;
  if (!in.CheckIndex(both & 3, std::size(kPrefixes), "signedness"))
    return decoder.index_type();
  const std::string_view prefix = kPrefixes[both & 3];
  if (width == 1 && prefix == "i")
    return decoder.tree().Element(ElementType::kPred);
  const ElementType element =
      width > 64 ? ElementType::kInvalid
                 : IntegerType(static_cast<int>(width), prefix != "ui");
  return element == ElementType::kInvalid
             ? NamedType(decoder, absl::StrCat(prefix, width))
             : decoder.tree().Element(element);
}

DimVector ReadDimensions(Cursor& in) {
  DimVector dims(in.Count());
  for (int64_t& size : dims) {
    size = in.Signed();
    if (size < 0 && size != kDynamic) in.Fail("a dimension has size ", size);
  }
  return dims;
}

const Type* ReadElementType(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  if (type->kind != Type::Kind::kElement && type->kind != Type::Kind::kIndex &&
      type->kind != Type::Kind::kOther && type->kind != Type::Kind::kToken)
    in.Fail("a tensor's elements cannot be tensors, tuples or functions");
  return type;
}

Dims BoundsOf(Cursor& in, const Attribute& encoding, size_t rank) {
  const Attribute* bounds = encoding.name.ends_with("hlo.type_extensions")
                                ? Find(encoding.fields, "bounds")
                                : nullptr;
  if (bounds == nullptr) {
    in.Stop(Unimplemented("a tensor's encoding can only be its bounds"));
    return {};
  }
  if (bounds->integers.size() != rank ||
      std::ranges::any_of(bounds->integers, [](int64_t bound) {
        return bound < 0 && bound != kDynamic;
      })) {
    in.Fail("the bounds do not fit a tensor of rank ", rank);
    return {};
  }
  return bounds->integers;
}

}  // namespace

void SortByName(Cursor& in, absl::Span<NamedAttribute> attributes) {
  constexpr size_t kBytesComparedAtOnce = 16;
  for (const NamedAttribute& attribute : attributes)
    if (!in.Spend(attribute.name.size() / kBytesComparedAtOnce)) return;
  std::ranges::sort(attributes, {}, &NamedAttribute::name);
  const NamedAttribute* twice =
      std::ranges::adjacent_find(attributes, {}, &NamedAttribute::name);
  if (twice != attributes.end())
    in.Fail("there are two attributes named '", Printable(twice->name), "'");
}

const Attribute* DecodeDictionary(Decoder& decoder, Cursor& in) {
  const auto fields = decoder.tree().NewArray<NamedAttribute>(in.Count());
  for (NamedAttribute& field : fields)
    field = {decoder.ReadStringAttribute(in), decoder.ReadAttribute(in)};
  SortByName(in, fields);
  return decoder.tree().NewAttribute(
      {.kind = Kind::kDictionary, .fields = fields});
}

const Attribute* DecodeInteger(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  const ElementType element = StoredType(*type);
  if (IsInteger(element) || element == ElementType::kPred)
    return decoder.Integer(ReadBits(in, element), type);
  in.Stop(Unimplemented("an integer has a type that HLO lacks"));
  return decoder.unit();
}

const Attribute* DecodeFloat(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  if (!IsFloat(type->element)) {
    in.Stop(Unimplemented("a float has a type that HLO lacks"));
    return decoder.unit();
  }
  static_assert(std::endian::native == std::endian::little);
  const int64_t bits = ReadBits(in, type->element);
  const std::string_view bytes(reinterpret_cast<const char*>(&bits),
                               ByteWidth(type->element));
  return decoder.tree().NewAttribute(
      {.kind = Kind::kFloat,
       .type = type,
       .real = Literal::FromBytes(type->element, {}, bytes).GetDouble()});
}

const Attribute* DecodeElements(Decoder& decoder, Cursor& in) {
  const Type* type = decoder.ReadType(in);
  return MakeElements(decoder, in, type, in.Blob(), /*may_be_packed=*/true);
}

const Attribute* DecodeBuiltinAttribute(Decoder& decoder, Cursor& in) {
  using enum AttributeCode;
  const uint64_t code = in.Unsigned();
  const auto refuse = [&](const char* what) {
    in.Stop(Unimplemented(what, " are not supported"));
    return decoder.unit();
  };
  switch (AttributeCode{code}) {
    case kArray:
      return decoder.Array(decoder.ReadAttributes(in));
    case kDictionary:
      return DecodeDictionary(decoder, in);
    case kString:
      return decoder.Text(Kind::kString, decoder.ReadString(in));
    case kTypedString: {
      const std::string_view text = decoder.ReadString(in);
      return decoder.tree().NewAttribute(
          {.kind = Kind::kString, .type = decoder.ReadType(in), .text = text});
    }
    case kSymbol:
      return decoder.Text(Kind::kSymbol, decoder.ReadStringAttribute(in));
    case kType:
      return decoder.TypeAttribute(decoder.ReadType(in));
    case kUnit:
      return decoder.unit();
    case kInteger:
      return DecodeInteger(decoder, in);
    case kFloat:
      return DecodeFloat(decoder, in);
    case kCallLocation:
      return DecodeLocations(decoder, in, Kind::kCallLocation, 2);
    case kFileLocation:
      return DecodeFileLocation(decoder, in, /*is_range=*/false);
    case kFileRange:
      return DecodeFileLocation(decoder, in, /*is_range=*/true);
    case kFusedLocation:
      return DecodeLocations(decoder, in, Kind::kFusedLocation, in.Count());
    case kFusedLocationWithMetadata: {
      const Location fused =
          DecodeLocations(decoder, in, Kind::kFusedLocation, in.Count());
      in.Unsigned();  // A tree has no place for the metadata.
      return fused;
    }
    case kNameLocation:
      return DecodeNameLocation(decoder, in);
    case kUnknownLocation:
      return DecodeLocations(decoder, in, Kind::kFusedLocation, 0);
    case kResource:
      return DecodeResource(decoder, in);
    case kDenseArray:
      return DecodeDenseArray(decoder, in);
    case kElements:
      return DecodeElements(decoder, in);
    case kNestedSymbol:
      return refuse("nested symbols");
    case kStringElements:
      return refuse("tensors of strings");
    case kSparseElements:
      return refuse("sparse constants");
    case kDistinct:
      return refuse("distinct attributes");
  }
  in.FailAsUnknown("the builtin attribute with code ", code);
  return decoder.unit();
}

const Type* NamedType(Decoder& decoder, std::string_view name) {
  return decoder.tree().Intern({.kind = Type::Kind::kOther, .name = name});
}

const Type* DecodeComplexType(Decoder& decoder, Cursor& in) {
  const ElementType complex = ComplexType(decoder.ReadType(in)->element);
  if (complex != ElementType::kInvalid) return decoder.tree().Element(complex);
  in.Stop(Unimplemented("complex numbers must be of f32 or f64"));
  return decoder.index_type();
}

const Type* DecodeFunctionType(Decoder& decoder, Cursor& in) {
  std::vector<const Type*> parts;
  decoder.ReadTypes(in, parts);
  const auto num_inputs = static_cast<uint32_t>(parts.size());
  decoder.ReadTypes(in, parts);
  return decoder.tree().Intern({.kind = Type::Kind::kFunction,
                                .num_inputs = num_inputs,
                                .parts = parts});
}

const Type* DecodeTensorType(Decoder& decoder, Cursor& in, bool has_encoding) {
  const Attribute* encoding =
      has_encoding ? decoder.ReadAttribute(in) : nullptr;
  const DimVector dims = ReadDimensions(in);
  const Type* element = ReadElementType(decoder, in);
  return decoder.tree().TensorOf(
      element, dims,
      has_encoding ? BoundsOf(in, *encoding, dims.size()) : Dims());
}

const Type* DecodeUnrankedTensorType(Decoder& decoder, Cursor& in) {
  const Type* element = ReadElementType(decoder, in);
  return decoder.tree().Intern(
      {.kind = Type::Kind::kUnrankedTensor, .parts = {&element, 1}});
}

const Type* DecodeBufferType(Decoder& decoder, Cursor& in) {
  const DimVector dims = ReadDimensions(in);
  const Type* element = ReadElementType(decoder, in);
  return decoder.tree().Intern({.kind = Type::Kind::kOther,
                                .parts = {&element, 1},
                                .dims = dims,
                                .name = "memref"});
}

const Type* DecodeTypeList(Decoder& decoder, Cursor& in, Type::Kind kind,
                           std::string_view name) {
  std::vector<const Type*> parts;
  decoder.ReadTypes(in, parts);
  return decoder.tree().Intern({.kind = kind, .parts = parts, .name = name});
}

const Type* DecodeBuiltinType(Decoder& decoder, Cursor& in) {
  using enum TypeCode;
  Tree& tree = decoder.tree();
  const uint64_t code = in.Unsigned();
  const auto refuse = [&](const char* what) {
    in.Stop(Unimplemented(what, " are not supported"));
    return decoder.index_type();
  };
  switch (TypeCode{code}) {
    case kInteger:
      return DecodeIntegerType(decoder, in);
    case kIndex:
      return decoder.index_type();
    case kFunction:
      return DecodeFunctionType(decoder, in);
    case kBF16:
      return tree.Element(ElementType::kBF16);
    case kF16:
      return tree.Element(ElementType::kF16);
    case kF32:
      return tree.Element(ElementType::kF32);
    case kF64:
      return tree.Element(ElementType::kF64);
    case kF80:
      return NamedType(decoder, "f80");
    case kF128:
      return NamedType(decoder, "f128");
    case kComplex:
      return DecodeComplexType(decoder, in);
    case kBuffer: {
      const Type* buffer = DecodeBufferType(decoder, in);
      in.Unsigned();  // The layout, which in StableHLO is the identity.
      return buffer;
    }
    case kNone:
      return NamedType(decoder, "none");
    case kTensor:
      return DecodeTensorType(decoder, in, /*has_encoding=*/false);
    case kTensorWithEncoding:
      return DecodeTensorType(decoder, in, /*has_encoding=*/true);
    case kTuple:
      return DecodeTypeList(decoder, in, Type::Kind::kTuple);
    case kUnrankedTensor:
      return DecodeUnrankedTensorType(decoder, in);
    case kBufferInMemorySpace:
    case kUnrankedBuffer:
    case kUnrankedBufferInMemorySpace:
      return refuse("memrefs without a rank or in a memory space");
    case kVector:
    case kScalableVector:
      return refuse("vector types");
    case kTF32:
      return NamedType(decoder, "tf32");
    default:
      break;
  }
  const uint64_t narrow = code - static_cast<uint64_t>(kFirstNarrowFloat);
  if (narrow < std::size(kNarrowFloats))
    return tree.Element(kNarrowFloats[narrow]);
  in.FailAsUnknown("the builtin type with code ", code);
  return decoder.index_type();
}

}  // namespace hlopipe::mir::bytecode
