// Takes the `xla.sdy.*` hints and custom calls of JAX's HLO text out of a
// module, so that the rest of propagation knows only the classic notation.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDY_HINTS_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDY_HINTS_H_

#include "absl/status/status.h"
#include "passes/core/rewriter.h"

namespace hlopipe::spmd {

// Leaves the module as if it had been read from StableHLO: with classic
// shardings, their notes and their custom calls. The hints for which those have
// no words stay: a custom call's rule, and the direction of a barrier.
absl::Status LowerShardyHints(Rewriter& rewriter);

// Removes the module's, and all that are left but the rules, which the
// partitioner needs too.
void RemoveShardyHints(Rewriter& rewriter);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDY_HINTS_H_
