#include "compiler/tf2xla/kernels/value_kernels.h"

#include "compiler/tf2xla/kernel.h"

namespace hlopipe::internal {

void RegisterValueKernels(KernelRegistry& registry) {
  RegisterBasicKernels(registry);
  RegisterCallModuleKernel(registry);
  RegisterControlFlowKernels(registry);
  RegisterTensorArrayKernels(registry);
  RegisterTensorListKernels(registry);
  RegisterVariableKernels(registry);
}

}  // namespace hlopipe::internal
