// Sums, products, quotients, powers, signs and rounding.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Match, match::Op, match::Var;

// Whether the number keeps all the precision of the float type.
bool IsNormal(ElementType type, double number) {
  const double rounded = Literal::FromDouble(type, number).GetDouble();
  return std::isfinite(rounded) &&
         std::abs(rounded) >= std::ldexp(1.0, 1 - Info(type).exponent_bias);
}

bool IsPowerOfTwo(double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5;
}

// Of an integer splat, in a type whose arithmetic wraps.
uint64_t Bits(const Literal& splat) { return splat.GetInt(); }

// op(x, splat)
Instruction* WithSplat(Rewriter& rewriter, Opcode opcode, Instruction* x,
                       const Literal& scalar) {
  return rewriter.Binary(opcode, x, Fill(rewriter, scalar, x->shape().dims()));
}

// c op x => x op c
bool ConstantToRight(Instruction* root, Rewriter& rewriter) {
  Instruction* lhs = root->operand(0);
  Instruction* rhs = root->operand(1);
  return ConstantOf(lhs) != nullptr && ConstantOf(rhs) == nullptr &&
         OperandsCommute(root) &&
         rewriter.Replace(rewriter.Copy(root, {rhs, lhs}));
}

// x + 0, x - 0 => x
bool AddZero(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  return MayDropIdentity(root->opcode(), root->operand(1), analyses) &&
         rewriter.Replace(root->operand(0));
}

// x * 1, x & ~0, max(x, -inf), x << 0, ... => x
bool RightIdentity(Instruction* root, Rewriter& rewriter) {
  return IsIdentityOf(root->opcode(), root->operand(1)) &&
         rewriter.Replace(root->operand(0));
}

// x * 0 => 0, for integers
bool TimesZero(Instruction* root, Rewriter& rewriter) {
  return IsDiscrete(root->type()) && IsSplatOf(root->operand(1), 0) &&
         rewriter.Replace(root->operand(1));
}

// x * -1, x / -1 => -x
bool TimesMinusOne(Instruction* root, Rewriter& rewriter) {
  return IsSplatOf(root->operand(1), -1) && !IsComplex(root->type()) &&
         rewriter.Replace(rewriter.Unary(kNegate, root->operand(0)));
}

// 0 - x => -x
bool ZeroMinus(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  // The difference is 0 + -x.
  return root->type() != ElementType::kPred &&
         MayDropIdentity(kAdd, root->operand(0), analyses) &&
         rewriter.Replace(rewriter.Unary(kNegate, root->operand(1)));
}

// x - x, x ^ x, x % x => 0, for integers
bool CancelSelf(Instruction* root, Rewriter& rewriter) {
  return root->operand(0) == root->operand(1) && IsDiscrete(root->type()) &&
         ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
}

// (x + y) - y => x, for integers
bool SubtractAddend(Instruction* root, Rewriter& rewriter) {
  if (!IsInteger(root->type())) return false;
  Var x, y;
  const auto matched = Match(root, Op(kSubtract, Op(kAdd, x, y), y));
  return matched && rewriter.Replace(x, matched.absorbed());
}

// (x - y) + y => x, for integers
bool AddSubtrahend(Instruction* root, Rewriter& rewriter) {
  if (!IsInteger(root->type())) return false;
  Var x, y;
  const auto matched = Match(root, Op(kAdd, Op(kSubtract, x, y), y));
  return matched && rewriter.Replace(x, matched.absorbed());
}

// x + -y, -y + x => x - y;  x - -y => x + y
bool AddNegation(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  Instruction* negation = root->operand(1);
  if (!negation->is(kNegate) && root->is(kAdd)) std::swap(x, negation);
  return negation->is(kNegate) && root->type() != ElementType::kF8E8M0FNU &&
         rewriter.Replace(rewriter.Binary(root->is(kAdd) ? kSubtract : kAdd, x,
                                          negation->operand(0)),
                          {negation});
}

// -x * -y => x * y;  -x / -y => x / y, for floats
bool CancelSigns(Instruction* root, Rewriter& rewriter) {
  Instruction* lhs = root->operand(0);
  Instruction* rhs = root->operand(1);
  return lhs->is(kNegate) && rhs->is(kNegate) &&
         (IsWideFloat(root->type()) ||
          (IsInteger(root->type()) && root->is(kMultiply))) &&
         rewriter.Replace(
             rewriter.EmitLike(root, {lhs->operand(0), rhs->operand(0)}),
             {lhs, rhs});
}

