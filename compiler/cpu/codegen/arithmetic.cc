#include "compiler/cpu/codegen/arithmetic.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/cpu/codegen/numbers.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace hlopipe::cpu_internal {
namespace {

namespace complex = mlir::complex;
namespace math = mlir::math;
using enum Opcode;

// The name of the function on doubles, if the C library has one.
std::string_view NameInC(Opcode opcode) {
  switch (opcode) {
    case kAcos:
    case kAcosh:
    case kAsin:
    case kAsinh:
    case kAtan2:
    case kAtanh:
    case kCbrt:
    case kCosh:
    case kErf:
    case kLog:
    case kSinh:
    case kSqrt:
    case kTan:
    case kTanh:
      return Name(opcode);
    case kCos:
      return "cos";
    case kExp:
      return "exp";
    case kExpm1:
      return "expm1";
    case kLog1p:
      return "log1p";
    case kPower:
      return "pow";
    case kRemainder:
      return "fmod";
    case kSin:
      return "sin";
    default:
      return {};
  }
}

// x / 0 has all bits set and x % 0 is x. The division itself must not trap.
Value Division(Builder& b, Opcode opcode, bool is_signed, Word x, Word y) {
  if (!is_signed) {
    const Word divisor = y.Unless(y == 0, 1);
    return opcode == kDivide ? (x / divisor).Unless(y == 0, -1)
                             : (x % divisor).Unless(y == 0, x);
  }
  const Word negates = y == -1;
  const Value divisor = y.Unless((y == 0) | negates, 1);
  if (opcode == kRemainder)
    return Word(b, b.Make<arith::RemSIOp>(Value(x), divisor)).Unless(y == 0, x);
  return Word(b, b.Make<arith::DivSIOp>(Value(x), divisor))
      .Unless(negates, ~x + 1)
      .Unless(y == 0, -1);
}

Value IntegerPower(Builder& b, bool is_signed, Word base, Word exponent) {
  const Type type = Value(base).getType();
  const Value zero = b.Int(0), bits = b.Int(type.getIntOrFloatBitWidth());
  const Word power(
      b, b.For(zero, bits, 1, {b.Int(type, 1), base, exponent},
               [&](Value, const Values& state) -> Values {
                 const Word result(b, state[0]), square(b, state[1]),
                     rest(b, state[2]);
                 return {result.Unless((rest & 1) != 0, result * square),
                         square * square, rest >> 1};
               })[0]);
  return is_signed ? power.Unless(
                         exponent.IsNegative() & (base != 1) & (base != -1), 0)
                   : power;
}

// The polynomial for the logarithm takes no subnormal numbers.
Value Logarithm(Builder& b, Value x) {
  const Type f32 = x.getType();
  const Value is_tiny =
      b.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, x,
                              b.Float(f32, std::numeric_limits<float>::min()));
  const Value scaled =
      b.Select(is_tiny, b.Make<arith::MulFOp>(x, b.Float(f32, 0x1p24)), x);
  const Value logarithm = b.create<math::LogOp>(scaled);
  return b.Select(
      is_tiny,
      b.Make<arith::SubFOp>(logarithm, b.Float(f32, 24 * std::numbers::ln2)),
      logarithm);
}

// The polynomial for the exponential gives no subnormal numbers.
Value Exponential(Builder& b, Value x) {
  constexpr double kShift = 32;
  const Type f32 = x.getType();
  const Value is_tiny = b.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, x,
                                                b.Float(f32, -2 * kShift));
  const Value power = b.create<math::ExpOp>(
      b.Select(is_tiny, b.Make<arith::AddFOp>(x, b.Float(f32, kShift)), x));
  return b.create<arith::MulFOp>(
      power,
      b.Select(is_tiny, b.Float(f32, std::exp(-kShift)), b.Float(f32, 1)));
}

