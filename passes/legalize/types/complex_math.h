// Complex arithmetic in real operations.
//
// Results overflow only where the true ones do, except in a product. Zeros,
// infinities, NaNs and branch cuts are as in Annex G of C, which the evaluator
// follows too.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_COMPLEX_MATH_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_COMPLEX_MATH_H_

#include <optional>

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::types_internal {

// Two arrays of one shape, of f32 or f64.
struct ComplexPair {
  XlaOp re;
  XlaOp im;
};

XlaOp Magnitude(ComplexPair z);

// By the real parts, and then by the imaginary ones.
XlaOp Compare(ComplexPair x, ComplexPair y, Direction direction);

// An elementwise operation that takes and gives complex numbers, if `opcode` is
// one that mixes the parts.
std::optional<ComplexPair> Apply(Opcode opcode,
                                 absl::Span<const ComplexPair> operands);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_COMPLEX_MATH_H_
