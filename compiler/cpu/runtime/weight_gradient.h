// The convolution that gives the gradient of another's weights. Its window is a
// whole image and its features are the batch, so oneDNN would rearrange both
// operands and then be slow. As they lie, it is a product of matrices.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_WEIGHT_GRADIENT_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_WEIGHT_GRADIENT_H_

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// Whether it has the layouts that come of images with their channels last:
// `f01b_i01o->01bf`.
bool IsWeightGradient(const Convolution& c);

// Padding and holes count as zeros. Returns 0 unless memory runs out.
int SumWeightGradient(const Convolution& c, const float* input,
                      const float* kernel, float* output);

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_WEIGHT_GRADIENT_H_
