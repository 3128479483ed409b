// Where an identity of mathematics does not tell the whole story; see
// Rewriter::Replace.

#ifndef HLOPIPE_PASSES_CORE_GUARDS_H_
#define HLOPIPE_PASSES_CORE_GUARDS_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/instruction.h"

namespace hlopipe {

class Target;

// Whether it has a backend config, an accuracy or unknown fields, or a form
// that a later stage looks for (markers.h).
bool SaysMoreThanItsValue(const Instruction* instruction);

// Whether it does that, mixes precisions, or has operands of dynamic size.
bool IsOpaque(const Instruction* instruction);

// Whether only a rule with the trait Rule::kAnyShape may see it as its root.
bool NeedsAnyShape(const Instruction* root);

// Whether it reads a constant, or the broadcast of one, that is placed
// otherwise than its own result. A rule that only looks at the constant's value
// would lose that sharding.
bool ReadsPlacedConstant(const Instruction* instruction);

// The error, if it is a custom call of the target, and the check of its
// definition finds fault with it.
absl::Status CheckCustomCall(const Instruction* instruction,
                             const Target& target);

// Whether its value is asked to be in a memory space that `other`'s is not in.
inline bool IsInOtherMemory(const Instruction* instruction,
                            const Instruction* other) {
  if (instruction->shape().has_default_layout()) return false;
  const int64_t space = instruction->shape().layout_details().memory_space;
  return space != 0 && space != other->shape().layout_details().memory_space;
}

// Those whose work a rule absorbs: not constants and their broadcasts, which it
// only reads.
absl::InlinedVector<Instruction*, 4> WithoutConstants(Instructions matched);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_GUARDS_H_
