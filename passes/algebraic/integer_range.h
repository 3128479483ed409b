// Bounds on the elements of an integer array, from the few instructions that
// make it.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_INTEGER_RANGE_H_
#define HLOPIPE_PASSES_ALGEBRAIC_INTEGER_RANGE_H_

#include "absl/numeric/int128.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::algebraic {

// Both ends are included. 128 bits hold every s64 and u64, and their sums.
struct IntegerRange {
  absl::int128 low;
  absl::int128 high;
};

// `value` is an operand of a rule's root, and an integer or a pred. This looks
// no deeper than rules may, and at worst gives the range of the type.
IntegerRange RangeOf(const Instruction* value);

// Whether every number of `a` compares in that way with every number of `b`.
bool AlwaysHolds(Direction direction, IntegerRange a, IntegerRange b);

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_INTEGER_RANGE_H_
