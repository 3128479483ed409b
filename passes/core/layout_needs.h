// Whether an instruction lies in memory as a target wants. Internal.

#ifndef HLOPIPE_PASSES_CORE_LAYOUT_NEEDS_H_
#define HLOPIPE_PASSES_CORE_LAYOUT_NEEDS_H_

#include "hlo/ir/instruction.h"

namespace hlopipe {

class Target;

bool HasLayoutsThatTargetNeeds(const Instruction* instruction,
                               const Target& target);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_LAYOUT_NEEDS_H_
