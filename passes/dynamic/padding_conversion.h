// The conversion behind `dynamic-padder`. It carries arrays and their sizes
// through tuples and between computations, and leaves the rest to rules.h.

#ifndef HLOPIPE_PASSES_DYNAMIC_PADDING_CONVERSION_H_
#define HLOPIPE_PASSES_DYNAMIC_PADDING_CONVERSION_H_

#include "absl/status/status.h"
#include "passes/core/rewriter.h"
#include "passes/dynamic/padder.h"

namespace hlopipe::dynamic_internal {

// Whether it yields or reads dynamic sizes, or gives or takes them as numbers.
bool HasToDoWithSizes(const Instruction* instruction);

// The error names the instruction that stands in the way.
absl::Status ConvertToStatic(Rewriter& rewriter, PaddedEntry entry);

}  // namespace hlopipe::dynamic_internal

#endif  // HLOPIPE_PASSES_DYNAMIC_PADDING_CONVERSION_H_
