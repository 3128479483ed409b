// The lane kernels that compute.

#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/scalar_math.h"

namespace hlopipe::eval_internal {
namespace {

using enum Opcode;

// The kernel for a function of `x`, and of the width `bits` if it likes.
template <typename T, typename Result = T, typename Function>
LaneKernel Unary(Function) {
  return [](const LaneArguments& lanes) {
    const int bits = BitWidth(lanes.parameters.type);
    MapLanes<Result, T>(lanes, [=](T x) { return Function()(x, bits); });
  };
}

template <typename T, typename Result = T, typename Function>
LaneKernel Binary(Function) {
  return [](const LaneArguments& lanes) {
    const int bits = BitWidth(lanes.parameters.type);
    Result* __restrict result = static_cast<Result*>(lanes.result);
    const T* x = static_cast<const T*>(lanes.operands[0]);
    const T* y = static_cast<const T*>(lanes.operands[1]);
    for (int64_t i = 0, count = lanes.count; i < count; ++i)
      result[i] = Function()(x[i], y[i], bits);
  };
}

#define UNARY(...) Unary<T>([](T x, int bits) -> T { return __VA_ARGS__; })
#define BINARY(...) \
  Binary<T>([](T x, T y, int bits) -> T { return __VA_ARGS__; })
#define COMPARISON(...) \
  Binary<T, uint8_t>([](T x, T y, int) { return __VA_ARGS__; })

// clang-format off
LaneKernel PredKernel(Opcode opcode) {
  using T = uint8_t;
  switch (opcode) {
    case kAnd: case kMinimum: case kMultiply: return BINARY(x & y);
    case kOr: case kMaximum: case kAdd: return BINARY(x | y);
    case kXor: return BINARY(x ^ y);
    case kNot: return UNARY(x ^ 1);
    default: return nullptr;
  }
}

template <typename T>
LaneKernel IntegerKernel(Opcode opcode) {
  switch (opcode) {
    case kAbs: return UNARY(std::cmp_less(x, 0) ? scalar::Negate(x) : x);
    case kSign: return UNARY(std::cmp_less(x, 0) ? ~T{0} : x != 0);
    case kNot: return UNARY(~x);
    case kClz: return UNARY(bits - std::bit_width(scalar::LowBits(x, bits)));
    case kPopulationCount: return UNARY(std::popcount(scalar::LowBits(x, bits)));
    case kAnd: return BINARY(x & y);
    case kOr: return BINARY(x | y);
    case kXor: return BINARY(x ^ y);
    case kMulhi: return BINARY(scalar::MultiplyHigh(x, y, bits));
    case kPower: return BINARY(scalar::IntegerPower(x, y));
    case kRemainder: return BINARY(scalar::Remainder(x, y));
    case kShiftLeft: return BINARY(scalar::ShiftLeft(x, y, bits));
    case kShiftRightArithmetic: return BINARY(scalar::ShiftRightArithmetic(x, y, bits));
    case kShiftRightLogical: return BINARY(scalar::ShiftRightLogical(x, y, bits));
    default: return nullptr;
  }
}

template <typename T>
LaneKernel FloatKernel(Opcode opcode) {
  switch (opcode) {
    case kAbs: return UNARY(std::abs(x));
    case kSign: return UNARY(x > 0 ? 1 : x < 0 ? -1 : x);
    case kCbrt: return UNARY(std::cbrt(x));
    case kCeil: return UNARY(std::ceil(x));
    case kErf: return UNARY(std::erf(x));
    case kExpm1: return UNARY(std::expm1(x));
    case kFloor: return UNARY(std::floor(x));
    case kLog1p: return UNARY(std::log1p(x));
    case kRoundNearestAfz: return UNARY(std::round(x));
    case kRoundNearestEven: return UNARY(std::nearbyint(x));
    case kAtan2: return BINARY(std::atan2(x, y));
    case kPower: return BINARY(std::pow(x, y));
    case kRemainder: return BINARY(std::fmod(x, y));
    default: return nullptr;
  }
}

LaneKernel ComplexKernel(Opcode opcode) {
  using T = Complex;
  switch (opcode) {
    case kAbs: return UNARY(std::abs(x));
    case kSign: return UNARY(x == 0.0 ? T{} : x / std::abs(x));
    case kCbrt: return UNARY(scalar::ComplexPower(x, 1.0 / 3));
    case kExpm1: return UNARY(scalar::ComplexExpm1(x));
    case kLog1p: return UNARY(scalar::ComplexLog1p(x));
    case kAtan2: return BINARY(scalar::ComplexAtan2(x, y));
    case kPower: return BINARY(scalar::ComplexPower(x, y));
    default: return nullptr;
  }
}

// For floats and complex numbers alike.
template <typename T>
LaneKernel AnalyticKernel(Opcode opcode) {
  switch (opcode) {
    case kAcos: return UNARY(std::acos(x));
    case kAcosh: return UNARY(std::acosh(x));
    case kAsin: return UNARY(std::asin(x));
    case kAsinh: return UNARY(std::asinh(x));
    case kAtanh: return UNARY(std::atanh(x));
    case kCos: return UNARY(std::cos(x));
    case kCosh: return UNARY(std::cosh(x));
    case kExp: return UNARY(std::exp(x));
    case kLog: return UNARY(std::log(x));
    case kLogistic: return UNARY(T{1} / (T{1} + std::exp(-x)));
    case kRsqrt: return UNARY(T{1} / std::sqrt(x));
    case kSin: return UNARY(std::sin(x));
    case kSinh: return UNARY(std::sinh(x));
    case kSqrt: return UNARY(std::sqrt(x));
    case kTan: return UNARY(std::tan(x));
    case kTanh: return UNARY(std::tanh(x));
    default: break;
  }
  if constexpr (std::is_same_v<T, Complex>) return ComplexKernel(opcode);
  else return FloatKernel<T>(opcode);
}

template <typename T>
LaneKernel NumberKernel(Opcode opcode) {
  switch (opcode) {
    case kNegate: return UNARY(scalar::Negate(x));
    case kAdd: return BINARY(scalar::Add(x, y));
    case kDivide: return BINARY(scalar::Divide(x, y));
    case kMaximum: return BINARY(scalar::Maximum(x, y));
    case kMinimum: return BINARY(scalar::Minimum(x, y));
    case kMultiply:
      if constexpr (std::is_same_v<T, Complex>) return BINARY(scalar::ComplexProduct(x, y, bits));
      else return BINARY(scalar::Multiply(x, y));
    case kSubtract: return BINARY(scalar::Subtract(x, y));
    default: break;
  }
  if constexpr (std::is_integral_v<T>) return IntegerKernel<T>(opcode);
  else return AnalyticKernel<T>(opcode);
}

// What `<` orders a T by.
template <typename T>
auto Key(T x) {
  if constexpr (std::is_same_v<T, Complex>) return std::pair(x.real(), x.imag());
  else return x;
}

template <typename T>
LaneKernel Comparison(Direction direction) {
  switch (direction) {
    case Direction::kEq: return COMPARISON(x == y);
    case Direction::kNe: return COMPARISON(x != y);
    case Direction::kGe: return COMPARISON(Key(x) >= Key(y));
    case Direction::kGt: return COMPARISON(Key(x) > Key(y));
    case Direction::kLe: return COMPARISON(Key(x) <= Key(y));
    case Direction::kLt: return COMPARISON(Key(x) < Key(y));
  }
  return nullptr;
}
// clang-format on

template <typename T>
LaneKernel TotalOrder() {
  constexpr T kSignBit = T{1} << (8 * sizeof(T) - 1);
  return UNARY(x & kSignBit ? ~x : x | kSignBit);
}

#undef UNARY
#undef BINARY
#undef COMPARISON

template <typename T>
void Select(const LaneArguments& lanes) {
  T* __restrict result = static_cast<T*>(lanes.result);
  const auto* which = static_cast<const uint8_t*>(lanes.operands[0]);
  const T* on_true = static_cast<const T*>(lanes.operands[1]);
  const T* on_false = static_cast<const T*>(lanes.operands[2]);
  for (int64_t i = 0, count = lanes.count; i < count; ++i) {
    const T x = on_true[i], y = on_false[i];
    result[i] = which[i] ? x : y;
  }
}

template <typename T>
void ReducePrecision(const LaneArguments& lanes) {
  const LaneParameters& kept = lanes.parameters;
  MapLanes<T, T>(lanes, [&](T x) {
    return scalar::ReducePrecision(x, Info(kept.type), kept.exponent_bits,
                                   kept.mantissa_bits);
  });
}

template <typename T, T (*kFunction)(T, T)>
void Fold(const Row& row, void* to_array, const void* from_array) {
  T* to = static_cast<T*>(to_array) + row.to;
  const T* from = static_cast<const T*>(from_array) + row.from;
  const auto [count, unused_to, to_stride, unused_from, from_stride] = row;
  if (to_stride == 0) {
    T total = *to;
    for (int64_t i = 0; i < count; ++i)
      total = kFunction(total, from[i * from_stride]);
    *to = total;
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    to[i * to_stride] = kFunction(to[i * to_stride], from[i * from_stride]);
}

}  // namespace

LaneKernel ArithmeticKernel(Opcode opcode, ElementType type) {
  if (type == ElementType::kPred) return PredKernel(opcode);
  return VisitComputeType(
      type, [&]<typename T>(T) { return NumberKernel<T>(opcode); });
}

LaneKernel CompareKernel(Direction direction, ElementType type) {
  return VisitComputeType(
      type, [&]<typename T>(T) { return Comparison<T>(direction); });
}

LaneKernel IsFiniteKernel(ElementType type) {
  const auto is_finite = [](auto x, int) { return std::isfinite(x); };
  if (type == ElementType::kF32) return Unary<float, uint8_t>(is_finite);
  if (type == ElementType::kF64) return Unary<double, uint8_t>(is_finite);
  return nullptr;
}

LaneKernel SelectKernel(int byte_width) {
  switch (byte_width) {
    case 1:
      return Select<uint8_t>;
    case 2:
      return Select<uint16_t>;
    case 4:
      return Select<uint32_t>;
    case 8:
      return Select<uint64_t>;
    default:
      return Select<std::array<uint64_t, 2>>;
  }
}

LaneKernel TotalOrderKernel(ElementType bits_type) {
  return bits_type == ElementType::kU32 ? TotalOrder<uint32_t>()
                                        : TotalOrder<uint64_t>();
}

LaneKernel ReducePrecisionKernel(ElementType bits_type) {
  return bits_type == ElementType::kU32 ? ReducePrecision<uint32_t>
                                        : ReducePrecision<uint64_t>;
}

LaneKernel StochasticRoundKernel() {
  return [](const LaneArguments& lanes) {
    const auto* x = static_cast<const double*>(lanes.operands[0]);
    const auto* random = static_cast<const uint64_t*>(lanes.operands[1]);
    for (int64_t i = 0; i < lanes.count; ++i) {
      static_cast<double*>(lanes.result)[i] = scalar::StochasticRound(
          x[i], random[i], BitWidth(lanes.parameters.type));
    }
  };
}

FoldKernel FindFoldKernel(Opcode opcode, ElementType type) {
  if (type != ComputeType(type)) return nullptr;
  return VisitComputeType(type, [&]<typename T>(T) -> FoldKernel {
    if (opcode == kAdd) return Fold<T, scalar::Add<T>>;
    if (opcode == kMultiply) return Fold<T, scalar::Multiply<T>>;
    if (opcode == kMaximum) return Fold<T, scalar::Maximum<T>>;
    if (opcode == kMinimum) return Fold<T, scalar::Minimum<T>>;
    return nullptr;
  });
}

}  // namespace hlopipe::eval_internal
