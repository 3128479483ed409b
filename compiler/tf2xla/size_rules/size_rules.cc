#include "compiler/tf2xla/size_rules/size_rules.h"

#include "compiler/tf2xla/kernel.h"

namespace hlopipe::size_rules {

void AddSizeRules(KernelRegistry& kernels) {
  AddBatchRules(kernels);
  AddFillRules(kernels);
  AddIndexingRules(kernels);
  AddLayoutRules(kernels);
  AddNormalizationRules(kernels);
  AddReductionRules(kernels);
  AddSelectionRules(kernels);
  AddShapeRules(kernels);
  AddSliceRules(kernels);
  AddSuppressionRules(kernels);
  AddWindowRules(kernels);
}

KernelRegistry::NeedsSizeRule UnlessConstant(int first, int count) {
  return [first, count](const KernelContext& ctx) {
    for (int i = first; i < first + count; ++i) {
      if (!ctx.TryConstantInput(i)) return true;
    }
    return false;
  };
}

}  // namespace hlopipe::size_rules
