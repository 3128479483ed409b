// Gives a rule or a pass the builder's vocabulary: the operations of
// hlo/builder/ops.h and helpers.h, and the decompositions of hlo/decompose.
//
//     // tan(x) => sin(x) / cos(x)
//     bool ExpandTan(Instruction* root, Rewriter& rewriter) {
//       RewriteBuilder builder(rewriter);
//       const XlaOp x = builder.Operand(0);
//       return rewriter.Replace(builder.InstructionOf(Sin(x) / Cos(x)));
//     }
//
// It is an XlaBuilder that emits through the Rewriter. So what it makes, loop
// bodies and reducers included, is tentative until the rewrite ends, and then
// gets its annotations from the attribute contract. Its first error is the
// Rewriter's, and makes the rewrite ill-formed.
//
// Make one for each rewrite, after `Begin`. It is an error to give it
// annotations or parameters of its own, to build it, or to emit with it inside
// the body of one of its computations, which gets a builder of its own.
// `CreateSubBuilder` works, but costs a copy that `BuildComputation` does not.

#ifndef HLOPIPE_PASSES_BUILDER_REWRITE_BUILDER_H_
#define HLOPIPE_PASSES_BUILDER_REWRITE_BUILDER_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

class Rewriter;

class RewriteBuilder final : public XlaBuilder {
 public:
  explicit RewriteBuilder(Rewriter& rewriter);

  // The operands of the rewrite's root. In a Conversion those are the old ones;
  // take the ValueOf the new ones instead.
  XlaOp Operand(size_t index);
  std::vector<XlaOp> Operands();
  // Any instruction that stands before the root, be it tentative or not.
  XlaOp ValueOf(Instruction* instruction);
  // A computation of the module, such as the root's reducer, to be called as it
  // is.
  static XlaComputation Callee(Computation* computation) {
    return Borrow(computation);
  }

  // For the Rewriter's methods. It is never null: for a value of another
  // builder, or an uninitialized one, the rewrite becomes ill-formed.
  Instruction* InstructionOf(XlaOp value);

  XlaComputation MakeComputation(std::string_view name,
                                 absl::Span<const Shape> parameters,
                                 Body body) override;

 private:
  absl::StatusOr<Computation*> Adopt(const XlaComputation& callee) override;
  absl::Status CheckOpen() const override;

  Rewriter& rewriter_;
  // The Rewriter is adding to a computation that this builder will call.
  bool is_making_callee_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_BUILDER_REWRITE_BUILDER_H_
