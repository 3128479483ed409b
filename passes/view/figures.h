// The figures of a page's overview. The module must verify.

#ifndef HLOPIPE_PASSES_VIEW_FIGURES_H_
#define HLOPIPE_PASSES_VIEW_FIGURES_H_

#include <vector>

#include "hlo/cost/cost.h"
#include "hlo/ir/module.h"
#include "hlo/view/facts.h"

namespace hlopipe {

class Target;  // passes/core/target.h

// With the TripsOfLoops. `target` may be null; it tells the cost of its custom
// calls.
CostBreakdown CostOfAllTrips(const Module& module, const Target* target,
                             TripCounts earlier = {});

// For a module that works in place: its Timeline, once for each memory space.
//
// For any other, an estimate from the Liveness of the entry, which comes first,
// and of each loop, branch and call. A callee's parameters and results count in
// its caller, which also holds the callee's peak while it runs. A result takes
// the place of the parameter that was donated to it, and a loop's state that of
// operands which nothing reads later.
std::vector<MemoryUse> MemoryOverTime(const Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_VIEW_FIGURES_H_
