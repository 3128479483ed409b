#include "hlo/text/name_table.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/names.h"

namespace hlopipe::text_internal {

void NameTable::Begin(const Computation* computation) {
  constexpr size_t kLeastSlots = 32;
  module_ = &computation->module();
  computation_ = computation;
  last_ = nullptr;
  hashed_.clear();
  slots_.assign(kLeastSlots, {});
}

void NameTable::Grow() {
  // In long steps while that wastes little memory.
  constexpr size_t kManySlots = 1 << 15;
  std::vector<Slot> grown(slots_.size() * (slots_.size() < kManySlots ? 4 : 2));
  const size_t mask = grown.size() - 1;
  for (const Slot slot : slots_) {
    if (slot.number == 0) continue;
    size_t i = slot.hash & mask;
    while (grown[i].number != 0) i = (i + 1) & mask;
    grown[i] = slot;
  }
  slots_ = std::move(grown);
}

void NameTable::MakeRoomFor(uint32_t number) {
  constexpr size_t kStep = 1024;
  // The limit is about eight times the number of lines. Growing would leave the
  // old copies behind as holes in the heap.
  numbered_.reserve(number_limit_ / 8);
  numbered_.resize(number + kStep);
}

bool NameTable::StopFilingByNumber(Instruction* instruction) {
  number_limit_ = 0;
  const auto insert = [&](Instruction* known) {
    return InsertHashed(NameOf(known), Hash(NameOf(known)), known);
  };
  for (Instruction* known : std::exchange(numbered_, {})) {
    if (IsCurrent(known)) insert(known);
  }
  return insert(instruction);
}

}  // namespace hlopipe::text_internal
