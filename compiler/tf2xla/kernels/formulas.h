// Small steps of arithmetic that treat NaN and infinities as TensorFlow's
// kernels do.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_FORMULAS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_FORMULAS_H_

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

// x times 1 where `mask` holds, and times 0 elsewhere: unlike a select, this
// makes NaN of what is not finite there.
XlaOp TimesMask(XlaOp x, XlaOp mask);
// The point at `fraction` of the way, which is exactly `from` if `to` equals
// it. `fraction` lies along `dimensions`, as in Mul.
XlaOp Interpolated(XlaOp from, XlaOp to, XlaOp fraction, Dims dimensions = {});

// C++'s std::max and std::min, which many of TensorFlow's kernels use: unlike
// Max and Min, they give `x` if `bound` is NaN.
XlaOp RaisedTo(XlaOp x, XlaOp bound);
XlaOp LoweredTo(XlaOp x, XlaOp bound);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_FORMULAS_H_
