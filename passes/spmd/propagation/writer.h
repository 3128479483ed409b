// Puts what propagation found into the module.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_WRITER_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_WRITER_H_

#include "absl/status/status.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {

// Gives each instruction of the graph a closed classic sharding. Instances of a
// computation, and uses of a constant, get copies where their shardings differ.
// An operand gets a `copy` where a callee or the boundary of a manual region
// needs another sharding than it has. The marks of groups are removed.
absl::Status WriteShardings(const Graph& graph, Splits& splits,
                            Rewriter& rewriter);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_WRITER_H_
