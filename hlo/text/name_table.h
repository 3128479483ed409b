// Finds the instructions of one computation by name.
//
// In a large computation every new name misses the cache, which made a general
// hash map the parser's largest cost. Many programs give each instruction of a
// module a number of its own, and those are filed under that number, beside
// their neighbours. The others go to a hash table whose slot is one word, and
// which grows without reading a name again.

#ifndef HLOPIPE_HLO_TEXT_NAME_TABLE_H_
#define HLOPIPE_HLO_TEXT_NAME_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/hash/hash.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/names.h"

namespace hlopipe::text_internal {

class NameTable {
 public:
  // Numbers below `limit` may be filed directly, at a word for each.
  void AllowNumbersBelow(uint32_t limit) { number_limit_ = limit; }

  // Takes time only for a small table, however large it was.
  void Begin(const Computation* computation);

  // Returns what Insert needs, and fetches the slot meanwhile.
  uint32_t Prepare(NameParts name) const {
    if (IsFiledByNumber(name)) return 0;
    const uint32_t hash = Hash(name);
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    return hash;
  }

  // False if the name is taken.
  bool Insert(NameParts name, uint32_t hash, Instruction* instruction) {
    last_ = instruction;
    if (!IsFiledByNumber(name)) return InsertHashed(name, hash, instruction);
    if (name.number >= numbered_.size()) MakeRoomFor(name.number);
    Instruction*& slot = numbered_[name.number];
    if (IsCurrent(slot)) return StopFilingByNumber(instruction);
    slot = instruction;
    return true;
  }

  // Null if there is none.
  Instruction* Find(NameParts name) const {
    // Most instructions use the one before them.
    if (last_ != nullptr && NameOf(last_) == name) return last_;
    if (!IsFiledByNumber(name)) {
      const Slot slot = slots_[Probe(Hash(name), name)];
      return slot.number == 0 ? nullptr : hashed_[slot.number - 1];
    }
    if (name.number >= numbered_.size()) return nullptr;
    Instruction* const found = numbered_[name.number];
    return IsCurrent(found) && NameOf(found) == name ? found : nullptr;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = 0;  // In `hashed_`, from 1; 0 if the slot is free.
  };

  static uint32_t Hash(NameParts name) {
    constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    return (absl::HashOf(name.stem) + name.number) * kOddMultiplier >> 32;
  }

  NameParts NameOf(const Instruction* instruction) const {
    return module_->NameOf(instruction);
  }
  bool IsFiledByNumber(NameParts name) const {
    return name.number < number_limit_;
  }
  bool IsCurrent(const Instruction* instruction) const {
    return instruction != nullptr && instruction->parent() == computation_;
  }

  // The slot that has the name, or else the free one where it belongs.
  size_t Probe(uint32_t hash, NameParts name) const {
    for (size_t i = hash;; ++i) {
      i &= slots_.size() - 1;
      const Slot slot = slots_[i];
      if (slot.number == 0 ||
          (slot.hash == hash && NameOf(hashed_[slot.number - 1]) == name))
        return i;
    }
  }

  bool InsertHashed(NameParts name, uint32_t hash, Instruction* instruction) {
    Slot& slot = slots_[Probe(hash, name)];
    if (slot.number != 0) return false;
    hashed_.push_back(instruction);
    slot = {hash, static_cast<uint32_t>(hashed_.size())};
    if (2 * hashed_.size() > slots_.size()) Grow();
    return true;
  }

  void Grow();
  void MakeRoomFor(uint32_t number);
  // The number of `instruction` is taken. Returns whether its name is free.
  bool StopFilingByNumber(Instruction* instruction);

  const Module* module_ = nullptr;
  const Computation* computation_ = nullptr;
  Instruction* last_ = nullptr;
  uint32_t number_limit_ = 0;
  std::vector<Instruction*> numbered_;  // Those of earlier computations too.
  std::vector<Instruction*> hashed_;
  std::vector<Slot> slots_;  // A power of two of them, at most half in use.
};

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_NAME_TABLE_H_
