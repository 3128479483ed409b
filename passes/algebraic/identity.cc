// Arithmetic with a neutral operand, and operands that cancel.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Match, match::Op, match::Var;

// c op x => x op c
constexpr RuleDefinition kConstantToRight = {
    .name = "constant-to-right",
    .roots = {kAdd, kMultiply, kMaximum, kMinimum, kAnd, kOr, kXor},
    .needs_operand = {kConstant, kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* lhs = root->operand(0);
      Instruction* rhs = root->operand(1);
      return ConstantOf(lhs) != nullptr && ConstantOf(rhs) == nullptr &&
             OperandsCommute(root) &&
             rewriter.Replace(rewriter.Copy(root, {rhs, lhs}));
    }};

// x + 0, x - 0 => x
constexpr RuleDefinition kAddZero = {
    .name = "add-zero",
    .roots = {kAdd, kSubtract},
    .needs_operand = {kConstant, kBroadcast},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      return MayDropIdentity(root->opcode(), root->operand(1), analyses) &&
             rewriter.Replace(root->operand(0));
    }};

bool DropRightIdentity(Instruction* root, Rewriter& rewriter) {
  return IsIdentityOf(root->opcode(), root->operand(1)) &&
         rewriter.Replace(root->operand(0));
}

// power(x, 1) => x
constexpr RuleDefinition kPowerOfOne = {
    .name = "power-of-one", .roots = {kPower}, .rewrite = DropRightIdentity};

// x * 1, x & ~0, max(x, -inf), x << 0, ... => x
constexpr RuleDefinition kRightIdentity = {
    .name = "right-identity",
    .roots = {kMultiply, kDivide, kMaximum, kMinimum, kAnd, kOr, kXor,
              kShiftLeft, kShiftRightArithmetic, kShiftRightLogical},
    .needs_operand = {kConstant, kBroadcast},
    .rewrite = DropRightIdentity};

// x * 0 => 0
constexpr RuleDefinition kTimesZero = {
    .name = "times-zero",
    .roots = {kMultiply},
    .types = IsDiscrete,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsSplatOf(root->operand(1), 0) &&
             rewriter.Replace(root->operand(1));
    }};

// x * -1, x / -1 => -x
constexpr RuleDefinition kTimesMinusOne = {
    .name = "times-minus-one",
    .roots = {kMultiply, kDivide},
    .types = IsNotComplex,
    .needs_operand = {kConstant, kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsSplatOf(root->operand(1), -1) &&
             rewriter.Replace(rewriter.Unary(kNegate, root->operand(0)));
    }};

// 0 - x => -x
constexpr RuleDefinition kZeroMinus = {
    .name = "zero-minus",
    .roots = {kSubtract},
    .types = IsNotPred,
    .needs_operand = {kConstant, kBroadcast},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      // The difference is 0 + -x.
      return MayDropIdentity(kAdd, root->operand(0), analyses) &&
             rewriter.Replace(rewriter.Unary(kNegate, root->operand(1)));
    }};

// x - x, x ^ x, x % x => 0
constexpr RuleDefinition kCancelSelf = {
    .name = "cancel-self",
    .roots = {kSubtract, kXor, kRemainder},
    .types = IsDiscrete,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->operand(0) == root->operand(1) &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

// (x + y) - y => x
constexpr RuleDefinition kSubtractAddend = {
    .name = "subtract-addend",
    .roots = {kSubtract},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched = Match(root, Op(kSubtract, Op(kAdd, x, y), y));
      return matched && rewriter.Replace(x, matched.absorbed());
    }};

// (x - y) + y => x
constexpr RuleDefinition kAddSubtrahend = {
    .name = "add-subtrahend",
    .roots = {kAdd},
    .types = IsInteger,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched = Match(root, Op(kAdd, Op(kSubtract, x, y), y));
      return matched && rewriter.Replace(x, matched.absorbed());
    }};

}  // namespace

std::vector<Rule> IdentityRules() {
  return MakeRules<kConstantToRight, kAddZero, kPowerOfOne, kRightIdentity,
                   kTimesZero, kTimesMinusOne, kZeroMinus, kCancelSelf,
                   kSubtractAddend, kAddSubtrahend>();
}

}  // namespace hlopipe::algebraic
