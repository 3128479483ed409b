#include "hlo/proto/literals.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/instruction.pb.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/shapes.h"

namespace hlopipe::internal {
namespace {

using Proto = xla::LiteralProto;

// The field for `f32` is `f32s`, and so for every type.
int ElementFieldNumber(ElementType type) {
  const auto* field =
      Proto::descriptor()->FindFieldByName(absl::StrCat(Name(type), "s"));
  return field == nullptr ? 0 : field->number();
}

// Other types lie on the wire as they do in memory.
bool IsVarint(ElementType type) {
  return type == ElementType::kPred ||
         (IsInteger(type) && BitWidth(type) >= 32);
}

// On the wire a narrow element has zeros above its bits.
void ClearHighBits(ElementType type, char* bytes, size_t size) {
  if (BitWidth(type) >= 8 || type == ElementType::kPred) return;
  for (size_t i = 0; i < size; ++i) bytes[i] &= (1 << BitWidth(type)) - 1;
}

// Converts between row-major order and that of the layout of `shape`.
enum class Reorder { kToLayout, kFromLayout };

Literal Reordered(const Literal& literal, Shape shape, Reorder direction) {
  const Dims order = shape.minor_to_major();
  if (literal.is_splat() || std::is_sorted(order.rbegin(), order.rend())) {
    return literal;
  }
  DimVector strides(shape.rank(), 1);
  for (int64_t d = shape.rank() - 1; d > 0; --d) {
    strides[d - 1] = strides[d] * shape.dim(d);
  }
  Literal result = Literal::Uninitialized(literal.type(), literal.dims());
  const size_t width = ByteWidth(literal.type());
  DimVector index(shape.rank());
  for (int64_t laid_out = 0, row_major = 0; laid_out < literal.element_count();
       ++laid_out) {
    const auto [to, from] = direction == Reorder::kToLayout
                                ? std::pair(laid_out, row_major)
                                : std::pair(row_major, laid_out);
    std::memcpy(result.mutable_data() + to * width,
                literal.bytes().data() + from * width, width);
    for (const int64_t d : order) {
      row_major += strides[d];
      if (++index[d] < shape.dim(d)) break;
      row_major -= strides[d] * std::exchange(index[d], 0);
    }
  }
  return result;
}

struct LiteralParts {
  std::string shape;
  std::vector<int64_t> dynamic_sizes;
  // Lists of elements, or the literals of a tuple.
  std::vector<WireField> values;
};

absl::StatusOr<LiteralParts> Split(std::string_view bytes) {
  LiteralParts parts;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(bytes, [&](const WireField& field) {
    if (field.number == Proto::kDynamicSizesFieldNumber) {
      return AppendIntegers(field, parts.dynamic_sizes);
    }
    if (field.HasPayload(Proto::kShapeFieldNumber)) {
      parts.shape.append(field.payload);
    } else {
      parts.values.push_back(field);
    }
    return absl::OkStatus();
  }));
  return parts;
}

absl::Status CheckValueFields(const LiteralParts& parts, Shape shape) {
  const int number = shape.is_tuple() ? Proto::kTupleLiteralsFieldNumber
                                      : ElementFieldNumber(shape.type());
  for (const WireField& field : parts.values) {
    if (field.number != number) {
      return InvalidArgument("a literal of shape ", shape, " has values in ",
                             DescribeField(field.number, "LiteralProto"));
    }
  }
  if (absl::c_linear_search(shape.dims(), kUnboundedSize) ||
      (!parts.dynamic_sizes.empty() &&
       Dims(parts.dynamic_sizes) != shape.dims())) {
    return Unimplemented("a literal of shape ", shape,
                         " must fill its dynamic dimensions");
  }
  return absl::OkStatus();
}

absl::Status CheckCount(const LiteralParts& parts, Shape shape) {
  const bool is_varint = IsVarint(shape.type());
  const int64_t unit = is_varint ? 1 : ByteWidth(shape.type());
  int64_t size = 0;
  for (const WireField& field : parts.values) {
    size += is_varint ? absl::c_count_if(field.payload,
                                         [](char c) { return (c & 0x80) == 0; })
                      : field.payload.size();
  }
  if (size == shape.element_count() * unit) return absl::OkStatus();
  return InvalidArgument("a literal of shape ", shape, " needs ",
                         shape.element_count(), " values, but has ",
                         static_cast<double>(size) / unit);
}

absl::StatusOr<Literal> ReadArray(const LiteralParts& parts, Shape shape) {
  HLOPIPE_RETURN_IF_ERROR(CheckCount(parts, shape));
  const ElementType type = shape.type();
  Literal literal = Literal::Uninitialized(type, shape.dims());
  char* next = literal.mutable_data();
  const size_t width = ByteWidth(type);
  for (const WireField& field : parts.values) {
    if (!IsVarint(type)) {
      next = absl::c_copy(field.payload, next);
      continue;
    }
    WireReader reader(field.payload);
    for (; std::optional<uint64_t> value = reader.NextVarint(); next += width) {
      if (type == ElementType::kPred) value = *value != 0;
      std::memcpy(next, &*value, width);
    }
    HLOPIPE_RETURN_IF_ERROR(reader.status());
  }
  ClearHighBits(type, literal.mutable_data(), literal.bytes().size());
  if (IsSigned(type) && BitWidth(type) < 8) {
    // Setting an element extends its sign.
    for (int64_t i = 0; i < literal.element_count(); ++i) {
      literal.SetInt(i, literal.bytes()[i]);
    }
  }
  return Reordered(literal, shape, Reorder::kFromLayout);
}

absl::StatusOr<Literal> Read(Context& context, std::string_view bytes,
                             int depth) {
  if (depth > kMaxTupleDepth) {
    return ResourceExhausted("a literal is nested deeper than the limit of ",
                             kMaxTupleDepth);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const LiteralParts parts, Split(bytes));
  xla::ShapeProto shape_proto;
  HLOPIPE_RETURN_IF_ERROR(ParseMessage(parts.shape, shape_proto));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape,
                           ShapeFromProto(context, shape_proto));
  HLOPIPE_RETURN_IF_ERROR(CheckValueFields(parts, shape));
  if (shape.is_array()) return ReadArray(parts, shape);
  if (shape.is_token()) return Literal::Token();
  std::vector<Literal> elements;
  for (const WireField& field : parts.values) {
    HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(),
                             Read(context, field.payload, depth + 1));
  }
  Literal tuple = Literal::Tuple(std::move(elements));
  if (!HasShape(tuple, shape)) {
    return InvalidArgument("a literal of shape ", shape, " holds ",
                           tuple.GetShape(context));
  }
  return tuple;
}