// -(x - y) => y - x
bool NegateDifference(Instruction* root, Rewriter& rewriter,
                      Analyses& analyses) {
  Instruction* difference = root->operand(0);
  return IsSole(difference, kSubtract) &&
         root->type() != ElementType::kF8E8M0FNU &&
         analyses.MayChangeSignOfZero() &&
         rewriter.Replace(rewriter.Binary(kSubtract, difference->operand(1),
                                          difference->operand(0)),
                          {difference});
}

// -(-x), ~~x => x
bool Involution(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  return inner->is(root->opcode()) && root->type() != ElementType::kF8E8M0FNU &&
         rewriter.Replace(inner->operand(0), {inner});
}

// (x ± a) ± b => x + (±a ± b)
bool AddConstants(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(kAdd) && !inner->is(kSubtract)) return false;
  const Literal* a = SplatOf(inner->operand(1));
  const Literal* b = SplatOf(root->operand(1));
  if (a == nullptr || b == nullptr || !MayRound(rewriter, {inner}))
    return false;
  const int sign_a = inner->is(kAdd) ? 1 : -1;
  const int sign_b = root->is(kAdd) ? 1 : -1;
  const ElementType type = root->type();
  Literal sum;
  if (IsInteger(type)) {
    sum = Literal::FromInt(type, sign_a * Bits(*a) + sign_b * Bits(*b));
  } else {
    const double first = sign_a * a->GetDouble();
    const double second = sign_b * b->GetDouble();
    // With opposite signs, the first sum may be there to overflow or to round.
    if (!IsWideFloat(type) || std::signbit(first) != std::signbit(second) ||
        !IsNormal(type, first + second))
      return false;
    sum = Literal::FromDouble(type, first + second);
  }
  return rewriter.Replace(WithSplat(rewriter, kAdd, inner->operand(0), sum),
                          {inner});
}

// (a - x) ± b => (a ± b) - x, for integers
bool AddToMinuend(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(kSubtract) || !IsInteger(root->type())) return false;
  const Literal* a = SplatOf(inner->operand(0));
  const Literal* b = SplatOf(root->operand(1));
  if (a == nullptr || b == nullptr) return false;
  const uint64_t sum =
      root->is(kAdd) ? Bits(*a) + Bits(*b) : Bits(*a) - Bits(*b);
  Instruction* minuend =
      Fill(rewriter, Literal::FromInt(root->type(), sum), root->shape().dims());
  return rewriter.Replace(
      rewriter.Binary(kSubtract, minuend, inner->operand(1)), {inner});
}

// (x * a) * b => x * (a * b)
bool MultiplyConstants(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(kMultiply)) return false;
  const Literal* a = SplatOf(inner->operand(1));
  const Literal* b = SplatOf(root->operand(1));
  if (a == nullptr || b == nullptr || !MayRound(rewriter, {inner}))
    return false;
  const ElementType type = root->type();
  Literal product;
  if (IsInteger(type)) {
    product = Literal::FromInt(type, Bits(*a) * Bits(*b));
  } else {
    const double first = a->GetDouble();
    const double second = b->GetDouble();
    const bool hides_overflow = std::abs(first) > 1 && std::abs(second) < 1;
    if (!IsWideFloat(type) || hides_overflow || !IsNormal(type, first * second))
      return false;
    product = Literal::FromDouble(type, first * second);
  }
  return rewriter.Replace(
      WithSplat(rewriter, kMultiply, inner->operand(0), product), {inner});
}

// -x * c, -(x * c) => x * -c
bool NegateFactor(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (root->is(kNegate) ? !IsSole(inner, kMultiply) : !inner->is(kNegate))
    return false;
  const Literal* c = SplatOf((root->is(kNegate) ? inner : root)->operand(1));
  const ElementType type = root->type();
  if (c == nullptr || !(IsWideFloat(type) || IsInteger(type))) return false;
  const Literal negated = IsInteger(type)
                              ? Literal::FromInt(type, -Bits(*c))
                              : Literal::FromDouble(type, -c->GetDouble());
  return rewriter.Replace(
      WithSplat(rewriter, kMultiply, inner->operand(0), negated), {inner});
}

// x * z ± y * z => (x ± y) * z, for integers
bool CommonFactor(Instruction* root, Rewriter& rewriter) {
  Instruction* lhs = root->operand(0);
  Instruction* rhs = root->operand(1);
  if (!IsInteger(root->type()) || !IsSole(lhs, kMultiply) ||
      !IsSole(rhs, kMultiply))
    return false;
  for (int side : {1, 0}) {
    Instruction* z = lhs->operand(side);
    Instruction* y = OtherOperand(rhs, z);
    if (y == nullptr) continue;
    Instruction* sum = rewriter.EmitLike(root, {lhs->operand(1 - side), y});
    return rewriter.Replace(rewriter.Binary(kMultiply, sum, z), {lhs, rhs});
  }
  return false;
}