// The angle as a part of a turn, in [-1/2, 1/2] and in f64. The pieces of
// 1 / 2 pi are so short that their products with an f32 are exact. One rounded
// piece is enough up to 1e10 or so.
Value Turns(Builder& b, Value x, bool is_fast) {
  constexpr double kPieces[] = {0x1.45f306cp-3,   0x1.c9c882ap-31,
                                0x1.4fe13a8p-61,  0x1.f47d4dp-88,
                                0x1.bb81b6cp-115, 0x1.4acc9e21c821p-145};
  const Type f64 = b.getF64Type();
  const Value wide = b.create<arith::ExtFOp>(f64, x);
  const auto times = [&](double factor) {
    return b.Make<arith::MulFOp>(wide, b.Float(f64, factor));
  };
  const auto fraction = [&](Value value) {
    return b.Make<arith::SubFOp>(value, b.Make<math::RoundEvenOp>(value));
  };
  if (is_fast) return fraction(times(0.5 * std::numbers::inv_pi));
  Value sum = fraction(times(kPieces[0]));
  for (const double piece : llvm::drop_begin(kPieces))
    sum = b.create<arith::AddFOp>(sum, fraction(times(piece)));
  return fraction(sum);
}

// Taylor's series, for up to a quarter of a turn either way.
Value SineOfTurns(Builder& b, Value turns) {
  constexpr int kTerms = 7;
  constexpr double kTurn = 2 * std::numbers::pi;
  constexpr auto kMayFuse = arith::FastMathFlags::contract;
  double factors[kTerms] = {kTurn};
  for (int i = 1; i < kTerms; ++i)
    factors[i] = -factors[i - 1] * kTurn * kTurn / (2 * i * (2 * i + 1));
  const Type f64 = turns.getType();
  const Value square = b.create<arith::MulFOp>(turns, turns);
  Value sum = b.Float(f64, factors[kTerms - 1]);
  for (int i = kTerms - 2; i >= 0; --i) {
    const Value product = b.create<arith::MulFOp>(sum, square, kMayFuse);
    sum = b.create<arith::AddFOp>(product, b.Float(f64, factors[i]), kMayFuse);
  }
  return b.create<arith::TruncFOp>(b.getF32Type(),
                                   b.Make<arith::MulFOp>(sum, turns));
}

Value Cosine(Builder& b, Value x, bool is_fast) {
  const Value size = b.create<math::AbsFOp>(Turns(b, x, is_fast));
  return SineOfTurns(
      b, b.create<arith::SubFOp>(b.Float(size.getType(), 0.25), size));
}

Value Sine(Builder& b, Value x, bool is_fast) {
  const Value turns = Turns(b, x, is_fast),
              size = b.create<math::AbsFOp>(turns);
  const Value mirrored =
      b.create<arith::SubFOp>(b.Float(size.getType(), 0.5), size);
  const Value is_nearer =
      b.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, mirrored, size);
  const Value sine = SineOfTurns(
      b,
      b.create<math::CopySignOp>(b.Select(is_nearer, mirrored, size), turns));
  // The turns of -0 have lost its sign.
  return b.Select(b.Make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, x,
                                        b.Float(x.getType(), 0)),
                  x, sine);
}

// As hypotf, but it vectorizes. No square of an f32 overflows an f64.
Value Magnitude(Builder& b, Value real, Value imaginary) {
  const Type f32 = real.getType(), f64 = b.getF64Type();
  const Value infinity = b.Float(f32, std::numeric_limits<double>::infinity());
  Value sum = b.Float(f64, 0), is_infinite = b.Bool(false);
  for (const Value part : {real, imaginary}) {
    const Value wide = b.create<arith::ExtFOp>(f64, part);
    sum = b.create<arith::AddFOp>(sum, b.Make<arith::MulFOp>(wide, wide));
    is_infinite = Word(b, is_infinite) |
                  b.Make<arith::CmpFOp>(arith::CmpFPredicate::OEQ,
                                        b.Make<math::AbsFOp>(part), infinity);
  }
  return b.Select(is_infinite, infinity,
                  b.Make<arith::TruncFOp>(f32, b.Make<math::SqrtOp>(sum)));
}

// These become polynomials, which vectorize.
Value Approximation(Builder& b, Opcode opcode, Value x, bool is_fast) {
  switch (opcode) {
    case kErf:
      return b.create<math::ErfOp>(x);
    case kExp:
      return Exponential(b, x);
    case kExpm1:
      return b.create<math::ExpM1Op>(x);
    case kLog:
      return Logarithm(b, x);
    case kLog1p:
      return b.create<math::Log1pOp>(x);
    case kTanh:
      return b.create<math::TanhOp>(x);
    case kCos:
      return Cosine(b, x, is_fast);
    case kSin:
      return Sine(b, x, is_fast);
    default:
      return {};
  }
}

