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

// Each matrix is U diag(values) V*, where U and V have orthonormal columns.
struct SingularFactors {
  XlaOp values;  // [batch..., min(rows, columns)]: real, and descending.
  XlaOp u;
  XlaOp v;
};
// Whether U and V are square, or have just one column for each value.
enum class SingularVectors { kFull, kThin };
SingularFactors FactorSingular(
    XlaOp matrices, SingularVectors vectors = SingularVectors::kFull);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_JACOBI_H_
