// One step of propagation: the arrays of one instruction learn from each other.
//
// Each factor gets the longest axes that agree with all arrays that have it. An
// array then takes of those what it can, first for the factor that the largest
// array has split, since that one would cost the most to move.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_STEP_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_STEP_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"

namespace hlopipe::spmd {

// Which arrays may bring new axes. The numbers are Shardy's, and are bits.
enum Flow : uint8_t { kNoFlow, kForwards, kBackwards, kBothWays };

struct Flows {
  bool operator==(const Flows&) const = default;

  Flow passing = kNoFlow;  // Along the factors that pass through.
  Flow other = kNoFlow;
};

// Array number `array` of the rule follows number `source`.
struct Gain {
  uint32_t array;
  uint32_t source;
  const Partial* partial;
};

// `arrays` are in the order of the rule's.
std::vector<Gain> Step(const Rule& rule, Flows flows,
                       absl::Span<const Partial* const> arrays,
                       Partials& partials);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_STEP_H_
