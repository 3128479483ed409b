// How a comparison sorts instructions, each taken by itself.

#ifndef HLOPIPE_PASSES_COMPARE_OPERATIONS_H_
#define HLOPIPE_PASSES_COMPARE_OPERATIONS_H_

#include <cstdint>

#include "hlo/ir/instruction.h"

namespace hlopipe::internal {

// A hash that is the same for the forms that one operation takes on its way
// through a compiler, such as `all-reduce` and `all-reduce-start`.
uint64_t KindOf(const Instruction* instruction);

// Whether it is a collective that treats each of its several operands apart.
bool HasLanes(const Instruction* instruction);

// Whether it only orders its operands, or says how they are sharded.
bool IsMarker(const Instruction* instruction);

// Whether it gives its one operand another shape, layout or type, or waits for
// it. Compilers add and remove these freely.
bool IsGlue(const Instruction* instruction);

// Whether it is of a kind that a program spends its time on.
bool IsHeavy(const Instruction* instruction);

// Whether another with the same operands and properties has the same value.
bool IsRepeatable(const Instruction* instruction);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_OPERATIONS_H_
