#include "passes/spmd/propagation/sharding_propagation.h"

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "passes/core/markers.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"
#include "passes/spmd/device_count.h"
#include "passes/spmd/propagation/callees.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/manual_regions.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"
#include "passes/spmd/propagation/shardy_hints.h"
#include "passes/spmd/propagation/solver.h"
#include "passes/spmd/propagation/writer.h"
#include "passes/spmd/split.h"

namespace hlopipe {
namespace spmd {
namespace {

// JAX also constrains the scalars in a reducer, where that means nothing and
// hides what the reducer does.
void RemoveConstraintsOnElements(const Graph& graph, Rewriter& rewriter) {
  for (const Computation* computation : rewriter.module().computations()) {
    if (graph.bodies[computation->id()] != nullptr) continue;
    for (Instruction* instruction : computation->instructions()) {
      if (!IsShardingConstraint(instruction) ||
          !instruction->shape().is_scalar() ||
          !Compatible(instruction->shape(), instruction->operand(0)->shape()))
        continue;
      rewriter.SetSharding(instruction, {});
      rewriter.Begin(instruction);
      rewriter.ReplaceUnguarded(instruction->operand(0));
    }
  }
}

absl::Status Propagate(Rewriter& rewriter) {
  const Module& module = rewriter.module();
  if (module.is_partitioned()) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t device_count, DeviceCountOf(module));
  if (device_count == 1) return absl::OkStatus();
  HLOPIPE_RETURN_IF_ERROR(LowerShardyHints(rewriter));
  HLOPIPE_RETURN_IF_ERROR(PrepareCallees(rewriter));
  if (rewriter.pass_context().AllowsNoMoreRewrites()) return absl::OkStatus();

  Splits splits(module.context(), device_count);
  Partials partials(module.context(), splits);
  const Target* target = rewriter.target();
  Rules rules(target != nullptr ? &target->custom_calls() : nullptr);
  HLOPIPE_ASSIGN_OR_RETURN(Graph graph, BuildGraph(rewriter, partials, rules));
  RemoveConstraintsOnElements(graph, rewriter);
  HLOPIPE_RETURN_IF_ERROR(FindManualRegions(graph, partials));
  Solve(graph, partials, rewriter);
  if (rewriter.ShouldStop()) return absl::OkStatus();
  HLOPIPE_RETURN_IF_ERROR(SettleCrossings(graph, partials));
  HLOPIPE_RETURN_IF_ERROR(WriteShardings(graph, splits, rewriter));
  RemoveShardyHints(rewriter);
  return absl::OkStatus();
}

class ShardingPropagation : public Pass {
 public:
  std::string_view name() const override { return "sharding-propagation"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    const absl::Status status = Propagate(rewriter);
    return absl::IsCancelled(status) ? absl::OkStatus() : status;
  }
};

std::unique_ptr<Pass> MakeShardingPropagation() {
  return std::make_unique<ShardingPropagation>();
}

}  // namespace
}  // namespace spmd

void RegisterShardingPropagation(PassRegistry& registry) {
  registry.Add(
      "sharding-propagation",
      "Gives every instruction a sharding, from those that are stated.",
      spmd::MakeShardingPropagation);
}

}  // namespace hlopipe
