// A view of a `while` whose state is a tuple that its condition and its body
// take apart and its body puts together, and the one way to rebuild such a
// loop.

#ifndef HLOPIPE_PASSES_CONTROL_FLOW_LOOP_H_
#define HLOPIPE_PASSES_CONTROL_FLOW_LOOP_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/control_flow.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

class Loop {
 public:
  // None if the loop has another form.
  static std::optional<Loop> Of(Instruction* instruction);

  Instruction* instruction() const { return instruction_; }
  Computation* condition() const { return WhileView(instruction_).condition(); }
  Computation* body() const { return WhileView(instruction_).body(); }
  int64_t size() const { return instruction_->shape().elements().size(); }

  // Null unless the loop's operand is a `tuple` instruction.
  Instruction* initial(int64_t element) const;
  // In the body: its value in the next iteration.
  Instruction* next(int64_t element) const {
    return body()->root()->operand(element);
  }
  bool IsPassedThrough(int64_t element) const {
    return ElementReadBy(next(element)) == element;
  }

  // If `instruction` reads an element of its computation's parameter, which
  // one.
  static std::optional<int64_t> ElementReadBy(const Instruction* instruction);

  // What some values depend on, over any number of iterations.
  struct Dependencies {
    std::vector<bool> elements;
    absl::flat_hash_set<uint32_t> instruction_ids;
  };
  // `values` are in the condition or in the body.
  Dependencies DependenciesOf(std::vector<const Instruction*> values) const;

 private:
  explicit Loop(Instruction* instruction) : instruction_(instruction) {}

  Instruction* instruction_;
};

// What becomes of a loop's state.
struct LoopEdit {
  // Keeps everything.
  explicit LoopEdit(const Loop& loop);

  // By element: itself to keep it, an earlier kept one that it always equals,
  // or kDropped.
  static constexpr int64_t kDropped = -1;
  std::vector<int64_t> source;
  // Dropped elements that keep their initial value, a constant or a broadcast
  // of one, which is copied into the loop.
  std::vector<bool> sunk;
  // Instructions of the body, each with a value from before the loop that takes
  // its place. They become new elements.
  std::vector<std::pair<const Instruction*, Instruction*>> hoisted;
};

// Whether the side effects of a loop or a conditional may have to wait for this
// input, read or not: it is or holds a token, or may come from another effect.
// Null stands for an input that cannot be told.
bool MayOrderEffects(const Instruction* input);

// Whether the loop says nothing about its elements that a rebuilt one would
// lose or make false.
bool MayRebuild(const Loop& loop, const Rewriter& rewriter);

// Ends the rewrite whose root is the loop. A dropped element that is used after
// the loop must still have its initial value there.
bool Rebuild(const Loop& loop, const LoopEdit& edit, Rewriter& rewriter);

// An element of the loop's operand, made anew if that is no `tuple`
// instruction.
Instruction* InitialValue(const Loop& loop, int64_t element,
                          Rewriter& rewriter);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CONTROL_FLOW_LOOP_H_
