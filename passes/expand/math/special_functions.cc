// Elementwise functions in terms of exponential, log, sine, cosine and the
// exact ones. Each also uses those above it here, and a complex one its real
// kin.

#include "hlo/decompose/special_functions.h"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"
#include "passes/expand/math/bits.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

using std::numbers::pi;

// The sum of coefficient(k) x^k, up to the first term that is lost in rounding
// while |x| <= reach. The first coefficient is about 1.
XlaOp PowerSeries(XlaOp x, double reach, double (*coefficient)(int k)) {
  int last = 1;
  while (std::abs(coefficient(last + 1)) * std::pow(reach, last + 1) >
         Epsilon(x.type()) / 4)
    ++last;
  XlaOp sum = x * coefficient(last) + coefficient(last - 1);
  for (int k = last - 2; k >= 0; --k) sum = sum * x + coefficient(k);
  return sum;
}

double Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
double Alternating(int k) { return k % 2 == 0 ? 1 : -1; }

XlaOp TimesI(XlaOp z) {
  const XlaOp real = -Imag(z);
  return Complex(real, Real(z));
}

// --- Roots.

// Zeros and infinities are their own roots, but would upset Newton's method.
XlaOp UnlessOwnRoot(XlaOp x, XlaOp root) {
  return Select(Eq(x + x, x), x, root);
}

XlaOp RealSqrt(XlaOp x) {
  const XlaOp guess = Exp(Log(x) * 0.5);
  const XlaOp root = guess + (x / guess - guess) * 0.5;
  return Select(Eq(x, -kInfinity), kNan, UnlessOwnRoot(x, root));
}

// |z|, without squares that could leave the range.
XlaOp ComplexAbs(XlaOp z) {
  if (!IsComplex(z.type())) return {};
  const XlaOp a = Abs(Real(z));
  const XlaOp b = Abs(Imag(z));
  const XlaOp larger = Max(a, b);
  const XlaOp ratio = Min(a, b) / Select(Eq(larger, 0), 1, larger);
  const XlaOp length = larger * Sqrt(Square(ratio) + 1);
  const XlaOp a_is_infinite = Eq(a, kInfinity);
  return Select(a_is_infinite | Eq(b, kInfinity), kInfinity, length);
}

XlaOp ComplexSign(XlaOp z) {
  if (!IsComplex(z.type())) return {};
  const XlaOp length = Abs(z);
  const XlaOp real = Real(z) / length;
  const XlaOp direction = Complex(real, Imag(z) / length);
  return Select(Eq(length, 0), 0, direction);
}

// The larger part of the root comes from a sum that does not cancel.
XlaOp ComplexSqrt(XlaOp z) {
  const XlaOp x = Real(z);
  const XlaOp y = Imag(z);
  const XlaOp height = Abs(y);
  const XlaOp half_length = Abs(z) * 0.5;
  const XlaOp is_tall = Eq(height, kInfinity);
  const XlaOp larger =
      Select(is_tall, height, Sqrt(half_length + Abs(x) * 0.5));
  const XlaOp quotient = height * 0.5 / larger;
  const XlaOp smaller = Select(is_tall | Eq(larger, 0), larger, quotient);
  const XlaOp is_left = Lt(x, 0);
  const XlaOp real = Select(is_left, smaller, larger);
  return Complex(real, WithSignOf(y, Select(is_left, larger, smaller)));
}

XlaOp ExpandSqrt(XlaOp x) {
  return IsComplex(x.type()) ? ComplexSqrt(x) : RealSqrt(x);
}

XlaOp ExpandRsqrt(XlaOp x) { return 1 / Sqrt(x); }

// --- Near zero, where a difference would cancel, these are series.

XlaOp ExpandExpm1(XlaOp x) {
  if (IsComplex(x.type())) {
    const XlaOp a = Real(x);
    const XlaOp b = Imag(x);
    const XlaOp versine = Square(Sin(b * 0.5)) * 2;
    const XlaOp cosine = Cos(b);
    const XlaOp sine = Sin(b);
    const XlaOp real = Expm1(a) * cosine - versine;
    const XlaOp imaginary = Exp(a) * sine;
    return Complex(real, Select(Eq(b, 0), b, imaginary));
  }
  constexpr double kReach = 0.5;
  const XlaOp near =
      x * PowerSeries(x, kReach, [](int k) { return 1 / Factorial(k + 1); });
  const XlaOp far = Exp(x) - 1;
  return Select(Lt(Abs(x), kReach), near, far);
}

