// Ending and undoing rewrites of one root. The Rewriter's other jobs each have
// a file of their own, which rewriter.h names.

#include "passes/core/rewriter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/markers.h"
#include "passes/core/origins.h"
#include "passes/core/pass.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

ProgramShape ProgramShapeOf(const Computation* computation) {
  ProgramShape shape = {.result = computation->root()->shape()};
  for (const Instruction* parameter : computation->parameters())
    shape.parameters.push_back(parameter->shape());
  return shape;
}

}  // namespace

Rewriter::Rewriter(Module& module, const RunOptions& options)
    : Emitter(module.context()),
      module_(module),
      run_(module, options),
      ledger_(module.context(), options.policies, options.audit),
      first_tentative_id_(module.instruction_id_limit()) {}

absl::Status Rewriter::Run(const Pass& pass) {
  run_.BeginPass(pass);
  ledger_.set_pass(pass.name());
  const int64_t before = rewrite_count();
  absl::Status status = pass.Run(*this);
  Begin(nullptr);
  status.Update(std::exchange(failure_, absl::OkStatus()));
  // What a pass makes of being stopped is beside the point.
  const absl::Status stop = run_.EndPass(pass);
  if (run_.works_in_place() && rewrite_count() != before) InsertCopies();
  // The next pass must see the stage that another pipeline would.
  const Stage shown = std::max(run_.options().stage, StageOf(module_));
  if (shown < stage()) MarkAsLaidOut(module_);
  run_.AdvanceTo(shown);
  return stop.ok() ? status : stop;
}

InstructionIndex& IndexOf(Rewriter& rewriter) {
  rewriter.Begin(nullptr);
  return rewriter.pass_context().index();
}

bool Rewriter::Replace(Instruction* replacement, Instructions matched) {
  if (!FollowsFromItsValue(root_, matched)) return Refuse();
  return ReplaceUnguarded(replacement, WithoutConstants(matched));
}

bool Rewriter::ReplaceUnguarded(Instruction* replacement,
                                Instructions absorbed) {
  if (replacement == root_ ||
      !IsWellFormed(root_->shape(), replacement->shape()))
    return Refuse();
  DropUnusedTentatives({replacement});
  if (!IsWithinLimit(root_) || !MayReplace(replacement, absorbed))
    return Refuse();

  Instruction* root = root_;
  run_.Announce(rule_, root);
  Commit(absorbed);
  TakePlaceOf(root, replacement);
  AccountForRoot(replacement, absorbed);
  Redirect(root, replacement);
  Erase(root, absorbed);
  if (IsDead(replacement)) Erase(replacement);
  Finish();
  return true;
}

// A new replacement gets the layout, the sharding and the origin of the value.
void Rewriter::TakePlaceOf(const Instruction* old_value,
                           Instruction* replacement) {
  if (!IsTentative(replacement)) return;
  if (IsDerived(replacement) && replacement->shape().is_array() &&
      !IsPlumbing(replacement->opcode()))
    module_.SetShape(replacement, old_value->shape());
  if (replacement->sharding().empty()) {
    module_.SetAnnotations(replacement,
                           {replacement->metadata(), replacement->attributes(),
                            old_value->sharding()});
  }
  if (HasOrigin(old_value)) GiveOrigin(replacement, OriginOfStandIn(old_value));
}

bool Rewriter::ReplaceElements(Instruction* replacement, Dims new_indices) {
  for (const Instruction* user : root_->users()) {
    const int64_t index = user->is(Opcode::kGetTupleElement)
                              ? new_indices[user->Get(field::kTupleIndex)]
                              : -1;
    const bool exists = index >= 0 &&
                        index < std::ssize(replacement->shape().elements()) &&
                        !root_->is_root();
    if (!exists)
      ReportError(Internal(user->name(), " needs what ", replacement->shape(),
                           " lacks"));
    const Shape element =
        exists ? replacement->shape().element(index) : user->shape();
    if (!IsWellFormed(user->shape(), element)) return Refuse();
    if (layouts_fixed() && element != user->shape())
      return Deny(kLayout, user) || Refuse();
  }
  DropUnusedTentatives({replacement});
  if (root_->has_control_edges()) return Deny(kOrder, root_) || Refuse();
  // A tuple's sharding lists its elements.
  if (root_->sharding().kind() == Sharding::Kind::kTuple)
    return Deny(kSharding, root_) || Refuse();
  if (!IsWithinLimit(root_) || !MayRemove(root_, root_) ||
      !KeepsShardings(replacement, {}) || !MayCommit(replacement))
    return Refuse();

  Instruction* root = root_;
  run_.Announce(rule_, root);
  Commit({});
  if (IsTentative(replacement) && HasOrigin(root)) {
    GiveOrigin(replacement,
               OriginOfElements(root, replacement->shape(), new_indices));
  }
  AccountForRoot(replacement, {});
  for (Instruction* user : root->users()) {
    module_.SetProperties(
        user,
        PropertiesBuilder(context(), user->properties())
            .Set(field::kTupleIndex, new_indices[user->Get(field::kTupleIndex)])
            .Build());
  }
  Redirect(root, replacement);
  Erase(root);
  Finish();
  return true;
}

