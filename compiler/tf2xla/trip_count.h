// Tells how many iterations a loop can have, from the comparisons of counters
// in its condition. With `i` from 0 in steps of 1:
//
//     i < 8                          8
//     i < min(n, 8)                  from 0 to 8
//     i < 8 && token != end          from 0 to 8
//     token != end                   any number

#ifndef HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_
#define HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_

#include "absl/types/span.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::internal {

// A scalar integer to which each iteration adds a number.
struct Counter {
  XlaOp initial;
  XlaOp in_condition;
  Range step;
};

Range TripCount(XlaOp predicate, absl::Span<const Counter> counters,
                ValueRanges& ranges);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_TRIP_COUNT_H_
