// And, or, exclusive or, and shifts, on integers and pred.

#include <cstdint>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Match, match::Op, match::Sole, match::Var;

// x & x, x | x, max(x, x), min(x, x) => x
bool Idempotent(Instruction* root, Rewriter& rewriter) {
  return root->operand(0) == root->operand(1) &&
         rewriter.Replace(root->operand(0));
}

// (x op y) op y => x op y, for the same operations
bool RepeatedOperand(Instruction* root, Rewriter& rewriter) {
  for (int side : {0, 1}) {
    Instruction* inner = root->operand(side);
    if (inner->is(root->opcode()) && !IsComplex(root->type()) &&
        OtherOperand(inner, root->operand(1 - side)) != nullptr)
      return rewriter.Replace(inner);
  }
  return false;
}

// x & 0 => 0;  x | ~0 => ~0
bool Annihilate(Instruction* root, Rewriter& rewriter) {
  return IsIdentityOf(root->is(kAnd) ? kOr : kAnd, root->operand(1)) &&
         rewriter.Replace(root->operand(1));
}

// x & ~x => 0;  x | ~x, x ^ ~x => ~0
bool Complement(Instruction* root, Rewriter& rewriter) {
  Var x;
  const auto matched = Match(root, Op(root->opcode(), Op(kNot, x), x));
  return matched &&
         ReplaceBySplat(rewriter,
                        Literal::FromInt(root->type(), root->is(kAnd) ? 0 : -1),
                        matched.absorbed());
}

// x & (x | y), x | (x & y) => x
bool Absorption(Instruction* root, Rewriter& rewriter) {
  for (int side : {0, 1}) {
    Instruction* inner = root->operand(side);
    Instruction* x = root->operand(1 - side);
    if (inner->is(root->is(kAnd) ? kOr : kAnd) &&
        OtherOperand(inner, x) != nullptr)
      return rewriter.Replace(x, {inner});
  }
  return false;
}

// x ^ ~0 => ~x
bool XorWithOnes(Instruction* root, Rewriter& rewriter) {
  return IsIdentityOf(kAnd, root->operand(1)) &&
         rewriter.Replace(rewriter.Unary(kNot, root->operand(0)));
}

// (x ^ y) ^ y => x
bool XorTwice(Instruction* root, Rewriter& rewriter) {
  Var x, y;
  const auto matched = Match(root, Op(kXor, Op(kXor, x, y), y));
  return matched && rewriter.Replace(x, matched.absorbed());
}

// ~x & ~y => ~(x | y);  ~x | ~y => ~(x & y)
bool DeMorgan(Instruction* root, Rewriter& rewriter) {
  Var x, y;
  const auto matched =
      Match(root, Op(root->opcode(), Sole(Op(kNot, x)), Sole(Op(kNot, y))));
  if (!matched) return false;
  Instruction* dual = rewriter.Binary(root->is(kAnd) ? kOr : kAnd, x, y);
  return rewriter.Replace(rewriter.Unary(kNot, dual), matched.absorbed());
}

// (x op a) op b => x op (a op b)
bool CombineMasks(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(root->opcode())) return false;
  const Literal* first = SplatOf(inner->operand(1));
  const Literal* second = SplatOf(root->operand(1));
  if (first == nullptr || second == nullptr) return false;
  const int64_t a = first->GetInt();
  const int64_t b = second->GetInt();
  const int64_t mask = root->is(kAnd) ? a & b : root->is(kOr) ? a | b : a ^ b;
  Instruction* splat = Fill(rewriter, Literal::FromInt(root->type(), mask),
                            root->shape().dims());
  return rewriter.Replace(rewriter.EmitLike(root, {inner->operand(0), splat}),
                          {inner});
}

// 0 << x, 0 >> x => 0
bool ShiftOfZero(Instruction* root, Rewriter& rewriter) {
  return IsSplatOf(root->operand(0), 0) && rewriter.Replace(root->operand(0));
}

// x << n, x >> n => 0, where a logical shift moves out every bit
bool ShiftOut(Instruction* root, Rewriter& rewriter) {
  const Literal* amount = SplatOf(root->operand(1));
  return amount != nullptr && amount->GetDouble() >= BitWidth(root->type()) &&
         ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
}

}  // namespace

std::vector<Rule> LogicRules() {
  return {
      {"idempotent", {kAnd, kOr, kMaximum, kMinimum}, Idempotent},
      {"repeated-operand", {kAnd, kOr, kMaximum, kMinimum}, RepeatedOperand},
      {"annihilate", {kAnd, kOr}, Annihilate},
      {"complement", {kAnd, kOr, kXor}, Complement},
      {"absorption", {kAnd, kOr}, Absorption},
      {"xor-with-ones", {kXor}, XorWithOnes},
      {"xor-twice", {kXor}, XorTwice},
      {"de-morgan", {kAnd, kOr}, DeMorgan},
      {"combine-masks", {kAnd, kOr, kXor}, CombineMasks},
      {"shift-of-zero",
       {kShiftLeft, kShiftRightArithmetic, kShiftRightLogical},
       ShiftOfZero},
      {"shift-out", {kShiftLeft, kShiftRightLogical}, ShiftOut},
  };
}

}  // namespace hlopipe::algebraic
