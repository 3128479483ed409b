// A shift of a word by 32 or more gives 0, or all signs. Much here relies on
// that, also where a difference of amounts wraps around.

#include "passes/legalize/types/int64_math.h"

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "hlo/ops/constants.h"
#include "passes/legalize/types/formula.h"

namespace hlopipe::types_internal {
namespace {

using enum ElementType;

XlaOp Signed(XlaOp word) { return BitcastConvertType(word, kS32); }
XlaOp Count(XlaOp predicate) { return ConvertElementType(predicate, kU32); }
XlaOp Signs(XlaOp word) {
  return ShiftRightArithmetic(word, IntLike(word, 31));
}
Words FromWord(XlaOp low) { return {low, ZerosLike(low)}; }

Words WordsLike(Words like, uint64_t value) {
  return {FullLike(like.low, static_cast<uint32_t>(value)),
          FullLike(like.low, static_cast<uint32_t>(value >> 32))};
}

std::optional<uint64_t> KnownValue(Words x) {
  const Literal* low = SplatOf(x.low.instruction());
  const Literal* high = SplatOf(x.high.instruction());
  if (low == nullptr || high == nullptr) return std::nullopt;
  return static_cast<uint64_t>(high->GetInt()) << 32 | low->GetInt();
}

Words Select(XlaOp predicate, Words on_true, Words on_false) {
  return {Select(predicate, on_true.low, on_false.low),
          Select(predicate, on_true.high, on_false.high)};
}

XlaOp IsZero(Words x) { return Eq(x.low | x.high, 0); }

Words operator-(Words x, Words y) {
  return {x.low - y.low, x.high - y.high - Count(Lt(x.low, y.low))};
}

Words operator-(Words x) { return {-x.low, -(x.high + Count(Ne(x.low, 0)))}; }

Words NegateIf(XlaOp negate, Words x) { return Select(negate, -x, x); }

// --- Shifts.

// As one word, which is 64 or more if the number is.
XlaOp ShiftAmount(Words amount) {
  return Select(Eq(amount.high, 0), amount.low, 64);
}

Words ShiftLeft(Words x, XlaOp n) {
  return {x.low << n,
          (x.high << n) | (x.low >> (32 - n)) | (x.low << (n - 32))};
}

Words ShiftLeft(Words x, Words amount) {
  const std::optional<uint64_t> known = KnownValue(amount);
  return known && *known < 64 ? x << static_cast<int>(*known)
                              : ShiftLeft(x, ShiftAmount(amount));
}

// `shift` is one of the two ways to shift a word to the right.
Words ShiftRight(Words x, Words amount, XlaOp (*shift)(XlaOp, XlaOp, Dims)) {
  if (const std::optional<uint64_t> known = KnownValue(amount);
      known && *known < 64) {
    const auto n = static_cast<int64_t>(*known);
    const auto high_by = [&](int64_t bits) {
      return bits == 0 ? x.high : shift(x.high, IntLike(x.high, bits), {});
    };
    if (n == 0) return x;
    return {n < 32 ? (x.low >> n) | (x.high << (32 - n)) : high_by(n - 32),
            high_by(n)};
  }
  const XlaOp n = ShiftAmount(amount);
  return {Select(Lt(n, 32), (x.low >> n) | (x.high << (32 - n)),
                 shift(x.high, n - 32, {})),
          shift(x.high, n, {})};
}

// --- Long division, as in Knuth's algorithm D, with digits of 16 bits.

// The digit (upper * 2^16 + digit) / divisor, whose top bit is set.
XlaOp QuotientDigit(XlaOp upper, XlaOp digit, XlaOp divisor) {
  const XlaOp first = divisor >> 16, second = divisor & 0xffff;
  XlaOp guess = upper / first;
  // It is at most 2 too large.
  for (int i = 0; i < 2; ++i) {
    const XlaOp rest = upper - guess * first;
    guess = guess -
            Count(Le(rest, 0xffff) & Gt(guess * second, (rest << 16) | digit));
  }
  return guess;
}

// The quotient must fit into one word.
XlaOp DivideByWord(Words x, XlaOp divisor) {
  const XlaOp n = Clz(divisor);
  divisor = divisor << n;
  const XlaOp upper = (x.high << n) | (x.low >> (32 - n)), lower = x.low << n;
  const XlaOp first = QuotientDigit(upper, lower >> 16, divisor);
  const XlaOp rest = ((upper << 16) | (lower >> 16)) - first * divisor;
  return (first << 16) + QuotientDigit(rest, lower & 0xffff, divisor);
}

}  // namespace

Words Extend(XlaOp x) {
  const XlaOp low = BitcastConvertType(x, kU32);
  return {low, IsSigned(x.type()) ? Signs(low) : ZerosLike(low)};
}

Words operator+(Words x, Words y) {
  const XlaOp low = x.low + y.low, carry = Count(Lt(low, x.low));
  if (IsSplatOf(y.high.instruction(), 0)) return {low, x.high + carry};
  return {low, x.high + y.high + carry};
}

Words operator<<(Words x, int amount) {
  if (amount == 0) return x;
  if (amount >= 32) return {ZerosLike(x.low), x.low << (amount - 32)};
  const XlaOp spill = x.low >> (32 - amount);
  if (IsSplatOf(x.high.instruction(), 0)) return {x.low << amount, spill};
  return {x.low << amount, (x.high << amount) | spill};
}

XlaOp Int64Math::IsNegative(Words x) const { return Lt(Signed(x.high), 0); }

Words Int64Math::Magnitude(Words x) const {
  return is_signed_ ? NegateIf(IsNegative(x), x) : x;
}

XlaOp Int64Math::Compare(Words x, Words y, Direction direction) const {
  const auto compare = [&](XlaOp a, XlaOp b) {
    return hlopipe::Compare(a, b, direction);
  };
  const XlaOp by_low = compare(x.low, y.low);
  if (direction == Direction::kEq) return by_low & compare(x.high, y.high);
  if (direction == Direction::kNe) return by_low | compare(x.high, y.high);
  return Select(Eq(x.high, y.high), by_low,
                is_signed_ ? compare(Signed(x.high), Signed(y.high))
                           : compare(x.high, y.high));
}

// --- Products.

Words Int64Math::FullProduct(XlaOp x, XlaOp y) const {
  if (has_mulhi_)
    return {x * y, x.builder()->AddInstruction(Opcode::kMulhi, {x, y})};
  const XlaOp x0 = x & 0xffff, x1 = x >> 16, y0 = y & 0xffff, y1 = y >> 16;
  const XlaOp first = x1 * y0 + ((x0 * y0) >> 16);
  const XlaOp second = x0 * y1 + (first & 0xffff);
  return {x * y, x1 * y1 + (first >> 16) + (second >> 16)};
}

Words Int64Math::Multiply(Words x, Words y) const {
  Words product = FullProduct(x.low, y.low);
  if (!IsSplatOf(y.high.instruction(), 0))
    product.high = product.high + x.low * y.high;
  if (!IsSplatOf(x.high.instruction(), 0))
    product.high = product.high + x.high * y.low;
  return product;
}

Words Int64Math::MultiplyHigh(Words x, Words y) const {
  const Words first =
      FullProduct(x.high, y.low) + FromWord(FullProduct(x.low, y.low).high);
  const Words second = FullProduct(x.low, y.high) + FromWord(first.low);
  const Words high = FullProduct(x.high, y.high) + FromWord(first.high) +
                     FromWord(second.high);
  if (!is_signed_) return high;
  // A negative factor was taken for 2^64 more than it is.
  const auto if_negative = [](Words sign, Words value) -> Words {
    return {value.low & Signs(sign.high), value.high & Signs(sign.high)};
  };
  return high - if_negative(x, y) - if_negative(y, x);
}

// --- Quotients.

// It may give anything for a divisor of 0.
Words Int64Math::DivideUnsigned(Words x, Words y) const {
  const Words rest = {x.low, Rem(x.high, y.low)};
  if (IsSplatOf(y.high.instruction(), 0))
    return {DivideByWord(rest, y.low), x.high / y.low};
  // The top 32 bits of a long divisor give an estimate that is off by at most
  // one. Half the dividend keeps that within a word.
  const XlaOp is_short = Eq(y.high, 0), n = Clz(y.high);
  const Words half = {(x.low >> 1) | (x.high << 31), x.high >> 1};
  const XlaOp word = DivideByWord(Select(is_short, rest, half),
                                  (y.high << n) | (y.low >> (32 - n)));
  const XlaOp at_least = Max(word >> (31 - n), 1) - 1;
  const XlaOp is_one_more =
      Int64Math(/*is_signed=*/false, has_mulhi_)
          .Compare(x - Multiply(FromWord(at_least), y), y, Direction::kGe);
  return Select(is_short, {word, x.high / y.low},
                FromWord(at_least + Count(is_one_more)));
}

// Likewise.
Words Int64Math::Divide(Words x, Words y) const {
  if (!is_signed_) return DivideUnsigned(x, y);
  if (IsSplatOf(y.high.instruction(), 0))
    return NegateIf(IsNegative(x), DivideUnsigned(Magnitude(x), y));
  return NegateIf(IsNegative(x) ^ IsNegative(y),
                  DivideUnsigned(Magnitude(x), Magnitude(y)));
}

// --- Powers, by repeated squaring.

Words Int64Math::PowerByLoop(Words base, Words exponent) const {
  XlaBuilder* builder = base.low.builder();
  // Each array has the sizes of all, dynamic or not.
  const XlaOp zero = (base.low | base.high | exponent.low | exponent.high) & 0;
  const auto sized = [&](XlaOp x) {
    return Compatible(x.shape(), zero.shape()) ? x : x | zero;
  };
  const XlaOp start =
      Tuple(builder, {sized(FullLike(zero, 1)), sized(ZerosLike(zero)),
                      sized(base.low), sized(base.high), sized(exponent.low),
                      sized(exponent.high), IntConstant(builder, kS32, 0)});
  constexpr int kCounter = 6;
  const XlaComputation condition = builder->MakeComputation(
      "power_condition", {start.shape()}, [](XlaOps state, XlaBuilder*) {
        return Lt(GetTupleElement(state[0], kCounter), 64);
      });
  const XlaComputation body = builder->MakeComputation(
      "power_body", {start.shape()}, [&](XlaOps state, XlaBuilder* inner) {
        const auto at = [&](int i) { return GetTupleElement(state[0], i); };
        const Words so_far = {at(0), at(1)}, factor = {at(2), at(3)};
        const Words result =
            Select(Ne(at(4) & 1, 0), Multiply(so_far, factor), so_far);
        const Words square = Multiply(factor, factor);
        return Tuple(inner, {result.low, result.high, square.low, square.high,
                             (at(4) >> 1) | (at(5) << 31), at(5) >> 1,
                             at(kCounter) + 1});
      });
  const XlaOp end = While(condition, body, start);
  return {GetTupleElement(end, 0), GetTupleElement(end, 1)};
}

Words Int64Math::Power(Words base, Words exponent) const {
  if (const std::optional<uint64_t> known = KnownValue(exponent);
      known && *known <= 0xffff) {
    std::optional<Words> result;
    for (uint64_t rest = *known; rest != 0; rest >>= 1) {
      if (rest & 1) result = result ? Multiply(*result, base) : base;
      base = Multiply(base, base);
    }
    return result ? *result : WordsLike(base, 1);
  }
  const Words result = PowerByLoop(base, exponent);
  if (!is_signed_) return result;
  const Words one = WordsLike(base, 1);
  const XlaOp is_fraction =
      IsNegative(exponent) & Compare(Magnitude(base), one, Direction::kNe);
  return Select(is_fraction, WordsLike(base, 0), result);
}

std::optional<Words> Int64Math::Apply(Opcode opcode,
                                      absl::Span<const Words> operands) const {
  using enum Opcode;
  const Words x = operands.front(), y = operands.back();
  const auto extremum = [&](Words a, Words b, Direction direction) {
    return Select(Compare(a, b, direction), a, b);
  };
  // clang-format off
  switch (opcode) {
    case kAbs: return Magnitude(x);
    case kAdd: return x + y;
    case kClamp: return extremum(extremum(x, operands[1], Direction::kGt), y, Direction::kLt);
    case kClz: return FromWord(Select(Eq(x.high, 0), Clz(x.low) + 32, Clz(x.high)));
    case kDivide: return KnownValue(y).value_or(0) != 0 ? Divide(x, y) : Select(IsZero(y), WordsLike(x, UINT64_MAX), Divide(x, y));
    case kMaximum: return extremum(x, y, Direction::kGt);
    case kMinimum: return extremum(x, y, Direction::kLt);
    case kMulhi: return MultiplyHigh(x, y);
    case kMultiply: return Multiply(x, y);
    case kNegate: return -x;
    case kPopulationCount: return FromWord(PopulationCount(x.low) + PopulationCount(x.high));
    case kPower: return Power(x, y);
    case kRemainder: return x - Multiply(Divide(x, y), y);
    case kShiftLeft: return ShiftLeft(x, y);
    case kShiftRightArithmetic: return ShiftRight(x, y, ShiftRightArithmetic);
    case kShiftRightLogical: return ShiftRight(x, y, ShiftRightLogical);
    case kSign: return Words{Signs(x.high) | Count(Ne(x.low | x.high, 0)), Signs(x.high)};
    case kSubtract: return x - y;
    default: return std::nullopt;
  }
  // clang-format on
}

// --- Conversions.

Words Int64Math::FromFloat(XlaOp x) const {
  x = Widen(x);
  // Each step is exact, and a convert makes 0 of a NaN.
  const XlaOp size = is_signed_ ? Abs(x) : Max(x, 0);
  const XlaOp high = Floor(size * 0x1p-32);
  const Words words = {ConvertElementType(size - high * 0x1p32, kU32),
                       ConvertElementType(high, kU32)};
  if (!is_signed_)
    return Select(Ge(x, 0x1p64), WordsLike(words, UINT64_MAX), words);
  return NegateIf(Lt(x, 0),
                  Select(Ge(size, 0x1p63),
                         Select(Lt(x, 0), WordsLike(words, uint64_t{1} << 63),
                                WordsLike(words, INT64_MAX)),
                         words));
}

Words Int64Math::From(XlaOp x) const {
  if (IsFloat(x.type())) return FromFloat(x);
  return Extend(ConvertElementType(x, IsSigned(x.type()) ? kS32 : kU32));
}

// What is rounded to odd can be rounded again without error.
XlaOp Int64Math::ToF32(Words x, bool round_to_odd) const {
  const auto [low, high] = Magnitude(x);
  // The top 32 bits, of which the last is also set if any below it is.
  const XlaOp n = Clz(high), dropped = 32 - n;
  XlaOp top = (high << n) | (low >> dropped) | Count(Ne(low << n, 0));
  if (round_to_odd) {
    const XlaOp excess = 8 - Min(Clz(top), 8);
    const XlaOp kept = top >> excess;
    top = (kept | Count(Ne(kept << excess, top))) << excess;
  }
  const XlaOp size = ConvertElementType(top, kF32) *
                     BitcastConvertType((dropped + 127) << 23, kF32);
  return is_signed_ ? NegateIf(IsNegative(x), size) : size;
}

XlaOp Int64Math::To(Words x, ElementType type) const {
  if (type == kPred) return Ne(x.low | x.high, 0);
  if (IsInteger(type)) return ConvertElementType(x.low, type);
  if (type != kF64) return ConvertElementType(ToF32(x, type != kF32), type);
  // Only the sum is rounded.
  return ConvertElementType(is_signed_ ? Signed(x.high) : x.high, kF64) *
             0x1p32 +
         ConvertElementType(x.low, kF64);
}

XlaOp Int64Math::Saturated(Words x) const {
  if (!is_signed_)
    return Signed(Select(Eq(x.high, 0), Min(x.low, INT32_MAX), INT32_MAX));
  return Signed(Select(Eq(x.high, Signs(x.low)), x.low,
                       Signs(x.high) ^ IntLike(x.low, INT32_MAX)));
}

}  // namespace hlopipe::types_internal
