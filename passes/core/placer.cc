#include "passes/core/placer.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "passes/core/instruction_index.h"
#include "passes/core/layout_needs.h"
#include "passes/core/target.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Opcode;

constexpr std::string_view kInsertCopy = "insert-copy";

absl::Status CheckCopy(const Instruction* copy, const Rewriter& rewriter) {
  const Target* target = rewriter.target();
  if (target == nullptr) return absl::OkStatus();
  const std::optional<Illegality> why = target->WhyIllegal(copy);
  if (!why && HasLayoutsThatTargetNeeds(copy, *target)) return absl::OkStatus();
  return AtInstruction(
      Unimplemented(
          "a value of the shape ", copy->shape(), " must be copied for ",
          rewriter.root()->name(), ", but ",
          why ? why->ToString() : "the target needs other layouts for a copy"),
      rewriter.root());
}

}  // namespace

absl::Status PlacingPass::Run(Rewriter& rewriter) const {
  Placer placer(rewriter);
  absl::Status status = Place(placer);
  status.Update(placer.status());
  return status;
}

Placer::Placer(Rewriter& rewriter)
    : transaction_(*rewriter.transaction_), rewriter_(rewriter) {}

bool Placer::MayBegin() {
  return !transaction_.run.AllowsNoMoreRewrites() &&
         transaction_.run.unknown_buffer_use() == nullptr;
}

void Placer::SetShape(Instruction* instruction, Shape shape) {
  if (shape == instruction->shape()) return;
  transaction_.module.SetShape(instruction, shape);
  transaction_.run.Journal(instruction);
}

void Placer::FollowOperands(Instruction* instruction) {
  SetShape(instruction,
           ForwardsOperand(instruction->opcode())
               ? instruction->operand(0)->shape()
               : WithOperandLayouts(rewriter_.context(), instruction->spec()));
}

Instruction* Placer::CopyOperand(Instruction* user, size_t index, Shape wanted,
                                 Leaves leaves) {
  Instruction* old_value = user->operand(index);
  if (wanted == old_value->shape() && leaves.empty()) return old_value;
  Begin(user, kInsertCopy);
  Instruction* value = WithCopies(old_value, wanted, 0, leaves);
  Commit();
  transaction_.module.SetOperand(user, index, value);
  Finish(old_value);
  return value;
}

void Placer::CopyResult(Instruction* instruction, Shape wanted, Leaves leaves) {
  if (wanted == instruction->shape() && leaves.empty()) return;
  std::vector<std::pair<Instruction*, size_t>> uses;
  for (const Use* use = instruction->first_use(); use; use = use->next())
    uses.emplace_back(use->user(), use->operand_index());
  Begin(instruction, kInsertCopy);
  Instruction* const next = instruction->next();
  Instruction* value = WithCopies(instruction, wanted, 0, leaves);
  for (const Tentative& made : transaction_.draft.tentatives())
    transaction_.module.Move(made.instruction, next);
  Commit();
  for (const auto& [user, index] : uses) {
    transaction_.module.SetOperand(user, index, value);
    transaction_.run.Journal(user);
  }
  if (instruction->is_root())
    transaction_.module.SetRoot(instruction->parent(), value);
  Finish(instruction);
}

std::vector<Instruction*> Placer::CopyRoot(Computation* computation,
                                           Shape wanted, Leaves leaves) {
  Instruction* old_root = computation->root();
  if (wanted == old_root->shape() && leaves.empty()) return {};
  Begin(old_root, kInsertCopy);
  // At the end of the list, since a reader may stand behind the root.
  Instruction* root = transaction_.draft.AppendTo(
      computation, [&] { return WithCopies(old_root, wanted, 0, leaves); });
  Commit();
  transaction_.module.SetRoot(computation, root);
  Finish(old_root);
  return std::move(copies_);
}

