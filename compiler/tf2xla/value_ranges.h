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
#include <vector>

#include "hlo/builder/constant_evaluator.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/literal.h"

namespace hlopipe::internal {

// Both ends belong to it. An end is infinite where nothing but the width of a
// type of 32 bits or more limits the number. A float may also be NaN.
struct Range {
  friend bool operator==(Range, Range) = default;

  bool is_exact() const { return low == high; }

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// The least range that holds both.
Range Hull(Range a, Range b);
Range Intersection(Range a, Range b);

class ValueRanges {
 public:
  explicit ValueRanges(ConstantEvaluator& constants);
  ~ValueRanges();

  // Of all its elements.
  Range Of(XlaOp array);
  // Of each element of a small array of integers or predicates; none for
  // others.
  std::vector<Range> OfEach(XlaOp array);
  // What is added to the scalar integer `base` to give `sum`, perhaps wrapping
  // around. Nullopt unless that is how the two are related, within limits.
  std::optional<Range> Offset(XlaOp sum, XlaOp base);
  // Whether two scalar integers are sure to be equal.
  bool AreEqual(XlaOp a, XlaOp b);
  // The value of a small array of integers or predicates, if every run gives it
  // the same.
  std::optional<Literal> TryExact(XlaOp array);

  // Says what its operands do not tell of an array that has just been emitted,
  // such as the counter of a loop.
  void Assume(XlaOp array, Range range);
  // The same with a range for each element of a small array.
  void AssumeEach(XlaOp array, std::vector<Range> ranges);
  // Whether any answer rests on what is known of the array. Until one does, an
  // assumption replaces the earlier one.
  bool HasUsed(XlaOp array) const;

 private:
  class Analysis;

  const std::unique_ptr<Analysis> analysis_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VALUE_RANGES_H_
