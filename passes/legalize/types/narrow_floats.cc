#include "passes/legalize/types/narrow_floats.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "hlo/ir/float_format.h"
#include "passes/legalize/types/formula.h"

namespace hlopipe::types_internal {
namespace {

using enum ElementType;

// Of f32.
constexpr int kExponentBits = 8;
constexpr int kMantissaBits = 23;
constexpr int kBias = 127;
constexpr int64_t kSignMask = int64_t{1} << 31;
constexpr int64_t kExponentMask = LowMask(kExponentBits) << kMantissaBits;
constexpr int64_t kTopOfMantissa = int64_t{1} << (kMantissaBits - 1);

XlaOp BitsOf(XlaOp x) { return BitcastConvertType(x, kU32); }
XlaOp FloatOf(XlaOp bits) { return BitcastConvertType(bits, kF32); }
XlaOp WithSignOf(XlaOp size, XlaOp x) {
  return FloatOf(BitsOf(size) | (BitsOf(x) & kSignMask));
}

// What the functions below ask about a format that has a sign.
struct Format : ElementTypeInfo {
  explicit Format(ElementType type) : ElementTypeInfo(Info(type)) {}

  double least_normal() const { return std::ldexp(1, 1 - exponent_bias); }
  double least_positive() const {
    return std::ldexp(least_normal(), -mantissa_bits);
  }
  int64_t sign_mask() const { return int64_t{1} << (bits - 1); }
  int64_t exponent_mask() const {
    return LowMask(exponent_bits) << mantissa_bits;
  }
  int dropped_bits() const { return kMantissaBits - mantissa_bits; }
  // What its exponents are less than those of f32, in place.
  double rebias() const { return (kBias - exponent_bias) << mantissa_bits; }
};

// A sum has no bits below the last one of its larger term, so adding a power of
// two and taking it away again rounds, with ties to even.
XlaOp RoundToMultiple(XlaOp size, XlaOp unit, int mantissa_bits) {
  const XlaOp large = unit * std::ldexp(1, kMantissaBits - mantissa_bits);
  return (size + large) - large;
}

// Its least value, 2^-127, is subnormal in f32, and ties go up.
XlaOp RoundToPowerOfTwo(XlaOp x) {
  const XlaOp bits = BitsOf(x);
  const XlaOp power =
      FloatOf(Select(Lt(bits, 1.5 * kTopOfMantissa), kTopOfMantissa,
                     (bits + kTopOfMantissa) & kExponentMask));
  const XlaOp is_in_range =
      Ne(bits, 0) & Lt(bits, kExponentMask - kTopOfMantissa);
  return Select(is_in_range, power, kNan);
}

}  // namespace

// It rounds to odd: towards zero, with the last bit set if any was lost.
XlaOp ToF32ForRounding(XlaOp x, ElementType type) {
  const XlaOp nearest = ConvertElementType(x, kF32);
  // An integer that f32 cannot hold is beyond the range of most formats.
  if (ConvertsExactly(x.type(), kF32) || x.type() == kPred ||
      (IsInteger(x.type()) && LargestFinite(type) < 0x1p23))
    return nearest;
  const XlaOp back = ConvertElementType(nearest, x.type());
  const XlaOp went_out = IsUnsigned(x.type())
                             ? Gt(back, x)
                             : Select(Lt(x, 0), Lt(back, x), Gt(back, x));
  return FloatOf((BitsOf(nearest) - ConvertElementType(went_out, kU32)) |
                 ConvertElementType(Ne(back, x), kU32));
}

XlaOp RoundTo(XlaOp x, ElementType type) {
  const Format format(type);
  // With the exponents of f32 it flushes nothing to zero.
  if (type == kBF16)
    return ReducePrecision(x, kExponentBits, format.mantissa_bits);
  if (type == kF8E8M0FNU) return RoundToPowerOfTwo(x);

  const double largest = LargestFinite(type);
  const XlaOp binade = FloatOf(
      BitsOf(Clamp(format.least_normal(), Abs(x), largest)) & kExponentMask);
  const XlaOp size = RoundToMultiple(Abs(x), binade, format.mantissa_bits);
  switch (format.non_finite) {
    case NonFinite::kIeee:
      return WithSignOf(Select(Gt(size, largest), kInfinity, size), x);
    case NonFinite::kAllOnesIsNan:
      return WithSignOf(Select(Gt(size, largest), kNan, size), x);
    case NonFinite::kNegativeZeroIsNan:
      return Select(Le(size, largest), NegateIf(Lt(x, 0) & Ne(size, 0), size),
                    kNan);
    case NonFinite::kNone:
      break;
  }
  return Select(IsNan(x), FloatOf(~BitsOf(x) & kSignMask),
                WithSignOf(Min(size, largest), x));
}

XlaOp ReducePrecisionOf(XlaOp x, ElementType type, int64_t exponent_bits,
                        int64_t mantissa_bits) {
  const Format format(type);
  const int exponent = std::min<int64_t>(exponent_bits, kExponentBits);
  const int mantissa = std::min<int64_t>(mantissa_bits, kMantissaBits);
  if (format.non_finite != NonFinite::kIeee ||
      format.exponent_bits >= kExponentBits)
    return ReducePrecision(x, exponent, mantissa);
  // It works on the bits of the format, so subnormals lose as many as the rest.
  if (mantissa < format.mantissa_bits) {
    const XlaOp subnormal =
        RoundToMultiple(Abs(x), ScalarLike(x, format.least_normal()), mantissa);
    x = Select(Lt(Abs(x), format.least_normal()), WithSignOf(subnormal, x),
               ReducePrecision(x, kExponentBits, mantissa));
  }
  return exponent < format.exponent_bits
             ? ReducePrecision(x, exponent, kMantissaBits)
             : x;
}

XlaOp EncodeBits(XlaOp x, ElementType type) {
  const Format format(type);
  if (type == kF8E8M0FNU)
    return (BitsOf(x) >> kMantissaBits) & LowMask(kExponentBits);
  const XlaOp top = BitsOf(x) >> format.dropped_bits();
  // A NaN whose payload was dropped must not become an infinity.
  const XlaOp special =
      Select(IsNan(x) & Eq(top & LowMask(format.mantissa_bits), 0),
             top | (int64_t{1} << (format.mantissa_bits - 1)), top);
  if (type == kBF16) return special;

  const XlaOp sign = (BitsOf(x) >> 31) << (format.bits - 1);
  const XlaOp size =
      Select(Lt(Abs(x), format.least_normal()),
             ConvertElementType(Abs(x) * (1 / format.least_positive()), kU32),
             (BitsOf(Abs(x)) >> format.dropped_bits()) - format.rebias());
  const int64_t all_ones = format.sign_mask() - 1;
  switch (format.non_finite) {
    case NonFinite::kIeee:
      return sign | Select(IsFinite(x), size, special & all_ones);
    case NonFinite::kAllOnesIsNan:
      return sign | Select(IsNan(x), all_ones, size);
    case NonFinite::kNegativeZeroIsNan:
      return Select(IsNan(x), format.sign_mask(), sign | size);
    case NonFinite::kNone:
      break;
  }
  return sign | size;
}

XlaOp DecodeBits(XlaOp bits, ElementType type) {
  const Format format(type);
  if (type == kBF16) return FloatOf(bits << format.dropped_bits());
  if (type == kF8E8M0FNU) {
    return Select(Eq(bits, LowMask(kExponentBits)), kNan,
                  FloatOf(Max(bits << kMantissaBits, kTopOfMantissa)));
  }
  const int64_t all_ones = format.sign_mask() - 1;
  const XlaOp code = bits & all_ones;
  XlaOp size =
      Select(Le(code, LowMask(format.mantissa_bits)),
             BitsOf(ConvertElementType(code, kF32) * format.least_positive()),
             (code + format.rebias()) << format.dropped_bits());
  if (format.non_finite == NonFinite::kIeee ||
      format.non_finite == NonFinite::kAllOnesIsNan) {
    const int64_t first_special = format.non_finite == NonFinite::kIeee
                                      ? format.exponent_mask()
                                      : all_ones;
    size = Select(Ge(code, first_special), size | kExponentMask, size);
  }
  const XlaOp value = FloatOf(size | ((bits >> (format.bits - 1)) << 31));
  return format.non_finite == NonFinite::kNegativeZeroIsNan
             ? Select(Eq(bits, format.sign_mask()), kNan, value)
             : value;
}

}  // namespace hlopipe::types_internal
