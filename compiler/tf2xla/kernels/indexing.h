// TensorFlow's ways to index an array by another, as HLO's gather and scatter.
//
// TensorFlow fails at run time on an index that is out of range, which HLO
// cannot do: a gather reads the nearest element, and a scatter skips the
// update.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEXING_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEXING_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

// The slices of `x` along `axis`. The first `batch_dims` dimensions of `x` and
// of `indices` go together. Errors go to the builder.
XlaOp GatherAlong(XlaOp x, XlaOp indices, int64_t axis, int64_t batch_dims = 0);
// The last dimension of `indices` holds indices into the first ones of `x`.
absl::StatusOr<XlaOp> GatherNd(XlaOp x, XlaOp indices);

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

// The opposites of GatherAlong the first axis, and of GatherNd. `updates` is a
// scalar, or has the shape that the gather would give.
absl::StatusOr<XlaOp> ScatterRows(XlaOp x, XlaOp indices, XlaOp updates,
                                  Combiner combiner);
absl::StatusOr<XlaOp> ScatterNd(XlaOp x, XlaOp indices, XlaOp updates,
                                Combiner combiner);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEXING_H_
