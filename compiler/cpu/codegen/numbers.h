// Code that takes an element from one type to another. It uses integer
// operations for the types that a CPU lacks, so that it vectorizes on any.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_NUMBERS_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_NUMBERS_H_

#include "compiler/cpu/codegen/builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::cpu_internal {

// From the stored form to the one to compute in, and back: f32 for a narrower
// float, and an integer's exact width.
Value Widen(Builder& builder, Value stored, ElementType type);
// It also rounds an f64 to a float of any width.
Value Narrow(Builder& builder, Value computed, ElementType type);

// These take and give stored forms.
Value Convert(Builder& builder, Value value, ElementType from, ElementType to);
Value ReducePrecision(Builder& builder, Value value, ElementType type,
                      int exponent_bits, int mantissa_bits);

// An element as an integer of as many bits as `bitcast-convert` sees in it, and
// back.
int VisibleBits(ElementType type);
Word ToBits(Builder& builder, Value stored, ElementType type);
Value FromBits(Builder& builder, Word bits, ElementType type);

// An integer of any type as an `index` in [0, greatest].
Value ClampToIndex(Builder& builder, Value stored, ElementType type,
                   int64_t greatest);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_NUMBERS_H_
