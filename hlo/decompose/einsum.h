// Products of arrays whose dimensions are matched by labels, as in NumPy.
//
//     XlaOp scores = Einsum("...qd,...kd->...qk", {queries, keys});

#ifndef HLOPIPE_HLO_DECOMPOSE_EINSUM_H_
#define HLOPIPE_HLO_DECOMPOSE_EINSUM_H_

#include <string_view>

#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/einsum_equation.h"

namespace hlopipe {

// What the equation makes of its one or two operands, in at most one dot. The
// dimensions of an ellipsis broadcast, and a repeated label is a diagonal.
XlaOp Einsum(std::string_view equation, XlaOps operands);
XlaOp Einsum(const EinsumEquation& equation, XlaOps operands);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_EINSUM_H_
