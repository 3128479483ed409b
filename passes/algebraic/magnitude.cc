// Absolute values, and rounding to whole numbers.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

bool IsNeverNegative(const Instruction* x) {
  if (IsInteger(x->type())) return RangeOf(x).low >= 0;
  return IsFloat(x->type()) &&
         (x->is(kExp) || x->is(kLogistic) ||
          (x->is(kMultiply) && x->operand(0) == x->operand(1)));
}

// |x| => x, where x is not negative, or is an absolute value
constexpr RuleDefinition kAbsOfNonNegative = {
    .name = "abs-of-non-negative",
    .roots = {kAbs},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return (x->is(kAbs) || IsNeverNegative(x)) && rewriter.Replace(x);
    }};

// |-x| => |x|
constexpr RuleDefinition kAbsOfNegation = {
    .name = "abs-of-negation",
    .roots = {kAbs},
    .types = IsSignedOrWideFloat,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x;
      const auto matched = Match(root, Op(kAbs, Op(kNegate, x)));
      return matched &&
             rewriter.Replace(rewriter.Unary(kAbs, x), matched.absorbed());
    }};

// |x| * |x| => x * x, for real numbers
constexpr RuleDefinition kSquareOfAbs = {
    .name = "square-of-abs",
    .roots = {kMultiply},
    .needs_operand = {kAbs},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, abs;
      const auto matched =
          Match(root, Op(kMultiply, Both(abs, Op(kAbs, x)), abs));
      return matched && !IsComplex(x->type()) &&
             rewriter.Replace(rewriter.Binary(kMultiply, x, x),
                              matched.absorbed());
    }};

// floor(x), ceil(x), round(x) => x, where x is whole
constexpr RuleDefinition kRoundWhole = {
    .name = "round-whole",
    .roots = {kFloor, kCeil, kRoundNearestAfz, kRoundNearestEven},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      const bool is_whole =
          x->is(kFloor) || x->is(kCeil) || x->is(kRoundNearestAfz) ||
          x->is(kRoundNearestEven) ||
          (x->is(kConvert) && IsDiscrete(x->operand(0)->type()));
      return is_whole && IsWideFloat(x->type()) && rewriter.Replace(x);
    }};

}  // namespace

std::vector<Rule> MagnitudeRules() {
  return MakeRules<kAbsOfNonNegative, kAbsOfNegation, kSquareOfAbs,
                   kRoundWhole>();
}

}  // namespace hlopipe::algebraic
