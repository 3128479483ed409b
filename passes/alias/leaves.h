// The leaves of a shape: its arrays and tokens, counted from 0 through nested
// tuples.

#ifndef HLOPIPE_PASSES_ALIAS_LEAVES_H_
#define HLOPIPE_PASSES_ALIAS_LEAVES_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

absl::InlinedVector<Shape, 2> LeavesOf(Shape shape);

// `shape`, with what `change` makes of each of its arrays.
Shape MapArrays(Shape shape,
                absl::FunctionRef<Shape(Shape array, int64_t leaf)> change);

// The n of an array's `S(n)`.
inline int64_t SpaceOf(Shape array) {
  return array.has_default_layout() ? 0 : array.layout_details().memory_space;
}
Shape InSpace(Shape array, int64_t space);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_LEAVES_H_
