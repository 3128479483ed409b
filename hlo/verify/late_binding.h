// An async-start may leave operands, or the shape of its result, to the
// async-update and async-done that follow it.

#ifndef HLOPIPE_HLO_VERIFY_LATE_BINDING_H_
#define HLOPIPE_HLO_VERIFY_LATE_BINDING_H_

#include "hlo/ir/instruction.h"

namespace hlopipe {

// Whether a verified async-start leaves nothing for later, and so is like a
// call.
bool IsFullyBound(const InstructionSpec& start);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VERIFY_LATE_BINDING_H_
