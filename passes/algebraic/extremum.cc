// Minima, maxima and clamps.

#include <utility>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using enum Direction;

// max(x, y) => x and min(x, y) => y, where x >= y
constexpr RuleDefinition kExtremumOfRanges = {
    .name = "extremum-of-ranges",
    .roots = {kMaximum, kMinimum},
    .types = IsDiscrete,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const IntegerRange a = RangeOf(root->operand(0));
      const IntegerRange b = RangeOf(root->operand(1));
      const Direction wins = root->is(kMaximum) ? kGe : kLe;
      if (AlwaysHolds(wins, a, b)) return rewriter.Replace(root->operand(0));
      return AlwaysHolds(wins, b, a) && rewriter.Replace(root->operand(1));
    }};

// Whether both are splats of real numbers, and the first is less.
bool IsLessSplat(const Instruction* a, const Instruction* b) {
  return SplatOf(a) != nullptr && SplatOf(b) != nullptr &&
         !IsComplex(a->type()) &&
         SplatOf(a)->GetDouble() < SplatOf(b)->GetDouble();
}

// max(max(x, a), b) => max(x, max(a, b)), and so for min
constexpr RuleDefinition kExtremumOfConstants = {
    .name = "extremum-of-constants",
    .roots = {kMaximum, kMinimum},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      if (!inner->is(root->opcode())) return false;
      Instruction* a = inner->operand(1);
      Instruction* b = root->operand(1);
      const bool rises = IsLessSplat(a, b);
      if (!rises && !IsLessSplat(b, a)) return false;
      if (rises != root->is(kMaximum)) return rewriter.Replace(inner);
      return rewriter.Replace(rewriter.EmitLike(root, {inner->operand(0), b}),
                              {inner});
    }};

// min(max(x, low), high), max(min(x, high), low) => clamp(low, x, high)
constexpr RuleDefinition kExtremaToClamp = {
    .name = "extrema-to-clamp",
    .roots = {kMaximum, kMinimum},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      if (!IsSole(inner, root->is(kMinimum) ? kMaximum : kMinimum))
        return false;
      Instruction* low = inner->operand(1);
      Instruction* high = root->operand(1);
      if (root->is(kMaximum)) std::swap(low, high);
      return IsLessSplat(low, high) &&
             rewriter.Replace(rewriter.Clamp(low, inner->operand(0), high),
                              {inner});
    }};

// clamp(low, x, high) => x, where it is between them already
constexpr RuleDefinition kRedundantClamp = {
    .name = "redundant-clamp",
    .roots = {kClamp},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Instruction* low = root->operand(0);
      Instruction* x = root->operand(1);
      const Instruction* high = root->operand(2);
      const bool is_between =
          (IsIdentityOf(kMaximum, low) && IsIdentityOf(kMinimum, high)) ||
          (x->is(kClamp) && !IsComplex(x->type()) &&
           AreSame(x->operand(0), low) && AreSame(x->operand(2), high)) ||
          (IsDiscrete(x->type()) &&
           AlwaysHolds(kGe, RangeOf(x), RangeOf(low)) &&
           AlwaysHolds(kLe, RangeOf(x), RangeOf(high)));
      return is_between && rewriter.Replace(x);
    }};

}  // namespace

std::vector<Rule> ExtremumRules() {
  return MakeRules<kExtremumOfRanges, kExtremumOfConstants, kExtremaToClamp,
                   kRedundantClamp>();
}

}  // namespace hlopipe::algebraic
