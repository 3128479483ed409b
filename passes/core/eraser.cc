#include "passes/core/eraser.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "passes/core/markers.h"

namespace hlopipe {
namespace {

// Whether it gives a sharding to a value that is there without it.
bool ConstrainsLiveValue(const Instruction* instruction) {
  return IsShardingConstraint(instruction) &&
         (!instruction->operand(0)->has_one_use() ||
          instruction->operand(0)->is(Opcode::kParameter));
}

}  // namespace

bool Eraser::IsDead(const Instruction* instruction) const {
  return instruction->num_uses() == 0 && !instruction->is_erased() &&
         !instruction->is_root() && !instruction->is(Opcode::kParameter) &&
         !instruction->has_control_edges() &&
         (!call_graph().HasSideEffect(instruction) ||
          WaivesSideEffect(instruction)) &&
         !ConstrainsLiveValue(instruction) &&
         !EndsLiveAsyncOperation(instruction);
}

bool Eraser::EndsLiveAsyncOperation(const Instruction* instruction) const {
  // The effects of an async operation are in the callee of its start.
  while (instruction->is(Opcode::kAsyncDone) ||
         instruction->is(Opcode::kAsyncUpdate)) {
    instruction = instruction->operand(0);
    if (call_graph().HasSideEffect(instruction) ||
        instruction->has_control_edges() || !instruction->has_one_use())
      return true;
  }
  return false;
}

bool Eraser::IsDead(const Computation* computation) const {
  return computation->num_callers() == 0 && !computation->is_erased() &&
         computation != module_.entry();
}

void Eraser::Release(Instruction* value) {
  if (value->is_erased()) return;
  if (IsDead(value)) {
    dead_.push_back(value);
    return;
  }
  // Rules that need a sole user, or an unused result, may apply now.
  if (value->num_uses() == 1) {
    Instruction* user = value->first_use()->user();
    run_.Journal(user);
    if (IsShardingConstraint(user) && IsDead(user)) dead_.push_back(user);
  }
  if (!value->callees().empty() && value->shape().is_tuple())
    run_.Journal(value);
}

void Eraser::Release(Computation* computation) {
  if (IsDead(computation)) {
    dead_computations_.push_back(computation);
  } else if (computation->num_callers() == 1) {
    run_.MarkChanged(computation);
  }
}

void Eraser::EraseOne(Instruction* instruction, bool eliminated) {
  if (!annotator_.IsCarried(instruction))
    run_.ledger().Record(
        eliminated ? AuditEvent::Kind::kEliminated : AuditEvent::Kind::kDead,
        instruction, instruction->attributes());
  run_.Notify({Change::Kind::kErased, instruction});
  run_.WillErase(instruction);
  module_.Erase(instruction);
  for (Computation* callee : instruction->callees()) Release(callee);
}

void Eraser::Erase(Instruction* instruction, Instructions eliminated) {
  Discard(instruction);
  EraseReleased(eliminated);
}

void Eraser::EraseReleased(Instructions eliminated) {
  absl::InlinedVector<Instruction*, 4> sorted(eliminated.begin(),
                                              eliminated.end());
  absl::c_sort(sorted);
  while (!dead_.empty()) {
    Instruction* instruction = dead_.back();
    dead_.pop_back();
    if (instruction->is_erased()) continue;
    run_.MarkChanged(instruction->parent());
    EraseOne(instruction, absl::c_binary_search(sorted, instruction));
    for (Instruction* operand : instruction->operands()) Release(operand);
  }
  while (!dead_computations_.empty()) {
    Computation* computation = dead_computations_.back();
    dead_computations_.pop_back();
    if (computation->is_erased()) continue;
    while (computation->last() != nullptr)
      EraseOne(computation->last(), /*eliminated=*/false);
    module_.Erase(computation);
  }
}

}  // namespace hlopipe