// A c128, with operators. The formulas on it are the interpreter's, so that
// both take the same side of a branch cut.
class Complex {
 public:
  Complex(Builder& builder, Value value) : b_(builder), value_(value) {}
  operator Value() const { return value_; }

  Complex Constant(double real, double imaginary = 0) const {
    return {b_, b_.Scalar(Literal::Scalar(std::complex(real, imaginary)))};
  }
  Complex Call(std::string_view function) const {
    return {b_, b_.CallMath(function, value_)};
  }
  Complex operator+(Complex rhs) const { return Apply(kAdd, rhs); }
  Complex operator*(Complex rhs) const { return Apply(kMultiply, rhs); }
  Complex operator/(Complex rhs) const {
    return {b_, b_.Make<complex::DivOp>(value_, rhs.value_)};
  }
  Complex operator-() const { return Apply(kNegate, *this); }

  // As `/`, which adds up the parts of each operand, and so overflows on a huge
  // one.
  Complex Quotient(Complex divisor) const {
    const Value above = SafeScale(), below = divisor.SafeScale();
    const Complex dividend = Scaled(above);
    const Complex quotient = dividend / divisor.Scaled(below);
    return quotient.Scaled(Real(kDivide, below, above));
  }

  Complex Power(Complex exponent) const {
    const Value real = b_.create<complex::ReOp>(value_),
                real_exponent = b_.create<complex::ReOp>(exponent);
    const Value zero = b_.Float(real.getType(), 0);
    const Complex size(
        b_, b_.create<complex::CreateOp>(value_.getType(),
                                         b_.Make<math::AbsFOp>(real), zero));
    const Value is_real =
        Equals(size) &
        exponent.Equals({b_, Convert(b_, real_exponent, ElementType::kF64,
                                     ElementType::kC128)});
    const Value power = b_.If(
        is_real,
        [&] {
          return Values{Convert(b_, b_.CallMath("pow", {real, real_exponent}),
                                ElementType::kF64, ElementType::kC128)};
        },
        [&] { return Values{(exponent * Call("clog")).Call("cexp")}; })[0];
    return {b_, b_.Select(exponent.Equals(Constant(0)) | Equals(Constant(1)),
                          Constant(1), power)};
  }

  Complex Expm1() const {
    const Value x = b_.create<complex::ReOp>(value_),
                y = b_.create<complex::ImOp>(value_);
    const Value grown = Real(kExpm1, x), cosine = Real(kCos, y),
                half_sine = Real(kSin, Real(kDivide, y, Number(2)));
    const Value drop =
        Real(kMultiply, Real(kAdd, half_sine, half_sine), half_sine);
    const Value real = Real(kSubtract, Real(kMultiply, grown, cosine), drop);
    const Value size = Real(kExp, x);
    const Value imaginary = Real(kMultiply, size, Real(kSin, y));
    const Value is_real =
        b_.create<arith::CmpFOp>(arith::CmpFPredicate::OEQ, y, Number(0));
    return OfParts(real, b_.Select(is_real, y, imaginary));
  }

  Complex Log1p() const {
    const Value size = Apply(kAbs, *this);
    const Value is_small =
        b_.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, size, Number(0.5));
    return {b_, b_.If(
                    is_small, [&] { return Values{SmallLog1p()}; },
                    [&] {
                      return Values{(*this + Constant(1, -0.0)).Call("clog")};
                    })[0]};
  }

 private:
  Complex Apply(Opcode opcode, Complex rhs) const {
    return {b_, ComplexArithmetic(b_, opcode, ElementType::kC128,
                                  {value_, rhs.value_},
                                  arith::FastMathFlags::none)};
  }
  Value Number(double value) const { return b_.Float(b_.getF64Type(), value); }
  Value Real(Opcode opcode, Value x, Value y = {}) const {
    return FloatArithmetic(b_, opcode, x, y, arith::FastMathFlags::none);
  }
  Complex OfParts(Value real, Value imaginary) const {
    return {b_, b_.Make<complex::CreateOp>(value_.getType(), real, imaginary)};
  }

  // It never adds 1 to the real part, which would round that away.
  Complex SmallLog1p() const {
    const Value x = b_.create<complex::ReOp>(value_),
                y = b_.create<complex::ImOp>(value_);
    const Value square = Real(kMultiply, x, x);
    const Value norm = Real(kAdd, square, Real(kMultiply, y, y));
    const Value twice = Real(kLog1p, Real(kAdd, Real(kAdd, x, x), norm));
    const Value angle = Real(kAtan2, y, Real(kAdd, x, Number(1)));
    return OfParts(Real(kDivide, twice, Number(2)), angle);
  }

  // A half if the sum of the parts might overflow, and else 1.
  Value SafeScale() const {
    const Value limit = Number(0x1p1023), half = Number(0.5);
    Value scale = Number(1);
    for (const Value part :
         {b_.Make<complex::ReOp>(value_), b_.Make<complex::ImOp>(value_)})
      scale = b_.Select(b_.Make<arith::CmpFOp>(arith::CmpFPredicate::OGE,
                                               Real(kAbs, part), limit),
                        half, scale);
    return scale;
  }
  Complex Scaled(Value factor) const {
    const Value real = Real(kMultiply, b_.Make<complex::ReOp>(value_), factor);
    return OfParts(real,
                   Real(kMultiply, b_.Make<complex::ImOp>(value_), factor));
  }
  Word Equals(Complex rhs) const {
    return {b_, b_.Make<complex::EqualOp>(value_, rhs.value_)};
  }

  Builder& b_;
  Value value_;
};

