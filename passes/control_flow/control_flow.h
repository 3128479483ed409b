// The passes on loops, conditionals and the call graph.
//
// A loop or a conditional that is rebuilt keeps its attributes, and so does all
// that is in it. One that disappears is a scope around what leaves it:
//
//   body { ... t = tanh(v), frontend_attributes={unit="vector"} ... }
//   w = while(start), body=body, frontend_attributes={pipeline="on"}
// => (if it runs once, or is unrolled, or `t` is hoisted)
//   t = tanh(x), frontend_attributes={pipeline="on",unit="vector"}
//
// No side effect leaves a loop or a conditional, since they order them.

#ifndef HLOPIPE_PASSES_CONTROL_FLOW_CONTROL_FLOW_H_
#define HLOPIPE_PASSES_CONTROL_FLOW_CONTROL_FLOW_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "hlo/ir/opcode.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"

namespace hlopipe {

// `simplify-conditional`: inlines a branch that is known to be taken, and drops
// arguments that no branch reads.
std::unique_ptr<Pass> MakeConditionalSimplifier();

// `simplify-while-loops`: removes loops that run once or never, and state that
// is unused, repeated, or only passed through.
std::unique_ptr<Pass> MakeLoopSimplifier();

// `while-loop-constant-sinking`: moves constant state into the loop, unless it
// would gain a hint from it.
std::unique_ptr<Pass> MakeLoopConstantSinking();

// `while-loop-invariant-code-motion`: computes before the loop what is the same
// in every iteration, unless the result is larger than what it is made from.
std::unique_ptr<Pass> MakeLoopInvariantCodeMotion();

// `while-loop-trip-count-annotator`: writes `known_trip_count` into the backend
// config, where XLA's backends look for it.
std::unique_ptr<Pass> MakeTripCountAnnotator();

// `while-loop-unroller`: replaces a loop of at most `max_trips` iterations by
// that many copies of its body, while the module stays below 2^20 instructions.
std::unique_ptr<Pass> MakeLoopUnroller(int64_t max_trips);

// `flatten-call-graph`: gives every caller a callee of its own.
std::unique_ptr<Pass> MakeCallGraphFlattener();
// The same for the callers with these opcodes, as a step of another pass.
absl::Status UnshareCallees(Rewriter& rewriter, bool (*of_caller)(Opcode));

// `computation-deduplicator`: lets callers share callees that are alike, if the
// attributes in them may merge.
std::unique_ptr<Pass> MakeComputationDeduplicator();

void RegisterControlFlowPasses(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CONTROL_FLOW_CONTROL_FLOW_H_
