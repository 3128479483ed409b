// reduce-precision and stochastic-convert, bit for bit.

#include <cmath>
#include <cstdint>

#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"
#include "passes/expand/math/bits.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

XlaOp ExpandReducePrecision(const Instruction* root, XlaOps operands) {
  // A type without infinities has no place for an overflow, so f32 stands in.
  // That also spares a target the bits of a bf16, which are an f32's first.
  XlaOp x = operands[0];
  if (Info(x.type()).non_finite != NonFinite::kIeee ||
      x.type() == ElementType::kBF16)
    x = Widen(x);
  const ElementTypeInfo& format = Info(x.type());
  const int64_t exponent_bits = root->Get(field::kExponentBits);
  const int64_t mantissa_bits = root->Get(field::kMantissaBits);
  const bool rounds = mantissa_bits < format.mantissa_bits;
  const bool clips = exponent_bits < format.exponent_bits;
  if (!rounds && !clips) return operands[0];

  const XlaOp bits = BitcastConvertType(x, UnsignedTypeAsWideAs(x.type()));
  const uint64_t sign = uint64_t{1} << (format.bits - 1);
  // The bits of 2^exponent.
  const auto power = [&](int64_t exponent) {
    return IntLike(bits, (exponent + format.exponent_bias)
                             << format.mantissa_bits);
  };
  const XlaOp infinity = power(format.exponent_bias + 1);
  const XlaOp magnitude = bits & (sign - 1);
  XlaOp reduced = magnitude;
  if (rounds) {
    // To the nearest, and from a tie to the even one.
    const int dropped = format.mantissa_bits - static_cast<int>(mantissa_bits);
    const int64_t unit = int64_t{1} << dropped;
    const XlaOp is_odd = (magnitude >> dropped) & 1;
    reduced =
        (magnitude + IntLike(bits, unit / 2 - 1) + is_odd) & (sign - unit);
  }
  if (clips) {
    // The smaller format has no subnormal numbers.
    const int64_t reach = (int64_t{1} << (exponent_bits - 1)) - 1;
    const XlaOp flushed = Select(Lt(reduced, power(1 - reach)), 0, reduced);
    reduced = Select(Ge(reduced, power(reach + 1)), infinity, flushed);
  }
  const XlaOp is_nan = Gt(magnitude, infinity);
  return BitcastConvertType(Select(is_nan, bits, reduced | (bits & sign)),
                            x.type());
}

// Away from zero if the random number, as a fraction, is less than that of x.
// XLA gives a conversion to floats no meaning.
XlaOp ExpandStochasticConvert(const Instruction* root, XlaOps operands) {
  if (!IsInteger(root->type())) return {};
  const XlaOp x = Widen(operands[0]);
  const XlaOp magnitude = Abs(x);
  const XlaOp whole = Floor(magnitude);
  const ElementType word = UnsignedTypeAsWideAs(x.type());
  const XlaOp threshold = ConvertElementType(
      (magnitude - whole) * std::ldexp(1.0, BitWidth(operands[1].type())),
      word);
  const XlaOp away = Lt(ConvertElementType(operands[1], word), threshold);
  const XlaOp rounded = whole + ConvertElementType(away, x.type());
  return NegateIf(Lt(x, 0), rounded);
}

}  // namespace

Rule ReducePrecisionExpansion() {
  return Expansion("expand-reduce-precision", Opcode::kReducePrecision, kExact,
                   ExpandReducePrecision);
}

Rule StochasticConvertExpansion() {
  return Expansion("expand-stochastic-convert", Opcode::kStochasticConvert,
                   kExact, ExpandStochasticConvert);
}

}  // namespace hlopipe::math_expansions
