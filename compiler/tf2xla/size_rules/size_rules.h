// The size rules of the built-in ops; dynamic_context.h says what those are.

#ifndef HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_SIZE_RULES_H_
#define HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_SIZE_RULES_H_

#include "compiler/tf2xla/kernel.h"

namespace hlopipe::size_rules {

// All of the families below. The ops' kernels must have been added.
void AddSizeRules(KernelRegistry& kernels);

// Each adds the rules of the file that it is named after.
void AddBatchRules(KernelRegistry& kernels);
void AddFillRules(KernelRegistry& kernels);
void AddIndexingRules(KernelRegistry& kernels);
void AddLayoutRules(KernelRegistry& kernels);
void AddNormalizationRules(KernelRegistry& kernels);
void AddReductionRules(KernelRegistry& kernels);
void AddSelectionRules(KernelRegistry& kernels);
void AddShapeRules(KernelRegistry& kernels);
void AddSliceRules(KernelRegistry& kernels);
void AddSuppressionRules(KernelRegistry& kernels);
void AddWindowRules(KernelRegistry& kernels);

// The rule is needed if one of the inputs from `first` on, `count` of them, is
// not known at compile time.
KernelRegistry::NeedsSizeRule UnlessConstant(int first, int count = 1);

}  // namespace hlopipe::size_rules

#endif  // HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_SIZE_RULES_H_
