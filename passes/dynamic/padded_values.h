// How a value with dynamic sizes enters or leaves a computation that
// `dynamic-padder` has made static. Its arrays have their bounds, and an s32[]
// for each dynamic dimension follows them, in the order of the shape's text.
//
//     f32[<=8,3]            => (f32[8,3], s32[])
//     (s32[], f32[<=8,<=3]) => (s32[], f32[8,3], s32[], s32[])
//
// So the elements of a tuple keep their numbers. A static value stays as it is.
// What the padding holds does not matter going in, and is unknown coming out.

#ifndef HLOPIPE_PASSES_DYNAMIC_PADDED_VALUES_H_
#define HLOPIPE_PASSES_DYNAMIC_PADDED_VALUES_H_

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// Every dynamic dimension of `shape` must have a bound.
Shape PaddedShape(Shape shape);

// A value of `shape` as one of PaddedShape(shape), and back. They fail if it is
// no such value, as when a size is past its bound. They make no shapes, so any
// number of threads may use one at once.
absl::StatusOr<Literal> PadValue(const Literal& value, Shape shape);
absl::StatusOr<Literal> CutValue(const Literal& padded, Shape shape);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_DYNAMIC_PADDED_VALUES_H_
