// Running a pass, and the rewrites of one root.

#include "passes/core/rewriter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "passes/core/copy_insertion.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/origins.h"
#include "passes/core/pass.h"
#include "passes/core/placer.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

bool HaveSameBounds(Shape a, Shape b) {
  return a.type() == b.type() && a.dims() == b.dims() &&
         absl::c_equal(a.elements(), b.elements(), HaveSameBounds);
}

// HLO allows that across a tuple or a call, where it gives or drops sizes.
bool DifferInWhatIsDynamic(Shape a, Shape b) {
  return (a.is_dynamic() || b.is_dynamic()) && !Compatible(a, b) &&
         HaveSameBounds(a, b);
}

bool ChangesSizesOfArguments(const Instruction* caller) {
  const bool selects = caller->is(Opcode::kConditional);
  for (size_t i = 0; i < caller->callees().size(); ++i) {
    const Instructions arguments =
        selects ? caller->operands().subspan(i + 1, 1) : caller->operands();
    const Instructions parameters = caller->callee(i)->parameters();
    for (size_t j = 0; j < std::min(arguments.size(), parameters.size()); ++j) {
      if (DifferInWhatIsDynamic(arguments[j]->shape(), parameters[j]->shape()))
        return true;
    }
  }
  return false;
}

}  // namespace

Rewriter::Rewriter(Module& module, const RunOptions& options)
    : Emitter(module.context()),
      module_(module),
      run_(module, options),
      draft_(module),
      transaction_(std::make_unique<Transaction>(*this, module, run_, draft_)) {
}

Rewriter::~Rewriter() = default;

absl::Status Rewriter::Run(const Pass& pass) {
  run_.BeginPass(pass);
  const int64_t before = rewrite_count();
  absl::Status status = pass.Run(*this);
  Begin(nullptr);
  status.Update(transaction_->checks.TakeFailure());
  // What a pass makes of being stopped is beside the point.
  const absl::Status stop = run_.EndPass(pass);
  if (run_.works_in_place() && rewrite_count() != before &&
      !pass.leaves_no_hazards()) {
    Placer placer(*this);
    InsertCopies(placer);
    status.Update(placer.status());
  }
  // The next pass must see the stage that another pipeline would.
  const Stage shown = std::max(run_.options().stage, module_.stage());
  if (shown < stage()) module_.MarkAsLaidOut();
  run_.AdvanceTo(shown);
  return stop.ok() ? status : stop;
}

InstructionIndex& IndexOf(Rewriter& rewriter) {
  rewriter.Begin(nullptr);
  return rewriter.pass_context().index();
}

bool Rewriter::Replace(Instruction* replacement, Instructions matched) {
  if (!transaction_->checks.FollowsFromItsValue(root(), matched))
    return Refuse();
  return ReplaceUnguarded(replacement, WithoutConstants(matched));
}

bool Rewriter::ReplaceUnguarded(Instruction* replacement,
                                Instructions absorbed) {
  if (replacement == root() ||
      !IsWellFormed(root()->shape(), replacement->shape()))
    return Refuse();
  transaction_->DropUnused({replacement});
  if (!transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.MayReplace(replacement, absorbed))
    return Refuse();

  transaction_->Announce();
  transaction_->annotator.Commit(absorbed);
  transaction_->annotator.TakePlaceOf(root(), replacement);
  transaction_->annotator.AccountForRoot(replacement, absorbed);
  transaction_->Redirect(root(), replacement);
  Instruction* const start = transaction_->checks.AbsorbedStart(absorbed);
  transaction_->eraser.Erase(root(), absorbed);
  if (start != nullptr && !start->is_erased())
    transaction_->eraser.Erase(start, absorbed);
  if (transaction_->eraser.IsDead(replacement))
    transaction_->eraser.Erase(replacement);
  transaction_->Finish();
  return true;
}

