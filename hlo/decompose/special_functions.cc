#include "hlo/decompose/special_functions.h"

#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {
namespace {

#include "hlo/decompose/polynomials.inc"

using Coefficients = absl::Span<const double>;
using std::numbers::ln2;
using std::numbers::pi;

// B(2), B(4), ...
constexpr double kBernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                 5. / 66, -691. / 2730, 7. / 6};
// From here on x^2 + 1 is x^2 in every type.
constexpr double kHuge = 1e9;

bool IsDouble(XlaOp x) { return x.type() == ElementType::kF64; }

// The highest power comes first. There are at least two coefficients.
XlaOp Polynomial(XlaOp x, Coefficients coefficients) {
  XlaOp sum = x * coefficients[0] + coefficients[1];
  for (const double coefficient : coefficients.subspan(2))
    sum = sum * x + coefficient;
  return sum;
}

XlaOp Fitted(XlaOp u, Coefficients f32, Coefficients f64) {
  return Polynomial(u, IsDouble(u) ? f64 : f32);
}

XlaOp TimesI(XlaOp z) { return Complex(-Imag(z), Real(z)); }
XlaOp OverI(XlaOp z) { return Complex(Imag(z), -Real(z)); }

// The imaginary part of conj(a) * b.
XlaOp Cross(XlaOp a, XlaOp b) { return Real(a) * Imag(b) - Imag(a) * Real(b); }

XlaOp RealArSinh(XlaOp x) {
  const XlaOp a = Abs(x);
  const XlaOp square = a * a;
  const XlaOp moderate = Log1p(a + square / (Sqrt(square + 1) + 1));
  return Sign(x) * Select(Gt(a, kHuge), Log(a) + ln2, moderate);
}

// Kahan's formulas for the complex inverse functions use sqrt(1 - z) and
// sqrt(1 + z). These keep the sign of an imaginary zero, which tells the two
// sides of a branch cut apart.
XlaOp RootOfOneMinus(XlaOp z) { return Sqrt(Complex(1 - Real(z), -Imag(z))); }
XlaOp RootOfSum(XlaOp z, double real) {
  return Sqrt(Complex(Real(z) + real, Imag(z)));
}

XlaOp ComplexArcSin(XlaOp z) {
  const XlaOp minus = RootOfOneMinus(z);
  const XlaOp plus = RootOfSum(z, 1);
  return Complex(
      Atan2(Real(z), Real(minus) * Real(plus) - Imag(minus) * Imag(plus)),
      RealArSinh(Cross(minus, plus)));
}

XlaOp ComplexArcCos(XlaOp z) {
  const XlaOp minus = RootOfOneMinus(z);
  const XlaOp plus = RootOfSum(z, 1);
  return Complex(Atan2(Real(minus), Real(plus)) * 2,
                 RealArSinh(Cross(plus, minus)));
}

XlaOp ComplexArCosh(XlaOp z) {
  const XlaOp minus = RootOfSum(z, -1);
  const XlaOp plus = RootOfSum(z, 1);
  return Complex(
      RealArSinh(Real(minus) * Real(plus) + Imag(minus) * Imag(plus)),
      Atan2(Imag(minus), Real(plus)) * 2);
}

// exp(|x|) / 2, which overflows no sooner than it must.
XlaOp HalfExpOfMagnitude(XlaOp x) {
  const XlaOp root = Exp(Abs(x) * 0.5);
  return root * 0.5 * root;
}

XlaOp ErfcOfNonNegative(XlaOp x) {
  const XlaOp t = 2 / (x + 2);
  return t * Exp(Fitted(t + t - 1, kErfcF32, kErfcF64) - x * x);
}

