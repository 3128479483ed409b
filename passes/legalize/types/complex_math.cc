#include "passes/legalize/types/complex_math.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "absl/types/span.h"
#include "hlo/ir/float_format.h"
#include "passes/legalize/types/formula.h"

namespace hlopipe::types_internal {
namespace {

using Z = ComplexPair;
using std::numbers::ln2, std::numbers::pi;

// --- Real helpers.

XlaOp SignBit(XlaOp x) { return LtTotalOrder(x, ScalarLike(x, 0)); }

// `size` must not be negative.
XlaOp WithSignOf(XlaOp size, XlaOp sign) {
  return NegateIf(SignBit(sign), size);
}

XlaOp Choose(XlaOp predicate, XlaOp like, double on_true, double on_false) {
  return Select(predicate, ScalarLike(like, on_true), on_false);
}

// --- Parts and sizes.

Z Select(XlaOp predicate, Z on_true, Z on_false) {
  return {Select(predicate, on_true.re, on_false.re),
          Select(predicate, on_true.im, on_false.im)};
}

Z RealLike(Z like, double value) {
  return {FullLike(like.re, value), ZerosLike(like.re)};
}

Z operator-(Z z) { return {-z.re, -z.im}; }
Z operator+(Z x, Z y) { return {x.re + y.re, x.im + y.im}; }
Z operator*(Z z, XlaOp factor) { return {z.re * factor, z.im * factor}; }
Z operator/(Z z, XlaOp divisor) { return {z.re / divisor, z.im / divisor}; }
Z operator*(Z x, Z y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

Z Conjugate(Z z) { return {z.re, -z.im}; }
// i times the conjugate. It turns sinh into sin, tanh into tan, and back.
Z Swapped(Z z) { return {z.im, z.re}; }

XlaOp HasInfinity(Z z) { return IsInf(z.re) | IsInf(z.im); }
XlaOp HasNan(Z z) { return IsNan(z.re) | IsNan(z.im); }
XlaOp IsFinite(Z z) { return IsFinite(z.re) & IsFinite(z.im); }
XlaOp IsZero(Z z) { return Eq(z.re, 0) & Eq(z.im, 0); }

XlaOp Larger(Z z) { return Max(Abs(z.re), Abs(z.im)); }
XlaOp Smaller(Z z) { return Min(Abs(z.re), Abs(z.im)); }
// |z| / Larger(z), which lies between 1 and the root of 2.
XlaOp RelativeSize(Z z) { return Sqrt(1 + Square(Smaller(z) / Larger(z))); }

// Beside so large a number, 1 does not count.
XlaOp IsHuge(Z z) {
  return Gt(Larger(z), 1 / Epsilon(z.re.type())) | HasInfinity(z);
}

XlaOp LogMagnitude(Z z) {
  const XlaOp large = Larger(z), small = Smaller(z);
  // There the logarithm of the larger part would cancel.
  const XlaOp near_one = Gt(large, 0.5) & Lt(large, 2);
  const XlaOp excess =
      Select(near_one, (large - 1) * (large + 1) + Square(small),
             Square(small / large));
  const XlaOp result = Select(near_one, 0, Log(large)) + 0.5 * Log1p(excess);
  return Select(HasInfinity(z), kInfinity,
                Select(Eq(large, 0), -kInfinity, result));
}

Z Sign(Z z) {
  const XlaOp is_infinite = HasInfinity(z);
  const Z direction = z / Select(is_infinite, kInfinity, Larger(z)) /
                      Select(is_infinite, 1, RelativeSize(z));
  return Select(IsZero(z), RealLike(z, 0), direction);
}

// --- Division.

// For a divisor of 0 and for one infinite operand; else NaN.
Z QuotientAtALimit(Z x, Z y) {
  const auto direction = [](Z z) -> Z {
    const auto unit = [](XlaOp part) {
      return WithSignOf(ConvertElementType(IsInf(part), part.type()), part);
    };
    return {unit(z.re), unit(z.im)};
  };
  const XlaOp is_bounded = IsFinite(y);
  const XlaOp vanishes = IsFinite(x) & HasInfinity(y);
  const Z product = Select(is_bounded, direction(x), x) *
                    Conjugate(Select(is_bounded, y, direction(y)));
  const XlaOp factor =
      Select(is_bounded, kInfinity, Choose(vanishes, x.re, 0, kNan));
  return Select(IsZero(y),
                x * Choose(SignBit(y.re), x.re, -kInfinity, kInfinity),
                product * factor);
}

// By Smith's method.
Z operator/(Z x, Z y) {
  const auto safe_scale = [](Z z) {
    return Choose(Gt(Larger(z), LargestFinite(z.re.type()) / 2), z.re, 0.5, 1);
  };
  const XlaOp above = safe_scale(x), below = safe_scale(y);
  x = x * above;
  y = y * below;
  // Multiplying both by -i makes the real part of the divisor the larger.
  const XlaOp is_steep = Lt(Abs(y.re), Abs(y.im));
  const auto [a, b] = Select(is_steep, Conjugate(Swapped(x)), x);
  const auto [c, d] = Select(is_steep, Conjugate(Swapped(y)), y);
  const XlaOp ratio = d / c;
  const Z quotient = Z{a + b * ratio, b - a * ratio} / (c + ratio * d);
  return Select(IsNan(quotient.re) & IsNan(quotient.im), QuotientAtALimit(x, y),
                quotient * (below / above));
}

// --- Exponentials.

// size * factor. Where `size` overflows, it is `share` of e^`exponent`, which
// is then applied in two halves. A factor of 0 stays 0.
XlaOp Scaled(XlaOp factor, XlaOp size, XlaOp exponent, XlaOp share) {
  const XlaOp half = Exp(0.5 * exponent);
  return Select(
      Eq(factor, 0), NegateIf(SignBit(size), factor),
      Select(IsInf(size), half * share * factor * half, size * factor));
}

Z Exp(Z z) {
  const XlaOp size = Exp(z.re), one = ScalarLike(size, 1);
  const Z result = {Scaled(Cos(z.im), size, z.re, one),
                    Scaled(Sin(z.im), size, z.re, one)};
  const XlaOp is_limit = IsInf(z.re) & ~IsFinite(z.im);
  return Select(is_limit, Z{size, size * 0}, result);
}

Z Expm1(Z z) {
  const XlaOp near_zero = Expm1(z.re) * Cos(z.im) - 2 * Square(Sin(0.5 * z.im));
  const Z exponential = Exp(z);
  return {Select(Gt(z.re, 1), exponential.re - 1, near_zero), exponential.im};
}

XlaOp TimesCosh(XlaOp factor, XlaOp x) {
  return Scaled(factor, Cosh(x), Abs(x), ScalarLike(x, 0.5));
}

XlaOp TimesSinh(XlaOp factor, XlaOp x) {
  return Select(Eq(x, 0) & IsNan(factor), x,
                Scaled(factor, Sinh(x), Abs(x), 0.5 * Sign(x)));
}

Z Cosh(Z z) {
  return {Select(IsInf(z.re) & ~IsFinite(z.im), kInfinity,
                 TimesCosh(Cos(z.im), z.re)),
          TimesSinh(Sin(z.im), z.re)};
}

Z Sinh(Z z) {
  return {Select(IsInf(z.re) & ~IsFinite(z.im), kInfinity,
                 TimesSinh(Cos(z.im), z.re)),
          TimesCosh(Sin(z.im), z.re)};
}

Z Tanh(Z z) {
  const auto [a, b] = z;
  const XlaOp turn = Sin(b) * Cos(b);
  const XlaOp divisor = Square(Sinh(a)) + Square(Cos(b));
  const Z moderate = {Select(Eq(a, 0), a, Sinh(a) * Cosh(a) / divisor),
                      Select(Eq(b, 0), b, turn / divisor)};
  const Z saturated = {Sign(a),
                       Select(IsFinite(b), 4 * turn * Exp(-2 * Abs(a)), 0)};
  const XlaOp is_saturated =
      Gt(Abs(a), -std::log(Epsilon(a.type()))) & (IsFinite(b) | IsInf(a));
  return Select(is_saturated, saturated, moderate);
}

// --- Logarithms, roots and powers.

Z Log(Z z) { return {LogMagnitude(z), Atan2(z.im, z.re)}; }

Z Log1p(Z z) {
  const Z logarithm = Log(Z{1 + z.re, z.im});
  const XlaOp norm = Square(z.re) + Square(z.im);
  return {Select(Lt(norm, 0.25), 0.5 * Log1p(2 * z.re + norm), logarithm.re),
          logarithm.im};
}

Z Sqrt(Z z) {
  const XlaOp large = Larger(z);
  // The root of (|re| + |z|) / 2 is the larger part of the result.
  const XlaOp root =
      Sqrt(large) * Sqrt(0.5 * (Abs(z.re) / large + RelativeSize(z)));
  const XlaOp major =
      Select(HasInfinity(z), kInfinity, Select(Eq(large, 0), 0, root));
  const XlaOp minor =
      Select(IsInf(z.im) | Eq(large, 0), major, 0.5 * (Abs(z.im) / major));
  const XlaOp is_left = Lt(z.re, 0);
  return {Select(is_left, minor, major),
          WithSignOf(Select(is_left, major, minor), z.im)};
}

Z Power(Z base, Z exponent) {
  const XlaOp is_one = IsZero(exponent) | (Eq(base.re, 1) & Eq(base.im, 0));
  const XlaOp is_real = Eq(exponent.im, 0) & ~IsNan(exponent.re) &
                        Eq(base.im, 0) & Ge(base.re, 0);
  const Z real = {Pow(base.re, exponent.re), ZerosLike(base.re)};
  return Select(is_one, RealLike(base, 1),
                Select(is_real, real, Exp(exponent * Log(base))));
}

// --- Inverse functions, after Kahan's "Branch cuts for complex elementary
// functions".

Z RootOfOneMinus(Z z) { return Sqrt(Z{1 - z.re, -z.im}); }
Z RootOfOnePlus(Z z) { return Sqrt(Z{1 + z.re, z.im}); }

Z Asin(Z z) {
  const Z minus = RootOfOneMinus(z), plus = RootOfOnePlus(z);
  const Z moderate = {Select(Eq(z.re, 0), z.re, Atan2(z.re, (minus * plus).re)),
                      Asinh((Conjugate(minus) * plus).im)};
  const Z huge = {Atan2(z.re, Abs(z.im)),
                  WithSignOf(LogMagnitude(z) + ln2, z.im)};
  return Select(IsHuge(z), huge, moderate);
}

Z Acos(Z z) {
  const XlaOp moderate =
      Select(Eq(z.re, 0), pi / 2,
             2 * Atan2(RootOfOneMinus(z).re, RootOfOnePlus(z).re));
  return {Select(IsHuge(z), Atan2(Abs(z.im), z.re), moderate), -Asin(z).im};
}

Z Acosh(Z z) {
  const Z angle = Acos(z);
  return {Abs(angle.im), WithSignOf(angle.re, z.im)};
}

Z Atanh(Z z) {
  const XlaOp a = Abs(z.re), b = z.im;
  // There the square of the imaginary part may underflow.
  const XlaOp at_pole = Eq(a, 1) & Lt(Abs(b), Epsilon(a.type()));
  const XlaOp size = Select(at_pole, 0.5 * (ln2 - Log(Abs(b))),
                            0.25 * Log1p(4 * a / (Square(1 - a) + Square(b))));
  const Z moderate = {Select(Eq(a, 0), 0, size),
                      0.5 * Atan2(2 * b, (1 - a) * (1 + a) - Square(b))};
  const XlaOp inverse = a / Larger(z) / Larger(z) / Square(RelativeSize(z));
  const Z huge = {Select(HasInfinity(z), 0, inverse),
                  Select(IsNan(b), b, Choose(SignBit(b), b, -pi / 2, pi / 2))};
  const Z result = Select(IsHuge(z), huge, moderate);
  return {WithSignOf(result.re, z.re), result.im};
}

// -i log((x + iy) / sqrt(x² + y²)), which a common factor does not change.
Z Atan2(Z y, Z x) {
  const XlaOp large = Max(Larger(x), Larger(y));
  const double safe = std::ldexp(1, Info(large.type()).exponent_bias / 2);
  const XlaOp scale =
      Select(Gt(large, std::sqrt(safe)), 1 / safe / 8,
             Choose(Lt(large, 1 / std::sqrt(safe)), large, safe, 1));
  x = x * scale;
  y = y * scale;
  const Z i = Swapped(RealLike(x, 1));
  return -i * Log((x + i * y) / Sqrt(x * x + y * y));
}

// --- Order.

// NaN wins.
Z Extremum(Z x, Z y, Direction direction) {
  return Select(HasNan(x) | (Compare(x, y, direction) & ~HasNan(y)), x, y);
}

}  // namespace

XlaOp Magnitude(ComplexPair z) {
  return Select(HasInfinity(z), kInfinity,
                Select(Eq(Larger(z), 0), 0, Larger(z) * RelativeSize(z)));
}

XlaOp Compare(ComplexPair x, ComplexPair y, Direction direction) {
  const XlaOp by_real = Compare(x.re, y.re, direction);
  const XlaOp by_imaginary = Compare(x.im, y.im, direction);
  if (direction == Direction::kEq) return by_real & by_imaginary;
  if (direction == Direction::kNe) return by_real | by_imaginary;
  return Select(Eq(x.re, y.re), by_imaginary, by_real);
}

std::optional<ComplexPair> Apply(Opcode opcode,
                                 absl::Span<const ComplexPair> operands) {
  using enum Opcode;
  const Z z = operands.front(), w = operands.back();
  // clang-format off
  switch (opcode) {
    case kAcos: return Acos(z);
    case kAcosh: return Acosh(z);
    case kAsin: return Asin(z);
    case kAsinh: return Swapped(Asin(Swapped(z)));
    case kAtan2: return Atan2(z, w);
    case kAtanh: return Atanh(z);
    case kCbrt: return Power(z, RealLike(z, 1.0 / 3));
    case kClamp: return Extremum(Extremum(z, operands[1], Direction::kGt), w, Direction::kLt);
    case kCos: return Conjugate(Cosh(Swapped(z)));
    case kCosh: return Cosh(z);
    case kDivide: return z / w;
    case kExp: return Exp(z);
    case kExpm1: return Expm1(z);
    case kLog: return Log(z);
    case kLog1p: return Log1p(z);
    case kLogistic: return RealLike(z, 1) / (RealLike(z, 1) + Exp(-z));
    case kMaximum: return Extremum(z, w, Direction::kGt);
    case kMinimum: return Extremum(z, w, Direction::kLt);
    case kMultiply: return z * w;
    case kPower: return Power(z, w);
    case kRsqrt: return RealLike(z, 1) / Sqrt(z);
    case kSign: return Sign(z);
    case kSin: return Swapped(Sinh(Swapped(z)));
    case kSinh: return Sinh(z);
    case kSqrt: return Sqrt(z);
    case kTan: return Swapped(Tanh(Swapped(z)));
    case kTanh: return Tanh(z);
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace hlopipe::types_internal
