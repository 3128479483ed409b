// Code for the operations that only choose which element of an operand to give.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_MOVEMENT_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_MOVEMENT_H_

#include "compiler/cpu/codegen/elements.h"

namespace hlopipe::cpu_internal {

// Null if the instruction is not one of them.
Value MoveElement(Elements& elements, const Instruction* instruction,
                  const Index& position);

// Where a dynamic-slice or a dynamic-update-slice of `sizes` starts in its
// first operand, clamped.
Coordinates DynamicStarts(Elements& elements, const Instruction* instruction,
                          Dims sizes);

// Component `k` of the index vector that `indices`, of a gather or a scatter,
// has at the coordinates `batch`.
Value IndexComponent(Elements& elements, const Instruction* indices,
                     int64_t vector_dim, Coordinates batch, int64_t k);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_MOVEMENT_H_