// The y >= 0 with erf(y) = p. `q` is 1 - p; the smaller of the two is exact.
XlaOp InverseErf(XlaOp p, XlaOp q) {
  const XlaOp central = Lt(p, 0.5);
  // Winitzki's approximation, and then Halley's method.
  constexpr double kA = 0.147;
  const XlaOp w = -Select(central, Log1p(-(p * p)), Log(q * (p + 1)));
  const XlaOp b = 2 / (pi * kA) - w * 0.5;
  XlaOp y = Sqrt(Sqrt(b * b + w / kA) - b);
  y = Select(Lt(p, 0.1), p * (0.5 / std::numbers::inv_sqrtpi), y);
  for (int step = 0; step < (IsDouble(p) ? 3 : 2); ++step) {
    const XlaOp excess = Select(central, Erf(y) - p, q - ErfcOfNonNegative(y));
    const XlaOp newton = excess * Exp(y * y) * (0.5 / std::numbers::inv_sqrtpi);
    y = y - newton / (y * newton + 1);
  }
  return Select(Eq(q, 0), kInfinity, y);
}

// Where the asymptotic series of the gamma family are accurate.
int AsymptoticStart(XlaOp x) { return IsDouble(x) ? 10 : 4; }

// The sum of B(2k) / divisor(2k) / z^(2k - 2) over as many k as matter.
XlaOp BernoulliSeries(XlaOp z, double (*divisor)(int)) {
  std::vector<double> coefficients;
  for (int k = IsDouble(z) ? 7 : 4; k > 0; --k)
    coefficients.push_back(kBernoulli[k - 1] / divisor(2 * k));
  return Polynomial(1 / (z * z), coefficients);
}

// pi * x, less a multiple of pi, without losing x's digits.
XlaOp ReducedAngle(XlaOp x) { return (x - RoundNearestEven(x)) * pi; }

// Infinity is, as all floats that are large enough are.
XlaOp IsEven(XlaOp x) { return Eq(Floor(x * 0.5) * 2, x); }

// --- The functions themselves, for operands that are at least as wide as f32.

XlaOp WideArTanh(XlaOp x) {
  const XlaOp twice = Log1p(x) - Log1p(-x);
  if (!IsComplex(x.type())) return twice * 0.5;
  // A complex product would make NaN of the infinity at 1 and -1.
  const XlaOp is_infinite = IsInf(Real(x)) | IsInf(Imag(x));
  const XlaOp side = NegateIf(Lt(Imag(x), 0), FullLike(Imag(x), pi));
  return Complex(Select(is_infinite, 0, Real(twice) * 0.5),
                 Select(is_infinite, side, Imag(twice)) * 0.5);
}

XlaOp WideArcCos(XlaOp x) {
  if (IsComplex(x.type())) return ComplexArcCos(x);
  return Atan2(Sqrt((1 - x) * (x + 1)), x);
}

XlaOp WideArcSin(XlaOp x) {
  if (IsComplex(x.type())) return ComplexArcSin(x);
  return Atan2(x, Sqrt((1 - x) * (x + 1)));
}

XlaOp WideArcTan(XlaOp x) {
  if (IsComplex(x.type())) return OverI(WideArTanh(TimesI(x)));
  return Atan2(x, ScalarLike(x, 1));
}

XlaOp WideArCosh(XlaOp x) {
  if (IsComplex(x.type())) return ComplexArCosh(x);
  const XlaOp less = x - 1;
  const XlaOp moderate = Log1p(less + Sqrt(less) * Sqrt(x + 1));
  return Select(Gt(x, kHuge), Log(x) + ln2, moderate);
}

XlaOp WideArSinh(XlaOp x) {
  return IsComplex(x.type()) ? OverI(ComplexArcSin(TimesI(x))) : RealArSinh(x);
}

XlaOp RealHyperbolicCos(XlaOp x) {
  const XlaOp half = HalfExpOfMagnitude(x);
  return half + 0.25 / half;
}

// a cos(y) + i b sin(y), which is real at y = 0 even if `b` is infinite.
XlaOp OnEllipse(XlaOp a, XlaOp b, XlaOp y) {
  const XlaOp real = a * Cos(y);
  const XlaOp height = Select(Eq(y, 0), Sign(b), b);
  return Complex(real, height * Sin(y));
}

XlaOp WideHyperbolicCos(XlaOp z) {
  if (!IsComplex(z.type())) return RealHyperbolicCos(z);
  const XlaOp x = Real(z);
  const XlaOp even = RealHyperbolicCos(x);
  const XlaOp odd = Tanh(x) * even;
  return OnEllipse(even, odd, Imag(z));
}

