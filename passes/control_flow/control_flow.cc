#include "passes/control_flow/control_flow.h"

#include "passes/core/registry.h"

namespace hlopipe {

void RegisterControlFlowPasses(PassRegistry& registry) {
  registry.Add("computation-deduplicator",
               "Lets callers share callees that are alike.",
               MakeComputationDeduplicator);
  registry.Add("flatten-call-graph", "Gives every caller a callee of its own.",
               MakeCallGraphFlattener);
  registry.Add("simplify-conditional",
               "Inlines known branches and drops unread arguments.",
               MakeConditionalSimplifier);
  registry.Add("simplify-while-loops",
               "Removes trivial loops and needless loop state.",
               MakeLoopSimplifier);
  registry.Add("while-loop-constant-sinking",
               "Moves constant state into its loop.", MakeLoopConstantSinking);
  registry.Add("while-loop-invariant-code-motion",
               "Hoists what no iteration changes.",
               MakeLoopInvariantCodeMotion);
  registry.Add("while-loop-trip-count-annotator",
               "Writes known trip counts into backend configs.",
               MakeTripCountAnnotator);
  registry.Add("while-loop-unroller",
               "Replaces short loops by copies of their bodies.",
               {{"max", 16, "the most iterations to unroll"}},
               [](const PassOptionValues& options) {
                 return MakeLoopUnroller(options.Number("max"));
               });
}

}  // namespace hlopipe
