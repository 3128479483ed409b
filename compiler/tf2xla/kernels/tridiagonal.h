// Tridiagonal matrices, as their diagonals: [batch..., 3, rows] holds the one
// above the main diagonal, that one, and the one below. Each element stands at
// its row, so the last of those above and the first of those below are ignored.
//
//     XlaOp x = SolveTridiagonal(diagonals, b, Pivoting::kPartial);
//
// The other operand is [batch..., rows, columns], of floats or complex numbers.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_TRIDIAGONAL_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_TRIDIAGONAL_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

XlaOp MultiplyTridiagonal(XlaOp diagonals, XlaOp x);

enum class Pivoting { kNone, kPartial };
// By Gaussian elimination, a row at a time. Where it meets a pivot of zero, all
// of that system's solution is NaN.
XlaOp SolveTridiagonal(XlaOp diagonals, XlaOp b, Pivoting pivoting);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_TRIDIAGONAL_H_
