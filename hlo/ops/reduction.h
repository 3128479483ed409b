// The view of a reduce or a reduce-window; see view.h.

#ifndef HLOPIPE_HLO_OPS_REDUCTION_H_
#define HLOPIPE_HLO_OPS_REDUCTION_H_

#include <cstddef>
#include <optional>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/view.h"

namespace hlopipe {

// The opcode of a computation that is just one commutative, associative
// operation on its two parameters.
inline std::optional<Opcode> ReducerOpcode(const Computation* reducer) {
  const Instruction* root = reducer->root();
  if (reducer->size() != 3 || reducer->parameters().size() != 2 ||
      !IsCommutative(root->opcode()) || !IsAssociative(root->opcode()) ||
      root->operand(0) == root->operand(1))
    return std::nullopt;
  return root->opcode();
}

class ReductionView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) {
    return opcode == Opcode::kReduce || opcode == Opcode::kReduceWindow;
  }

  // They all have the same dimensions, and each yields one result.
  absl::Span<Instruction* const> inputs() const {
    return instruction()->operands().first(count());
  }
  // A scalar for each input.
  absl::Span<Instruction* const> initial_values() const {
    return instruction()->operands().last(count());
  }
  Computation* reducer() const { return instruction()->callee(); }

  // Those of the inputs that the results have, in order. A reduce-window keeps
  // all, at other sizes.
  DimVector kept_dims() const {
    return OtherDims(inputs()[0]->shape().rank(), instruction()->dimensions());
  }

 private:
  size_t count() const { return instruction()->num_operands() / 2; }
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_REDUCTION_H_
