// Runs the small, known part of one iteration of a loop at compile time.

#ifndef HLOPIPE_PASSES_CONTROL_FLOW_ITERATION_H_
#define HLOPIPE_PASSES_CONTROL_FLOW_ITERATION_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/literal.h"
#include "passes/core/call_graph.h"

namespace hlopipe {

// By the number of an element of the state, or by the id of an instruction.
using KnownValues = absl::flat_hash_map<int64_t, Literal>;

// The values of the `wanted` instructions in the condition or the body of a
// Loop. What cannot be known from `state`, or takes much work, is left out.
KnownValues EvaluateIteration(
    const Computation* computation, const KnownValues& state,
    const CallGraph& call_graph,
    absl::FunctionRef<bool(const Instruction*)> wanted);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CONTROL_FLOW_ITERATION_H_
