// Sums and products, regrouped so that they take fewer operations.

#include <cmath>
#include <cstdint>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// (x ± a) ± b => x + (±a ± b), for constants a and b
constexpr RuleDefinition kAddConstants = {
    .name = "add-constants",
    .roots = {kAdd, kSubtract},
    .types = IsIntegerOrWideFloat,
    .needs_operand = {kConstant, kBroadcast},
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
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
        // A program may add and take away a number in order to round x.
        if (std::signbit(first) != std::signbit(second) ||
            !IsNormal(type, first + second))
          return false;
        sum = Literal::FromDouble(type, first + second);
      }
      return rewriter.Replace(WithSplat(rewriter, kAdd, inner->operand(0), sum),
                              {inner});
    }};

// (a - x) ± b => (a ± b) - x, for constants a and b
constexpr RuleDefinition kAddToMinuend = {
    .name = "add-to-minuend",
    .roots = {kAdd, kSubtract},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      if (!inner->is(kSubtract)) return false;
      const Literal* a = SplatOf(inner->operand(0));
      const Literal* b = SplatOf(root->operand(1));
      if (a == nullptr || b == nullptr) return false;
      const uint64_t sum =
          root->is(kAdd) ? Bits(*a) + Bits(*b) : Bits(*a) - Bits(*b);
      Instruction* minuend = Fill(rewriter, Literal::FromInt(root->type(), sum),
                                  root->shape().dims());
      return rewriter.Replace(
          rewriter.Binary(kSubtract, minuend, inner->operand(1)), {inner});
    }};

// (x * a) * b => x * (a * b), for constants a and b
constexpr RuleDefinition kMultiplyConstants = {
    .name = "multiply-constants",
    .roots = {kMultiply},
    .types = IsIntegerOrWideFloat,
    .needs_operand = {kConstant, kBroadcast},
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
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
        if (hides_overflow || !IsNormal(type, first * second)) return false;
        product = Literal::FromDouble(type, first * second);
      }
      return rewriter.Replace(
          WithSplat(rewriter, kMultiply, inner->operand(0), product), {inner});
    }};

// x * z ± y * z => (x ± y) * z
constexpr RuleDefinition kCommonFactor = {
    .name = "common-factor",
    .roots = {kAdd, kSubtract},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* lhs = root->operand(0);
      Instruction* rhs = root->operand(1);
      if (!IsSole(lhs, kMultiply) || !IsSole(rhs, kMultiply)) return false;
      for (int side : {1, 0}) {
        Instruction* z = lhs->operand(side);
        Instruction* y = OtherOperand(rhs, z);
        if (y == nullptr) continue;
        Instruction* sum = rewriter.EmitLike(root, {lhs->operand(1 - side), y});
        return rewriter.Replace(rewriter.Binary(kMultiply, sum, z), {lhs, rhs});
      }
      return false;
    }};

}  // namespace

std::vector<Rule> RegroupRules() {
  return MakeRules<kAddConstants, kAddToMinuend, kMultiplyConstants,
                   kCommonFactor>();
}

}  // namespace hlopipe::algebraic
