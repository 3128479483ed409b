#include "passes/builtin.h"

#include "passes/algebraic/algebraic.h"
#include "passes/alias/drop_donations.h"
#include "passes/cleanup/cleanup.h"
#include "passes/collectives/collectives.h"
#include "passes/control_flow/control_flow.h"
#include "passes/core/registry.h"
#include "passes/dynamic/padder.h"
#include "passes/expand/expand.h"
#include "passes/expand/math/expansions.h"
#include "passes/fusion/fusion.h"
#include "passes/layout/layout_assignment.h"
#include "passes/legalize/legalize.h"
#include "passes/legalize/types/types.h"
#include "passes/memory/memory_passes.h"
#include "passes/outline/outliner.h"
#include "passes/precision/precision.h"
#include "passes/schedule/scheduler.h"
#include "passes/spmd/partition/partition.h"
#include "passes/spmd/propagation/sharding_propagation.h"

namespace hlopipe {

PassRegistry BuiltInPasses() {
  PassRegistry registry;
  RegisterAlgebraicPasses(registry);
  RegisterCleanupPasses(registry);
  RegisterCollectivePasses(registry);
  RegisterControlFlowPasses(registry);
  RegisterDropDonations(registry);
  RegisterDynamicPadder(registry);
  RegisterExpanders(registry);
  RegisterFusionPasses(registry);
  RegisterLayoutAssignment(registry);
  RegisterLegalize(registry);
  RegisterMathExpanders(registry);
  RegisterMemoryPasses(registry);
  RegisterOutliner(registry);
  RegisterPartitioning(registry);
  RegisterPrecisionPasses(registry);
  RegisterScheduler(registry);
  RegisterShardingPropagation(registry);
  RegisterTypePasses(registry);
  // Merging comes early, since it leaves the others less to look at.
  registry.AddPipeline("default",
                       "Every simplification, until nothing changes.",
                       "fix("
                       "dce,"
                       "call-inliner,"
                       "tuple-simplifier,"
                       "cse,"
                       "zero_sized_hlo_elimination,"
                       "constant_folding,"
                       "algsimp,"
                       "reshape-mover,"
                       "transpose-folding,"
                       "simplify-sorts,"
                       "simplify-conditional,"
                       "while-loop-constant-sinking,"
                       "simplify-while-loops"
                       ")");
  registry.AddPipeline("compile",
                       "All that a target needs, from a program to the placed "
                       "one of a device.",
                       "default,spmd,legalize,default,place");
  return registry;
}

}  // namespace hlopipe