Value ComplexFunction(Builder& b, Opcode opcode, Complex x, Complex y) {
  const Complex one = x.Constant(1), i = x.Constant(0, 1);
  switch (opcode) {
    case kAtan2:
      return -i *
             (y + i * x).Quotient((y * y + x * x).Call("csqrt")).Call("clog");
    case kCbrt:
      return x.Power(x.Constant(1.0 / 3));
    case kDivide:
      return x / y;
    case kExpm1:
      return x.Expm1();
    case kLog1p:
      return x.Log1p();
    case kLogistic:
      return one / (one + (-x).Call("cexp"));
    case kPower:
      return x.Power(y);
    case kRsqrt:
      return one / x.Call("csqrt");
    case kSign:
      return b.create<complex::SignOp>(x);
    case kErf:
    case kRemainder:
      return {};
    default:
      return NameInC(opcode).empty()
                 ? Value()
                 : x.Call(absl::StrCat("c", NameInC(opcode)));
  }
}

}  // namespace

Value IntegerArithmetic(Builder& b, Opcode opcode, bool is_signed, Value lhs,
                        Value rhs) {
  const Word x(b, lhs), y(b, rhs);
  const int64_t last_bit = lhs.getType().getIntOrFloatBitWidth() - 1;
  switch (opcode) {
    case kAbs:
      return is_signed ? x.Unless(x.IsNegative(), ~x + 1) : x;
    case kAdd:
      return x + y;
    case kAnd:
      return x & y;
    case kClz:
      return b.create<math::CountLeadingZerosOp>(lhs);
    case kDivide:
    case kRemainder:
      return Division(b, opcode, is_signed, x, y);
    case kMaximum:
      return is_signed ? b.Make<arith::MaxSIOp>(lhs, rhs)
                       : b.Make<arith::MaxUIOp>(lhs, rhs);
    case kMinimum:
      return is_signed ? b.Make<arith::MinSIOp>(lhs, rhs)
                       : b.Make<arith::MinUIOp>(lhs, rhs);
    case kMulhi:
      return is_signed ? b.create<arith::MulSIExtendedOp>(lhs, rhs).getHigh()
                       : b.create<arith::MulUIExtendedOp>(lhs, rhs).getHigh();
    case kMultiply:
      return x * y;
    case kNegate:
      return ~x + 1;
    case kNot:
      return ~x;
    case kOr:
      return x | y;
    case kPopulationCount:
      return b.create<math::CtPopOp>(lhs);
    case kPower:
      return IntegerPower(b, is_signed, x, y);
    case kShiftLeft:
      return (x << y).Unless(y > last_bit, 0);
    case kShiftRightArithmetic:
      return b.create<arith::ShRSIOp>(lhs, y.Min(last_bit));
    case kShiftRightLogical:
      return (x >> y).Unless(y > last_bit, 0);
    case kSign:
      return is_signed ? x.Min(1).Unless(x.IsNegative(), -1) : x.Min(1);
    case kSubtract:
      return x - y;
    case kXor:
      return x ^ y;
    default:
      return {};
  }
}

