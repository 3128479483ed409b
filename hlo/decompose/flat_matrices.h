// What the loops over a flat MatrixBatch, [batch, rows, columns], share. The
// operands must be valid.

#ifndef HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_
#define HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_

#include <cstdint>

#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"

namespace hlopipe::flat_matrices {

inline constexpr int64_t kRows = 1;
inline constexpr int64_t kColumns = 2;

// A [batch, n] that lies along `dimension` of `matrices`, in their dimensions.
inline XlaOp Spread(XlaOp vectors, int64_t dimension, XlaOp matrices) {
  return BroadcastInDim(vectors, matrices.dims(), {0, dimension});
}

// Multiplies batches of matrices or vectors along one dimension of each. It
// forbids a matrix unit to round the operands, which it may do by default.
inline XlaOp Contract(XlaOp lhs, int64_t lhs_dimension, XlaOp rhs,
                      int64_t rhs_dimension) {
  return DotGeneral(lhs, rhs, {{lhs_dimension}, {rhs_dimension}, {0}, {0}},
                    {Precision::kHighest, Precision::kHighest});
}

inline XlaOp RealPart(XlaOp x) { return IsComplex(x.type()) ? Real(x) : x; }

}  // namespace hlopipe::flat_matrices

#endif  // HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_
