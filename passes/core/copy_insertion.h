// Keeps a module right whose instructions work in place. Passes reason about
// values; the hazards that this brings (passes/alias/alias_analysis.h) are
// removed after each of them.

#ifndef HLOPIPE_PASSES_CORE_COPY_INSERTION_H_
#define HLOPIPE_PASSES_CORE_COPY_INSERTION_H_

#include "passes/core/transaction.h"

namespace hlopipe {

// Its rewrites cannot be refused, even if the run has stopped.
void InsertCopies(Transaction& transaction);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_COPY_INSERTION_H_
