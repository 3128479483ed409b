// Shapes to and from ShapeProto.

#ifndef HLOPIPE_HLO_PROTO_SHAPES_H_
#define HLOPIPE_HLO_PROTO_SHAPES_H_

#include "absl/status/statusor.h"
#include "hlo/ir/context.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/shape.pb.h"

namespace hlopipe::internal {

// The result is valid. An array without a layout is row-major.
absl::StatusOr<Shape> ShapeFromProto(Context& context,
                                     const xla::ShapeProto& proto);

void ShapeToProto(Shape shape, xla::ShapeProto& proto);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_SHAPES_H_
