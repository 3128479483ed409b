// Proves how much an iteration can make of a size or a counter `x`, from the
// instructions that compute its next value.
//
//     concat([v, v])                        2 * x
//     concat([v, [1]]) if p else v          x + 1
//     list.write(i), for i below 8          max(8, x)

#ifndef HLOPIPE_COMPILER_TF2XLA_GROWTH_H_
#define HLOPIPE_COMPILER_TF2XLA_GROWTH_H_

#include <limits>
#include <optional>

#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::internal {

// An upper limit that depends on a number. That is not negative, unless the
// factor is 1.
struct Growth {
  // The larger of `floor` and `factor * x + offset`.
  double Of(double x) const;
  // The limit of all that up to so many iterations give, which may be infinite.
  Growth Within(double iterations) const;

  double factor = 1;
  double offset = 0;
  double floor = -std::numeric_limits<double>::infinity();
};

// Of two scalar integers in one region: the limit of `next` in terms of `x`,
// wherever what `ranges` assumes holds. Its numbers are whole, and its factor
// is at least 1. Nullopt if `next` is not seen to follow `x`.
std::optional<Growth> ProveGrowth(XlaOp next, XlaOp x, ValueRanges& ranges);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_GROWTH_H_
