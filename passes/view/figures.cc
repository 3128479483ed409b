#include "passes/view/figures.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/view/facts.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/control_flow/loop_trips.h"
#include "passes/core/target.h"
#include "passes/memory/timeline.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

void SumHoldings(MemoryUse& use) {
  use.bytes.assign(use.steps.size() + 1, 0);
  for (const MemoryUse::Holding& holding : use.holdings) {
    use.bytes[holding.first] += holding.bytes;
    use.bytes[holding.last + 1] -= holding.bytes;
  }
  std::partial_sum(use.bytes.begin(), use.bytes.end(), use.bytes.begin());
  use.bytes.pop_back();
}

std::vector<MemoryUse> PlacedMemory(const Module& module,
                                    const Timeline& timeline) {
  std::map<int64_t, std::vector<MemoryUse::Holding>> spaces;
  for (const Block& block : timeline.blocks()) {
    if (block.bytes <= 0) continue;
    spaces[SpaceOf(block.shape)].push_back({block.definition,
                                            static_cast<double>(block.bytes),
                                            block.first, block.last});
  }
  std::vector<MemoryUse> uses;
  for (auto& [space, holdings] : spaces) {
    uses.push_back({.computation = module.entry(),
                    .space = space,
                    .is_placed = true,
                    .steps = {timeline.steps().begin(), timeline.steps().end()},
                    .holdings = std::move(holdings)});
    SumHoldings(uses.back());
  }
  return uses;
}

// By buffer: whether it is a result that lies in a donated parameter.
std::vector<bool> DonatedResults(const Computation* computation,
                                 const Liveness& liveness) {
  std::vector<bool> donated(liveness.buffers().size());
  if (computation != computation->module().entry()) return donated;
  for (const BufferUse& use : Donations(computation->module())) {
    if (!use.result) continue;
    const int64_t index = liveness.BuffersOf(computation->root())[*use.result];
    donated[index] = liveness.buffers()[index].kind == Buffer::Kind::kResult;
  }
  return donated;
}

// `peaks` has that of each callee, by id.
MemoryUse EstimateMemory(const Computation* computation,
                         absl::Span<const double> peaks) {
  MemoryUse use = {.computation = computation};
  for (const Instruction* instruction : computation->instructions()) {
    const int64_t now = std::ssize(use.steps);
    use.steps.push_back(instruction);
    if (!HasNestedSteps(instruction)) continue;
    double peak = 0;
    for (const Computation* callee : instruction->callees())
      peak = std::max(peak, peaks[callee->id()]);
    if (peak > 0) use.holdings.push_back({instruction, peak, now, now});
  }

  const bool is_entry = computation == computation->module().entry();
  const Liveness liveness(computation);
  const std::vector<bool> donated = DonatedResults(computation, liveness);
  for (int64_t i = 0; i < std::ssize(liveness.buffers()); ++i) {
    auto [definition, kind, bytes, first, last] = liveness.buffers()[i];
    if (bytes <= 0 || donated[i]) continue;
    if (kind != Buffer::Kind::kTemporary && kind != Buffer::Kind::kConstant &&
        !is_entry)
      continue;
    if (kind == Buffer::Kind::kParameter) {
      first = 0;
      last = std::ssize(use.steps) - 1;
    } else if (kind == Buffer::Kind::kTemporary && first < last &&
               use.steps[last]->is(Opcode::kWhile)) {
      --last;
    }
    use.holdings.push_back(
        {definition, static_cast<double>(bytes), first, last});
  }
  SumHoldings(use);
  return use;
}

// The entry and what has steps within it, each after its callees.
std::vector<Computation*> ComputationsWithSteps(const Module& module) {
  std::vector<Computation*> order = module.ComputationsInPostOrder();
  std::vector<bool> has_steps(module.computation_id_limit());
  has_steps[module.entry()->id()] = true;
  for (auto each = order.rbegin(); each != order.rend(); ++each) {
    if (!has_steps[(*each)->id()]) continue;
    for (const Instruction* instruction : (*each)->instructions()) {
      if (!HasNestedSteps(instruction)) continue;
      for (const Computation* callee : instruction->callees())
        has_steps[callee->id()] = true;
    }
  }
  std::erase_if(
      order, [&](const Computation* each) { return !has_steps[each->id()]; });
  return order;
}

}  // namespace

CostBreakdown CostOfAllTrips(const Module& module, const Target* target,
                             TripCounts earlier) {
  return BreakDownCost(module, TripsOfLoops(module, std::move(earlier)),
                       target == nullptr ? nullptr : &target->custom_calls());
}

std::vector<MemoryUse> MemoryOverTime(const Module& module) {
  if (const absl::StatusOr<Timeline> timeline = Timeline::Of(module);
      timeline.ok())
    return PlacedMemory(module, *timeline);
  std::vector<MemoryUse> uses;
  std::vector<double> peaks(module.computation_id_limit());
  for (const Computation* computation : ComputationsWithSteps(module)) {
    MemoryUse use = EstimateMemory(computation, peaks);
    if (use.holdings.empty()) continue;
    peaks[computation->id()] = *absl::c_max_element(use.bytes);
    uses.push_back(std::move(use));
  }
  absl::c_reverse(uses);
  return uses;
}

}  // namespace hlopipe
