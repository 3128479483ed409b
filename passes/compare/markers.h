// Matches barriers and the custom calls that state shardings. The dataflow
// looks through them, so they are paired once all else is.

#ifndef HLOPIPE_PASSES_COMPARE_MARKERS_H_
#define HLOPIPE_PASSES_COMPARE_MARKERS_H_

#include "passes/compare/links.h"
#include "passes/compare/matching.h"

namespace hlopipe::internal {

// Pairs those of one kind that are on the same value, or have the same origin.
// The links are those of the skeletons.
void PairMarkers(Matching& matching, const Links& before, const Links& after);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_MARKERS_H_
