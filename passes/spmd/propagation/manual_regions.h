// Which axes are manual for which values.
//
// Once its body is inlined, a manual region is no more than what is computed
// from its `SPMDFullToShardShape`s, and the constants that this reads.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_MANUAL_REGIONS_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_MANUAL_REGIONS_H_

#include "absl/status/status.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {

// Before propagation: gives each value the manual axes of its region, and bars
// those from the arrays that cross its boundary. Fails on a value that is split
// along a manual axis.
absl::Status FindManualRegions(Graph& graph, Partials& partials);

// After it: gives what enters a region the other axes that it has outside.
// Fails where the shapes on the two sides do not fit the manual axes.
absl::Status SettleCrossings(Graph& graph, Partials& partials);

// How the array that is `outside` lies inside a region with the manual axes of
// `inside`.
Split LocalSplit(const Split& outside, const Split& inside);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_MANUAL_REGIONS_H_
