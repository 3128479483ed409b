// Integers of a narrow `type`, each held in a wider one of the same value and
// signedness.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_INTEGERS_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_INTEGERS_H_

#include <optional>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::types_internal {

// The value that `x` has once it is converted to `type`.
XlaOp WrapTo(XlaOp x, ElementType type);

// If `opcode` looks at the width of its operands, its result, which is yet to
// be wrapped. The wider type has at least twice the bits.
std::optional<XlaOp> ApplyAtWidthOf(ElementType type, Opcode opcode,
                                    XlaOps operands);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_NARROW_INTEGERS_H_
