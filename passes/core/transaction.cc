#include "passes/core/transaction.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

ProgramShape ProgramShapeOf(const Computation* computation) {
  ProgramShape shape = {.result = computation->root()->shape()};
  for (const Instruction* parameter : computation->parameters())
    shape.parameters.push_back(parameter->shape());
  return shape;
}

}  // namespace

void Transaction::DropUnused(Instructions results) {
  for (auto it = draft.tentatives().rbegin(); it != draft.tentatives().rend();
       ++it) {
    Instruction* instruction = it->instruction;
    // The call graph does not know new computations yet, so their callers stay.
    const bool calls_new =
        absl::c_any_of(instruction->callees(), [&](const Computation* callee) {
          return draft.IsTentative(callee->root());
        });
    // Whether a constraint is dead depends on users that are still to come.
    if (!calls_new && !IsShardingConstraint(instruction) &&
        eraser.IsDead(instruction) &&
        !absl::c_linear_search(results, instruction))
      module.Erase(instruction);
  }
}

void Transaction::Redirect(Instruction* old_value, Instruction* new_value) {
  for (Instruction* user : old_value->users()) run.Journal(user);
  if (old_value->is_root()) {
    run.Journal(new_value);
    // Without an entry layout, the root's own tells callers what they get.
    if (old_value->parent() == module.entry() &&
        new_value->shape() != old_value->shape() &&
        !module.config().entry_layout) {
      module.mutable_config().entry_layout = ProgramShapeOf(module.entry());
    }
  }
  module.ReplaceAllUses(old_value, new_value);
}

void Transaction::SetCallee(Instruction* caller, size_t index,
                            Computation* callee) {
  Computation* old_callee = caller->callee(index);
  module.SetCallee(caller, index, callee);
  run.CalleeChanged(caller, callee);
  eraser.Release(old_callee);
  eraser.EraseReleased();
}

void Transaction::GiveOwnCallee(Instruction* caller, size_t index,
                                Scope scope) {
  const Computation* callee = caller->callee(index);
  if (callee->num_callers() == 1 && scope.instruction == nullptr) return;
  Instruction* const root = draft.root();
  rewriter.Begin(caller, draft.rule());
  Computation* copy = rewriter.NewComputationWith(
      callee, callee->parameters(), [&](Instructions parameters) {
        return rewriter.CopyBody(callee, parameters, scope.instruction);
      });
  annotator.Commit({}, scope);
  SetCallee(caller, index, copy);
  Finish();
  draft.set_root(root);
}

void Transaction::Finish() {
  for (Computation* computation : draft.computations())
    eraser.Release(computation);
  for (const auto [instruction, original, scope] : draft.tentatives()) {
    // DropUnused could not tell for these.
    if ((!instruction->callees().empty() ||
         instruction->is(Opcode::kCustomCall)) &&
        eraser.IsDead(instruction))
      eraser.Discard(instruction);
  }
  eraser.EraseReleased();
  for (const auto [instruction, original, scope] : draft.tentatives()) {
    if (original != nullptr && !instruction->is_erased() &&
        !original->is_erased())
      run.ledger().Record(AuditEvent::Kind::kDuplicated, instruction,
                          run.ledger().Unique(original->attributes()));
  }
  draft.Keep();
  CopyBodies();
}

void Transaction::CopyBodies() {
  std::vector<BodyToCopy>& pending = annotator.bodies_to_copy();
  // Bodies may nest to any depth, so only the outermost call works the list.
  if (pending.empty() || std::exchange(is_copying_bodies_, true)) return;
  while (!pending.empty()) {
    const BodyToCopy next = pending.back();
    pending.pop_back();
    if (!next.caller->is_erased()) GiveOwnCallee(next.caller, 0, next.scope);
  }
  is_copying_bodies_ = false;
}

}  // namespace hlopipe
