// What becomes of an instruction that reads or yields arrays of dynamic size.
// The dimension map says which sizes are shared and pass through. A rule does
// the rest for its opcode: it masks, moves elements, and works out new sizes.

#ifndef HLOPIPE_PASSES_DYNAMIC_RULES_H_
#define HLOPIPE_PASSES_DYNAMIC_RULES_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/dynamic_sizes.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/dynamic/padded.h"

namespace hlopipe::dynamic_internal {

// The instruction at hand. None of its operands is a tuple.
struct Site {
  // The instruction as `spec` has it, on the arrays of `operands`.
  XlaOp Copy() const;
  // The same with other operands, and perhaps another callee. The shape is
  // inferred where it can be.
  XlaOp CopyWith(XlaOps arrays, const XlaComputation& callee = {}) const;
  std::vector<XlaOp> Arrays() const;
  template <typename T>
  void Set(FieldKey<T> key, const std::type_identity_t<T>& value) {
    spec.properties = PropertiesBuilder(builder.context(), spec.properties)
                          .Set(key, value)
                          .Build();
  }

  // The dynamic dimensions of that operand whose factor is of that kind.
  DimVector DynamicDims(size_t operand, FactorKind kind) const;
  // Fails if one of those dimensions is dynamic.
  absl::Status ExpectStatic(size_t operand, Dims dims) const;
  // The same for those of all operands that have a factor of that kind.
  absl::Status ExpectStatic(FactorKind kind) const;

  // The first `count` elements of a tuple, as the old instruction has them: one
  // array, or a tuple.
  XlaOp FirstResults(XlaOp tuple, size_t count) const;

  Instruction* old;
  InstructionSpec spec;  // With the new callees, and the shape at its bounds.
  Rewriter& rewriter;
  RewriteBuilder& builder;
  std::vector<Padded> operands;
  // For each leaf of the result. A rule finds the shared sizes already there.
  std::vector<Sizes> results;
  std::vector<SharedSize> shared;
};

// The result at its bounds, or why it cannot be had.
using XlaOpOr = absl::StatusOr<XlaOp>;

// Chooses the rule, and applies it.
XlaOpOr PadInstruction(Site& site);

// movement.cc
XlaOpOr PadConcatenate(Site& site);
XlaOpOr PadPad(Site& site);
XlaOpOr PadReshape(Site& site);
XlaOpOr PadDynamicReshape(Site& site);
XlaOpOr PadReverse(Site& site);
XlaOpOr PadSlice(Site& site);

// indexing.cc
XlaOpOr PadDynamicSlice(Site& site);
XlaOpOr PadDynamicUpdateSlice(Site& site);
XlaOpOr PadGather(Site& site);
XlaOpOr PadScatter(Site& site);

// folds.cc
XlaOpOr PadReduce(Site& site);
XlaOpOr PadReduceWindow(Site& site);
XlaOpOr PadSelectAndScatter(Site& site);
XlaOpOr PadSort(Site& site);
XlaOpOr PadTopK(Site& site);
// A copy of a reduce, a reduce-window or a scatter whose reducer skips the
// padding in `dims` of the terms, which are the operands from `first_term` on.
XlaOp FoldRealTerms(Site& site, size_t first_term, Dims dims);

// math.cc
XlaOpOr PadBatchNorm(Site& site);
XlaOpOr PadConvolution(Site& site);
XlaOpOr PadDot(Site& site);
XlaOpOr PadFft(Site& site);
XlaOpOr PadMatrixOperation(Site& site);

// collectives.cc
XlaOpOr PadAllGather(Site& site);
XlaOpOr PadAllGatherStart(Site& site);
XlaOpOr PadAllToAll(Site& site);
XlaOpOr PadReduceScatter(Site& site);

}  // namespace hlopipe::dynamic_internal

#endif  // HLOPIPE_PASSES_DYNAMIC_RULES_H_