XlaOp WideHyperbolicSin(XlaOp z) {
  const XlaOp x = IsComplex(z.type()) ? Real(z) : z;
  const XlaOp even = RealHyperbolicCos(x);
  const XlaOp odd = Tanh(x) * even;
  return IsComplex(z.type()) ? OnEllipse(odd, even, Imag(z)) : odd;
}

XlaOp WideErfc(XlaOp x) {
  const XlaOp tail = ErfcOfNonNegative(Abs(x));
  return Select(Lt(x, 0), 2 - tail, tail);
}

XlaOp WideErfinv(XlaOp x) {
  const XlaOp p = Abs(x);
  return NegateIf(Lt(x, 0), InverseErf(p, 1 - p));
}

XlaOp WideNdtri(XlaOp p) {
  const XlaOp q = Min(p, 1 - p) * 2;
  return NegateIf(Lt(p, 0.5), InverseErf(1 - q, q) * std::numbers::sqrt2);
}

XlaOp WideBesselI0e(XlaOp x) {
  const XlaOp a = Abs(x);
  return Select(
      Le(a, 8), Fitted(a * 0.25 - 1, kBesselI0NearF32, kBesselI0NearF64),
      Fitted(16 / a - 1, kBesselI0FarF32, kBesselI0FarF64) * Rsqrt(a));
}

XlaOp WideBesselI1e(XlaOp x) {
  const XlaOp a = Abs(x);
  const XlaOp magnitude = Select(
      Le(a, 8), Fitted(a * 0.25 - 1, kBesselI1NearF32, kBesselI1NearF64) * a,
      Fitted(16 / a - 1, kBesselI1FarF32, kBesselI1FarF64) * Rsqrt(a));
  return NegateIf(Lt(x, 0), magnitude);
}

// Reflects a negative argument, raises a small one by the recurrence, and then
// uses Stirling's series.
XlaOp WideLgamma(XlaOp x) {
  const XlaOp negative = Lt(x, 0);
  const XlaOp a = Select(negative, 1 - x, x);
  const int shift = AsymptoticStart(x);
  XlaOp rising = a;
  for (int k = 1; k < shift; ++k) rising = rising * (a + k);
  const XlaOp small = Lt(a, shift);
  const XlaOp z = Select(small, a + shift, a);
  const XlaOp stirling =
      (z - 0.5) * (Log(z) - 1) + (std::log(2 * pi) - 1) / 2 +
      BernoulliSeries(z, [](int n) { return n * (n - 1.0); }) / z;
  const XlaOp direct = Select(small, stirling - Log(rising), stirling);
  const XlaOp reflected =
      std::log(pi) - Log(Abs(Sin(ReducedAngle(x)))) - direct;
  return Select(negative & Lt(direct, kInfinity), reflected, direct);
}

XlaOp WideDigamma(XlaOp x) {
  const XlaOp negative = Le(x, 0);
  const XlaOp a = Select(negative, 1 - x, x);
  const int shift = AsymptoticStart(x);
  const XlaOp z = a + shift;
  XlaOp direct =
      Log(z) -
      (BernoulliSeries(z, [](int n) { return n * 1.0; }) / z + 0.5) / z;
  for (int k = shift - 1; k >= 0; --k) direct = direct - 1 / (a + k);
  const XlaOp angle = ReducedAngle(x);
  const XlaOp reflected = Select(Eq(angle, 0), kNan, direct - pi / Tan(angle));
  return Select(negative, reflected, direct);
}

