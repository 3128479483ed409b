// Which computations of a module are code for the chip. Internal.

#ifndef HLOPIPE_PASSES_CORE_TARGET_CODE_H_
#define HLOPIPE_PASSES_CORE_TARGET_CODE_H_

#include <vector>

#include "hlo/ir/module.h"

namespace hlopipe {

class Target;

// By computation id: whether the chip never runs it. The body of a custom call,
// or of a composite that the target keeps, only says what that operation does,
// so the target's demands do not hold there.
std::vector<bool> FindDescriptiveBodies(const Module& module,
                                        const Target& target);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TARGET_CODE_H_
