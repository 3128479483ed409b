// And, or, exclusive or, and shifts, on integers and pred.

#include <cstdint>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Any, match::Both, match::Match, match::Op, match::Sole, match::Var;

// x & x, x | x, max(x, x), min(x, x) => x
constexpr RuleDefinition kIdempotent = {
    .name = "idempotent",
    .roots = {kAnd, kOr, kMaximum, kMinimum},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->operand(0) == root->operand(1) &&
             rewriter.Replace(root->operand(0));
    }};

// (x op y) op y => x op y
constexpr RuleDefinition kRepeatedOperand = {
    .name = "repeated-operand",
    .roots = {kAnd, kOr, kMaximum, kMinimum},
    .types = IsNotComplex,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var y, inner;
      const Opcode op = root->opcode();
      return Match(root, Op(op, Both(inner, Op(op, Any(), y)), y)) &&
             rewriter.Replace(inner);
    }};

// x & 0 => 0;  x | ~0 => ~0
constexpr RuleDefinition kAnnihilate = {
    .name = "annihilate",
    .roots = {kAnd, kOr},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsIdentityOf(root->is(kAnd) ? kOr : kAnd, root->operand(1)) &&
             rewriter.Replace(root->operand(1));
    }};

// x & ~x => 0;  x | ~x, x ^ ~x => ~0
constexpr RuleDefinition kComplement = {
    .name = "complement",
    .roots = {kAnd, kOr, kXor},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x;
      const auto matched = Match(root, Op(root->opcode(), Op(kNot, x), x));
      return matched &&
             ReplaceBySplat(
                 rewriter,
                 Literal::FromInt(root->type(), root->is(kAnd) ? 0 : -1),
                 matched.absorbed());
    }};

// x & (x | y), x | (x & y) => x
constexpr RuleDefinition kAbsorption = {
    .name = "absorption",
    .roots = {kAnd, kOr},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      for (int side : {0, 1}) {
        Instruction* inner = root->operand(side);
        Instruction* x = root->operand(1 - side);
        if (inner->is(root->is(kAnd) ? kOr : kAnd) &&
            OtherOperand(inner, x) != nullptr)
          return rewriter.Replace(x, {inner});
      }
      return false;
    }};

// x ^ ~0 => ~x
constexpr RuleDefinition kXorWithOnes = {
    .name = "xor-with-ones",
    .roots = {kXor},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsIdentityOf(kAnd, root->operand(1)) &&
             rewriter.Replace(rewriter.Unary(kNot, root->operand(0)));
    }};

// (x ^ y) ^ y => x
constexpr RuleDefinition kXorTwice = {
    .name = "xor-twice",
    .roots = {kXor},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched = Match(root, Op(kXor, Op(kXor, x, y), y));
      return matched && rewriter.Replace(x, matched.absorbed());
    }};

// ~x & ~y => ~(x | y);  ~x | ~y => ~(x & y)
constexpr RuleDefinition kDeMorgan = {
    .name = "de-morgan",
    .roots = {kAnd, kOr},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched =
          Match(root, Op(root->opcode(), Sole(Op(kNot, x)), Sole(Op(kNot, y))));
      if (!matched) return false;
      Instruction* dual = rewriter.Binary(root->is(kAnd) ? kOr : kAnd, x, y);
      return rewriter.Replace(rewriter.Unary(kNot, dual), matched.absorbed());
    }};

// (x op a) op b => x op (a op b), for constants a and b
constexpr RuleDefinition kCombineMasks = {
    .name = "combine-masks",
    .roots = {kAnd, kOr, kXor},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      if (!inner->is(root->opcode())) return false;
      const Literal* first = SplatOf(inner->operand(1));
      const Literal* second = SplatOf(root->operand(1));
      if (first == nullptr || second == nullptr) return false;
      const int64_t a = first->GetInt();
      const int64_t b = second->GetInt();
      const int64_t mask = root->is(kAnd)  ? a & b
                           : root->is(kOr) ? a | b
                                           : a ^ b;
      Instruction* splat = Fill(rewriter, Literal::FromInt(root->type(), mask),
                                root->shape().dims());
      return rewriter.Replace(
          rewriter.EmitLike(root, {inner->operand(0), splat}), {inner});
    }};

// 0 << x, 0 >> x => 0
constexpr RuleDefinition kShiftOfZero = {
    .name = "shift-of-zero",
    .roots = {kShiftLeft, kShiftRightArithmetic, kShiftRightLogical},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsSplatOf(root->operand(0), 0) &&
             rewriter.Replace(root->operand(0));
    }};

// x << n, x >> n => 0, where a logical shift moves out every bit
constexpr RuleDefinition kShiftOut = {
    .name = "shift-out",
    .roots = {kShiftLeft, kShiftRightLogical},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* amount = SplatOf(root->operand(1));
      return amount != nullptr &&
             amount->GetDouble() >= BitWidth(root->type()) &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

}  // namespace

std::vector<Rule> LogicRules() {
  return MakeRules<kIdempotent, kRepeatedOperand, kAnnihilate, kComplement,
                   kAbsorption, kXorWithOnes, kXorTwice, kDeMorgan,
                   kCombineMasks, kShiftOfZero, kShiftOut>();
}

}  // namespace hlopipe::algebraic