bool Rewriter::ReplaceOperand(size_t index, Instruction* value) {
  Instruction* old_value = root_->operand(index);
  if (value == old_value || !IsWellFormed(old_value->shape(), value->shape()))
    return Refuse();
  DropUnusedTentatives({value});
  if (layouts_fixed() && value->shape() != old_value->shape())
    return Deny(kLayout, old_value) || Refuse();
  if (!IsWithinLimit(root_) || !MayCommit(nullptr)) return Refuse();
  run_.Announce(rule_, root_);
  Commit({});
  module_.SetOperand(root_, index, value);
  run_.Journal(root_);
  Release(old_value);
  EraseReleased();
  Finish();
  return true;
}

bool Rewriter::ReplaceCallee(size_t index, Computation* callee) {
  if (IsKeptForBuffers(root_)) return Deny(kBuffers, root_) || Refuse();
  if (callee == root_->callee(index) ||
      !IsWellFormed(root_->callee(index)->root()->shape(),
                    callee->root()->shape()) ||
      !IsWithinLimit(root_) || !MayCommit(nullptr))
    return Refuse();
  run_.Announce(rule_, root_);
  Commit({});
  SetCallee(root_, index, callee);
  Finish();
  return true;
}

bool Rewriter::ReplaceProperties(Properties properties) {
  Refuse();
  if (properties == root_->properties() || !IsWithinLimit(root_)) return false;
  run_.Announce(rule_, root_);
  module_.SetProperties(root_, properties);
  run_.Journal(root_);
  return true;
}

bool Rewriter::EraseIfDead(Instruction* instruction) {
  Begin(instruction, rule_);
  if (!IsDead(instruction) || !IsWithinLimit(root_)) return false;
  run_.Announce(rule_, instruction);
  Erase(instruction);
  return true;
}

bool Rewriter::EraseIfDead(Computation* computation) {
  Begin(nullptr);
  if (!IsDead(computation) || !IsWithinLimit(computation->root())) return false;
  run_.Announce(rule_, computation->root());
  Release(computation);
  EraseReleased();
  return true;
}

void Rewriter::Schedule(Computation* computation, Instructions order) {
  Begin(nullptr);
  if (const Instruction* unknown = run_.unknown_buffer_use()) {
    Deny(computation->root(), kBuffers, unknown);
    return;
  }
  run_.AdvanceTo(Stage::kScheduled);
  bool changed = !std::exchange(module_.mutable_config().is_scheduled, true);
  Instruction* next = computation->first();
  for (Instruction* instruction : order) {
    changed |= instruction != next;
    module_.Move(instruction, next);
    next = instruction->next();
  }
  run_.index().Reordered(computation);
  if (changed) run_.Announce(rule_, computation->root());
}

bool Rewriter::Refuse() {
  for (auto it = tentatives_.rbegin(); it != tentatives_.rend(); ++it) {
    if (!it->instruction->is_erased()) module_.Erase(it->instruction);
  }
  for (Computation* computation : tentative_computations_)
    module_.Erase(computation);
  ClearError();
  ForgetTentatives();
  return false;
}

void Rewriter::ForgetTentatives() {
  tentatives_.clear();
  tentative_computations_.clear();
  bypassed_.clear();
  first_tentative_id_ = module_.instruction_id_limit();
}

void Rewriter::DropUnusedTentatives(Instructions results) {
  for (auto it = tentatives_.rbegin(); it != tentatives_.rend(); ++it) {
    Instruction* instruction = it->instruction;
    // The call graph does not know new computations yet, so their callers stay.
    const bool calls_new = absl::c_any_of(
        instruction->callees(),
        [&](const Computation* callee) { return IsTentative(callee->root()); });
    // Whether a constraint is dead depends on users that are still to come.
    if (!calls_new && !IsShardingConstraint(instruction) &&
        IsDead(instruction) && !absl::c_linear_search(results, instruction))
      module_.Erase(instruction);
  }
}

void Rewriter::Finish() {
  for (Computation* computation : tentative_computations_) Release(computation);
  for (const auto [instruction, original, scope] : tentatives_) {
    // DropUnusedTentatives could not tell for these.
    if ((!instruction->callees().empty() ||
         instruction->is(Opcode::kCustomCall)) &&
        IsDead(instruction))
      dead_.push_back(instruction);
  }
  EraseReleased();
  for (const auto [instruction, original, scope] : tentatives_) {
    if (original != nullptr && !instruction->is_erased() &&
        !original->is_erased())
      ledger_.Record(AuditEvent::Kind::kDuplicated, instruction,
                     ledger_.Unique(original->attributes()));
  }
  ForgetTentatives();
  CopyBodies();
}

void Rewriter::Redirect(Instruction* old_value, Instruction* new_value) {
  for (Instruction* user : old_value->users()) run_.Journal(user);
  if (old_value->is_root()) {
    run_.Journal(new_value);
    // Without an entry layout, the root's own tells callers what they get.
    if (old_value->parent() == module_.entry() &&
        new_value->shape() != old_value->shape() &&
        !module_.config().entry_layout) {
      module_.mutable_config().entry_layout = ProgramShapeOf(module_.entry());
    }
  }
  module_.ReplaceAllUses(old_value, new_value);
}

void Rewriter::SetCallee(Instruction* caller, size_t index,
                         Computation* callee) {
  Computation* old_callee = caller->callee(index);
  module_.SetCallee(caller, index, callee);
  run_.CalleeChanged(caller, callee);
  Release(old_callee);
  EraseReleased();
}

void Rewriter::MarkCarried(const Instruction* instruction) {
  if (instruction->id() >= carried_.size())
    carried_.resize(2 * size_t{module_.instruction_id_limit()});
  carried_[instruction->id()] = rewrite_count();
}

}  // namespace hlopipe
