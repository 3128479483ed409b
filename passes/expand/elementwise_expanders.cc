#include <memory>

#include "hlo/ir/literal.h"
#include "passes/expand/expand.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// logistic(x) => 1 / (1 + exp(-x))
constexpr RuleDefinition kExpandLogistic = {
    .name = "expand-logistic",
    .roots = {Opcode::kLogistic},
    .may_change = kRoundingUnlessStrict,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      // In a type without infinities the exponential would overflow to NaN.
      const bool widen = IsFloat(root->type()) && BitWidth(root->type()) < 16;
      Instruction* x = rewriter.Convert(
          root->operand(0), widen ? ElementType::kF32 : root->type());
      Instruction* one = rewriter.Splat(x->shape(), 1);
      Instruction* decay = rewriter.Emit({Opcode::kExp,
                                          {},
                                          {rewriter.Unary(Opcode::kNegate, x)},
                                          root->properties()});
      return rewriter.ReplaceUnguarded(rewriter.Convert(
          rewriter.Binary(Opcode::kDivide, one,
                          rewriter.Binary(Opcode::kAdd, one, decay)),
          root->type()));
    }};

// An integer that orders as the float does in total order: negative floats grow
// the wrong way, so all their bits but the sign are flipped.
Instruction* OrderedBits(Instruction* value, ElementType integer,
                         Rewriter& rewriter) {
  Instruction* bits = rewriter.BitcastConvert(value, integer);
  Instruction* is_negative =
      rewriter.Compare(Direction::kLt, bits, rewriter.Splat(bits->shape(), 0));
  Instruction* magnitude_mask =
      rewriter.Splat(Literal::Highest(integer), bits->shape().dims());
  return rewriter.Select(
      is_negative, rewriter.Binary(Opcode::kXor, bits, magnitude_mask), bits);
}

// compare(x, y), type=TOTALORDER => compare(bits(x), bits(y))
constexpr RuleDefinition kExpandTotalOrder = {
    .name = "expand-total-order",
    .roots = {Opcode::kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const ElementType type = root->operand(0)->type();
      const ElementType integer =
          IntegerType(BitWidth(type), /*is_signed=*/true);
      if (root->Get(field::kComparisonType) != ComparisonType::kTotalOrder ||
          !IsFloat(type) || integer == ElementType::kInvalid)
        return false;
      // In these types the top bit is not just a sign.
      if (type == ElementType::kF8E8M0FNU ||
          Info(type).non_finite == NonFinite::kNegativeZeroIsNan)
        return false;
      Instruction* lhs = OrderedBits(root->operand(0), integer, rewriter);
      return rewriter.ReplaceUnguarded(
          rewriter.Compare(root->Get(field::kDirection), lhs,
                           OrderedBits(root->operand(1), integer, rewriter)));
    }};

}  // namespace

std::unique_ptr<Pass> MakeLogisticExpander() {
  return MakeRulePass("logistic-expander", MakeRules<kExpandLogistic>());
}

std::unique_ptr<Pass> MakeComparisonExpander() {
  return MakeRulePass("comparison-expander", MakeRules<kExpandTotalOrder>());
}

}  // namespace hlopipe
