#include "hlo/mlir/bytecode/quant.h"

#include <bit>
#include <cstdint>

#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

constexpr uint64_t kIsSigned = 1;

const Attribute* ReadInteger(Decoder& decoder, Cursor& in) {
  return decoder.Integer(in.Signed(), decoder.i64());
}

const Attribute* ReadScale(Decoder& decoder, Cursor& in) {
  return decoder.Double(std::bit_cast<double>(in.Signed()));
}

NamedAttributes ReadFields(Decoder& decoder, Cursor& in) {
  const Attribute* scale = ReadScale(decoder, in);
  const Attribute* zero_point = ReadInteger(decoder, in);
  const Attribute* least = ReadInteger(decoder, in);
  const Attribute* most = ReadInteger(decoder, in);
  return decoder.tree().Keep<NamedAttribute>({{"scale", scale},
                                              {"storage_type_max", most},
                                              {"storage_type_min", least},
                                              {"zero_point", zero_point}});
}

NamedAttributes ReadFieldsPerAxis(Decoder& decoder, Cursor& in) {
  const Attribute* dimension =
      decoder.Integer(static_cast<int32_t>(in.Unsigned()), decoder.i64());
  const Attribute* least = ReadInteger(decoder, in);
  const Attribute* most = ReadInteger(decoder, in);
  const auto scales = decoder.tree().NewArray<const Attribute*>(in.Count());
  for (const Attribute*& scale : scales) scale = ReadScale(decoder, in);
  const Attribute* zero_points =
      decoder.Integers(decoder.ReadIntegers(in), decoder.i64());
  if (zero_points->integers.size() != scales.size())
    in.Fail("a quantized type must have a zero point for each scale");
  return decoder.tree().Keep<NamedAttribute>(
      {{"quantized_dimension", dimension},
       {"scales", decoder.Array(scales)},
       {"storage_type_max", most},
       {"storage_type_min", least},
       {"zero_points", zero_points}});
}

}  // namespace

const Type* DecodeQuantizedType(Decoder& decoder, Cursor& in,
                                bool is_per_axis) {
  const bool is_signed = (in.Unsigned() & kIsSigned) != 0;
  const ElementType storage = decoder.ReadType(in)->element;
  const Type* expressed = decoder.ReadType(in);
  if (!IsInteger(storage)) {
    in.Stop(Unimplemented("a quantized type is not stored as HLO's integers"));
    return decoder.index_type();
  }
  const Type* parts[] = {
      decoder.tree().Element(IntegerType(BitWidth(storage), is_signed)),
      expressed};
  const Attribute*& fields = decoder.TypeFields(is_per_axis ? 1 : 0, in.rest());
  if (fields != nullptr) {
    in.Bytes(in.rest().size());
  } else {
    fields = decoder.tree().NewAttribute(
        {.kind = Attribute::Kind::kDictionary,
         .fields = is_per_axis ? ReadFieldsPerAxis(decoder, in)
                               : ReadFields(decoder, in)});
  }
  return decoder.tree().Intern({.kind = Type::Kind::kOther,
                                .parts = parts,
                                .name = "quant.uniform",
                                .fields = fields});
}

}  // namespace hlopipe::mir::bytecode
