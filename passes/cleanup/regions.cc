#include "passes/cleanup/regions.h"

#include <cstdint>

#include "passes/core/markers.h"

namespace hlopipe {

Regions::Regions(const Computation* computation, const CallGraph& call_graph) {
  if (!call_graph.Holds(computation,
                        CallGraph::kDomain | CallGraph::kManualBoundary))
    return;
  for (const Instruction* instruction : computation->instructions()) {
    parents_[instruction->id()] = instruction->id();
    if (instruction->is(Opcode::kDomain) || IsManualBoundary(instruction))
      continue;
    for (const Instruction* operand : instruction->operands())
      parents_.at(Find(instruction->id())) = Find(operand->id());
  }
}

uint32_t Regions::Find(uint32_t id) const {
  while (parents_.at(id) != id)
    id = parents_.at(id) = parents_.at(parents_.at(id));
  return id;
}

}  // namespace hlopipe
