// Whole-array steps that kernels are made of. They charge nothing, accept
// splats, and may return an operand itself unless they say "new".

#ifndef HLOPIPE_HLO_EVAL_ARRAYS_H_
#define HLOPIPE_HLO_EVAL_ARRAYS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/field.h"
#include "hlo/ir/literal.h"

namespace hlopipe::eval_internal {

// As the `convert` opcode.
Literal Convert(const Literal& array, ElementType type);

// The box of `dims` that `view` sees in `array`.
Literal Extract(const Literal& array, Dims dims, const View& view);
Literal Transpose(const Literal& array, Dims permutation);
Literal Pad(const Literal& array, const Literal& fill,
            absl::Span<const PaddingDim> padding);
// Cuts each dimension short, or pads it with zeros.
Literal Resize(const Literal& array, Dims dims);

// New dense arrays, which may be written to.
Literal NewFilled(const Literal& scalar, Dims dims);
Literal NewZeros(ElementType type, Dims dims);
Literal NewCopy(const Literal& array);

// Its arrays are splats.
Literal Zeros(Shape shape);
// A tuple of `shape` that holds `first`, and zeros after them.
Literal TupleStartingWith(absl::Span<const Literal> first, Shape shape);

// Whether `value` is of `shape`. A dynamic dimension may be below its bound.
bool Fits(const Literal& value, Shape shape);

// Element `i` of an integer array, moved into the range [low, high].
int64_t ClampedIndex(const Literal& indices, int64_t i, int64_t low,
                     int64_t high);

// The product of the sizes of some dimensions.
int64_t SizeOf(const Literal& array, Dims dimensions);

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_ARRAYS_H_
