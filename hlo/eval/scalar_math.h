// What XLA's scalar operations mean, where that is not what C++ does.
//
// An integer of `bits` bits is held in a T that is at least as wide, extended
// by its sign if it has one. Results are right in their low `bits` bits.

#ifndef HLOPIPE_HLO_EVAL_SCALAR_MATH_H_
#define HLOPIPE_HLO_EVAL_SCALAR_MATH_H_

#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "absl/numeric/int128.h"
#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/plain_product.h"

namespace hlopipe::eval_internal::scalar {

// The type in which sums and products of T wrap rather than overflow.
template <typename T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                       std::type_identity<T>>::type;

template <typename T>
T Add(T x, T y) {
  return Wrapping<T>(x) + Wrapping<T>(y);
}
template <typename T>
T Subtract(T x, T y) {
  return Wrapping<T>(x) - Wrapping<T>(y);
}
template <typename T>
T Negate(T x) {
  return -Wrapping<T>(x);
}
template <typename T>
T Multiply(T x, T y) {
  if constexpr (std::is_same_v<T, Complex>) {
    return PlainProduct(x, y);
  } else {
    return Wrapping<T>(x) * Wrapping<T>(y);
  }
}

inline bool IsNan(Complex z) {
  return std::isnan(z.real()) || std::isnan(z.imag());
}

// C's rules for a divisor of 0 and for one infinite operand; else NaN.
inline Complex QuotientAtALimit(Complex x, Complex y) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto is_finite = [](Complex z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
  };
  const auto direction = [](Complex z) {
    return Complex(std::copysign(std::isinf(z.real()), z.real()),
                   std::copysign(std::isinf(z.imag()), z.imag()));
  };
  if (y == 0.0) return x * std::copysign(kInfinity, y.real());
  if (is_finite(y)) return PlainProduct(direction(x), std::conj(y)) * kInfinity;
  if (is_finite(x) && direction(y) != 0.0)
    return PlainProduct(x, std::conj(direction(y))) * 0.0;
  return {std::nan(""), std::nan("")};
}

// Smith's method, as in the compiled code. Where `/` overflows in one part, it
// may make NaN of the other.
inline Complex ComplexQuotient(Complex x, Complex y) {
  const auto safe_scale = [](Complex z) {
    return std::fmax(std::abs(z.real()), std::abs(z.imag())) >= 0x1p1023 ? 0.5
                                                                         : 1.0;
  };
  const double above = safe_scale(x), below = safe_scale(y);
  x *= above;
  y *= below;
  const double a = x.real(), b = x.imag(), c = y.real(), d = y.imag();
  const bool is_steep = std::abs(c) < std::abs(d);
  const double ratio = is_steep ? c / d : d / c;
  const Complex quotient =
      is_steep ? Complex(a * ratio + b, b * ratio - a) / (d + ratio * c)
               : Complex(a + b * ratio, b - a * ratio) / (c + ratio * d);
  if (std::isnan(quotient.real()) && std::isnan(quotient.imag()))
    return QuotientAtALimit(x, y);
  return quotient * (below / above);
}

template <typename T>
T Divide(T x, T y) {
  if constexpr (std::is_same_v<T, Complex>) return ComplexQuotient(x, y);
  if constexpr (std::is_integral_v<T>) {
    if (y == 0) return ~T{0};
    if (std::is_signed_v<T> && y == ~T{0}) return Negate(x);
  }
  return x / y;
}

// NaN wins, -0 is less than 0, and complex numbers go by their real parts
// first.
template <typename T>
T Maximum(T x, T y) {
  if constexpr (std::is_same_v<T, Complex>) {
    if (IsNan(x) || IsNan(y)) return IsNan(x) ? x : y;
    return std::pair(x.real(), x.imag()) > std::pair(y.real(), y.imag()) ? x
                                                                         : y;
  } else if constexpr (std::is_floating_point_v<T>) {
    return x > y || std::isnan(x) || (x == y && std::signbit(y)) ? x : y;
  } else {
    return x > y ? x : y;
  }
}
template <typename T>
T Minimum(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return x < y ? x : y;
  } else {
    return -Maximum(-x, -y);
  }
}

// --- Integers.

template <std::integral T>
Wrapping<T> LowBits(T x, int bits) {
  return Wrapping<T>(x) & ~Wrapping<T>{0} >> (8 * sizeof(T) - bits);
}

