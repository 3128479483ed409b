// Tells how many iterations a loop can have, from the comparisons of counters
// in its condition. With `i` from 0 in steps of 1:
//
//     i < 8                          8
//     i < min(n, 8)                  from 0 to 8
//     i < 8 && token != end          from 0 to 8
//     token != end                   any number

#ifndef HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_
#define HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_

#include <optional>

#include "absl/types/span.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::internal {

// A scalar that the loop carries.
struct LoopScalar {
  XlaOp initial;
  XlaOp in_condition;
  // Both are invalid if the body has not been lowered yet.
  XlaOp in_body;
  XlaOp next;
  // What each iteration adds to it, if that is known.
  std::optional<Range> step;
};

Range TripCount(XlaOp predicate, absl::Span<const LoopScalar> scalars,
                ValueRanges& ranges);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_
