#include "passes/core/call_graph.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"

namespace hlopipe {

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

void CallGraph::Add(Instruction* instruction) {
  for (const Computation* callee : instruction->callees())
    AddCall(instruction, callee);
  if (!HasSideEffect(instruction)) return;
  if (instruction->id() >= counted_.size())
    counted_.resize(2 * size_t{instruction->id()} + 1);
  counted_[instruction->id()] = true;
  ++NodeOf(instruction->parent()).side_effects;
}

void CallGraph::Remove(const Instruction* instruction,
                       std::vector<Instruction*>& relieved) {
  const auto is_counted = [&](const Instruction* other) {
    return other->id() < counted_.size() && counted_[other->id()];
  };
  if (!is_counted(instruction)) return;
  counted_[instruction->id()] = false;
  for (std::vector<const Computation*> stack = {instruction->parent()};
       !stack.empty();) {
    const Computation* computation = stack.back();
    stack.pop_back();
    if (--NodeOf(computation).side_effects > 0) continue;
    const auto callers = CallersOf(computation);
    for (Instruction* caller : std::vector(callers.begin(), callers.end())) {
      if (!is_counted(caller) || HasSideEffect(caller)) continue;
      counted_[caller->id()] = false;
      relieved.push_back(caller);
      stack.push_back(caller->parent());
    }
  }
}

}  // namespace hlopipe