Value FloatArithmetic(Builder& b, Opcode opcode, Value x, Value y,
                      arith::FastMathFlags flags) {
  const Type type = x.getType();
  const auto of_x = [&](Opcode other) {
    return FloatArithmetic(b, other, x, {}, flags);
  };
  const auto reciprocal = [&](Value value) {
    return b.Make<arith::DivFOp>(b.Float(type, 1), value, flags);
  };
  switch (opcode) {
    case kAbs:
      return b.create<math::AbsFOp>(x);
    case kAdd:
      return b.create<arith::AddFOp>(x, y, flags);
    case kCeil:
      return b.create<math::CeilOp>(x);
    case kDivide:
      return b.create<arith::DivFOp>(x, y, flags);
    case kFloor:
      return b.create<math::FloorOp>(x);
    case kLogistic: {
      const Value power = FloatArithmetic(b, kExp, of_x(kNegate), {}, flags);
      return reciprocal(
          b.create<arith::AddFOp>(power, b.Float(type, 1), flags));
    }
    case kMaximum:
      return b.create<arith::MaximumFOp>(x, y, flags);
    case kMinimum:
      return b.create<arith::MinimumFOp>(x, y, flags);
    case kMultiply:
      return b.create<arith::MulFOp>(x, y, flags);
    case kNegate:
      return b.create<arith::NegFOp>(x, flags);
    case kRoundNearestAfz:
      return b.create<math::RoundOp>(x);
    case kRoundNearestEven:
      return b.create<math::RoundEvenOp>(x);
    case kRsqrt:
      return reciprocal(of_x(kSqrt));
    case kSign: {
      const Value has_sign = b.create<arith::CmpFOp>(arith::CmpFPredicate::ONE,
                                                     x, b.Float(type, 0));
      return b.Select(has_sign, b.Make<math::CopySignOp>(b.Float(type, 1), x),
                      x);
    }
    case kSqrt:
      return b.create<math::SqrtOp>(x, flags);
    case kSubtract:
      return b.create<arith::SubFOp>(x, y, flags);
    default:
      break;
  }
  const bool is_fast =
      arith::bitEnumContainsAll(flags, arith::FastMathFlags::afn);
  if (const Value value =
          type.isF32() ? Approximation(b, opcode, x, is_fast) : Value())
    return value;
  if (NameInC(opcode).empty()) return {};
  return b.CallMath(absl::StrCat(NameInC(opcode), type.isF32() ? "f" : ""),
                    y ? Values{x, y} : Values{x});
}

Value ComplexArithmetic(Builder& b, Opcode opcode, ElementType type,
                        const Values& operands, arith::FastMathFlags flags) {
  const auto part = [&](int operand, bool imaginary) {
    return imaginary ? b.Make<complex::ImOp>(operands[operand])
                     : b.Make<complex::ReOp>(operands[operand]);
  };
  const auto make = [&](Value real, Value imaginary) {
    return b.Make<complex::CreateOp>(b.TypeOf(type), real, imaginary);
  };
  const auto real_op = [&](Opcode op, const Values& pair) {
    return FloatArithmetic(b, op, pair[0], pair[1], flags);
  };
  switch (opcode) {
    case kAbs: {
      const Value real = part(0, false), imaginary = part(0, true);
      return type == ElementType::kC64 ? Magnitude(b, real, imaginary)
                                       : b.CallMath("hypot", {real, imaginary});
    }
    case kNegate:
      return b.create<complex::NegOp>(operands[0]);
    case kAdd:
    case kSubtract: {
      const Value real = real_op(opcode, {part(0, false), part(1, false)});
      return make(real, real_op(opcode, {part(0, true), part(1, true)}));
    }
    case kMultiply: {
      const auto product = [&](bool first, bool second) {
        return real_op(kMultiply, {part(0, first), part(1, second)});
      };
      const Value real =
          real_op(kSubtract, {product(false, false), product(true, true)});
      return make(real,
                  real_op(kAdd, {product(false, true), product(true, false)}));
    }
    default: {
      const Complex x(b, Convert(b, operands[0], type, ElementType::kC128)),
          y(b, Convert(b, operands.back(), type, ElementType::kC128));
      if (opcode == kDivide && type == ElementType::kC128) return x.Quotient(y);
      const Value result = ComplexFunction(b, opcode, x, y);
      return result ? Convert(b, result, ElementType::kC128, type) : result;
    }
  }
}

}  // namespace hlopipe::cpu_internal