// x / c => x * (1 / c), where that is a normal number. It rounds as the
// quotient does only if c is a power of two.
bool DivideByConstant(Instruction* root, Rewriter& rewriter) {
  const Instruction* divisor = root->operand(1);
  const Literal* c = ConstantOf(divisor);
  const ElementType type = root->type();
  // Folding divides a constant with one rounding less.
  if (c == nullptr || !IsWideFloat(type) ||
      ConstantOf(root->operand(0)) != nullptr)
    return false;
  const bool may_round = MayRound(rewriter);
  Literal inverse =
      Literal::Uninitialized(type, c->is_splat() ? Dims() : c->dims());
  for (int64_t i = 0; i < inverse.element_count(); ++i) {
    const double element = c->GetDouble(i);
    if (!IsNormal(type, element) || !IsNormal(type, 1 / element) ||
        !(may_round || IsPowerOfTwo(std::abs(element))))
      return false;
    inverse.SetDouble(i, 1 / element);
  }
  Instruction* factor = c->is_splat()
                            ? Fill(rewriter, inverse, root->shape().dims())
                            : rewriter.Constant(inverse);
  if (!c->is_splat() && divisor->is(kBroadcast))
    factor = rewriter.EmitLike(divisor, {factor});
  return rewriter.Replace(rewriter.Binary(kMultiply, root->operand(0), factor));
}

// x / sqrt(y) => x * rsqrt(y);  x / rsqrt(y) => x * sqrt(y)
bool DivideByRoot(Instruction* root, Rewriter& rewriter) {
  Instruction* divisor = root->operand(1);
  if (!(IsSole(divisor, kSqrt) || IsSole(divisor, kRsqrt)) ||
      !IsWideFloat(root->type()) || !MayRound(rewriter, {divisor}))
    return false;
  Instruction* inverse =
      rewriter.Unary(divisor->is(kSqrt) ? kRsqrt : kSqrt, divisor->operand(0));
  return rewriter.Replace(rewriter.Binary(kMultiply, root->operand(0), inverse),
                          {divisor});
}

// x / 2^k => x >> k;  x % 2^k => x & (2^k - 1), where x is not negative
bool DivideByPowerOfTwo(Instruction* root, Rewriter& rewriter) {
  const ElementType type = root->type();
  const Literal* c = IsInteger(type) ? SplatOf(root->operand(1)) : nullptr;
  if (c == nullptr || c->GetDouble() <= 0) return false;
  const uint64_t divisor = c->GetInt();
  Instruction* x = root->operand(0);
  if (!std::has_single_bit(divisor) || RangeOf(x).low < 0) return false;
  return rewriter.Replace(
      root->is(kDivide)
          ? WithSplat(rewriter, kShiftRightLogical, x,
                      Literal::FromInt(type, std::countr_zero(divisor)))
          : WithSplat(rewriter, kAnd, x, Literal::FromInt(type, divisor - 1)));
}

// x % y => x, where |x| < y
bool SmallRemainder(Instruction* root, Rewriter& rewriter) {
  if (!IsInteger(root->type())) return false;
  const IntegerRange x = RangeOf(root->operand(0));
  return std::max(x.high, -x.low) < RangeOf(root->operand(1)).low &&
         rewriter.Replace(root->operand(0));
}

// x % 1 => 0, for integers
bool RemainderOfOne(Instruction* root, Rewriter& rewriter) {
  return IsInteger(root->type()) && IsSplatOf(root->operand(1), 1) &&
         ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
}

// x ^ 0 => 1;  x ^ 2 => x * x;  x ^ -1 => 1 / x
bool SmallPower(Instruction* root, Rewriter& rewriter) {
  const Literal* exponent = SplatOf(root->operand(1));
  const ElementType type = root->type();
  if (exponent == nullptr || !(IsWideFloat(type) || IsInteger(type)))
    return false;
  Instruction* x = root->operand(0);
  const double power = exponent->GetDouble();
  if (power == 0) return ReplaceBySplat(rewriter, Literal::FromInt(type, 1));
  // A library's power is not rounded as exactly as a product or a quotient.
  if (!MayRound(rewriter)) return false;
  if (power == 2) return rewriter.Replace(rewriter.Binary(kMultiply, x, x));
  if (power != -1 || IsInteger(type)) return false;
  Instruction* one =
      Fill(rewriter, Literal::FromInt(type, 1), x->shape().dims());
  return rewriter.Replace(rewriter.Binary(kDivide, one, x));
}

