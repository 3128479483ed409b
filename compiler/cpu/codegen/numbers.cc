#include "compiler/cpu/codegen/numbers.h"

#include <cmath>
#include <cstdint>
#include <limits>

#include "compiler/cpu/plan/rules.h"
#include "hlo/ir/float_format.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace hlopipe::cpu_internal {
namespace {

namespace complex = mlir::complex;
using arith::CmpFPredicate;
using enum ElementType;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Word BitsOf(Builder& b, Value real) {
  return {b,
          b.Make<arith::BitcastOp>(
              b.getIntegerType(real.getType().getIntOrFloatBitWidth()), real)};
}

Value Compare(Builder& b, CmpFPredicate predicate, Value x, double y) {
  return b.create<arith::CmpFOp>(predicate, x, b.Float(x.getType(), y));
}

Value IsNan(Builder& b, Value x) {
  return Compare(b, CmpFPredicate::UNO, x, 0);
}

// Drops the low bits, rounding to even.
Word RoundOff(Word x, int dropped) {
  return (x + ((int64_t{1} << (dropped - 1)) - 1) + (x >> dropped & 1)) >>
         dropped;
}

Value Decode(Builder& b, Value stored, ElementType type) {
  const auto as_f32 = [&](Word bits) {
    return b.Make<arith::BitcastOp>(b.getF32Type(), Value(bits));
  };
  const auto f32_bits = [](double value) {
    return static_cast<int64_t>(EncodeFloat(kF32, value));
  };
  const Word bits = Word(b, stored).Resize(32);
  if (type == kBF16) return as_f32(bits << 16);
  if (type == kF8E8M0FNU)
    return as_f32((bits << 23)
                      .Unless(bits == 0, f32_bits(0x1p-127))
                      .Unless(bits == 255, f32_bits(kNan)));

  const ElementTypeInfo& info = Info(type);
  const int64_t sign_bit = int64_t{1} << (info.bits - 1),
                largest = EncodeFloat(type, LargestFinite(type));
  const Word magnitude = bits & (sign_bit - 1),
             placed = magnitude << (23 - info.mantissa_bits);
  const Value subnormal = b.Make<arith::MulFOp>(
      b.Make<arith::SIToFPOp>(b.getF32Type(), Value(magnitude)),
      b.Float(b.getF32Type(), DecodeFloat(type, 1)));
  Word result =
      (placed + ((127 - info.exponent_bias) << 23))
          .Unless(magnitude < (1 << info.mantissa_bits), BitsOf(b, subnormal));
  if (largest != sign_bit - 1)
    result = result.Unless(magnitude > largest, placed | f32_bits(kInfinity));
  result = result | (bits & sign_bit) << (32 - info.bits);
  if (info.non_finite == NonFinite::kNegativeZeroIsNan)
    result = result.Unless(bits == sign_bit, f32_bits(kNan));
  return as_f32(result);
}

Value EncodePowerOfTwo(Builder& b, Value x) {
  if (x.getType().isF32()) x = b.create<arith::ExtFOp>(b.getF64Type(), x);
  const Word exponent =
      ((BitsOf(b, x) + (int64_t{1} << 51)) >> 52) - (1023 - 127);
  return exponent.Min(255)
      .Unless(exponent.IsNegative(), 0)
      .Unless(Compare(b, CmpFPredicate::ULE, x, 0), 255)
      .Resize(8);
}

// As EncodeFloat does.
Value Encode(Builder& b, Value x, ElementType type) {
  if (type == kF8E8M0FNU) return EncodePowerOfTwo(b, x);
  const ElementTypeInfo &from = Info(x.getType().isF32() ? kF32 : kF64),
                        &to = Info(type);
  const int dropped = from.mantissa_bits - to.mantissa_bits;
  const Value size = b.create<mlir::math::AbsFOp>(x);
  Word magnitude =
      RoundOff(BitsOf(b, size) - (int64_t{from.exponent_bias - to.exponent_bias}
                                  << from.mantissa_bits),
               dropped);
  if (from.exponent_bias != to.exponent_bias) {
    // The last bit of this number is worth what that of a subnormal is, so the
    // addition does the rounding.
    const Value carrier = b.Float(
        x.getType(), std::ldexp(DecodeFloat(type, 1), from.mantissa_bits));
    magnitude = magnitude.Unless(
        Compare(b, CmpFPredicate::OLT, size,
                std::ldexp(1.0, 1 - to.exponent_bias)),
        BitsOf(b, b.create<arith::AddFOp>(size, carrier)) - BitsOf(b, carrier));
  }
  const Word sign = BitsOf(b, x) >> (from.bits - 1) << (to.bits - 1);
  const auto with_sign = [&](double value) {
    const int64_t positive = EncodeFloat(type, value),
                  negative = EncodeFloat(type, -value);
    return positive == negative ? (sign & 0) | positive : sign ^ positive;
  };
  Word result = sign | magnitude;
  if (from.exponent_bias != to.exponent_bias)
    result = result.Unless(magnitude > EncodeFloat(type, LargestFinite(type)),
                           with_sign(kInfinity));
  if (to.non_finite == NonFinite::kNegativeZeroIsNan)
    result = result.Unless(magnitude == 0, 0);
  return result.Unless(IsNan(b, x), with_sign(kNan))
      .Resize(8 * ByteWidth(type));
}

Value Saturate(Builder& b, Value x, ElementType type) {
  const int bits = BitWidth(type), magnitude_bits = bits - IsSigned(type);
  const Type integer = b.getIntegerType(bits);
  const double limit = std::ldexp(1.0, magnitude_bits);
  const auto greatest =
      static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(magnitude_bits));
  return Word(b, IsSigned(type) ? b.Make<arith::FPToSIOp>(integer, x)
                                : b.Make<arith::FPToUIOp>(integer, x))
      .Unless(Compare(b, CmpFPredicate::OLE, x, IsSigned(type) ? -limit : 0),
              IsSigned(type) ? ~greatest : 0)
      .Unless(Compare(b, CmpFPredicate::OGE, x, limit), greatest)
      .Unless(IsNan(b, x), 0);
}

}  // namespace

