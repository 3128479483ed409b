// The regularized incomplete gamma and beta functions, which loop until every
// element has converged. Operands are f32 or f64, and have one shape.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_INCOMPLETE_FUNCTIONS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_INCOMPLETE_FUNCTIONS_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

// P(a, x), and Q(a, x) = 1 - P(a, x).
XlaOp Igamma(XlaOp a, XlaOp x);
XlaOp Igammac(XlaOp a, XlaOp x);
// I_x(a, b).
XlaOp Betainc(XlaOp a, XlaOp b, XlaOp x);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_INCOMPLETE_FUNCTIONS_H_
