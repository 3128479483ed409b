// Convolutions, by oneDNN, which caches the code that it generates for them.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_ONEDNN_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_ONEDNN_H_

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// The input must not be dilated or cropped. Terms in the padding may be left
// out. Returns oneDNN's status.
int ConvolveWithOneDnn(const Convolution& c, const float* input,
                       const float* kernel, float* output);

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_ONEDNN_H_
