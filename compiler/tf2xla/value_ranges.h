// Tells what can be known at compile time of numbers that are not constant:
// between which limits they lie, and which of them are equal in every run.
//
//     n = reduce_sum(cast(mask))     in [0, 8], for a mask of 8
//     concat([[n], [3]])[1]          3
//     n + (10 - n)                   10
//
// That is where the bounds of dynamic sizes come from. Each instruction is
// looked at once, and only if an answer needs it. The ops are arrays of one
// builder and its sub-builders, which must outlive this.

#ifndef HLOPIPE_COMPILER_TF2XLA_VALUE_RANGES_H_
#define HLOPIPE_COMPILER_TF2XLA_VALUE_RANGES_H_

#include <limits>
#include <memory>
#include <optional>

#include "hlo/builder/constant_evaluator.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/literal.h"

namespace hlopipe::internal {

// Both ends belong to it. An end is infinite where nothing but the width of a
// type of 32 bits or more limits the number. A float may also be NaN.
struct Range {
  bool is_exact() const { return low == high; }

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

class ValueRanges {
 public:
  explicit ValueRanges(ConstantEvaluator& constants);
  ~ValueRanges();

  // Of all its elements.
  Range Of(XlaOp array);
  // Whether two scalar integers are sure to be equal.
  bool AreEqual(XlaOp a, XlaOp b);
  // The value of a small array of integers or predicates, if every run gives it
  // the same.
  std::optional<Literal> TryExact(XlaOp array);

  // Says what its operands do not tell of an array that has just been emitted,
  // such as the counter of a loop.
  void Assume(XlaOp array, Range range);

 private:
  class Analysis;

  const std::unique_ptr<Analysis> analysis_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VALUE_RANGES_H_
