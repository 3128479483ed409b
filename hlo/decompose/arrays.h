// Short ways to slice, stack and broadcast arrays.
//
//     XlaOp first_row = SliceAt(matrix, /*dimension=*/0, /*index=*/0);

#ifndef HLOPIPE_HLO_DECOMPOSE_ARRAYS_H_
#define HLOPIPE_HLO_DECOMPOSE_ARRAYS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// An array of x's dimensions that holds each element's index along `dimension`.
XlaOp IndicesLike(XlaOp x, int64_t dimension,
                  ElementType type = ElementType::kS32);

// The slice at `index` along `dimension`, without that dimension. An index that
// is known only at run time is clamped, as that of a DynamicSlice is.
XlaOp SliceAt(XlaOp x, int64_t dimension, int64_t index);
XlaOp SliceAt(XlaOp x, int64_t dimension, XlaOp index);

// Joins one or more arrays of one shape along a new last dimension.
XlaOp StackLast(XlaOps parts);

// NumPy's broadcasting: dimensions line up at the end, and a size of 1 grows.
absl::StatusOr<DimVector> BroadcastDims(Dims a, Dims b);
XlaOp BroadcastTo(XlaOp x, Dims dims);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_ARRAYS_H_
