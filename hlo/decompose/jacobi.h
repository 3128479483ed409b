// Eigenvalues and singular values, by a loop of Jacobi's rotations.
//
//     const auto [values, u, v] = FactorSingular(matrices);
//
// Matrices are [batch..., rows, columns], of floats or complex numbers. Narrow
// floats are factored in f32.

#ifndef HLOPIPE_HLO_DECOMPOSE_JACOBI_H_
#define HLOPIPE_HLO_DECOMPOSE_JACOBI_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

struct EigenFactors {
  XlaOp values;   // [batch..., rows]: real, and ascending.
  XlaOp vectors;  // In the columns.
};
// Factors Hermitian matrices, and reads only their lower triangles.
EigenFactors FactorHermitian(XlaOp matrices);

// Each matrix is U diag(values) V*, where U and V are square and unitary.
struct SingularFactors {
  XlaOp values;  // [batch..., min(rows, columns)]: real, and descending.
  XlaOp u;
  XlaOp v;
};
SingularFactors FactorSingular(XlaOp matrices);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_JACOBI_H_
