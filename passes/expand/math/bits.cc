#include "passes/expand/math/bits.h"

#include <cstdint>

#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::math_expansions {
namespace {

// Long multiplication, with two digits of half a word each.
XlaOp UnsignedMultiplyHigh(XlaOp x, XlaOp y) {
  const int half = BitWidth(x.type()) / 2;
  const uint64_t digit = (uint64_t{1} << half) - 1;
  const XlaOp x_low = x & digit;
  const XlaOp x_high = x >> half;
  const XlaOp y_low = y & digit;
  const XlaOp y_high = y >> half;
  const XlaOp carry = x_low * y_low >> half;
  const XlaOp first = x_high * y_low + carry;
  const XlaOp second = x_low * y_high + (first & digit);
  return x_high * y_high + (first >> half) + (second >> half);
}

}  // namespace

XlaOp operator&(XlaOp x, uint64_t mask) {
  return And(x, IntLike(x, static_cast<int64_t>(mask)));
}

XlaOp operator<<(XlaOp x, int amount) {
  return ShiftLeft(x, IntLike(x, amount));
}

XlaOp operator>>(XlaOp x, int amount) {
  return ShiftRightLogical(x, IntLike(x, amount));
}

ElementType UnsignedTypeAsWideAs(ElementType type) {
  return IntegerType(BitWidth(type), /*is_signed=*/false);
}

XlaOp MultiplyHigh(XlaOp x, XlaOp y) {
  const ElementType type = x.type();
  if (BitWidth(type) < 32) {
    const ElementType word = IntegerType(32, IsSigned(type));
    const XlaOp wide = ConvertElementType(x, word);
    return ConvertElementType(
        wide * ConvertElementType(y, word) >> BitWidth(type), type);
  }
  if (IsUnsigned(type)) return UnsignedMultiplyHigh(x, y);
  // Read as unsigned, a negative factor adds the other one to the upper half.
  const XlaOp a = ConvertElementType(x, UnsignedTypeAsWideAs(type));
  const XlaOp b = ConvertElementType(y, UnsignedTypeAsWideAs(type));
  return ConvertElementType(UnsignedMultiplyHigh(a, b), type) -
         Select(Lt(x, 0), y, 0) - Select(Lt(y, 0), x, 0);
}

XlaOp SignBit(XlaOp x) {
  return Lt(BitcastConvertType(
                x, IntegerType(BitWidth(x.type()), /*is_signed=*/true)),
            0);
}

XlaOp WithSignOf(XlaOp x, XlaOp magnitude) {
  return NegateIf(SignBit(x), magnitude);
}

}  // namespace hlopipe::math_expansions
