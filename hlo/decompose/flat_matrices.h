// What the loops over a flat MatrixBatch, [batch, rows, columns], share. The
// operands must be valid.

#ifndef HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_
#define HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::flat_matrices {

inline constexpr int64_t kRows = 1;
inline constexpr int64_t kColumns = 2;

XlaOp RealPart(XlaOp x);

// A [batch, n] that lies along `dimension` of `matrices`, in their dimensions.
XlaOp Spread(XlaOp vectors, int64_t dimension, XlaOp matrices);

// Sets slice `k` along `dimension` of matrices or vectors.
XlaOp WithSliceAt(XlaOp x, int64_t dimension, XlaOp k, XlaOp slice);

// Multiplies batches of matrices or vectors along one dimension of each. It
// forbids a matrix unit to round the operands, which it may do by default.
XlaOp Contract(XlaOp lhs, int64_t lhs_dimension, XlaOp rhs,
               int64_t rhs_dimension);

// Step i of an elimination along `dimension`: slice i of `x` becomes `solved`,
// and each later slice loses that times its own element of `weights`.
XlaOp Eliminated(XlaOp x, int64_t dimension, XlaOp i, XlaOp solved,
                 XlaOp weights);

// The x of a x = b, one row at a time. It reads the lower triangles of `a`.
XlaOp SolveByRows(XlaOp a, XlaOp b, bool unit_diagonal);

// --- Blocks, which let dots do most of the work on large matrices.

// Cuts one or more steps into blocks of equal size. Steps on padding fill up
// the last block.
struct Blocks {
  explicit Blocks(int64_t steps);

  // `x` with zeros at the end of each dimension that is too short for them.
  XlaOp Padded(XlaOp x, Dims dimensions) const;

  int64_t count;
  int64_t size;
};

// The first `dims` elements, which undoes padding.
XlaOp Corner(XlaOp x, Dims dims);

// Reads and writes what lies along `dimension` from `start` on.
XlaOp BlockOf(XlaOp x, int64_t dimension, XlaOp start, int64_t size);
XlaOp WithBlock(XlaOp x, int64_t dimension, XlaOp start, XlaOp block);

}  // namespace hlopipe::flat_matrices

#endif  // HLOPIPE_HLO_DECOMPOSE_FLAT_MATRICES_H_
