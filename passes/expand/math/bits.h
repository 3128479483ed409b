// Arithmetic on bits that several families of expansions need.

#ifndef HLOPIPE_PASSES_EXPAND_MATH_BITS_H_
#define HLOPIPE_PASSES_EXPAND_MATH_BITS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::math_expansions {

// The number takes the integer type of `x`. Shifts are logical.
XlaOp operator&(XlaOp x, uint64_t mask);
XlaOp operator<<(XlaOp x, int amount);
XlaOp operator>>(XlaOp x, int amount);

ElementType UnsignedTypeAsWideAs(ElementType type);

// The upper half of the whole product of two integers.
XlaOp MultiplyHigh(XlaOp x, XlaOp y);

// For f32 and f64. Both tell -0 from 0.
XlaOp SignBit(XlaOp x);
XlaOp WithSignOf(XlaOp x, XlaOp magnitude);

}  // namespace hlopipe::math_expansions

#endif  // HLOPIPE_PASSES_EXPAND_MATH_BITS_H_
