#include "passes/core/reorder.h"

#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/base/errors.h"
#include "passes/core/instruction_index.h"

namespace hlopipe {
namespace {

using InstructionSet = absl::flat_hash_set<const Instruction*>;

}  // namespace

std::vector<Instruction*> StretchOf(Transaction& transaction,
                                    Instructions instructions) {
  for (const Instruction* instruction : instructions) {
    if (instruction->is_erased() ||
        instruction->parent() != instructions[0]->parent()) {
      transaction.checks.Fail(Internal(instruction->name(), " is not in ",
                                       instructions[0]->parent()->name()));
      return {};
    }
  }
  // Instructions do not know their positions, so the search goes both ways.
  InstructionSet missing(instructions.begin(), instructions.end());
  Instruction *first = instructions[0], *last = first;
  missing.erase(first);
  for (Instruction *back = first, *forth = last; !missing.empty();) {
    if (back != nullptr) back = back->previous();
    if (forth != nullptr) forth = forth->next();
    if (missing.erase(back)) first = back;
    if (missing.erase(forth)) last = forth;
  }
  std::vector<Instruction*> stretch = {first};
  while (stretch.back() != last) stretch.push_back(stretch.back()->next());
  return stretch;
}

std::optional<std::vector<Instruction*>> ReadersToMove(Transaction& transaction,
                                                       Instructions old_values,
                                                       Instructions stretch) {
  InstructionSet dependent(old_values.begin(), old_values.end());
  const auto depends = [&](const Instruction* value) {
    return dependent.contains(value);
  };
  std::vector<Instruction*> readers;
  for (Instruction* instruction : stretch) {
    if (depends(instruction) ||
        (absl::c_none_of(instruction->operands(), depends) &&
         absl::c_none_of(instruction->control_predecessors(), depends)))
      continue;
    if (transaction.draft.IsTentative(instruction)) {
      transaction.checks.Deny(
          Refusal::Reason::kCycle,
          readers.empty() ? transaction.draft.root() : readers.front());
      return std::nullopt;
    }
    dependent.insert(instruction);
    readers.push_back(instruction);
  }
  return readers;
}

void MoveBehindRoot(Transaction& transaction, Instructions instructions) {
  if (instructions.empty()) return;
  Instruction* const next = transaction.draft.root()->next();
  for (Instruction* instruction : instructions)
    transaction.module.Move(instruction, next);
  transaction.run.index().Reordered(transaction.draft.root()->parent());
}

}  // namespace hlopipe
