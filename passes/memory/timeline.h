// A program that works in place, as one list of steps, and the blocks of memory
// that it needs from when to when.
//
// The callees of a loop, a conditional or a call stand once in the list, behind
// their caller, which has another step after each of them. All arrays that lie
// in one place are one block: an update and its operand, the state of a loop, a
// result and the parameter that was donated to it. What is inside a fusion, a
// composite or a reducer has neither steps nor blocks.

#ifndef HLOPIPE_PASSES_MEMORY_TIMELINE_H_
#define HLOPIPE_PASSES_MEMORY_TIMELINE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/module.h"
#include "passes/alias/leaf_table.h"

namespace hlopipe {

struct Block {
  enum class Kind : uint8_t { kTemporary, kConstant, kSignature };

  // The first array in it.
  Instruction* definition;
  Shape shape;
  int64_t bytes;
  // The steps during which it must exist.
  int64_t first;
  int64_t last;
  int64_t reads = 0;
  int64_t writes = 0;
  Kind kind = Kind::kTemporary;
};

class Timeline {
 public:
  // `copy-insertion` must have run. The order of the instructions is taken as
  // the schedule. It describes the module as it is now.
  static absl::StatusOr<Timeline> Of(const Module& module);

  absl::Span<Instruction* const> steps() const { return steps_; }
  // Of a caller, the first of its steps.
  int64_t TimeOf(const Instruction* instruction) const {
    return times_[instruction->id()];
  }

  // By their first steps. A parameter's is 0, and so is that of a constant in
  // the main memory; a constant elsewhere is loaded in its turn.
  absl::Span<const Block> blocks() const { return blocks_; }
  // Indices into blocks(), for each leaf. A token has a block without bytes.
  absl::Span<const int32_t> BlocksOf(const Instruction* value) const {
    return leaves_[value];
  }

  // Calls `begin(block)` for those that begin at a step, then `step(time)`, and
  // then `end(block)` for those that end there.
  template <typename Begin, typename Step, typename End>
  void Sweep(Begin begin, Step step, End end) const {
    size_t begun = 0, ended = 0;
    for (int64_t time = 0; time < std::ssize(steps_); ++time) {
      while (begun < blocks_.size() && blocks_[begun].first == time)
        begin(static_cast<int32_t>(begun++));
      step(time);
      while (ended < by_last_.size() && blocks_[by_last_[ended]].last == time)
        end(by_last_[ended++]);
    }
  }

 private:
  class Builder;

  explicit Timeline(const Module& module)
      : times_(module.instruction_id_limit()), leaves_(module) {}

  std::vector<Instruction*> steps_;
  std::vector<int32_t> times_;  // By instruction.
  std::vector<Block> blocks_;
  std::vector<int32_t> by_last_;
  LeafTable leaves_;
};

// Whether its callees have steps of their own. A composite that has not been
// inlined is one operation of the chip.
inline bool HasNestedSteps(const Instruction* instruction) {
  return instruction->is(Opcode::kCall) ? !instruction->Get(field::kIsComposite)
                                        : IsControlFlow(instruction->opcode());
}

// With the padding of its tiles. A dynamic array has room for its bounds, and
// then four bytes for the size of each dimension.
int64_t BytesInMemory(Shape array);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_TIMELINE_H_
