// Indexes an array by another as NumPy and TensorFlow do, with HLO's gather and
// scatter.
//
//     XlaOp vectors = GatherAlong(table, token_ids, /*axis=*/0);
//
// For an index that is out of range a gather reads the nearest element, and a
// scatter skips the update.

#ifndef HLOPIPE_HLO_DECOMPOSE_INDEXING_H_
#define HLOPIPE_HLO_DECOMPOSE_INDEXING_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

// The slices of `x` along `axis`. The first `batch_dims` dimensions of `x` and
// of `indices` go together.
XlaOp GatherAlong(XlaOp x, XlaOp indices, int64_t axis, int64_t batch_dims = 0);
// The last dimension of `indices` holds indices into the first ones of `x`.
XlaOp GatherNd(XlaOp x, XlaOp indices);

// How an update meets the element that is there.
enum class Combiner {
  kReplace,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMin,
  kMax
};

// `x` with updates where GatherAlong its first axis, or GatherNd, would read.
// `updates` is a scalar, or has the shape that the gather would give.
XlaOp ScatterRows(XlaOp x, XlaOp indices, XlaOp updates, Combiner combiner);
XlaOp ScatterNd(XlaOp x, XlaOp indices, XlaOp updates, Combiner combiner);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_INDEXING_H_
