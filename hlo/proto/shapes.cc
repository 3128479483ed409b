#include "hlo/proto/shapes.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/shape.pb.h"

namespace hlopipe::internal {
namespace {

absl::StatusOr<ElementType> TypeFromProto(int type) {
  if (!xla::PrimitiveType_IsValid(type))
    return InvalidArgument(type, " is not an element type");
  return static_cast<ElementType>(type);
}

xla::PrimitiveType TypeToProto(ElementType type) {
  return static_cast<xla::PrimitiveType>(type);
}

absl::StatusOr<LayoutDetails> DetailsFromProto(const xla::LayoutProto& proto) {
  if (proto.has_physical_shape() ||
      absl::c_count(proto.dim_level_types(), xla::DIM_DENSE) !=
          proto.dim_level_types_size()) {
    return Unimplemented("sparse layouts are not supported");
  }
  LayoutDetails details = {.tail_padding_alignment = std::max<int64_t>(
                               proto.tail_padding_alignment_in_elements(), 1),
                           .element_size_in_bits = proto.element_size_in_bits(),
                           .memory_space = proto.memory_space(),
                           .dynamic_shape_metadata_prefix_bytes =
                               proto.dynamic_shape_metadata_prefix_bytes()};
  HLOPIPE_ASSIGN_OR_RETURN(details.index_type,
                           TypeFromProto(proto.index_primitive_type()));
  HLOPIPE_ASSIGN_OR_RETURN(details.pointer_type,
                           TypeFromProto(proto.pointer_primitive_type()));
  for (const xla::TileProto& tile : proto.tiles())
    details.tiles.push_back(ToVector(tile.dimensions()));
  for (const xla::SplitConfigProto& split : proto.split_configs()) {
    details.splits.push_back(
        {split.dimension(), ToVector(split.split_indices())});
  }
  return details;
}

void LayoutToProto(Shape array, xla::LayoutProto& proto) {
  const LayoutDetails& details = array.layout_details();
  CopyTo(array.minor_to_major(), proto.mutable_minor_to_major());
  for (const auto& tile : details.tiles)
    CopyTo(tile, proto.add_tiles()->mutable_dimensions());
  for (const LayoutDetails::Split& split : details.splits) {
    xla::SplitConfigProto* config = proto.add_split_configs();
    config->set_dimension(split.dimension);
    CopyTo(split.indices, config->mutable_split_indices());
  }
  proto.set_tail_padding_alignment_in_elements(details.tail_padding_alignment);
  proto.set_index_primitive_type(TypeToProto(details.index_type));
  proto.set_pointer_primitive_type(TypeToProto(details.pointer_type));
  proto.set_element_size_in_bits(details.element_size_in_bits);
  proto.set_memory_space(details.memory_space);
  proto.set_dynamic_shape_metadata_prefix_bytes(
      details.dynamic_shape_metadata_prefix_bytes);
}

absl::StatusOr<Shape> LeafFromProto(Context& context, ElementType type,
                                    const xla::ShapeProto& proto) {
  if (type == ElementType::kInvalid)
    return InvalidArgument("a shape has no element type");
  if (!proto.tuple_shapes().empty())
    return InvalidArgument("a shape of type ", type, " has tuple elements");
  const auto& dynamic = proto.is_dynamic_dimension();
  if (!dynamic.empty() && dynamic.size() != proto.dimensions_size()) {
    return InvalidArgument("a shape has ", proto.dimensions_size(),
                           " dimensions, but says of ", dynamic.size(),
                           " whether they are dynamic");
  }
  uint64_t dynamic_mask = 0;
  for (int i = 0; i < std::min(dynamic.size(), kMaxRank); ++i)
    dynamic_mask |= uint64_t{dynamic[i]} << i;
  HLOPIPE_ASSIGN_OR_RETURN(const LayoutDetails details,
                           DetailsFromProto(proto.layout()));
  return Shape::Array(
      context, type, proto.dimensions(),
      {proto.layout().minor_to_major(), IsArrayType(type) ? &details : nullptr},
      dynamic_mask);
}

absl::StatusOr<Shape> AggregateFromProto(Context& context, ElementType type,
                                         const xla::ShapeProto& proto) {
  if (!proto.dimensions().empty())
    return InvalidArgument("a tuple has dimensions");
  std::vector<Shape> elements;
  for (const xla::ShapeProto& element : proto.tuple_shapes()) {
    HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(),
                             ShapeFromProto(context, element));
  }
  if (type == ElementType::kTuple) return Shape::Tuple(context, elements);
  if (elements.size() != 1 || !elements[0].is_array())
    return InvalidArgument("a buffer must hold one array");
  return Shape::Buffer(elements[0]);
}

}  // namespace

absl::StatusOr<Shape> ShapeFromProto(Context& context,
                                     const xla::ShapeProto& proto) {
  HLOPIPE_ASSIGN_OR_RETURN(const ElementType type,
                           TypeFromProto(proto.element_type()));
  HLOPIPE_ASSIGN_OR_RETURN(
      const Shape shape,
      type == ElementType::kTuple || type == ElementType::kBuffer
          ? AggregateFromProto(context, type, proto)
          : LeafFromProto(context, type, proto));
  HLOPIPE_RETURN_IF_ERROR(shape.Validate());
  return shape;
}

void ShapeToProto(Shape shape, xla::ShapeProto& proto) {
  proto.set_element_type(TypeToProto(shape.type()));
  for (const Shape element : shape.elements())
    ShapeToProto(element, *proto.add_tuple_shapes());
  if (!shape.is_array()) return;
  CopyTo(shape.dims(), proto.mutable_dimensions());
  for (int64_t i = 0; i < shape.rank(); ++i)
    proto.add_is_dynamic_dimension(shape.is_dynamic_dim(i));
  LayoutToProto(shape, *proto.mutable_layout());
}

}  // namespace hlopipe::internal
