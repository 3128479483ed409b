// The kernels that make values or pass them on, arrays or not: constants,
// control flow, lists and variables.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_VALUE_KERNELS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_VALUE_KERNELS_H_

#include "compiler/tf2xla/kernel.h"

namespace hlopipe::internal {

// All of the families below.
void RegisterValueKernels(KernelRegistry& registry);

void RegisterBasicKernels(KernelRegistry& registry);
void RegisterCallModuleKernel(KernelRegistry& registry);
void RegisterControlFlowKernels(KernelRegistry& registry);
void RegisterTensorArrayKernels(KernelRegistry& registry);
void RegisterTensorListKernels(KernelRegistry& registry);
void RegisterVariableKernels(KernelRegistry& registry);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_VALUE_KERNELS_H_
