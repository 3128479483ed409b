// What TensorFlow's pooling ops and their gradients do with the elements under
// a sliding window. The window comes from MakeWindow.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_

#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/reductions.h"

namespace hlopipe::kernels {

// TensorFlow's maximum over an image starts from the lowest finite number, and
// takes only what is greater. This puts that number in place of NaN and -inf.
XlaOp MaximumCandidates(XlaOp x);

// Adds each element of `gradient` at the first maximum of its window in `x`.
XlaOp WindowMaxGradient(XlaOp x, XlaOp gradient, WindowSpan window);

// Adds each element of `gradient` wherever `x` is close to the window's element
// of `maxima`.
XlaOp SharedWindowMaxGradient(XlaOp x, XlaOp maxima, XlaOp gradient,
                              WindowSpan window);

// Copies the windows out of [batch, spatial..., channels], into [batch,
// places..., offsets in the window..., channels]. `padding` is a scalar.
XlaOp Patches(XlaOp x, XlaOp padding, WindowSpan window);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_
