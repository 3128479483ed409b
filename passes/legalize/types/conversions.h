// The ways to do without an element type, for types.cc. Each leaves the module
// alone unless it has a type of that kind which `target` lacks.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_CONVERSIONS_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_CONVERSIONS_H_

#include "absl/status/status.h"
#include "hlo/ir/element_type.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"

namespace hlopipe::types_internal {

// In this order none makes work for one before it.
absl::Status Demote64BitTypes(Rewriter& rewriter, const Target& target);
absl::Status SplitComplexNumbers(Rewriter& rewriter, const Target& target);
absl::Status CarryNarrowTypes(Rewriter& rewriter, const Target& target);
absl::Status Split64BitIntegers(Rewriter& rewriter, const Target& target);

// A missing c128 is demoted with the f64 of which its parts would be.
inline bool IsDemoted(ElementType type, const Target& target) {
  return target.Demotes(type) ||
         (!target.Has(type) && target.Demotes(ComponentType(type)));
}

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_CONVERSIONS_H_
