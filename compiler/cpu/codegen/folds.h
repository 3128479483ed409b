// The operations that make each element in a number of steps: reductions, dots
// and convolutions.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_FOLDS_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_FOLDS_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "compiler/cpu/codegen/elements.h"

namespace hlopipe::cpu_internal {

struct Fold {
  LoopSite site;
  int64_t steps;
  // So many neighbours in the result read neighbours in memory. They can be
  // vectorized if the steps are the outer loop.
  int64_t width = 1;
  std::function<Values()> first;
  std::function<Values(const Index& position, const Index& step,
                       const Values& state)>
      next;
  // From the last state to the element. Without it they are the same.
  std::function<Values(const Values& state)> finish;

  // Few steps are written out, so that the loop around them is the innermost
  // and is vectorized.
  bool IsUnrolled() const { return steps <= (width > 1 ? 9 : 4); }
};

// It refers to `elements`.
std::optional<Fold> AsFold(Elements& elements, const Instruction* instruction);

// How many steps each element takes; 1 if it is no fold.
int64_t StepsOf(const Instruction* instruction);

Values RunFold(Indexer& indexer, const Fold& fold, const Index& position);

// A reduce-window that makes each element the fold of all up to it, or of all
// from it on.
struct Cumulative {
  int64_t dimension;
  bool backwards;
};
std::optional<Cumulative> AsCumulative(const Instruction* instruction);

// An element under a window.
struct WindowElement {
  Coordinates coordinates;
  Value exists;  // False in padding and in the holes of a dilation.
};

// The element at `offset` in the window whose result has the coordinates `at`,
// in an array of `sizes`.
WindowElement ElementOfWindow(Indexer& indexer,
                              absl::Span<const WindowDim> window, Dims sizes,
                              const Coordinates& at, const Coordinates& offset);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_FOLDS_H_
