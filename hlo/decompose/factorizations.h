// The LU and QR factorizations, each as a loop over the columns.
//
//     const auto [q, r] = FactorQr(matrices);
//
// Matrices are [batch..., rows, columns], of floats or complex numbers. Narrow
// floats are factored in f32.

#ifndef HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_
#define HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

struct LuFactors {
  // U, and below the diagonal L, whose own diagonal is ones.
  XlaOp packed;
  // s32[batch..., rows]: for each row of L * U, which row of the matrix it is.
  XlaOp permutation;
  // [batch...]: the permutation's determinant, 1 or -1.
  XlaOp sign;
};
// Factors square matrices, with partial pivoting.
LuFactors FactorLu(XlaOp matrices);

struct QrFactors {
  XlaOp q;  // Unitary: [batch..., rows, rows].
  XlaOp r;  // Upper triangular, in the shape of the matrices.
};
// Factors by Householder reflections, with LAPACK's choice of signs.
QrFactors FactorQr(XlaOp matrices);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_
