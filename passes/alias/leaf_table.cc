#include "passes/alias/leaf_table.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hlopipe {

void LeafTable::Define(const Instruction* instruction, int32_t first) {
  MakeRoomFor(instruction);
  const size_t count = instruction->shape().leaf_count();
  ranges_[instruction->id()] = {numbers_.size(), count};
  for (size_t i = 0; i < count; ++i) numbers_.push_back(first++);
}

void LeafTable::MakeRoomFor(const Instruction* instruction) {
  if (instruction->id() >= ranges_.size())
    ranges_.resize(instruction->parent()->module().instruction_id_limit());
}

void LeafTable::PassOn(const Instruction* instruction) {
  MakeRoomFor(instruction);
  Range range = {numbers_.size(),
                 static_cast<size_t>(instruction->shape().leaf_count())};
  if (instruction->is(Opcode::kTuple)) {
    for (const Instruction* operand : instruction->operands()) {
      const Range part = ranges_[operand->id()];
      for (size_t i = 0; i < part.count; ++i)
        numbers_.push_back(numbers_[part.start + i]);
    }
  } else {
    range.start = ranges_[instruction->operand(0)->id()].start;
  }
  if (instruction->is(Opcode::kGetTupleElement)) {
    const Shape tuple = instruction->operand(0)->shape();
    const size_t element = instruction->Get(field::kTupleIndex);
    std::vector<size_t>& firsts =
        first_leaves_.try_emplace(tuple, 1, 0).first->second;
    while (firsts.size() <= element)
      firsts.push_back(firsts.back() +
                       tuple.element(firsts.size() - 1).leaf_count());
    range.start += firsts[element];
  }
  ranges_[instruction->id()] = range;
}

}  // namespace hlopipe