XlaOp RealAtan2(XlaOp y, XlaOp x) {
  const XlaOp across = Abs(x);
  const XlaOp up = Abs(y);
  const XlaOp larger = Max(across, up);
  const XlaOp quotient = Min(across, up) / larger;
  const XlaOp on_diagonal = Eq(across, up);
  const XlaOp slope = Select(on_diagonal, Sign(up), quotient);
  // Past tan(pi / 8) the angle is measured from the diagonal.
  constexpr double kReach = std::numbers::sqrt2 - 1;
  const XlaOp is_steep = Gt(slope, kReach);
  const XlaOp rise = slope - 1;
  const XlaOp t = Select(is_steep, rise / (slope + 1), slope);
  XlaOp angle = t * PowerSeries(t * t, kReach * kReach, [](int k) {
                  return Alternating(k) / (2 * k + 1);
                });
  angle = Select(is_steep, angle + pi / 4, angle);
  const XlaOp from_vertical = pi / 2 - angle;
  angle = Select(Gt(up, across), from_vertical, angle);
  const XlaOp from_left = pi - angle;
  return WithSignOf(y, Select(SignBit(x), from_left, angle));
}

XlaOp ExpandAtan2(XlaOp y, XlaOp x) {
  if (!IsComplex(x.type()))
    return IsFloat(x.type()) ? RealAtan2(y, x) : XlaOp();
  const XlaOp x_squared = x * x;
  const XlaOp length = Sqrt(x_squared + y * y);
  return -TimesI(Log((x + TimesI(y)) / length));
}

XlaOp ExpandLog1p(XlaOp x) {
  const XlaOp is_near = Lt(Abs(x), 0.5);
  if (IsComplex(x.type())) {
    const XlaOp a = Real(x);
    const XlaOp b = Imag(x);
    const XlaOp shifted = a + 1;
    const XlaOp b_squared = b * b;
    const XlaOp real = Log1p(a * (a + 2) + b_squared) * 0.5;
    const XlaOp near = Complex(real, Atan2(b, shifted));
    return Select(is_near, near, Log(Complex(shifted, b)));
  }
  // 2 artanh(s), where s = x / (2 + x) and so |s| < 1 / 3.
  const XlaOp twice_s = x / (x * 0.5 + 1);
  const XlaOp near =
      twice_s * PowerSeries(Square(twice_s) * 0.25, 1. / 9,
                            [](int k) { return 1. / (2 * k + 1); });
  return Select(is_near, near, Log(x + 1));
}

XlaOp ExpandErf(XlaOp x) {
  constexpr double kReach = 0.5;
  const XlaOp magnitude = Abs(x);
  const XlaOp near = x * PowerSeries(x * x, kReach * kReach, [](int k) {
                       return 2 * std::numbers::inv_sqrtpi * Alternating(k) /
                              (Factorial(k) * (2 * k + 1));
                     });
  const XlaOp far = WithSignOf(x, 1 - Erfc(magnitude));
  return Select(Lt(magnitude, kReach), near, far);
}

// --- Tangents. The exponentials decay, so that they cannot overflow.

XlaOp ExpandTanh(XlaOp z) {
  const XlaOp x = IsComplex(z.type()) ? Real(z) : z;
  const XlaOp exponent = Abs(x) * -2;
  const XlaOp less = Expm1(exponent);
  const XlaOp more = less + 2;
  if (!IsComplex(z.type())) return WithSignOf(x, -less / more);
  // (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y)
  const XlaOp y = Imag(z);
  const XlaOp cosine = Cos(y);
  const XlaOp damped = Exp(exponent) * 4 * cosine;
  const XlaOp less_squared = less * less;
  const XlaOp divisor = less_squared + damped * cosine;
  const XlaOp real = WithSignOf(x, -less * more / divisor);
  return Complex(real, damped * Sin(y) / divisor);
}

XlaOp ExpandTan(XlaOp x) {
  if (IsComplex(x.type())) return -TimesI(Tanh(TimesI(x)));
  const XlaOp sine = Sin(x);
  return sine / Cos(x);
}

// --- Powers.

// By squaring, for the lowest `bits` bits of the integer `exponent`.
XlaOp WholePower(XlaOp base, XlaOp exponent, int bits) {
  enum { kProduct, kSquare, kExponent };
  const auto step = [](XlaOp, XlaOps state, XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp is_odd = Ne(state[kExponent] & 1, 0);
    return {Select(is_odd, state[kProduct] * state[kSquare], state[kProduct]),
            Square(state[kSquare]), state[kExponent] >> 1};
  };
  return ForEachIndex(
      bits, ElementType::kS32, step,
      {Broadcast(IntLike(base, 1), base.dims()), base, exponent}, "power",
      base.builder())[kProduct];
}

