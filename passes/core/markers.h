// Instructions that mean more to a later stage of XLA than the value that they
// give. That stage finds them by their form, so passes must leave it.

#ifndef HLOPIPE_PASSES_CORE_MARKERS_H_
#define HLOPIPE_PASSES_CORE_MARKERS_H_

#include "hlo/ir/instruction.h"

namespace hlopipe {

// The custom call `Sharding`, or one of Shardy's for a result, a group or a
// barrier. It constrains its operand even if nothing uses its result.
bool IsShardingConstraint(const Instruction* instruction);
// Whether one that nothing uses gives the value its sharding. Of a value with
// many users it says no, since one rewrite will not end that.
bool HasUnusedConstraint(const Instruction* value);

// A custom call that enters or leaves a manual region, in which every array is
// the part that one device has.
bool IsManualBoundary(const Instruction* instruction);

// A custom call that puts its operand into the host's or the device's memory.
bool IsMemoryTransfer(const Instruction* instruction);

// Any of those three. It speaks to the compiler about a value of any type, and
// is no work for a chip.
inline bool IsMarkerCall(const Instruction* instruction) {
  return IsShardingConstraint(instruction) || IsManualBoundary(instruction) ||
         IsMemoryTransfer(instruction);
}

// A `dynamic-update-slice` that stores the result of such a transfer, and so
// has its whole buffer offloaded.
bool IsOffloadedUpdate(const Instruction* instruction);

// A dot of which each device is to keep its own partial sums.
bool IsUnreducedDot(const Instruction* instruction);

// A kernel whose author lets it go when it is unused, despite its side effect.
bool WaivesSideEffect(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_MARKERS_H_
