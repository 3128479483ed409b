// Takes a module back to the stage of values, for a backend that decides on its
// own what was decided for another. No pass can, since a run never goes back.

#ifndef HLOPIPE_PASSES_CORE_FORGET_PLACEMENT_H_
#define HLOPIPE_PASSES_CORE_FORGET_PLACEMENT_H_

#include "hlo/ir/module.h"

namespace hlopipe {

// Drops the layouts, the shardings and the schedule. A bitcast of an array is
// spelled out, so it must have no tiles and keep the size of the elements.
void ForgetPlacement(Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_FORGET_PLACEMENT_H_
