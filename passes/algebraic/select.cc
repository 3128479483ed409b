// Selects.

#include <cmath>
#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// A select may have one predicate for all its elements.
bool HasFullPredicate(const Instruction* select) {
  return select->shape().is_array() &&
         select->operand(0)->shape().dims() == select->shape().dims();
}

// select(true, x, y) => x;  select(false, x, y) => y
bool SelectOnConstant(Instruction* root, Rewriter& rewriter) {
  const Literal* predicate = SplatOf(root->operand(0));
  return predicate != nullptr &&
         rewriter.Replace(root->operand(predicate->GetInt() != 0 ? 1 : 2));
}

// select(p, x, x) => x
bool SelectSame(Instruction* root, Rewriter& rewriter) {
  return AreSame(root->operand(1), root->operand(2)) &&
         rewriter.Replace(root->operand(1));
}

// select(!p, x, y) => select(p, y, x)
bool SelectOnNot(Instruction* root, Rewriter& rewriter) {
  Instruction* inverse = root->operand(0);
  return inverse->is(kNot) &&
         rewriter.Replace(rewriter.Select(inverse->operand(0), root->operand(2),
                                          root->operand(1)),
                          {inverse});
}

// select(p, select(p, x, y), z) => select(p, x, z), and so on the other side
bool SelectOfSelect(Instruction* root, Rewriter& rewriter) {
  for (int side : {1, 2}) {
    Instruction* inner = root->operand(side);
    if (!inner->is(kSelect) || inner->operand(0) != root->operand(0)) continue;
    Instruction* operands[] = {root->operand(0), root->operand(1),
                               root->operand(2)};
    operands[side] = inner->operand(side);
    return rewriter.Replace(rewriter.EmitLike(root, operands), {inner});
  }
  return false;
}

// select(p, 1, 0) => convert(p)
bool SelectToConvert(Instruction* root, Rewriter& rewriter) {
  return IsSplatOf(root->operand(1), 1) && IsSplatOf(root->operand(2), 0) &&
         !IsComplex(root->type()) && HasFullPredicate(root) &&
         !std::signbit(SplatOf(root->operand(2))->GetDouble()) &&
         rewriter.Replace(rewriter.Convert(root->operand(0), root->type()));
}

// select(p, q, false) => p & q;  select(p, true, q) => p | q;
// select(p, false, true) => !p
bool SelectToLogic(Instruction* root, Rewriter& rewriter) {
  if (root->type() != ElementType::kPred || !HasFullPredicate(root))
    return false;
  Instruction* p = root->operand(0);
  Instruction* on_true = root->operand(1);
  Instruction* on_false = root->operand(2);
  if (IsSplatOf(on_false, 0))
    return rewriter.Replace(rewriter.Binary(kAnd, p, on_true));
  if (IsSplatOf(on_true, 1))
    return rewriter.Replace(rewriter.Binary(kOr, p, on_false));
  return IsSplatOf(on_true, 0) && IsSplatOf(on_false, 1) &&
         rewriter.Replace(rewriter.Unary(kNot, p));
}

// select(x > y, x, y) => max(x, y);  select(x == y, x, y) => y;  for integers
bool SelectOnComparison(Instruction* root, Rewriter& rewriter) {
  Instruction* compare = root->operand(0);
  if (!compare->is(kCompare) || !IsInteger(root->type()) ||
      !HasFullPredicate(root) ||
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
}

}  // namespace

std::vector<Rule> SelectRules() {
  return {
      {"select-on-constant", {kSelect}, SelectOnConstant},
      {"select-same", {kSelect}, SelectSame},
      {"select-on-not", {kSelect}, SelectOnNot},
      {"select-of-select", {kSelect}, SelectOfSelect},
      {"select-to-convert", {kSelect}, SelectToConvert},
      {"select-to-logic", {kSelect}, SelectToLogic},
      {"select-on-comparison", {kSelect}, SelectOnComparison},
  };
}

}  // namespace hlopipe::algebraic
