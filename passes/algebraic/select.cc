// Selects.

#include <cmath>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Any, match::Both, match::Match, match::Op, match::Splat,
    match::Var;

// A select may have one predicate for all its elements.
bool HasFullPredicate(const Instruction* select) {
  return select->shape().is_array() &&
         select->operand(0)->shape().dims() == select->shape().dims();
}

// select(true, x, y) => x;  select(false, x, y) => y
constexpr RuleDefinition kSelectOnConstant = {
    .name = "select-on-constant",
    .roots = {kSelect},
    .needs_operand = {kConstant, kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* predicate = SplatOf(root->operand(0));
      return predicate != nullptr &&
             rewriter.Replace(root->operand(predicate->GetInt() != 0 ? 1 : 2));
    }};

// select(p, x, x) => x
constexpr RuleDefinition kSelectSame = {
    .name = "select-same",
    .roots = {kSelect},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x;
      return Match(root, Op(kSelect, Any(), x, x)) && rewriter.Replace(x);
    }};

// select(!p, x, y) => select(p, y, x)
constexpr RuleDefinition kSelectOnNot = {
    .name = "select-on-not",
    .roots = {kSelect},
    .needs_operand = {kNot},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var p, x, y;
      const auto matched = Match(root, Op(kSelect, Op(kNot, p), x, y));
      return matched &&
             rewriter.Replace(rewriter.Select(p, y, x), matched.absorbed());
    }};

// select(p, select(p, x, y), z) => select(p, x, z), and so on the other side
constexpr RuleDefinition kSelectOfSelect = {
    .name = "select-of-select",
    .roots = {kSelect},
    .needs_operand = {kSelect},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      for (int side : {1, 2}) {
        Instruction* inner = root->operand(side);
        if (!inner->is(kSelect) || inner->operand(0) != root->operand(0))
          continue;
        Instruction* operands[] = {root->operand(0), root->operand(1),
                                   root->operand(2)};
        operands[side] = inner->operand(side);
        return rewriter.Replace(rewriter.EmitLike(root, operands), {inner});
      }
      return false;
    }};

// select(p, 1, 0) => convert(p)
constexpr RuleDefinition kSelectToConvert = {
    .name = "select-to-convert",
    .roots = {kSelect},
    .types = IsNotComplex,
    .needs_operand = {kConstant, kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var p, zero;
      return Match(root, Op(kSelect, p, Splat(1), Both(zero, Splat(0)))) &&
             HasFullPredicate(root) &&
             !std::signbit(SplatOf(zero)->GetDouble()) &&
             rewriter.Replace(rewriter.Convert(p, root->type()));
    }};

// select(p, q, false) => p & q;  select(p, true, q) => p | q;
// select(p, false, true) => !p
constexpr RuleDefinition kSelectToLogic = {
    .name = "select-to-logic",
    .roots = {kSelect},
    .types = IsPred,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!HasFullPredicate(root)) return false;
      Instruction* p = root->operand(0);
      Instruction* on_true = root->operand(1);
      Instruction* on_false = root->operand(2);
      if (IsSplatOf(on_false, 0))
        return rewriter.Replace(rewriter.Binary(kAnd, p, on_true));
      if (IsSplatOf(on_true, 1))
        return rewriter.Replace(rewriter.Binary(kOr, p, on_false));
      return IsSplatOf(on_true, 0) && IsSplatOf(on_false, 1) &&
             rewriter.Replace(rewriter.Unary(kNot, p));
    }};

// select(x > y, x, y) => max(x, y);  select(x == y, x, y) => y
constexpr RuleDefinition kSelectOnComparison = {
    .name = "select-on-comparison",
    .roots = {kSelect},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* compare = root->operand(0);
      if (!compare->is(kCompare) || !HasFullPredicate(root) ||
          compare->Get(field::kComparisonType) != ComparisonType::kDefault)
        return false;
      Instruction* x = root->operand(1);
      Instruction* y = root->operand(2);
      const Instruction* other = OtherOperand(compare, x);
      if (other == nullptr || !AreSame(other, y)) return false;
      const Direction direction = compare->Get(field::kDirection);
      if (direction == Direction::kEq || direction == Direction::kNe)
        return rewriter.Replace(direction == Direction::kEq ? y : x, {compare});
      const bool is_greater =
          direction == Direction::kGt || direction == Direction::kGe;
      const bool is_maximum = is_greater == (other == compare->operand(1));
      return rewriter.Replace(
          rewriter.Binary(is_maximum ? kMaximum : kMinimum, x, y), {compare});
    }};

}  // namespace

std::vector<Rule> SelectRules() {
  return MakeRules<kSelectOnConstant, kSelectSame, kSelectOnNot,
                   kSelectOfSelect, kSelectToConvert, kSelectToLogic,
                   kSelectOnComparison>();
}

}  // namespace hlopipe::algebraic
