// Floats of fewer than 32 bits, each held in the f32 of the same value. The
// formats and their overflow are those of hlo/ir/float_format.h.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_FLOATS_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_FLOATS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::types_internal {

// An f32 that rounds to `type` as `x`, of any real type, does.
XlaOp ToF32ForRounding(XlaOp x, ElementType type);

// The value that an f32 has once it is converted to `type`.
XlaOp RoundTo(XlaOp x, ElementType type);

// What `reduce-precision` does to values of `type`. It is yet to be rounded.
XlaOp ReducePrecisionOf(XlaOp x, ElementType type, int64_t exponent_bits,
                        int64_t mantissa_bits);

// Between values of `type` and their bits, which are the lowest of a u32.
XlaOp EncodeBits(XlaOp x, ElementType type);
XlaOp DecodeBits(XlaOp bits, ElementType type);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_FLOATS_H_