Value Widen(Builder& b, Value stored, ElementType type) {
  if (IsNarrowFloat(type)) return Decode(b, stored, type);
  if (type == kPred) return Word(b, stored) != 0;
  return IsInteger(type) ? Word(b, stored).Resize(BitWidth(type)) : stored;
}

Value Narrow(Builder& b, Value computed, ElementType type) {
  const Type stored = b.TypeOf(type);
  if (computed.getType() == stored) return computed;
  if (IsNarrowFloat(type)) return Encode(b, computed, type);
  if (!IsFloat(type)) return b.Resize(computed, stored, IsSigned(type));
  return type == kF32 ? b.Make<arith::TruncFOp>(stored, computed)
                      : b.Make<arith::ExtFOp>(stored, computed);
}

Value Convert(Builder& b, Value value, ElementType from, ElementType to) {
  if (from == to) return value;
  if (IsComplex(from) || IsComplex(to)) {
    const ElementType from_part = ComponentType(from),
                      to_part = ComponentType(to);
    const Value real =
        Convert(b, IsComplex(from) ? b.Make<complex::ReOp>(value) : value,
                from_part, to_part);
    if (!IsComplex(to) && to != kPred) return real;
    const Value imaginary =
        IsComplex(from)
            ? Convert(b, b.Make<complex::ImOp>(value), from_part, to_part)
            : b.Float(b.TypeOf(to_part), 0);
    return to == kPred
               ? Value(Word(b, real) | imaginary)
               : b.Make<complex::CreateOp>(b.TypeOf(to), real, imaginary);
  }
  const Value x = Widen(b, value, from);
  if (IsFloat(from)) {
    if (to == kPred) return Narrow(b, Compare(b, CmpFPredicate::UNE, x, 0), to);
    return Narrow(b, IsFloat(to) ? x : Saturate(b, x, to), to);
  }
  if (to == kPred) return Narrow(b, Word(b, x) != 0, to);
  if (!IsFloat(to))
    return Narrow(
        b, b.Resize(x, b.getIntegerType(BitWidth(to)), IsSigned(from)), to);
  // On the way to a narrow float it must not be rounded.
  const Type real = b.TypeOf(!IsNarrowFloat(to)     ? to
                             : BitWidth(from) <= 24 ? kF32
                                                    : kF64);
  return Narrow(b,
                IsSigned(from) ? b.Make<arith::SIToFPOp>(real, x)
                               : b.Make<arith::UIToFPOp>(real, x),
                to);
}

Value ReducePrecision(Builder& b, Value value, ElementType type,
                      int exponent_bits, int mantissa_bits) {
  const ElementTypeInfo& info = Info(type);
  if (info.non_finite != NonFinite::kIeee)
    return Narrow(b,
                  ReducePrecision(b, Widen(b, value, type), kF32, exponent_bits,
                                  mantissa_bits),
                  type);
  const int64_t infinity = EncodeFloat(type, kInfinity);
  const Word bits = ToBits(b, value, type), given = bits << 1 >> 1;
  Word magnitude = given;
  if (const int dropped = info.mantissa_bits - mantissa_bits; dropped > 0)
    magnitude = RoundOff(magnitude, dropped) << dropped;
  if (exponent_bits < info.exponent_bits) {
    const int reach = (1 << (exponent_bits - 1)) - 1;
    const Word exponent = magnitude >> info.mantissa_bits;
    magnitude = magnitude.Unless(exponent < info.exponent_bias - reach + 1, 0)
                    .Unless(exponent > info.exponent_bias + reach, infinity);
  }
  return FromBits(
      b, ((bits ^ given) | magnitude).Unless(given > infinity, bits), type);
}

int VisibleBits(ElementType type) { return type == kPred ? 8 : BitWidth(type); }

Word ToBits(Builder& b, Value stored, ElementType type) {
  const int bits = VisibleBits(type);
  if (IsComplex(type)) {
    const Word real = BitsOf(b, b.Make<complex::ReOp>(stored)).Resize(bits);
    return real | BitsOf(b, b.Make<complex::ImOp>(stored)).Resize(bits)
                      << bits / 2;
  }
  return type == kF32 || type == kF64 ? BitsOf(b, stored)
                                      : Word(b, stored).Resize(bits);
}

Value FromBits(Builder& b, Word bits, ElementType type) {
  if (IsComplex(type)) {
    const int half = BitWidth(type) / 2;
    const Value real = FromBits(b, bits.Resize(half), ComponentType(type));
    return b.create<complex::CreateOp>(
        b.TypeOf(type), real,
        FromBits(b, (bits >> half).Resize(half), ComponentType(type)));
  }
  if (type == kF32 || type == kF64)
    return b.create<arith::BitcastOp>(b.TypeOf(type), bits);
  return b.Resize(type == kPred ? bits != 0 : bits, b.TypeOf(type),
                  IsSigned(type));
}

Value ClampToIndex(Builder& b, Value stored, ElementType type,
                   int64_t greatest) {
  const Word index(b, b.Resize(stored, b.getIndexType(), IsSigned(type)));
  return IsSigned(type) ? index.Min(greatest).Unless(index.IsNegative(), 0)
                        : index.Min(greatest);
}

}  // namespace hlopipe::cpu_internal
