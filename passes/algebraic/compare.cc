// Comparisons.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Sole, match::Var;
using enum Direction;

// x < y is y > x.
Direction Mirrored(Direction direction) {
  constexpr Direction kMirrored[] = {kEq, kNe, kLe, kLt, kGe, kGt};
  return kMirrored[static_cast<int>(direction)];
}

// x < y is not x >= y, where there is no NaN.
Direction Opposite(Direction direction) {
  constexpr Direction kOpposite[] = {kNe, kEq, kLt, kLe, kGt, kGe};
  return kOpposite[static_cast<int>(direction)];
}

bool ComparesIntegers(const Instruction* compare) {
  return IsDiscrete(compare->operand(0)->type()) &&
         compare->Get(field::kComparisonType) == ComparisonType::kDefault;
}

// Whether any two values are equal, less or greater.
bool IsTotal(const Instruction* compare) {
  return IsDiscrete(compare->operand(0)->type()) ||
         compare->Get(field::kComparisonType) == ComparisonType::kTotalOrder;
}

// x < x => false;  x == x => true, where there is no NaN
constexpr RuleDefinition kCompareSelf = {
    .name = "compare-self",
    .roots = {kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->operand(0) != root->operand(1)) return false;
      const Direction direction = root->Get(field::kDirection);
      const bool is_strict = direction == kLt || direction == kGt;
      return (is_strict || IsTotal(root)) &&
             ReplaceBySplat(rewriter,
                            Literal::Scalar(!is_strict && direction != kNe));
    }};

// x < y => true or false, where their ranges decide
constexpr RuleDefinition kCompareRanges = {
    .name = "compare-ranges",
    .roots = {kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!ComparesIntegers(root)) return false;
      const Direction direction = root->Get(field::kDirection);
      const IntegerRange a = RangeOf(root->operand(0));
      const IntegerRange b = RangeOf(root->operand(1));
      const bool holds = AlwaysHolds(direction, a, b);
      return (holds || AlwaysHolds(Opposite(direction), a, b)) &&
             ReplaceBySplat(rewriter, Literal::Scalar(holds));
    }};

// c < x => x > c
constexpr RuleDefinition kCompareConstantToRight = {
    .name = "compare-constant-to-right",
    .roots = {kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* lhs = root->operand(0);
      Instruction* rhs = root->operand(1);
      return ConstantOf(lhs) != nullptr && ConstantOf(rhs) == nullptr &&
             rewriter.Replace(
                 rewriter.Compare(Mirrored(root->Get(field::kDirection)), rhs,
                                  lhs, root->Get(field::kComparisonType)));
    }};

// p == true, convert(p) > 0, ... => p or !p
constexpr RuleDefinition kComparePredicate = {
    .name = "compare-predicate",
    .roots = {kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* lhs = root->operand(0);
      Instruction* p = lhs->is(kConvert) ? lhs->operand(0) : lhs;
      if (p->type() != ElementType::kPred || !ComparesIntegers(root) ||
          !ConvertsExactly(p->type(), lhs->type()) ||
          SplatOf(root->operand(1)) == nullptr)
        return false;
      const Direction direction = root->Get(field::kDirection);
      const IntegerRange c = RangeOf(root->operand(1));
      const bool if_true = AlwaysHolds(direction, {1, 1}, c);
      return if_true != AlwaysHolds(direction, {0, 0}, c) &&
             rewriter.Replace(if_true ? p : rewriter.Unary(kNot, p),
                              Instructions(&lhs, lhs != p ? 1 : 0));
    }};

// !(x == y) => x != y;  !(x < y) => x >= y, where there is no NaN
constexpr RuleDefinition kNegateComparison = {
    .name = "negate-comparison",
    .roots = {kNot},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y, compare;
      const auto matched =
          Match(root, Op(kNot, Both(compare, Sole(Op(kCompare, x, y)))));
      if (!matched) return false;
      const Direction direction = compare->Get(field::kDirection);
      return (IsTotal(compare) || direction == kEq || direction == kNe) &&
             rewriter.Replace(
                 rewriter.Compare(Opposite(direction), x, y,
                                  compare->Get(field::kComparisonType)),
                 matched.absorbed());
    }};

}  // namespace

std::vector<Rule> CompareRules() {
  return MakeRules<kCompareSelf, kCompareRanges, kCompareConstantToRight,
                   kComparePredicate, kNegateComparison>();
}

}  // namespace hlopipe::algebraic
