// Exact 64-bit integer arithmetic in 32-bit operations. Division by zero,
// overlong shifts and conversions out of range give what HLO says they do.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_INT64_MATH_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_INT64_MATH_H_

#include <optional>

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::types_internal {

// Two u32 arrays of one shape, whether the number is signed or not.
struct Words {
  XlaOp low;
  XlaOp high;
};

// From 32 bits of either kind, which are extended as their type says.
Words Extend(XlaOp x);

class Int64Math {
 public:
  // Without `has_mulhi` it emits none.
  Int64Math(bool is_signed, bool has_mulhi)
      : is_signed_(is_signed), has_mulhi_(has_mulhi) {}

  // An elementwise operation that takes and gives such integers, if `opcode` is
  // one that mixes the words.
  std::optional<Words> Apply(Opcode opcode,
                             absl::Span<const Words> operands) const;
  XlaOp Compare(Words x, Words y, Direction direction) const;

  // As `convert`, from and to any real type but a 64-bit integer.
  Words From(XlaOp x) const;
  XlaOp To(Words x, ElementType type) const;
  // The nearest s32.
  XlaOp Saturated(Words x) const;

 private:
  XlaOp IsNegative(Words x) const;
  Words Magnitude(Words x) const;
  Words FullProduct(XlaOp x, XlaOp y) const;
  Words Multiply(Words x, Words y) const;
  Words MultiplyHigh(Words x, Words y) const;
  Words DivideUnsigned(Words x, Words y) const;
  Words Divide(Words x, Words y) const;
  Words Power(Words base, Words exponent) const;
  Words PowerByLoop(Words base, Words exponent) const;
  Words FromFloat(XlaOp x) const;
  XlaOp ToF32(Words x, bool round_to_odd) const;

  bool is_signed_;
  bool has_mulhi_;
};

Words operator+(Words x, Words y);
// `amount` is less than 64.
Words operator<<(Words x, int amount);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_INT64_MATH_H_
