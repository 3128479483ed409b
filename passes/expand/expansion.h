// What the expansions of this folder are written with: a builder, the target's
// answers, loops, and the root's computations applied to whole arrays.
//
//     bool Clamp(Expansion& e) {
//       return e.Finish({Min(Max(e.Operand(0), e.Operand(1)), e.Operand(2))});
//     }
//     constexpr RuleDefinition kClamp = {..., .rewrite = Expand<Clamp>};
//
// An opcode may have several expansions. They are listed from the cheapest, and
// all but the last decline where they would cost too much.

#ifndef HLOPIPE_PASSES_EXPAND_EXPANSION_H_
#define HLOPIPE_PASSES_EXPAND_EXPANSION_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/builder/helpers.h"  // IWYU pragma: export
#include "hlo/builder/ops.h"      // IWYU pragma: export
#include "hlo/ir/dim_lists.h"     // IWYU pragma: export
#include "passes/builder/rewrite_builder.h"
#include "passes/expand/index.h"      // IWYU pragma: export
#include "passes/rules/definition.h"  // IWYU pragma: export

namespace hlopipe {

using XlaOpVector = std::vector<XlaOp>;

class Expansion {
 public:
  // It must have static sizes that can be multiplied without overflow, and
  // callees that may run any number of times.
  static bool Suits(const Instruction* root, const Rewriter& rewriter);

  explicit Expansion(Rewriter& rewriter)
      : rewriter_(rewriter), builder_(rewriter) {}

  Instruction* root() const { return rewriter_.root(); }
  XlaBuilder* builder() { return &builder_; }
  XlaOp Operand(size_t index) { return builder_.Operand(index); }
  XlaOpVector Operands() { return builder_.Operands(); }
  // The root's shapes: the elements of a tuple, or the one array.
  std::vector<Shape> results() const;
  // The operands from `first` on, one for each result and in its type. Floats
  // may differ in precision.
  XlaOpVector OperandsLikeResults(size_t first);

  // --- The target. Without one the answers are yes.

  bool Has(Opcode opcode) const;
  // Whether it has the opcode of `value` in that form, whatever the types.
  bool Accepts(XlaOp value) const;

  // How many elements an intermediate array should have at most.
  int64_t room() const;

  // --- Making.

  // A dot with the root's precision.
  XlaOp Dot(XlaOp lhs, XlaOp rhs, const DotDimensionNumbers& numbers,
            ElementType type) const;

  // The results of a callee of the root. Its instructions are copied, in the
  // root's scope.
  XlaOpVector Call(const Computation* callee, XlaOps arguments);
  // The same for a callee on scalars, and each element of arrays that have
  // equal dimensions.
  XlaOpVector Apply(const Computation* callee, XlaOps arguments);

  struct Loop {
    std::string_view name;
    int64_t trips;
    XlaOpVector inputs;
    XlaOpVector state;
    // A target without `while` gets many more unrolled.
    int64_t unroll_up_to = 1;
  };
  // Returns the last state. `step` gives the next one, and may use no other
  // values than those that it is given.
  XlaOpVector Repeat(
      const Loop& loop,
      absl::FunctionRef<XlaOpVector(Index trip, XlaOps inputs, XlaOps state)>
          step);
  // An array of `shape` whose making takes `cost` elements for each index of
  // `dimension`. `part` makes as many of those at a time as there is room for.
  XlaOp InParts(
      Shape shape, int64_t dimension, double cost, XlaOps inputs,
      absl::FunctionRef<XlaOp(Index start, int64_t size, XlaOps)> part);

  // --- Ending the rewrite.

  // They are converted to the root's types.
  bool Finish(XlaOps values);
  bool FinishWithZeros();

 private:
  XlaOpVector ApplyInLoop(const Computation* callee, XlaOps arguments);

  Rewriter& rewriter_;
  RewriteBuilder builder_;
};

template <bool (*kExpand)(Expansion&)>
bool Expand(Instruction* root, Rewriter& rewriter) {
  if (!Expansion::Suits(root, rewriter)) return false;
  Expansion expansion(rewriter);
  return kExpand(expansion);
}

XlaOpVector JoinOps(XlaOps first, XlaOps second);
// The elements of a tuple, or the one array.
XlaOpVector Unpack(XlaOp value);
// The type in which partial sums of that type lose nothing that matters.
ElementType AccumulatorType(ElementType type);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_EXPANSION_H_
