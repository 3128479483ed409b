// The trip counts of a whole module, for estimates of its cost.

#ifndef HLOPIPE_PASSES_CONTROL_FLOW_LOOP_TRIPS_H_
#define HLOPIPE_PASSES_CONTROL_FLOW_LOOP_TRIPS_H_

#include "hlo/cost/cost.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// Of each loop whose count shows in the loop, is stated in its backend config,
// or is among the `earlier` ones. Fusion hides a counter, so whoever watches a
// run asks after each pass, with the last answer. `module` must verify.
TripCounts TripsOfLoops(const Module& module, TripCounts earlier = {});

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CONTROL_FLOW_LOOP_TRIPS_H_
