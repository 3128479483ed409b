#include "hlo/eval/plan.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace hlopipe::eval_internal {
namespace {

bool MayHaveEffect(const Instruction* instruction) {
  return instruction->has_own_side_effect() ||
         CallsOnArrays(instruction->opcode());
}

}  // namespace

// Walks backwards, so that the first read that it meets is a value's last, and
// a slot is free again once it passes the value's definition.
Plan::Plan(const Computation* computation)
    : num_slots(computation->parameters().size()) {
  absl::flat_hash_map<uint32_t, uint32_t> live;
  std::vector<uint32_t> free_slots;
  const auto read = [&](const Instruction* value) -> Read {
    const auto [entry, is_last] = live.try_emplace(value->id(), 0);
    if (!is_last) return {entry->second, false};
    if (value->is(Opcode::kParameter)) {
      entry->second = value->Get(field::kParameterNumber);
    } else if (free_slots.empty()) {
      entry->second = num_slots++;
    } else {
      entry->second = free_slots.back();
      free_slots.pop_back();
    }
    return {entry->second, true};
  };
  root_slot = read(computation->root()).slot;
  for (const Instruction* instruction = computation->last();
       instruction != nullptr; instruction = instruction->previous()) {
    if (!live.contains(instruction->id()) && !MayHaveEffect(instruction))
      continue;
    const uint32_t slot = read(instruction).slot;
    live.erase(instruction->id());
    if (!instruction->is(Opcode::kParameter)) free_slots.push_back(slot);
    const uint32_t first_read = reads.size();
    steps.push_back({instruction, slot, first_read});
    reads.resize(first_read + instruction->num_operands());
    for (size_t i = instruction->num_operands(); i-- > 0;)
      reads[first_read + i] = read(instruction->operand(i));
  }
}

}  // namespace hlopipe::eval_internal
