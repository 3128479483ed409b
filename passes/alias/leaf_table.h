// A number for each leaf of each instruction's value, such as that of its
// buffer. What only passes values on has the numbers of its operands.

#ifndef HLOPIPE_PASSES_ALIAS_LEAF_TABLE_H_
#define HLOPIPE_PASSES_ALIAS_LEAF_TABLE_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class LeafTable {
 public:
  explicit LeafTable(const Module& module)
      : ranges_(module.instruction_id_limit()) {}

  // Gives it the numbers from `first` on.
  void Define(const Instruction* instruction, int32_t first);
  // Gives it those of `source`, which has as many.
  void Share(const Instruction* instruction, const Instruction* source) {
    ranges_[instruction->id()] = ranges_[source->id()];
  }
  // For an instruction that PassesBuffersOn.
  void PassOn(const Instruction* instruction);

  // Empty if it was given none. Valid until the table grows.
  absl::Span<const int32_t> operator[](const Instruction* instruction) const {
    if (instruction->id() >= ranges_.size()) return {};
    const auto [start, count] = ranges_[instruction->id()];
    return {numbers_.data() + start, count};
  }

  // Replaces each number n by new_numbers[n].
  void Renumber(absl::Span<const int32_t> new_numbers) {
    for (int32_t& number : numbers_) number = new_numbers[number];
  }

 private:
  struct Range {
    size_t start = 0;
    size_t count = 0;
  };

  void MakeRoomFor(const Instruction* instruction);

  std::vector<Range> ranges_;  // By instruction, in numbers_.
  std::vector<int32_t> numbers_;
  // By tuple: the first leaf of each element.
  absl::flat_hash_map<Shape, std::vector<size_t>> first_leaves_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_LEAF_TABLE_H_
