// Keeps a module right whose instructions work in place. Passes reason about
// values; the hazards that this brings (passes/alias/alias_analysis.h) are
// removed after each of them.

#ifndef HLOPIPE_PASSES_CORE_COPY_INSERTION_H_
#define HLOPIPE_PASSES_CORE_COPY_INSERTION_H_

#include "hlo/ir/computation.h"
#include "passes/core/placer.h"

namespace hlopipe {

class AliasAnalysis;

// Removes each hazard with a copy, even if the run has stopped.
void InsertCopies(Placer& placer);
// The same for one computation, whose callees have had their turn.
void InsertCopies(Computation* computation, AliasAnalysis& analysis,
                  Placer& placer);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_COPY_INSERTION_H_
