// Runs steps of propagation over a graph until nothing changes.
//
// The order decides conflicts, and is Shardy's, since that is what JAX's users
// have tuned their programs to: for each priority of the user's, the links open
// in stages by their Precedence, and each stage goes from the top down.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_SOLVER_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_SOLVER_H_

#include "passes/core/rewriter.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/partial.h"

namespace hlopipe::spmd {

// Leaves each value with its final Partial. Returns early if the run stops.
void Solve(Graph& graph, Partials& partials, Rewriter& rewriter);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_SOLVER_H_
