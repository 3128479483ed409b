#include "compiler/tf2xla/kernels/array_kernels.h"

#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"

namespace hlopipe::internal {

void RegisterArrayKernels(KernelRegistry& registry) {
  kernels::AddBlockKernels(registry);
  kernels::AddCollectiveKernels(registry);
  kernels::AddDataFormatKernels(registry);
  kernels::AddDiagonalKernels(registry);
  kernels::AddFillKernels(registry);
  kernels::AddGatherKernels(registry);
  kernels::AddIndexKernels(registry);
  kernels::AddLayoutKernels(registry);
  kernels::AddOptimizerKernels(registry);
  kernels::AddOrderKernels(registry);
  kernels::AddPadKernels(registry);
  kernels::AddScatterKernels(registry);
  kernels::AddSegmentKernels(registry);
  kernels::AddShardKernels(registry);
  kernels::AddSliceKernels(registry);
  kernels::AddTableKernels(registry);
  kernels::AddXlaKernels(registry);
}

}  // namespace hlopipe::internal
