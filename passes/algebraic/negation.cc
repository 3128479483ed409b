// Negations: cancelling them, and merging them into their neighbours.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Match, match::Op, match::Sole, match::Var;

// x + -y, -y + x => x - y;  x - -y => x + y
constexpr RuleDefinition kAddNegation = {
    .name = "add-negation",
    .roots = {kAdd, kSubtract},
    .types = HasZeroAndNegation,
    .needs_operand = {kNegate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched = Match(root, Op(root->opcode(), x, Op(kNegate, y)));
      const Opcode opposite = root->is(kAdd) ? kSubtract : kAdd;
      return matched && rewriter.Replace(rewriter.Binary(opposite, x, y),
                                         matched.absorbed());
    }};

// -x * -y => x * y;  -x / -y => x / y, the latter for floats only
constexpr RuleDefinition kCancelSigns = {
    .name = "cancel-signs",
    .roots = {kMultiply, kDivide},
    .types = IsIntegerOrWideFloat,
    .needs_operand = {kNegate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      // The lowest integer is its own negation, which only a product forgives.
      if (root->is(kDivide) && IsInteger(root->type())) return false;
      Var x, y;
      const auto matched =
          Match(root, Op(root->opcode(), Op(kNegate, x), Op(kNegate, y)));
      return matched && rewriter.Replace(rewriter.EmitLike(root, {x, y}),
                                         matched.absorbed());
    }};

// -(-x), ~~x => x
constexpr RuleDefinition kInvolution = {
    .name = "involution",
    .roots = {kNegate, kNot},
    .types = HasZeroAndNegation,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x;
      const auto matched =
          Match(root, Op(root->opcode(), Op(root->opcode(), x)));
      return matched && rewriter.Replace(x, matched.absorbed());
    }};

// -(x - y) => y - x
constexpr RuleDefinition kNegateDifference = {
    .name = "negate-difference",
    .roots = {kNegate},
    .types = HasZeroAndNegation,
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Var x, y;
      const auto matched = Match(root, Op(kNegate, Sole(Op(kSubtract, x, y))));
      return matched && analyses.MayChangeSignOfZero() &&
             rewriter.Replace(rewriter.Binary(kSubtract, y, x),
                              matched.absorbed());
    }};

// -x * c, -(x * c) => x * -c
constexpr RuleDefinition kNegateFactor = {
    .name = "negate-factor",
    .roots = {kNegate, kMultiply},
    .types = IsIntegerOrWideFloat,
    .needs_operand = {kNegate, kMultiply},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      if (root->is(kNegate) ? !IsSole(inner, kMultiply) : !inner->is(kNegate))
        return false;
      const Literal* c =
          SplatOf((root->is(kNegate) ? inner : root)->operand(1));
      const ElementType type = root->type();
      if (c == nullptr) return false;
      const Literal negated = IsInteger(type)
                                  ? Literal::FromInt(type, -Bits(*c))
                                  : Literal::FromDouble(type, -c->GetDouble());
      return rewriter.Replace(
          WithSplat(rewriter, kMultiply, inner->operand(0), negated), {inner});
    }};

}  // namespace

std::vector<Rule> NegationRules() {
  return MakeRules<kAddNegation, kCancelSigns, kInvolution, kNegateDifference,
                   kNegateFactor>();
}

}  // namespace hlopipe::algebraic