// The first terms, and the Euler-Maclaurin formula for the rest.
XlaOp WideZeta(XlaOp s, XlaOp q) {
  const int terms = IsDouble(s) ? 16 : 9;
  const XlaOp exponent = -s;
  const XlaOp z = q + terms;
  const XlaOp inverse_square = 1 / (z * z);
  XlaOp correction = ScalarLike(s, 0);
  for (int k = IsDouble(s) ? 7 : 4; k > 0; --k) {
    correction = (correction + kBernoulli[k - 1]) / (2.0 * k * (2 * k - 1));
    if (k > 1)
      correction =
          correction * (s + (2 * k - 2)) * (s + (2 * k - 3)) * inverse_square;
  }
  const XlaOp scale = Pow(z, 1 - s);
  // The correction may overflow where the scale vanishes.
  XlaOp sum = Select(Eq(scale, 0), 0,
                     scale * (1 / (s - 1) + (correction * s / z + 0.5) / z));
  for (int k = terms - 1; k >= 0; --k) sum = sum + Pow(q + k, exponent);
  const XlaOp pole = Le(q, 0) & Eq(q, Floor(q));
  sum = Select(pole, Select(IsEven(s), kInfinity, FullLike(s, kNan)), sum);
  return Select(Lt(s, 1), kNan, Select(Eq(s, 1), kInfinity, sum));
}

XlaOp WidePolygamma(XlaOp n, XlaOp x) {
  const XlaOp magnitude = Exp(WideLgamma(n + 1)) * WideZeta(n + 1, x);
  const XlaOp higher = NegateIf(~IsEven(n + 1), magnitude);
  return Select(Lt(n, 0) | Ne(n, Floor(n)), kNan,
                Select(Eq(n, 0), WideDigamma(x), higher));
}

XlaOp Apply(std::string_view name, Domain domain, XlaOp x,
            XlaOp (*formula)(XlaOp)) {
  return ApplyWidened(name, domain, {x},
                      [&](XlaOps wide) { return formula(wide[0]); });
}

}  // namespace

XlaOp ArcCos(XlaOp x) {
  return Apply("acos", Domain::kRealOrComplex, x, WideArcCos);
}

XlaOp ArcSin(XlaOp x) {
  return Apply("asin", Domain::kRealOrComplex, x, WideArcSin);
}

XlaOp ArcTan(XlaOp x) {
  return Apply("atan", Domain::kRealOrComplex, x, WideArcTan);
}

XlaOp ArCosh(XlaOp x) {
  return Apply("acosh", Domain::kRealOrComplex, x, WideArCosh);
}

XlaOp ArSinh(XlaOp x) {
  return Apply("asinh", Domain::kRealOrComplex, x, WideArSinh);
}

XlaOp ArTanh(XlaOp x) {
  return Apply("atanh", Domain::kRealOrComplex, x, WideArTanh);
}

XlaOp HyperbolicCos(XlaOp x) {
  return Apply("cosh", Domain::kRealOrComplex, x, WideHyperbolicCos);
}

XlaOp HyperbolicSin(XlaOp x) {
  return Apply("sinh", Domain::kRealOrComplex, x, WideHyperbolicSin);
}

XlaOp Erfc(XlaOp x) { return Apply("erfc", Domain::kReal, x, WideErfc); }

XlaOp Erfinv(XlaOp x) { return Apply("erfinv", Domain::kReal, x, WideErfinv); }

XlaOp Ndtri(XlaOp p) { return Apply("ndtri", Domain::kReal, p, WideNdtri); }

XlaOp BesselI0e(XlaOp x) {
  return Apply("bessel_i0e", Domain::kReal, x, WideBesselI0e);
}

XlaOp BesselI1e(XlaOp x) {
  return Apply("bessel_i1e", Domain::kReal, x, WideBesselI1e);
}

XlaOp Lgamma(XlaOp x) { return Apply("lgamma", Domain::kReal, x, WideLgamma); }

XlaOp Digamma(XlaOp x) {
  return Apply("digamma", Domain::kReal, x, WideDigamma);
}

XlaOp Zeta(XlaOp s, XlaOp q) {
  return ApplyWidened("zeta", Domain::kReal, {s, q},
                      [](XlaOps wide) { return WideZeta(wide[0], wide[1]); });
}

XlaOp Polygamma(XlaOp n, XlaOp x) {
  return ApplyWidened("polygamma", Domain::kReal, {n, x}, [](XlaOps wide) {
    return WidePolygamma(wide[0], wide[1]);
  });
}

}  // namespace hlopipe
