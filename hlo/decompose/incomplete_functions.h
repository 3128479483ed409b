// The regularized incomplete gamma and beta functions, which loop until every
// element has converged. They take floats of one shape, and compute narrow ones
// in f32. Outside their domains they are NaN, but for the cases noted.
//
//     XlaOp chi_squared_cdf = Igamma(degrees / 2, x / 2);

#ifndef HLOPIPE_HLO_DECOMPOSE_INCOMPLETE_FUNCTIONS_H_
#define HLOPIPE_HLO_DECOMPOSE_INCOMPLETE_FUNCTIONS_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

// P(a, x), and Q(a, x) = 1 - P(a, x). P(a, 0) is 0 for any `a`.
XlaOp Igamma(XlaOp a, XlaOp x);
XlaOp Igammac(XlaOp a, XlaOp x);
// The derivative of P(a, x) by `a`.
XlaOp IgammaGradA(XlaOp a, XlaOp x);
// How a sample `x` of the gamma distribution moves with its parameter `a`, if
// its quantile stays.
XlaOp RandomGammaGrad(XlaOp a, XlaOp x);

// I_x(a, b). At x = 0 and x = 1 it is x, even if a parameter is NaN.
XlaOp Betainc(XlaOp a, XlaOp b, XlaOp x);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_INCOMPLETE_FUNCTIONS_H_