XlaOp IntegerPower(XlaOp x, XlaOp y) {
  const XlaOp power = WholePower(x, y, BitWidth(x.type()));
  if (IsUnsigned(x.type())) return power;
  const XlaOp is_reciprocal = Lt(y, 0);
  return Select(is_reciprocal & Ne(Abs(x), 1), 0, power);
}

// A small exponent's whole part is taken by squaring, so that 2^3 is exactly 8.
XlaOp RealPower(XlaOp x, XlaOp y) {
  constexpr int kWholeBits = 7;
  const XlaOp base = Abs(x);
  const XlaOp size = Abs(y);
  const XlaOp floor = Floor(size);
  const XlaOp whole = Select(Lt(size, 1 << kWholeBits), floor, 0);
  const XlaOp product = WholePower(
      base, ConvertElementType(whole, ElementType::kU32), kWholeBits);
  const XlaOp is_reciprocal = Lt(y, 0);
  const XlaOp rest = NegateIf(is_reciprocal, size - whole);
  const XlaOp exponential = Exp(rest * Log(base));
  const XlaOp has_no_rest = Eq(rest, 0);
  const XlaOp factor = Select(has_no_rest | Eq(base, 1), 1, exponential);
  const XlaOp magnitude = Select(is_reciprocal, 1 / product, product) * factor;

  const XlaOp is_whole = Eq(floor, size);
  const XlaOp is_odd = is_whole & Ne(Floor(size * 0.5) * 2, size);
  const XlaOp power = NegateIf(is_odd & SignBit(x), magnitude);
  const XlaOp is_negative = Lt(x, 0);
  const XlaOp needs_whole = is_negative & IsFinite(x);
  return Select(needs_whole & ~is_whole, kNan, power);
}

XlaOp ComplexPower(XlaOp x, XlaOp y) {
  const XlaOp general = Exp(y * Log(x));
  // The logarithm of zero would make NaN of a real exponent's imaginary zero.
  const XlaOp of_zero = ConvertElementType(Exp(Real(y) * -kInfinity), x.type());
  const XlaOp is_real = Eq(Imag(y), 0);
  const XlaOp power = Select(is_real & Eq(x, 0), of_zero, general);
  const XlaOp has_no_factors = Eq(y, 0);
  return Select(has_no_factors | Eq(x, 1), 1, power);
}

XlaOp ExpandPower(XlaOp x, XlaOp y) {
  if (IsComplex(x.type())) return ComplexPower(x, y);
  if (IsFloat(x.type())) return RealPower(x, y);
  return IsInteger(x.type()) ? IntegerPower(x, y) : XlaOp();
}

XlaOp ExpandCbrt(XlaOp x) {
  if (IsComplex(x.type())) return Pow(x, FullLike(x, 1. / 3));
  const XlaOp guess = WithSignOf(x, Exp(Log(Abs(x)) / 3));
  return UnlessOwnRoot(x, guess + (x / (guess * guess) - guess) / 3);
}

}  // namespace

std::vector<Rule> SpecialFunctionExpansions() {
  using enum Opcode;
  return {
      Expansion("expand-complex-abs", kAbs, kRounds, ComplexAbs),
      Expansion("expand-complex-sign", kSign, kRounds, ComplexSign),
      Expansion("expand-sqrt", kSqrt, kRounds, ExpandSqrt),
      Expansion("expand-rsqrt", kRsqrt, kRounds, ExpandRsqrt),
      Expansion("expand-expm1", kExpm1, kRounds, ExpandExpm1),
      Expansion("expand-atan2", kAtan2, kRounds, ExpandAtan2),
      Expansion("expand-log1p", kLog1p, kRounds, ExpandLog1p),
      Expansion("expand-erf", kErf, kRounds, ExpandErf),
      Expansion("expand-tanh", kTanh, kRounds, ExpandTanh),
      Expansion("expand-tan", kTan, kRounds, ExpandTan),
      Expansion("expand-power", kPower, kRounds, ExpandPower),
      Expansion("expand-cbrt", kCbrt, kRounds, ExpandCbrt),
      Expansion("expand-cosh", kCosh, kRounds, HyperbolicCos),
      Expansion("expand-sinh", kSinh, kRounds, HyperbolicSin),
      Expansion("expand-acos", kAcos, kRounds, ArcCos),
      Expansion("expand-asin", kAsin, kRounds, ArcSin),
      Expansion("expand-acosh", kAcosh, kRounds, ArCosh),
      Expansion("expand-asinh", kAsinh, kRounds, ArSinh),
      Expansion("expand-atanh", kAtanh, kRounds, ArTanh),
  };
}

}  // namespace hlopipe::math_expansions
