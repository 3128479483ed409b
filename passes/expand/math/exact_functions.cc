// Elementwise operations that can be had exactly from add, subtract, multiply,
// divide, compare, select, conversions, and, or and the logical shifts. Each
// uses only those and the ones above it here.

#include <cmath>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "passes/expand/math/bits.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

using enum ElementType;

// --- Bits.

XlaOp ExpandXor(XlaOp x, XlaOp y) {
  if (x.type() == kPred) return Ne(x, y);
  const XlaOp either = x | y;
  return either - (x & y);
}

XlaOp ExpandNot(XlaOp x) { return x ^ IntLike(x, x.type() == kPred ? 1 : -1); }

// A negative number is inverted for the logical shift.
XlaOp ExpandShiftRightArithmetic(XlaOp x, XlaOp amount) {
  const XlaOp signs = 0 - (x >> (BitWidth(x.type()) - 1));
  return ShiftRightLogical(x ^ signs, amount) ^ signs;
}

// The same bits in a u32 or u64.
XlaOp ZeroExtended(XlaOp x) {
  return ConvertElementType(
      ConvertElementType(x, UnsignedTypeAsWideAs(x.type())),
      BitWidth(x.type()) == 64 ? kU64 : kU32);
}

// Counts in each two bits, four bits and byte. A product sums the bytes.
XlaOp ExpandPopulationCount(XlaOp x) {
  x = ZeroExtended(x);
  const int bits = BitWidth(x.type());
  const uint64_t each_byte = uint64_t{0x0101010101010101} >> (64 - bits);
  x = x - ((x >> 1) & 0x55 * each_byte);
  const XlaOp lower = x & 0x33 * each_byte;
  x = lower + ((x >> 2) & 0x33 * each_byte);
  x = (x + (x >> 4)) & 0x0f * each_byte;
  return x * IntLike(x, static_cast<int64_t>(each_byte)) >> (bits - 8);
}

// Sets all bits below the highest one, and counts them.
XlaOp ExpandCountLeadingZeros(XlaOp x) {
  const int bits = BitWidth(x.type());
  x = ZeroExtended(x);
  for (int shift = 1; shift < bits; shift *= 2) x = x | (x >> shift);
  return bits - PopulationCount(x);
}

// --- Signs and order. Complex numbers are left to special_functions.cc where
// that rounds.

XlaOp ExpandReal(XlaOp x) { return IsComplex(x.type()) ? XlaOp() : x; }
XlaOp ExpandImag(XlaOp x) {
  return IsComplex(x.type()) ? XlaOp() : ZerosLike(x);
}

XlaOp ExpandNegate(XlaOp x) {
  if (!IsComplex(x.type())) return IsFloat(x.type()) ? x * -1 : 0 - x;
  const XlaOp real = Real(x) * -1;
  return Complex(real, Imag(x) * -1);
}

XlaOp ExpandAbs(XlaOp x) {
  if (IsComplex(x.type())) return {};
  return NegateIf(IsFloat(x.type()) ? SignBit(x) : Lt(x, 0), x);
}

XlaOp ExpandSign(XlaOp x) {
  if (IsComplex(x.type())) return {};
  const XlaOp unless_positive = Select(Lt(x, 0), -1, x);
  return Select(Gt(x, 0), 1, unless_positive);
}

// Whether x > y, where 0 > -0.
XlaOp Exceeds(XlaOp x, XlaOp y) {
  const XlaOp greater = Gt(x, y);
  if (!IsFloat(x.type())) return greater;
  const XlaOp equal = Eq(x, y);
  return greater | (equal & SignBit(y));
}

// A NaN wins. No comparison with it holds, so one in `y` does by itself.
XlaOp Choose(XlaOp prefer_x, XlaOp x, XlaOp y) {
  return Select(IsFloat(x.type()) ? prefer_x | IsNan(x) : prefer_x, x, y);
}

XlaOp ExpandMaximum(XlaOp x, XlaOp y) {
  return IsComplex(x.type()) ? XlaOp() : Choose(Exceeds(x, y), x, y);
}

XlaOp ExpandMinimum(XlaOp x, XlaOp y) {
  return IsComplex(x.type()) ? XlaOp() : Choose(Exceeds(y, x), x, y);
}

XlaOp ExpandClamp(const Instruction* root, XlaOps operands) {
  const XlaOp low = ConvertElementType(operands[0], root->type());
  const XlaOp x = ConvertElementType(operands[1], root->type());
  const XlaOp high = ConvertElementType(operands[2], root->type());
  return Min(Max(low, x), high);
}

XlaOp ExpandIsFinite(XlaOp x) { return Lt(Abs(x), kInfinity); }

// --- Rounding.

