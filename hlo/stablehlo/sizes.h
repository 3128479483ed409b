// The sizes in a program with symbolic shapes. Such a program computes them as
// it does other values, from the shapes of its arguments:
//
//     %n = stablehlo.get_dimension_size %x, dim = 0
//     %dims = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
//     %y = stablehlo.dynamic_iota %dims, dim = 0
//
// They are imported like any others, evaluated where an op needs them, and
// erased in the end unless something else uses them.

#ifndef HLOPIPE_HLO_STABLEHLO_SIZES_H_
#define HLOPIPE_HLO_STABLEHLO_SIZES_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/builder/constant_evaluator.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

class Sizes {
 public:
  explicit Sizes(const mir::Tree& tree);

  // Whether some type has a `?` without a bound.
  bool is_symbolic() const { return is_symbolic_; }

  // The value of `x` if it is a few integers or preds that are known by now.
  std::optional<Literal> Known(XlaOp x);
  // Its elements. If they are not known, the error calls them `what`, and goes
  // to the builder.
  DimVector Ints(XlaOp x, std::string_view what);

  // The array shape `declared` with the sizes that `dims` holds. They must be
  // known unless it has them all.
  Shape WithDims(Shape declared, XlaOp dims);
  // Lets the result of a call be known if the callee's value `returned` is,
  // whatever else the call depends on.
  void NoteResult(XlaOp result, XlaOp returned);

  // Has Sweep erase `x` if nothing uses it, and then its operands likewise.
  // What is evaluated is released by itself.
  void Release(XlaOp x) { released_.push_back(x.instruction()); }
  // Call it when all is built but the entry, whose root this will be.
  void Sweep(XlaOp root, absl::FunctionRef<void(const Instruction*)> on_erase);

 private:
  const bool is_symbolic_;
  ConstantEvaluator constants_;
  std::vector<Instruction*> released_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_SIZES_H_
