// The lists of the computations again, as arrays. To follow the links of a
// large computation waits for memory at every step; here a pass finds the
// opcodes that it wants without reading the other instructions, and can fetch
// ahead. The Rewriter keeps it up to date as it edits.
//
//   for (Instruction* sort : IndexOf(rewriter).Find(body, {Opcode::kSort})) ...

#ifndef HLOPIPE_PASSES_CORE_INSTRUCTION_INDEX_H_
#define HLOPIPE_PASSES_CORE_INSTRUCTION_INDEX_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

class Rewriter;

class OpcodeSet {
 public:
  constexpr OpcodeSet(std::initializer_list<Opcode> opcodes = {}) {
    for (Opcode opcode : opcodes) insert(opcode);
  }
  static constexpr OpcodeSet All() {
    OpcodeSet all;
    all.members_.fill(true);
    return all;
  }

  constexpr void insert(Opcode opcode) {
    members_[static_cast<int>(opcode)] = true;
  }
  constexpr bool contains(Opcode opcode) const {
    return members_[static_cast<int>(opcode)];
  }

 private:
  std::array<bool, kNumOpcodes> members_ = {};
};

// Instructions as they were found. A loop over them skips those that have been
// erased since, and finds each and its operands in the cache.
class InstructionList {
 public:
  struct Iterator {
    Instruction* operator*() const { return *current; }
    void operator++() {
      do {
        if (end - ++current > kRecordsAhead) FetchAhead(current);
      } while (current != end && (*current)->is_erased());
    }
    bool operator==(const Iterator&) const = default;

    Instruction* const* current;
    Instruction* const* end;
  };

  InstructionList(std::unique_ptr<Instruction*[]> storage, size_t size)
      : storage_(std::move(storage)), size_(size) {}

  Iterator begin() const { return {storage_.get(), storage_.get() + size_}; }
  Iterator end() const { return {begin().end, begin().end}; }

 private:
  static constexpr ptrdiff_t kRecordsAhead = 24;
  static constexpr ptrdiff_t kOperandsAhead = 10;

  static void FetchAhead(Instruction* const* current) {
    __builtin_prefetch(current[kRecordsAhead]);
    __builtin_prefetch(current[kRecordsAhead] + 1);  // Its operand list.
    const auto operands = current[kOperandsAhead]->operands();
    if (operands.empty()) return;
    __builtin_prefetch(operands.front());
    __builtin_prefetch(operands.back());
  }

  std::unique_ptr<Instruction*[]> storage_;
  size_t size_;
};

class InstructionIndex {
 public:
  explicit InstructionIndex(const Module& module) : module_(module) {}

  // As Module::ComputationsInPostOrder, which takes a walk over the callers.
  std::vector<Computation*> ComputationsInPostOrder();
  // Its instructions with those opcodes, in order.
  InstructionList Find(const Computation* computation,
                       const OpcodeSet& opcodes);
  // The ids of all of them, in order. Valid until the next question.
  absl::Span<const uint32_t> Ids(const Computation* computation);

  // --- For the Rewriter.

  void Add(Instruction* instruction);
  void Remove(const Instruction* instruction);
  void CalleeChanged() { post_order_.clear(); }
  void Reordered(const Computation* computation);

 private:
  enum class State : uint8_t { kUnlisted, kListed, kListedAfterNewOnes };

  struct List {
    std::vector<uint32_t> ids;
    std::vector<Instruction*> added;  // Since `ids` was brought up to date.
  };

  void Update(const Computation* computation, List& list);
  void MakeRoom();
  void AppendNewOnesUpTo(Instruction* last, std::vector<uint32_t>& ids);
  void Append(Instruction* instruction, std::vector<uint32_t>& ids);

  const Module& module_;
  std::vector<Computation*> post_order_;  // Empty until it is asked for.
  std::vector<List> lists_;               // By computation; likewise.
  // By instruction.
  std::vector<Instruction*> instructions_;
  std::vector<Opcode> opcodes_;
  std::vector<State> states_;
};

// Undoes what a rewrite left tentative, so it is not for use inside a rule.
InstructionIndex& IndexOf(Rewriter& rewriter);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_INSTRUCTION_INDEX_H_
