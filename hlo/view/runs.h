// Finds where a sequence repeats itself, exactly or nearly.
//
//     x a b ? c a b c a b c y    =>  x [a b ? c] [a b c] [a b c] y
//
// It knows nothing of HLO; see repeats.h.

#ifndef HLOPIPE_HLO_VIEW_RUNS_H_
#define HLOPIPE_HLO_VIEW_RUNS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace hlopipe {

// Where each copy starts, and then where the last one ends.
using RunBounds = std::vector<int64_t>;

// What it costs to start a copy at each of the `period` positions from `start`.
using CutCosts =
    absl::FunctionRef<std::vector<int64_t>(int64_t start, int64_t period)>;

// The runs do not overlap, and come in order; where two would, the longer wins.
// The search stops after a fixed number of steps for each symbol.
std::vector<RunBounds> FindRuns(absl::Span<const int32_t> symbols,
                                CutCosts cut_costs);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_RUNS_H_
