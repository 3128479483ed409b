// Each function adds the kernels of the file that it is named after.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_FAMILIES_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_FAMILIES_H_

#include "compiler/tf2xla/kernel.h"

namespace hlopipe::kernels {

void AddActivationKernels(KernelRegistry& kernels);
void AddBinaryKernels(KernelRegistry& kernels);
void AddBlockKernels(KernelRegistry& kernels);
void AddCollectiveKernels(KernelRegistry& kernels);
void AddConvolutionKernels(KernelRegistry& kernels);
void AddCropKernels(KernelRegistry& kernels);
void AddDataFormatKernels(KernelRegistry& kernels);
void AddDiagonalKernels(KernelRegistry& kernels);
void AddFftKernels(KernelRegistry& kernels);
void AddFillKernels(KernelRegistry& kernels);
void AddFilterKernels(KernelRegistry& kernels);
void AddGatherKernels(KernelRegistry& kernels);
void AddGeneratorKernels(KernelRegistry& kernels);
void AddImageKernels(KernelRegistry& kernels);
void AddIndexKernels(KernelRegistry& kernels);
void AddLayoutKernels(KernelRegistry& kernels);
void AddLinearAlgebraKernels(KernelRegistry& kernels);
void AddMatMulKernels(KernelRegistry& kernels);
void AddNormalizationKernels(KernelRegistry& kernels);
void AddOptimizerKernels(KernelRegistry& kernels);
void AddOrderKernels(KernelRegistry& kernels);
void AddPadKernels(KernelRegistry& kernels);
void AddPoolingKernels(KernelRegistry& kernels);
void AddQuantizationKernels(KernelRegistry& kernels);
void AddQuantizedKernels(KernelRegistry& kernels);
void AddRandomKernels(KernelRegistry& kernels);
void AddReductionKernels(KernelRegistry& kernels);
void AddScatterKernels(KernelRegistry& kernels);
void AddSegmentKernels(KernelRegistry& kernels);
void AddShardKernels(KernelRegistry& kernels);
void AddSliceKernels(KernelRegistry& kernels);
void AddTableKernels(KernelRegistry& kernels);
void AddUnaryKernels(KernelRegistry& kernels);
void AddXlaKernels(KernelRegistry& kernels);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_FAMILIES_H_
