#include "passes/core/instruction_index.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace {

// Whether adding or removing it may. A root comes and goes with its
// computation.
bool AffectsPostOrder(const Instruction* instruction) {
  return !instruction->callees().empty() || instruction->is_root();
}

}  // namespace

std::vector<Computation*> InstructionIndex::ComputationsInPostOrder() {
  if (post_order_.empty()) post_order_ = module_.ComputationsInPostOrder();
  return post_order_;
}

InstructionList InstructionIndex::Find(const Computation* computation,
                                       const OpcodeSet& opcodes) {
  const absl::Span<const uint32_t> ids = Ids(computation);
  // Without a branch, which would be mispredicted.
  auto found = std::make_unique_for_overwrite<Instruction*[]>(ids.size());
  size_t count = 0;
  for (const uint32_t id : ids) {
    found[count] = instructions_[id];
    count += opcodes.contains(opcodes_[id]);
  }
  return InstructionList(std::move(found), count);
}

absl::Span<const uint32_t> InstructionIndex::Ids(
    const Computation* computation) {
  if (computation->id() >= lists_.size())
    lists_.resize(module_.computation_id_limit());
  List& list = lists_[computation->id()];
  if (list.ids.size() != computation->size() || !list.added.empty())
    Update(computation, list);
  return list.ids;
}

void InstructionIndex::Add(Instruction* instruction) {
  if (AffectsPostOrder(instruction)) post_order_.clear();
  const uint32_t parent = instruction->parent()->id();
  if (parent < lists_.size() && !lists_[parent].ids.empty())
    lists_[parent].added.push_back(instruction);
}

void InstructionIndex::Remove(const Instruction* instruction) {
  if (AffectsPostOrder(instruction)) post_order_.clear();
  if (instruction->id() < states_.size())
    states_[instruction->id()] = State::kUnlisted;
}

void InstructionIndex::Reordered(const Computation* computation) {
  post_order_.clear();
  if (computation->id() < lists_.size()) lists_[computation->id()] = {};
}

// Reads only the new instructions and their neighbours.
void InstructionIndex::Update(const Computation* computation, List& list) {
  MakeRoom();
  std::vector<uint32_t> ids;
  ids.reserve(computation->size());
  if (list.ids.empty()) {
    for (Instruction* instruction : computation->instructions())
      Append(instruction, ids);
    list.ids = std::move(ids);
    return;
  }
  for (const Instruction* added : list.added) {
    const Instruction* next = added->is_erased() ? nullptr : added->next();
    if (next != nullptr && states_[next->id()] == State::kListed)
      states_[next->id()] = State::kListedAfterNewOnes;
  }
  for (const uint32_t id : list.ids) {
    if (states_[id] == State::kListedAfterNewOnes) {
      AppendNewOnesUpTo(instructions_[id]->previous(), ids);
      states_[id] = State::kListed;
    }
    if (states_[id] == State::kListed) ids.push_back(id);
  }
  AppendNewOnesUpTo(computation->last(), ids);
  list = {std::move(ids)};
}

void InstructionIndex::MakeRoom() {
  const size_t id_limit = module_.instruction_id_limit();
  if (id_limit <= states_.size()) return;
  // Doubling would waste memory, and the first size is near the last.
  const size_t size = id_limit + id_limit / 4;
  instructions_.resize(size);
  opcodes_.resize(size);
  states_.resize(size, State::kUnlisted);
}

void InstructionIndex::AppendNewOnesUpTo(Instruction* last,
                                         std::vector<uint32_t>& ids) {
  const size_t start = ids.size();
  for (; last != nullptr && states_[last->id()] == State::kUnlisted;
       last = last->previous())
    Append(last, ids);
  std::reverse(ids.begin() + start, ids.end());
}

void InstructionIndex::Append(Instruction* instruction,
                              std::vector<uint32_t>& ids) {
  const uint32_t id = instruction->id();
  instructions_[id] = instruction;
  opcodes_[id] = instruction->opcode();
  states_[id] = State::kListed;
  ids.push_back(id);
}

}  // namespace hlopipe