Instruction* Placer::Recompute(Instruction* user, size_t index,
                               Instructions recipe, Shape shape,
                               Copies& copies) {
  Begin(user, "recompute");
  absl::InlinedVector<Instruction*, 4> operands;
  for (Instruction* original : recipe) {
    operands.clear();
    for (Instruction* operand : original->operands()) {
      const auto copy = copies.find(operand);
      operands.push_back(copy == copies.end() ? operand : copy->second);
    }
    copies[original] = rewriter_.Copy(original, operands);
  }
  Instruction* old_value = user->operand(index);
  Instruction* value = copies.at(old_value);
  transaction_.module.SetShape(value, shape);
  Commit();
  transaction_.module.SetOperand(user, index, value);
  Finish(old_value);
  return value;
}

void Placer::ShareOperand(Instruction* user, size_t index, Instruction* value) {
  Begin(user, "share-copy");
  Instruction* old_value = user->operand(index);
  Commit();
  transaction_.module.SetOperand(user, index, value);
  Finish(old_value);
}

void Placer::Reorder(Computation* computation, Instructions order) {
  Begin(computation->root(), "reorder");
  Instruction* next = computation->first();
  bool changed = false;
  for (Instruction* instruction : order) {
    if (instruction == next) {
      next = next->next();
    } else {
      transaction_.module.Move(instruction, next);
      changed = true;
    }
  }
  if (!changed) return;
  transaction_.run.index().Reordered(computation);
  transaction_.Announce();
}

void Placer::AddControlEdge(Instruction* first, Instruction* second) {
  transaction_.module.AddControlEdge(first, second);
  transaction_.run.Journal(first);
  transaction_.run.Journal(second);
}

void Placer::FixLayouts() {
  Begin(module().entry()->root(), {});
  transaction_.Announce();
  transaction_.module.MarkAsLaidOut();
  transaction_.run.AdvanceTo(Stage::kLaidOut);
}

void Placer::AliasDonors(absl::Span<const InputOutputAlias> aliases) {
  ModuleConfig& config = transaction_.module.mutable_config();
  absl::flat_hash_set<std::pair<int64_t, ShapeIndex>> aliased;
  for (const InputOutputAlias& alias : aliases) {
    config.aliases.push_back(alias);
    aliased.emplace(alias.parameter, alias.parameter_index);
  }
  std::erase_if(config.donors, [&](const BufferDonor& donor) {
    return aliased.contains({donor.parameter, donor.parameter_index});
  });
}

void Placer::AdvanceTo(BufferStage stage) {
  if (module().buffer_stage() >= stage) return;
  Begin(module().entry()->root(), {});
  transaction_.Announce();
  transaction_.module.AdvanceBufferStage(stage);
}

void Placer::Begin(Instruction* root, std::string_view rule) {
  rewriter_.Begin(root, rule);
  copies_.clear();
}

void Placer::Commit() {
  transaction_.Announce();
  transaction_.annotator.Commit({});
}

void Placer::Finish(Instruction* old_value) {
  transaction_.run.Journal(rewriter_.root());
  transaction_.eraser.Release(old_value);
  transaction_.eraser.EraseReleased();
  transaction_.Finish();
}

// The leaves of `value` count from `first`.
Instruction* Placer::WithCopies(Instruction* value, Shape wanted, int64_t first,
                                Leaves leaves) {
  const Shape shape = value->shape();
  const auto next = absl::c_lower_bound(leaves, first);
  if (shape == wanted &&
      (next == leaves.end() || *next >= first + shape.leaf_count()))
    return value;
  if (!shape.is_tuple()) {
    Instruction* copy = transaction_.draft.Add({kCopy, wanted, {value}});
    status_.Update(CheckCopy(copy, rewriter_));
    return copies_.emplace_back(copy);
  }
  const bool is_replaced = value->is(kTuple) && !value->has_control_edges();
  std::vector<Instruction*> elements;
  for (size_t i = 0; i < shape.elements().size(); ++i) {
    elements.push_back(WithCopies(
        is_replaced ? value->operand(i) : rewriter_.GetTupleElement(value, i),
        wanted.element(i), first, leaves));
    first += shape.element(i).leaf_count();
  }
  if (!is_replaced) return rewriter_.Tuple(elements);
  Instruction* tuple = rewriter_.Copy(value, elements);
  transaction_.module.SetShape(tuple, wanted);
  return tuple;
}

}  // namespace hlopipe