bool IsNeverNegative(const Instruction* x) {
  if (IsInteger(x->type())) return RangeOf(x).low >= 0;
  return IsFloat(x->type()) &&
         (x->is(kExp) || x->is(kLogistic) ||
          (x->is(kMultiply) && x->operand(0) == x->operand(1)));
}

// |x| => x, where x is not negative, or is an absolute value
bool AbsOfNonNegative(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  return (x->is(kAbs) || IsNeverNegative(x)) && rewriter.Replace(x);
}

// |-x| => |x|
bool AbsOfNegation(Instruction* root, Rewriter& rewriter) {
  Instruction* negation = root->operand(0);
  return negation->is(kNegate) &&
         (IsSigned(root->type()) || IsWideFloat(root->type())) &&
         rewriter.Replace(rewriter.Unary(kAbs, negation->operand(0)),
                          {negation});
}

// |x| * |x| => x * x, for real numbers
bool SquareOfAbs(Instruction* root, Rewriter& rewriter) {
  Instruction* abs = root->operand(0);
  if (abs != root->operand(1) || !abs->is(kAbs)) return false;
  Instruction* x = abs->operand(0);
  return !IsComplex(x->type()) &&
         rewriter.Replace(rewriter.Binary(kMultiply, x, x), {abs});
}

// floor(x), ceil(x), round(x) => x, where x is whole
bool RoundWhole(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  const bool is_whole = x->is(kFloor) || x->is(kCeil) ||
                        x->is(kRoundNearestAfz) || x->is(kRoundNearestEven) ||
                        (x->is(kConvert) && IsDiscrete(x->operand(0)->type()));
  return is_whole && IsWideFloat(x->type()) && rewriter.Replace(x);
}

}  // namespace

std::vector<Rule> ArithmeticRules() {
  return {
      {"constant-to-right",
       {kAdd, kMultiply, kMaximum, kMinimum, kAnd, kOr, kXor},
       ConstantToRight},
      WithAnalyses("add-zero", {kAdd, kSubtract}, AddZero,
                   Rule::kAsksAboutZeros),
      {"power-of-one", {kPower}, RightIdentity},
      {"right-identity",
       {kMultiply, kDivide, kMaximum, kMinimum, kAnd, kOr, kXor, kShiftLeft,
        kShiftRightArithmetic, kShiftRightLogical},
       RightIdentity},
      {"times-zero", {kMultiply}, TimesZero},
      {"times-minus-one", {kMultiply, kDivide}, TimesMinusOne},
      WithAnalyses("zero-minus", {kSubtract}, ZeroMinus, Rule::kAsksAboutZeros),
      {"cancel-self", {kSubtract, kXor, kRemainder}, CancelSelf},
      {"subtract-addend", {kSubtract}, SubtractAddend},
      {"add-subtrahend", {kAdd}, AddSubtrahend},
      {"add-negation", {kAdd, kSubtract}, AddNegation},
      {"cancel-signs", {kMultiply, kDivide}, CancelSigns},
      {"involution", {kNegate, kNot}, Involution},
      WithAnalyses("negate-difference", {kNegate}, NegateDifference,
                   Rule::kAsksAboutZeros),
      {"negate-factor", {kNegate, kMultiply}, NegateFactor},
      {"add-constants", {kAdd, kSubtract}, AddConstants},
      {"add-to-minuend", {kAdd, kSubtract}, AddToMinuend},
      {"multiply-constants", {kMultiply}, MultiplyConstants},
      {"common-factor", {kAdd, kSubtract}, CommonFactor},
      {"divide-by-constant", {kDivide}, DivideByConstant},
      {"divide-by-root", {kDivide}, DivideByRoot},
      {"small-remainder", {kRemainder}, SmallRemainder},
      {"remainder-of-one", {kRemainder}, RemainderOfOne},
      {"divide-by-power-of-two", {kDivide, kRemainder}, DivideByPowerOfTwo},
      {"small-power", {kPower}, SmallPower},
      {"abs-of-non-negative", {kAbs}, AbsOfNonNegative},
      {"abs-of-negation", {kAbs}, AbsOfNegation},
      {"square-of-abs", {kMultiply}, SquareOfAbs},
      {"round-whole",
       {kFloor, kCeil, kRoundNearestAfz, kRoundNearestEven},
       RoundWhole},
  };
}

}  // namespace hlopipe::algebraic
