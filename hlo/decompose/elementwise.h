// Exact elementwise operations that HLO has no opcode for. The operands of one
// call have one shape.

#ifndef HLOPIPE_HLO_DECOMPOSE_ELEMENTWISE_H_
#define HLOPIPE_HLO_DECOMPOSE_ELEMENTWISE_H_

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {

// Division that rounds down, and its remainder, which has the sign of `y`: as
// Python's // and %, for integers and floats.
XlaOp FloorDiv(XlaOp x, XlaOp y);
XlaOp FloorMod(XlaOp x, XlaOp y);

// The float next to `from` in the direction of `to`, as std::nextafter.
XlaOp NextAfter(XlaOp from, XlaOp to);

// Whether `type` is a float whose top bit is just a sign, and that is as wide
// as some integer. TotalOrderKey needs that.
bool HasSignAndMagnitude(ElementType type);
// Signed integers that compare as the floats do in the total order,
// -NaN < -inf < -0 < 0 < inf < NaN.
XlaOp TotalOrderKey(XlaOp x);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_ELEMENTWISE_H_
