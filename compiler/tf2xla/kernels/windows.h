// Reads the elements under a sliding window. A window has an entry for each
// dimension of the operand, and comes from MakeWindow.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"

namespace hlopipe::kernels {

using WindowView = absl::Span<const WindowDim>;

XlaOp WindowSum(XlaOp x, WindowView window);
XlaOp WindowProduct(XlaOp x, WindowView window);
XlaOp WindowMax(XlaOp x, WindowView window);
// TensorFlow's maximum over an image starts from the lowest finite number, and
// takes only what is greater. This puts that number in place of NaN and -inf.
XlaOp MaximumCandidates(XlaOp x);
// With any reducer. Several operands give a tuple.
XlaOp WindowReduce(XlaOps operands, XlaOps identities,
                   const XlaComputation& reducer, WindowView window);

// Adds each element of `gradient` at the first maximum of its window in `x`.
XlaOp WindowMaxGradient(XlaOp x, XlaOp gradient, WindowView window);

// Adds it wherever `x` is close to the window's element of `maxima`.
XlaOp SharedWindowMaxGradient(XlaOp x, XlaOp maxima, XlaOp gradient,
                              WindowView window);

// Copies the windows out of [batch, spatial..., channels], into [batch,
// places..., offsets in the window..., channels]. `padding` is a scalar.
XlaOp Patches(XlaOp x, XlaOp padding, WindowView window);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_WINDOWS_H_
