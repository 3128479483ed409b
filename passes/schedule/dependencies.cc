#include "passes/schedule/dependencies.h"

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace hlopipe {

std::vector<Instruction*> OrderOf(const Computation* computation) {
  std::vector<Instruction*> order;
  order.reserve(computation->size());
  for (Instruction* instruction : computation->instructions())
    order.push_back(instruction);
  return order;
}

Dependencies::Dependencies(absl::Span<Instruction* const> order,
                           const CallGraph& call_graph)
    : positions_(order.size()) {
  std::optional<uint32_t> last_effect;
  before_.starts = {0};
  for (uint32_t i = 0; i < order.size(); ++i) {
    const Instruction* instruction = order[i];
    positions_[instruction->id()] = i;
    for (const Instruction* earlier : instruction->operands())
      before_.all.push_back(PositionOf(earlier));
    for (const Instruction* earlier : instruction->control_predecessors())
      before_.all.push_back(PositionOf(earlier));
    if (call_graph.HasSideEffect(instruction) ||
        IsCollective(instruction->opcode())) {
      if (last_effect) before_.all.push_back(*last_effect);
      last_effect = i;
    }
    before_.starts.push_back(before_.all.size());
  }
  // Each start is first the end of its list, which is filled from there.
  after_.starts.resize(order.size() + 1);
  for (const uint32_t earlier : before_.all) ++after_.starts[earlier];
  std::partial_sum(after_.starts.begin(), after_.starts.end(),
                   after_.starts.begin());
  after_.all.resize(before_.all.size());
  for (size_t i = order.size(); i-- > 0;) {
    for (const uint32_t earlier : Before(i))
      after_.all[--after_.starts[earlier]] = i;
  }
}

}  // namespace hlopipe