// Through an integer, unless the float is too large to have a fraction.
XlaOp ExpandFloor(XlaOp x) {
  const ElementTypeInfo& format = Info(x.type());
  const XlaOp is_small = Lt(Abs(x), std::ldexp(1.0, format.mantissa_bits));
  const XlaOp whole = ConvertElementType(
      ConvertElementType(x, IntegerType(format.bits, /*is_signed=*/true)),
      x.type());
  const XlaOp below = whole - ConvertElementType(Gt(whole, x), x.type());
  return Select(is_small & Ne(whole, x), below, x);
}

XlaOp ExpandCeil(XlaOp x) { return -Floor(-x); }

XlaOp RoundToNearest(XlaOp x, bool ties_to_even) {
  const XlaOp magnitude = Abs(x);
  const XlaOp whole = Floor(magnitude);
  const XlaOp fraction = magnitude - whole;
  XlaOp away = Ge(fraction, 0.5);
  if (ties_to_even) {
    const XlaOp is_odd = Ne(Floor(whole * 0.5) * 2, whole);
    away = away & (is_odd | Ne(fraction, 0.5));
  }
  return WithSignOf(x, whole + ConvertElementType(away, x.type()));
}

XlaOp ExpandRoundAwayFromZero(XlaOp x) { return RoundToNearest(x, false); }
XlaOp ExpandRoundToEven(XlaOp x) { return RoundToNearest(x, true); }

// --- Remainders.

// Long division in base two. The multiple of the divisor that is subtracted is
// more than half of what is left, so that no step rounds.
XlaOp FloatRemainder(XlaOp x, XlaOp y) {
  enum { kRest, kMultiple, kDivisor };
  const XlaOp divisor = Abs(y);
  const XlaOp has_divisor = Gt(divisor, 0);
  const XlaOp dividend = Abs(x);
  const std::vector<XlaOp> state = WhileLoopHelper(
      [](XlaOps state, XlaBuilder*) {
        return AnyOf(Ge(state[kRest], state[kDivisor]));
      },
      [](XlaOps state, XlaBuilder*) -> std::vector<XlaOp> {
        const XlaOp rest = state[kRest];
        const XlaOp multiple = state[kMultiple];
        const XlaOp twice = multiple + multiple;
        const XlaOp grows = Le(twice, rest);
        const XlaOp fits = Le(multiple, rest);
        const XlaOp less = Select(fits, rest - multiple, rest);
        const XlaOp half = Max(multiple * 0.5, state[kDivisor]);
        return {Select(grows, rest, less), Select(grows, twice, half),
                state[kDivisor]};
      },
      {Select(has_divisor & IsFinite(x), dividend, kNan), divisor, divisor},
      "remainder", x.builder());
  return WithSignOf(x, state[kRest]);
}

XlaOp ExpandRemainder(XlaOp x, XlaOp y) {
  if (IsFloat(x.type())) return FloatRemainder(x, y);
  return IsInteger(x.type()) ? x - x / y * y : XlaOp();
}

}  // namespace

std::vector<Rule> ExactFunctionExpansions() {
  using enum Opcode;
  return {
      Expansion("expand-xor", kXor, kExact, ExpandXor),
      Expansion("expand-not", kNot, kExact, ExpandNot),
      Expansion("expand-shift-right-arithmetic", kShiftRightArithmetic, kExact,
                ExpandShiftRightArithmetic),
      Expansion("expand-popcnt", kPopulationCount, kExact,
                ExpandPopulationCount),
      Expansion("expand-count-leading-zeros", kClz, kExact,
                ExpandCountLeadingZeros),
      Expansion("expand-mulhi", kMulhi, kExact, MultiplyHigh),
      Expansion("expand-real", kReal, kExact, ExpandReal),
      Expansion("expand-imag", kImag, kExact, ExpandImag),
      Expansion("expand-negate", kNegate, kExact, ExpandNegate),
      Expansion("expand-abs", kAbs, kExact, ExpandAbs),
      Expansion("expand-sign", kSign, kExact, ExpandSign),
      Expansion("expand-maximum", kMaximum, kExact, ExpandMaximum),
      Expansion("expand-minimum", kMinimum, kExact, ExpandMinimum),
      Expansion("expand-clamp", kClamp, kExact, ExpandClamp),
      Expansion("expand-is-finite", kIsFinite, kExact, ExpandIsFinite),
      Expansion("expand-floor", kFloor, kExact, ExpandFloor),
      Expansion("expand-ceil", kCeil, kExact, ExpandCeil),
      Expansion("expand-round-nearest-afz", kRoundNearestAfz, kExact,
                ExpandRoundAwayFromZero),
      Expansion("expand-round-nearest-even", kRoundNearestEven, kExact,
                ExpandRoundToEven),
      Expansion("expand-remainder", kRemainder, kExact, ExpandRemainder),
  };
}

}  // namespace hlopipe::math_expansions
