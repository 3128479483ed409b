// Code for one element of an elementwise operation. Operands and results are in
// their stored forms.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_SCALAR_OPS_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_SCALAR_OPS_H_

#include "compiler/cpu/codegen/builder.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::cpu_internal {

// The liberties that floats get: some, if the instruction has
// `fast_math="true"`, else none.
arith::FastMathFlags FastMathOf(const Instruction* instruction);

// Null if there is no code for the instruction.
Value EmitElementwise(Builder& builder, const Instruction* instruction,
                      const Values& operands);

// An opcode without fields, on operands of `type`. Null if there is no code for
// the pair.
Value EmitArithmetic(Builder& builder, Opcode opcode, ElementType type,
                     const Values& operands, arith::FastMathFlags flags);

// An i1.
Value EmitComparison(Builder& builder, Direction direction, bool in_total_order,
                     ElementType type, Value lhs, Value rhs);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_SCALAR_OPS_H_
