#include "passes/core/call_graph.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "passes/core/markers.h"

namespace hlopipe {
namespace {

int ContentsOfOpcode(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case Opcode::kRecv:
    case Opcode::kRecvDone:
    case Opcode::kSend:
    case Opcode::kSendDone:
      return CallGraph::kSendOrRecv | CallGraph::kChannel;
    case Opcode::kBitcast:
    case Opcode::kRngBitGenerator:
      return CallGraph::kOpaque;
    case Opcode::kCustomCall:
      return CallGraph::kOpaque |
             (IsManualBoundary(instruction) ? CallGraph::kManualBoundary : 0) |
             (IsMemoryTransfer(instruction) ? CallGraph::kMemoryTransfer : 0);
    case Opcode::kDomain:
      return CallGraph::kOpaque | CallGraph::kDomain;
    default:
      if (IsBarrier(instruction->opcode())) return CallGraph::kOpaque;
      if (!IsCollective(instruction->opcode())) return 0;
      return CallGraph::kDeviceDependent |
             (instruction->properties().Has(Field::kChannelId)
                  ? CallGraph::kChannel
                  : 0);
  }
}

}  // namespace

CallGraph::CallGraph(const Module& module) {
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (Instruction* instruction : computation->instructions())
      Add(instruction);
  }
}

absl::Span<Instruction* const> CallGraph::CallersOf(
    const Computation* computation) const {
  std::vector<Instruction*>& callers = NodeOf(computation).callers;
  if (callers.size() != computation->num_callers()) {
    std::erase_if(callers, [&](const Instruction* caller) {
      return caller->is_erased() ||
             !absl::c_linear_search(caller->callees(), computation);
    });
  }
  return callers;
}

bool CallGraph::HasSideEffect(const Instruction* instruction) const {
  return instruction->has_own_side_effect() ||
         absl::c_any_of(instruction->callees(), [&](const Computation* callee) {
           return HasSideEffect(callee);
         });
}

void CallGraph::AddCall(Instruction* caller, const Computation* callee) {
  Node& node = NodeOf(callee);
  node.callers.push_back(caller);
  node.sealed |=
      caller->is(Opcode::kFusion) || caller->is(Opcode::kAsyncStart) ||
      caller->is(Opcode::kCustomCall) || caller->is(Opcode::kUnknown);
}

uint8_t CallGraph::ContentsOf(const Instruction* instruction) const {
  int contents = ContentsOfOpcode(instruction) |
                 (instruction->has_own_side_effect() ? kSideEffect : 0);
  for (const Computation* callee : instruction->callees())
    contents |= NodeOf(callee).contents;
  return contents;
}

bool CallGraph::Count(const Instruction* instruction, uint8_t contents) {
  if (instruction->id() >= counted_.size()) {
    if (contents == 0) return false;
    counted_.resize(2 * size_t{instruction->id()} + 1);
  }
  const uint8_t before = std::exchange(counted_[instruction->id()], contents);
  if (before == contents) return false;
  Node& node = NodeOf(instruction->parent());
  uint8_t held = 0;
  for (size_t bit = 0; bit < node.holders.size(); ++bit) {
    node.holders[bit] += ((contents >> bit) & 1) - ((before >> bit) & 1);
    held |= (node.holders[bit] > 0) << bit;
  }
  return std::exchange(node.contents, held) != held;
}

void CallGraph::UpdateCallers(const Computation* computation,
                              std::vector<Instruction*>& changed) {
  for (std::vector<const Computation*> stack = {computation}; !stack.empty();) {
    const auto callers = CallersOf(stack.back());
    stack.pop_back();
    for (Instruction* caller : std::vector(callers.begin(), callers.end())) {
      changed.push_back(caller);
      if (Count(caller, ContentsOf(caller))) stack.push_back(caller->parent());
    }
  }
}

void CallGraph::Add(Instruction* instruction) {
  for (const Computation* callee : instruction->callees())
    AddCall(instruction, callee);
  if (!Count(instruction, ContentsOf(instruction)) ||
      NodeOf(instruction->parent()).callers.empty())
    return;
  std::vector<Instruction*> changed;
  UpdateCallers(instruction->parent(), changed);
}

void CallGraph::Remove(const Instruction* instruction,
                       std::vector<Instruction*>& changed) {
  if (Count(instruction, 0)) UpdateCallers(instruction->parent(), changed);
}

void CallGraph::CalleeChanged(Instruction* caller,
                              const Computation* new_callee,
                              std::vector<Instruction*>& changed) {
  AddCall(caller, new_callee);
  if (Count(caller, ContentsOf(caller)))
    UpdateCallers(caller->parent(), changed);
}

}  // namespace hlopipe
