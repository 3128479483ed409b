// Code for the opcodes of one or two operands, on values in the form to compute
// in. Each returns null for an opcode that it does not know; `y` is null for a
// unary one.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_ARITHMETIC_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_ARITHMETIC_H_

#include "compiler/cpu/codegen/builder.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::cpu_internal {

Value IntegerArithmetic(Builder& builder, Opcode opcode, bool is_signed,
                        Value x, Value y);
Value FloatArithmetic(Builder& builder, Opcode opcode, Value x, Value y,
                      arith::FastMathFlags flags);
Value ComplexArithmetic(Builder& builder, Opcode opcode, ElementType type,
                        const Values& operands, arith::FastMathFlags flags);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_ARITHMETIC_H_