bool Rewriter::ReplaceElements(Instruction* replacement, Dims new_indices) {
  for (const Instruction* user : root()->users()) {
    const int64_t index = user->is(Opcode::kGetTupleElement)
                              ? new_indices[user->Get(field::kTupleIndex)]
                              : -1;
    const bool exists = index >= 0 &&
                        index < std::ssize(replacement->shape().elements()) &&
                        !root()->is_root();
    if (!exists)
      ReportError(Internal(user->name(), " needs what ", replacement->shape(),
                           " lacks"));
    const Shape element =
        exists ? replacement->shape().element(index) : user->shape();
    if (!IsWellFormed(user->shape(), element)) return Refuse();
    if (layouts_fixed() && element != user->shape())
      return transaction_->checks.Deny(kLayout, user) || Refuse();
  }
  transaction_->DropUnused({replacement});
  if (root()->has_control_edges())
    return transaction_->checks.Deny(kOrder, root()) || Refuse();
  // A tuple's sharding lists its elements.
  if (root()->sharding().is_tuple())
    return transaction_->checks.Deny(kSharding, root()) || Refuse();
  if (!transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.MayRemove(root(), root()) ||
      !transaction_->checks.KeepsShardings(replacement, {}) ||
      !transaction_->checks.MayCommit(replacement))
    return Refuse();

  transaction_->Announce();
  transaction_->annotator.Commit({});
  if (draft_.IsTentative(replacement) && HasOrigin(root())) {
    transaction_->annotator.GiveOrigin(
        replacement,
        OriginOfElements(root(), replacement->shape(), new_indices));
  }
  transaction_->annotator.AccountForRoot(replacement, {});
  for (Instruction* user : root()->users()) {
    module_.SetProperties(
        user,
        PropertiesBuilder(context(), user->properties())
            .Set(field::kTupleIndex, new_indices[user->Get(field::kTupleIndex)])
            .Build());
  }
  transaction_->Redirect(root(), replacement);
  transaction_->eraser.Erase(root());
  transaction_->Finish();
  return true;
}

bool Rewriter::ReplaceOperand(size_t index, Instruction* value) {
  Instruction* old_value = root()->operand(index);
  if (value == old_value || !IsWellFormed(old_value->shape(), value->shape()))
    return Refuse();
  transaction_->DropUnused({value});
  if (layouts_fixed() && value->shape() != old_value->shape())
    return transaction_->checks.Deny(kLayout, old_value) || Refuse();
  if (!transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.MayCommit(nullptr))
    return Refuse();
  transaction_->Announce();
  transaction_->annotator.Commit({});
  module_.SetOperand(root(), index, value);
  run_.Journal(root());
  transaction_->eraser.Release(old_value);
  transaction_->eraser.EraseReleased();
  transaction_->Finish();
  return true;
}

bool Rewriter::ReplaceCallee(size_t index, Computation* callee) {
  if (transaction_->checks.IsKeptForBuffers(root()))
    return transaction_->checks.Deny(kBuffers, root()) || Refuse();
  if (callee == root()->callee(index) ||
      !IsWellFormed(root()->callee(index)->root()->shape(),
                    callee->root()->shape()) ||
      !transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.MayCommit(nullptr))
    return Refuse();
  transaction_->Announce();
  transaction_->annotator.Commit({});
  transaction_->SetCallee(root(), index, callee);
  transaction_->Finish();
  return true;
}

bool Rewriter::ReplaceProperties(Properties properties) {
  Refuse();
  if (properties == root()->properties() ||
      !transaction_->checks.IsWithinLimit(root()))
    return false;
  transaction_->Announce();
  module_.SetProperties(root(), properties);
  run_.Journal(root());
  return true;
}

bool Rewriter::EraseIfDead(Instruction* instruction) {
  Begin(instruction, draft_.rule());
  if (!transaction_->eraser.IsDead(instruction) ||
      !transaction_->checks.IsWithinLimit(root()))
    return false;
  transaction_->Announce();
  transaction_->eraser.Erase(instruction);
  return true;
}

bool Rewriter::EraseIfDead(Computation* computation) {
  Begin(nullptr);
  if (!transaction_->eraser.IsDead(computation) ||
      !transaction_->checks.IsWithinLimit(computation->root()))
    return false;
  run_.Announce(draft_.rule(), computation->root());
  transaction_->eraser.Release(computation);
  transaction_->eraser.EraseReleased();
  return true;
}

bool Rewriter::MayAbsorb(const Instruction* root, Instructions absorbed) {
  return transaction_->checks.MayAbsorb(root, absorbed);
}

bool Rewriter::MayInline(const Instruction* caller) {
  if (ChangesSizesOfArguments(caller))
    return transaction_->checks.Deny(caller, Refusal::Reason::kLayout, caller);
  return transaction_->checks.MayInline(caller);
}

bool Rewriter::MayEnter(const Instruction* value, const Instruction* caller) {
  return transaction_->checks.MayEnter(value, caller);
}

Instruction* Rewriter::Add(const InstructionSpec& spec) {
  return draft_.Add(spec);
}

bool Rewriter::IsWellFormed(Shape wanted, Shape given) {
  if (!Compatible(wanted, given)) {
    if (status().ok() && DifferInWhatIsDynamic(wanted, given))
      return transaction_->checks.Deny(Refusal::Reason::kLayout, root());
    ReportError(Internal(given, " cannot take the place of ", wanted));
  }
  return status().ok() || transaction_->checks.RejectIllFormed(status());
}

bool Rewriter::Refuse() {
  draft_.Undo();
  ClearError();
  return false;
}

}  // namespace hlopipe
