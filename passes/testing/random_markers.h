// Strews a random module with what passes must respect besides values: side
// effects and their order, collectives, device ids, channels, domains, manual
// regions, host offloading, XLA's own hints, shardings, origins, backend
// configs and fusions of several results.

#ifndef HLOPIPE_PASSES_TESTING_RANDOM_MARKERS_H_
#define HLOPIPE_PASSES_TESTING_RANDOM_MARKERS_H_

#include <cstdint>

#include "hlo/ir/module.h"

namespace hlopipe {

// Each module gets only some kinds, so that passes still find work in it. The
// module stays valid, also for XLA, and its loops run as often as they did.
void AddRandomMarkers(Module& module, uint64_t seed);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_RANDOM_MARKERS_H_
