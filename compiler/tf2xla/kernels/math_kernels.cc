#include "compiler/tf2xla/kernels/math_kernels.h"

#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"

namespace hlopipe::internal {

void RegisterMathKernels(KernelRegistry& registry) {
  kernels::AddActivationKernels(registry);
  kernels::AddBinaryKernels(registry);
  kernels::AddConvolutionKernels(registry);
  kernels::AddCropKernels(registry);
  kernels::AddFftKernels(registry);
  kernels::AddFilterKernels(registry);
  kernels::AddGeneratorKernels(registry);
  kernels::AddImageKernels(registry);
  kernels::AddLinearAlgebraKernels(registry);
  kernels::AddMatMulKernels(registry);
  kernels::AddNormalizationKernels(registry);
  kernels::AddPoolingKernels(registry);
  kernels::AddQuantizationKernels(registry);
  kernels::AddQuantizedKernels(registry);
  kernels::AddRandomKernels(registry);
  kernels::AddReductionKernels(registry);
  kernels::AddUnaryKernels(registry);
}

}  // namespace hlopipe::internal