absl::Status AppendElements(const Literal& literal, Shape shape,
                            std::string& out) {
  const ElementType type = literal.type();
  // A splat may stand for more than could be allocated.
  if ((IsVarint(type) ? literal.element_count() : shape.ByteSize()) >
      kMaxMessageBytes - std::min(out.size(), kMaxMessageBytes)) {
    return MessageTooLarge();
  }
  if (literal.element_count() == 0) return absl::OkStatus();
  const Literal values = Reordered(literal, shape, Reorder::kToLayout).Dense();
  if (IsVarint(type)) {
    std::string packed;
    for (int64_t i = 0; i < values.element_count(); ++i) {
      AppendVarint(values.GetInt(i), &packed);
    }
    AppendWireBytes(ElementFieldNumber(type), packed, &out);
  } else {
    const size_t size = values.bytes().size();
    AppendWireBytes(ElementFieldNumber(type), values.bytes(), &out);
    ClearHighBits(type, out.data() + out.size() - size, size);
  }
  return absl::OkStatus();
}

// A literal is never tiled or packed, whatever its instruction is.
Shape WithOrderOnly(Shape shape) {
  if (shape.is_array()) return shape.WithLayout({shape.minor_to_major()});
  if (!shape.is_tuple()) return shape;
  std::vector<Shape> elements;
  for (Shape element : shape.elements())
    elements.push_back(WithOrderOnly(element));
  return Shape::Tuple(shape.context(), elements);
}

}  // namespace

absl::StatusOr<Literal> LiteralFromWire(Context& context,
                                        std::string_view bytes) {
  return Read(context, bytes, 0);
}

bool HasShape(const Literal& literal, Shape shape) {
  return literal.type() == shape.type() && literal.dims() == shape.dims() &&
         absl::c_equal(literal.elements(), shape.elements(), HasShape);
}

absl::Status AppendLiteralWire(const Literal& literal, Shape shape,
                               std::string& out) {
  xla::ShapeProto shape_proto;
  ShapeToProto(WithOrderOnly(shape), shape_proto);
  AppendWireBytes(Proto::kShapeFieldNumber, shape_proto.SerializeAsString(),
                  &out);
  for (size_t i = 0; i < literal.elements().size(); ++i) {
    std::string element;
    HLOPIPE_RETURN_IF_ERROR(
        AppendLiteralWire(literal.elements()[i], shape.element(i), element));
    AppendWireBytes(Proto::kTupleLiteralsFieldNumber, element, &out);
    if (out.size() > kMaxMessageBytes) return MessageTooLarge();
  }
  if (!shape.is_array()) return absl::OkStatus();
  if (shape.is_dynamic()) {
    for (const int64_t size : shape.dims()) {
      AppendWireNumber(Proto::kDynamicSizesFieldNumber, size, &out);
    }
  }
  return AppendElements(literal, shape, out);
}

}  // namespace hlopipe::internal
