// What the algebraic traits of the opcode table come to for given types.

#ifndef HLOPIPE_HLO_OPS_ALGEBRA_H_
#define HLOPIPE_HLO_OPS_ALGEBRA_H_

#include <optional>

#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

// The scalar e for which `opcode(x, e)` is exactly x, if the type has one. That
// of a float addition is -0.
std::optional<Literal> IdentityElement(Opcode opcode, ElementType type);

// Whether `value` is a splat that leaves any x as it is in `opcode(x, value)`,
// but for the sign of a zero.
bool IsIdentityOf(Opcode opcode, const Instruction* value);

// Whether it uses its opcode's freedom to mix floats of different precision,
// and so hides a conversion. A product does not count: it is expected to choose
// its types.
bool MixesPrecisions(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_ALGEBRA_H_