template <std::integral T>
T Remainder(T x, T y) {
  if (y == 0) return x;
  return std::is_signed_v<T> && y == ~T{0} ? 0 : x % y;
}

template <std::integral T>
T IntegerPower(T base, T exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && base != ~T{0}) return 0;
  T result = 1;
  for (Wrapping<T> rest = exponent; rest != 0; rest >>= 1) {
    if (rest & 1) result = Multiply(result, base);
    base = Multiply(base, base);
  }
  return result;
}

template <std::integral T>
T MultiplyHigh(T x, T y, int bits) {
  using Wide =
      std::conditional_t<std::is_signed_v<T>, absl::int128, absl::uint128>;
  return static_cast<T>(Wide(x) * Wide(y) >> bits);
}

template <std::integral T>
T ShiftLeft(T x, T amount, int bits) {
  return LowBits(amount, bits) >= bits ? 0 : Wrapping<T>(x) << amount;
}
template <std::integral T>
T ShiftRightLogical(T x, T amount, int bits) {
  return LowBits(amount, bits) >= bits ? 0 : LowBits(x, bits) >> amount;
}
template <std::integral T>
T ShiftRightArithmetic(T x, T amount, int bits) {
  const int unused = 8 * sizeof(T) - bits;
  const auto top = static_cast<std::make_signed_t<T>>(Wrapping<T>(x) << unused);
  return top >> unused >> (LowBits(amount, bits) >= bits ? bits - 1 : amount);
}

// --- Floats.

// `x` holds the bits of a float of the IEEE type `format`.
template <std::unsigned_integral T>
T ReducePrecision(T x, const ElementTypeInfo& format, int exponent_bits,
                  int mantissa_bits) {
  const T sign = x & T{1} << (format.bits - 1);
  const T infinity = ((T{1} << format.exponent_bits) - 1)
                     << format.mantissa_bits;
  T magnitude = x ^ sign;
  if (magnitude > infinity) return x;
  if (const int dropped = format.mantissa_bits - mantissa_bits; dropped > 0) {
    magnitude += (T{1} << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    magnitude = magnitude >> dropped << dropped;
  }
  if (exponent_bits < format.exponent_bits) {
    const int reach = (1 << (exponent_bits - 1)) - 1;
    const int exponent = static_cast<int>(magnitude >> format.mantissa_bits) -
                         format.exponent_bias;
    if (exponent > reach) return sign | infinity;
    if (exponent <= -reach) return sign;
  }
  return sign | magnitude;
}

// Away from zero if `random`, as a fraction, is less than that of `x`.
inline double StochasticRound(double x, uint64_t random, int random_bits) {
  if (!std::isfinite(x)) return x;
  const double whole = std::trunc(x);
  const double threshold = std::ldexp(std::abs(x - whole), random_bits);
  return random < static_cast<uint64_t>(threshold) ? whole + std::copysign(1, x)
                                                   : whole;
}

// --- Complex numbers.

// The parts of a c64 are multiplied as f32, and overflow where that does.
inline Complex ComplexProduct(Complex x, Complex y, int bits) {
  using Narrow = std::complex<float>;
  return bits == 64 ? Complex(PlainProduct(Narrow(x), Narrow(y)))
                    : PlainProduct(x, y);
}

inline Complex ComplexPower(Complex base, Complex exponent) {
  if (exponent == 0.0 || base == 1.0) return 1;
  if (exponent.imag() == 0 && !std::isnan(exponent.real()) &&
      base.imag() == 0 && base.real() >= 0)
    return std::pow(base.real(), exponent.real());
  return std::exp(Multiply(exponent, std::log(base)));
}

inline Complex ComplexExpm1(Complex z) {
  if (z.imag() == 0) return {std::expm1(z.real()), z.imag()};
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

inline Complex ComplexLog1p(Complex z) {
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2,
          std::atan2(z.imag(), 1 + z.real())};
}

inline Complex ComplexAtan2(Complex y, Complex x) {
  const Complex i(0, 1);
  const Complex size = std::sqrt(Multiply(x, x) + Multiply(y, y));
  return Multiply(-i, std::log(Divide(x + Multiply(i, y), size)));
}

}  // namespace hlopipe::eval_internal::scalar

#endif  // HLOPIPE_HLO_EVAL_SCALAR_MATH_H_
