// `legalize`: expands what the run's target lacks, until the module is legal.
//
//     y = logistic(x), frontend_attributes={a="1"}    --without=logistic
//   =>
//     y = divide(one, add(one, exponential(negate(x))))    each with a="1"
//
// It takes the first expansion that applies, the target's own before those of
// passes/expand, and goes on with what that has made. It also inlines the
// composites that the target does not keep, and spells out those of XLA's
// custom calls that it does not define. If anything stays illegal the pass
// fails, with Unimplemented and a report of all that does.

#ifndef HLOPIPE_PASSES_LEGALIZE_LEGALIZE_H_
#define HLOPIPE_PASSES_LEGALIZE_LEGALIZE_H_

#include "passes/core/registry.h"

namespace hlopipe {

void RegisterLegalize(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_LEGALIZE_H_
