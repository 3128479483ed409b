// Diagonalizes a batch of matrices, [batch, rows, columns], by Jacobi's
// rotations. The matrices are not empty, and have at least the precision of
// f32.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_JACOBI_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_JACOBI_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

struct EigenFactors {
  XlaOp values;   // Real, and ascending.
  XlaOp vectors;  // In the columns.
};
// Of the Hermitian matrices that have these lower triangles.
EigenFactors FactorHermitian(XlaOp matrices);

// U diag(values) V*, where U and V are square.
struct SingularFactors {
  XlaOp values;  // Real, and descending.
  XlaOp u;
  XlaOp v;
};
SingularFactors FactorSingular(XlaOp matrices);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_JACOBI_H_
