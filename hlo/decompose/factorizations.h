// The LU and QR factorizations, each as a loop over blocks of columns.
//
//     const auto [q, r] = FactorQr(matrices);
//
// Matrices are [batch..., rows, columns], of floats or complex numbers. Narrow
// floats are factored in f32.

#ifndef HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_
#define HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

struct LuFactors {
  // U, and below the diagonal L, whose own diagonal is ones.
  XlaOp packed;
  // s32[batch..., rows]: for each row of L * U, which row of the matrix it is.
  XlaOp permutation;
  // [batch...]: the permutation's determinant, 1 or -1.
  XlaOp sign;
  // s32[batch..., min(rows, columns)]: step k swapped row k with this one.
  XlaOp pivots;
};
// Factors with partial pivoting, and chooses pivots as LAPACK does.
LuFactors FactorLu(XlaOp matrices);

struct QrFactors {
  XlaOp q;  // Unitary: [batch..., rows, rows].
  XlaOp r;  // Upper triangular, in the shape of the matrices.
};
// Factors by Householder reflections, with LAPACK's choice of signs.
QrFactors FactorQr(XlaOp matrices);

// The same as LAPACK stores it. Q is the product of one I - tau v v* for each
// of the first columns, where v is 1 on the diagonal and 0 above it.
struct Reflectors {
  XlaOp packed;  // R, and below the diagonal the rest of each v.
  XlaOp taus;    // [batch..., count], where count <= min(rows, columns).
};
Reflectors FactorIntoReflectors(XlaOp matrices);
// The first `columns` columns of Q.
XlaOp MultiplyReflectors(const Reflectors& reflectors, int64_t columns);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_FACTORIZATIONS_H_
