// Rules that spell an operation out in simpler ones, for a backend that lacks
// it. Everything that they make inherits, constants and loop bodies included:
//
//   y = logistic(x), frontend_attributes={a="1"}
// =>
//   one = broadcast(constant(1)), ...  each with frontend_attributes={a="1"}
//   y = divide(one, add(one, exponential(negate(x))))
//
// `legalize` applies them to what a target lacks. Most families are also a pass
// that expands all that it can; under strict numerics such a pass does only
// what keeps every bit.

#ifndef HLOPIPE_PASSES_EXPAND_EXPAND_H_
#define HLOPIPE_PASSES_EXPAND_EXPAND_H_

#include <vector>

#include "passes/core/registry.h"
#include "passes/core/rules.h"

namespace hlopipe {

// Those that `legalize` chooses from. Of two for one opcode, the better is
// first.
std::vector<Rule> BuiltInExpansions();

void RegisterExpanders(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_EXPAND_H_
