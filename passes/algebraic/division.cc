// Quotients, remainders and powers, done by cheaper operations.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Either, match::Match, match::Op, match::Sole,
    match::Var;

bool IsPowerOfTwo(double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5;
}

// x / c => x * (1 / c), where c and 1 / c are normal numbers. The product
// rounds as the quotient does only if c is a power of two.
constexpr RuleDefinition kDivideByConstant = {
    .name = "divide-by-constant",
    .roots = {kDivide},
    .types = IsWideFloat,
    .needs_operand = {kConstant, kBroadcast},
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Instruction* divisor = root->operand(1);
      const Literal* c = ConstantOf(divisor);
      const ElementType type = root->type();
      // A quotient of constants is left to folding, which rounds only once.
      if (c == nullptr || ConstantOf(root->operand(0)) != nullptr) return false;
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
      return rewriter.Replace(
          rewriter.Binary(kMultiply, root->operand(0), factor));
    }};

// x / sqrt(y) => x * rsqrt(y);  x / rsqrt(y) => x * sqrt(y)
constexpr RuleDefinition kDivideByRoot = {
    .name = "divide-by-root",
    .roots = {kDivide},
    .types = IsWideFloat,
    .needs_operand = {kSqrt, kRsqrt},
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y, divisor;
      const auto matched = Match(
          root, Op(kDivide, x,
                   Both(divisor, Sole(Either(Op(kSqrt, y), Op(kRsqrt, y))))));
      if (!matched || !MayRound(rewriter, matched.absorbed())) return false;
      Instruction* inverse =
          rewriter.Unary(divisor->is(kSqrt) ? kRsqrt : kSqrt, y);
      return rewriter.Replace(rewriter.Binary(kMultiply, x, inverse),
                              matched.absorbed());
    }};

// x % y => x, where |x| < y
constexpr RuleDefinition kSmallRemainder = {
    .name = "small-remainder",
    .roots = {kRemainder},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const IntegerRange x = RangeOf(root->operand(0));
      return std::max(x.high, -x.low) < RangeOf(root->operand(1)).low &&
             rewriter.Replace(root->operand(0));
    }};

// x % 1 => 0
constexpr RuleDefinition kRemainderOfOne = {
    .name = "remainder-of-one",
    .roots = {kRemainder},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsSplatOf(root->operand(1), 1) &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

// x / 2^k => x >> k;  x % 2^k => x & (2^k - 1), where x is not negative
constexpr RuleDefinition kDivideByPowerOfTwo = {
    .name = "divide-by-power-of-two",
    .roots = {kDivide, kRemainder},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const ElementType type = root->type();
      const Literal* c = SplatOf(root->operand(1));
      if (c == nullptr || c->GetDouble() <= 0) return false;
      const uint64_t divisor = c->GetInt();
      Instruction* x = root->operand(0);
      if (!std::has_single_bit(divisor) || RangeOf(x).low < 0) return false;
      return rewriter.Replace(
          root->is(kDivide)
              ? WithSplat(rewriter, kShiftRightLogical, x,
                          Literal::FromInt(type, std::countr_zero(divisor)))
              : WithSplat(rewriter, kAnd, x,
                          Literal::FromInt(type, divisor - 1)));
    }};

// power(x, 0) => 1;  power(x, 2) => x * x;  power(x, -1) => 1 / x
constexpr RuleDefinition kSmallPower = {
    .name = "small-power",
    .roots = {kPower},
    .types = IsIntegerOrWideFloat,
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* exponent = SplatOf(root->operand(1));
      const ElementType type = root->type();
      if (exponent == nullptr) return false;
      Instruction* x = root->operand(0);
      const double power = exponent->GetDouble();
      if (power == 0)
        return ReplaceBySplat(rewriter, Literal::FromInt(type, 1));
      // A library's power is not rounded as exactly as a product or a quotient.
      if (!MayRound(rewriter)) return false;
      if (power == 2) return rewriter.Replace(rewriter.Binary(kMultiply, x, x));
      if (power != -1 || IsInteger(type)) return false;
      Instruction* one =
          Fill(rewriter, Literal::FromInt(type, 1), x->shape().dims());
      return rewriter.Replace(rewriter.Binary(kDivide, one, x));
    }};

}  // namespace

std::vector<Rule> DivisionRules() {
  return MakeRules<kDivideByConstant, kDivideByRoot, kSmallRemainder,
                   kRemainderOfOne, kDivideByPowerOfTwo, kSmallPower>();
}

}  // namespace hlopipe::algebraic
