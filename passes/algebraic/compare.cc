// Comparisons, minima, maxima and clamps.

#include <utility>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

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

bool AlwaysHolds(Direction direction, IntegerRange a, IntegerRange b) {
  switch (direction) {
    case kEq:
      return a.low == b.high && a.high == b.low;
    case kNe:
      return a.high < b.low || a.low > b.high;
    case kGe:
      return a.low >= b.high;
    case kGt:
      return a.low > b.high;
    case kLe:
      return a.high <= b.low;
    case kLt:
      return a.high < b.low;
  }
  return false;
}

// c < x => x > c
bool CompareConstantToRight(Instruction* root, Rewriter& rewriter) {
  Instruction* lhs = root->operand(0);
  Instruction* rhs = root->operand(1);
  return ConstantOf(lhs) != nullptr && ConstantOf(rhs) == nullptr &&
         rewriter.Replace(
             rewriter.Compare(Mirrored(root->Get(field::kDirection)), rhs, lhs,
                              root->Get(field::kComparisonType)));
}

// x < x => false;  x == x => true, where there is no NaN
bool CompareSelf(Instruction* root, Rewriter& rewriter) {
  if (root->operand(0) != root->operand(1)) return false;
  const Direction direction = root->Get(field::kDirection);
  const bool is_strict = direction == kLt || direction == kGt;
  return (is_strict || IsTotal(root)) &&
         ReplaceBySplat(rewriter,
                        Literal::Scalar(!is_strict && direction != kNe));
}

// x < y => true or false, where their ranges decide
bool CompareRanges(Instruction* root, Rewriter& rewriter) {
  if (!ComparesIntegers(root)) return false;
  const Direction direction = root->Get(field::kDirection);
  const IntegerRange a = RangeOf(root->operand(0));
  const IntegerRange b = RangeOf(root->operand(1));
  const bool holds = AlwaysHolds(direction, a, b);
  return (holds || AlwaysHolds(Opposite(direction), a, b)) &&
         ReplaceBySplat(rewriter, Literal::Scalar(holds));
}

// p == true, convert(p) > 0, ... => p or !p
bool ComparePredicate(Instruction* root, Rewriter& rewriter) {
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
}

// !(x == y) => x != y;  !(x < y) => x >= y, where there is no NaN
bool NegateComparison(Instruction* root, Rewriter& rewriter) {
  Instruction* compare = root->operand(0);
  if (!IsSole(compare, kCompare)) return false;
  const Direction direction = compare->Get(field::kDirection);
  return (IsTotal(compare) || direction == kEq || direction == kNe) &&
         rewriter.Replace(
             rewriter.Compare(Opposite(direction), compare->operand(0),
                              compare->operand(1),
                              compare->Get(field::kComparisonType)),
             {compare});
}

// max(x, y) => x and min(x, y) => y, where x >= y
bool ExtremumOfRanges(Instruction* root, Rewriter& rewriter) {
  if (!IsDiscrete(root->type())) return false;
  const IntegerRange a = RangeOf(root->operand(0));
  const IntegerRange b = RangeOf(root->operand(1));
  const Direction wins = root->is(kMaximum) ? kGe : kLe;
  if (AlwaysHolds(wins, a, b)) return rewriter.Replace(root->operand(0));
  return AlwaysHolds(wins, b, a) && rewriter.Replace(root->operand(1));
}

// Whether both are splats of real numbers, and the first is less.
bool IsLessSplat(const Instruction* a, const Instruction* b) {
  return SplatOf(a) != nullptr && SplatOf(b) != nullptr &&
         !IsComplex(a->type()) &&
         SplatOf(a)->GetDouble() < SplatOf(b)->GetDouble();
}

// max(max(x, a), b) => max(x, max(a, b)), and so for min
bool ExtremumOfConstants(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(root->opcode())) return false;
  Instruction* a = inner->operand(1);
  Instruction* b = root->operand(1);
  const bool rises = IsLessSplat(a, b);
  if (!rises && !IsLessSplat(b, a)) return false;
  if (rises != root->is(kMaximum)) return rewriter.Replace(inner);
  return rewriter.Replace(rewriter.EmitLike(root, {inner->operand(0), b}),
                          {inner});
}

// min(max(x, low), high), max(min(x, high), low) => clamp(low, x, high)
bool ExtremaToClamp(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!IsSole(inner, root->is(kMinimum) ? kMaximum : kMinimum)) return false;
  Instruction* low = inner->operand(1);
  Instruction* high = root->operand(1);
  if (root->is(kMaximum)) std::swap(low, high);
  return IsLessSplat(low, high) &&
         rewriter.Replace(rewriter.Clamp(low, inner->operand(0), high),
                          {inner});
}

// clamp(low, x, high) => x, where it is between them already
bool RedundantClamp(Instruction* root, Rewriter& rewriter) {
  const Instruction* low = root->operand(0);
  Instruction* x = root->operand(1);
  const Instruction* high = root->operand(2);
  const bool is_between =
      (IsIdentityOf(kMaximum, low) && IsIdentityOf(kMinimum, high)) ||
      (x->is(kClamp) && !IsComplex(x->type()) && AreSame(x->operand(0), low) &&
       AreSame(x->operand(2), high)) ||
      (IsDiscrete(x->type()) && AlwaysHolds(kGe, RangeOf(x), RangeOf(low)) &&
       AlwaysHolds(kLe, RangeOf(x), RangeOf(high)));
  return is_between && rewriter.Replace(x);
}

}  // namespace

std::vector<Rule> CompareRules() {
  return {
      {"compare-self", {kCompare}, CompareSelf},
      {"compare-ranges", {kCompare}, CompareRanges},
      {"compare-constant-to-right", {kCompare}, CompareConstantToRight},
      {"compare-predicate", {kCompare}, ComparePredicate},
      {"negate-comparison", {kNot}, NegateComparison},
      {"extremum-of-ranges", {kMaximum, kMinimum}, ExtremumOfRanges},
      {"extremum-of-constants", {kMaximum, kMinimum}, ExtremumOfConstants},
      {"extrema-to-clamp", {kMaximum, kMinimum}, ExtremaToClamp},
      {"redundant-clamp", {kClamp}, RedundantClamp},
  };
}

}  // namespace hlopipe::algebraic
