// Factors a batch of matrices, [batch, rows, columns], in a loop over their
// columns.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_DECOMPOSITIONS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_DECOMPOSITIONS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

XlaOp Adjoints(XlaOp matrices);
XlaOp OnDiagonal(XlaOp matrices);
// [batch, rows], with zeros for rows that the diagonal does not reach.
XlaOp Diagonals(XlaOp matrices);
// Of the prototype's type.
XlaOp IdentityMatrices(XlaOp prototype, int64_t batch, int64_t size);

struct LuFactors {
  // U, and below the diagonal L, whose own diagonal is ones.
  XlaOp packed;
  // s32[batch, rows]: the row of the matrix that each row of L * U is.
  XlaOp permutation;
  // [batch]: the permutation's determinant.
  XlaOp sign;
};
// Of square matrices, with partial pivoting.
LuFactors FactorLu(XlaOp matrices);

struct QrFactors {
  XlaOp q;  // Square.
  XlaOp r;
};
// By Householder reflections, with LAPACK's choice of signs.
QrFactors FactorQr(XlaOp matrices);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_DECOMPOSITIONS_H_
