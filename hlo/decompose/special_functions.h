// Elementwise functions that HLO has no opcode for, or only in its latest
// versions, in terms of those that every backend has.
//
//     XlaOp normal = Erfinv(2 * uniform - 1) * std::numbers::sqrt2;
//
// They take floats, of one shape in one call. Narrow ones are computed in f32.

#ifndef HLOPIPE_HLO_DECOMPOSE_SPECIAL_FUNCTIONS_H_
#define HLOPIPE_HLO_DECOMPOSE_SPECIAL_FUNCTIONS_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

// These also take complex numbers.
XlaOp ArcCos(XlaOp x);
XlaOp ArcSin(XlaOp x);
XlaOp ArcTan(XlaOp x);
XlaOp ArCosh(XlaOp x);
XlaOp ArSinh(XlaOp x);
XlaOp ArTanh(XlaOp x);
XlaOp HyperbolicCos(XlaOp x);
XlaOp HyperbolicSin(XlaOp x);

// 1 - erf(x), and the inverse of erf.
XlaOp Erfc(XlaOp x);
XlaOp Erfinv(XlaOp x);
// The quantile function of the standard normal distribution.
XlaOp Ndtri(XlaOp p);
// The modified Bessel functions of the first kind, times exp(-|x|).
XlaOp BesselI0e(XlaOp x);
XlaOp BesselI1e(XlaOp x);

// log(|gamma(x)|), and its derivative.
XlaOp Lgamma(XlaOp x);
XlaOp Digamma(XlaOp x);
// Hurwitz's zeta function: the sum of (q + k)^-s over k = 0, 1, ...
XlaOp Zeta(XlaOp s, XlaOp q);
// The n-th derivative of Digamma.
XlaOp Polygamma(XlaOp n, XlaOp x);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_SPECIAL_FUNCTIONS_H_
