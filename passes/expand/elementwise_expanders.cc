#include <memory>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/elementwise.h"
#include "passes/builder/rewrite_builder.h"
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
      RewriteBuilder builder(rewriter);
      // In a type without infinities the exponential would overflow to NaN.
      const bool widen = IsFloat(root->type()) && BitWidth(root->type()) < 16;
      const XlaOp x = ConvertElementType(
          builder.Operand(0), widen ? ElementType::kF32 : root->type());
      const XlaOp one = FullLike(x, 1);
      // The exponential takes over the accuracy that the root asks for.
      const XlaOp decay =
          builder.AddInstruction(Opcode::kExp, {-x}, root->properties());
      return rewriter.ReplaceUnguarded(builder.InstructionOf(
          ConvertElementType(one / (one + decay), root->type())));
    }};

// compare(x, y), type=TOTALORDER => compare(key(x), key(y))
constexpr RuleDefinition kExpandTotalOrder = {
    .name = "expand-total-order",
    .roots = {Opcode::kCompare},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->Get(field::kComparisonType) != ComparisonType::kTotalOrder ||
          !HasSignAndMagnitude(root->operand(0)->type()))
        return false;
      RewriteBuilder builder(rewriter);
      const XlaOp lhs = TotalOrderKey(builder.Operand(0));
      const XlaOp rhs = TotalOrderKey(builder.Operand(1));
      return rewriter.ReplaceUnguarded(builder.InstructionOf(
          Compare(lhs, rhs, root->Get(field::kDirection))));
    }};

}  // namespace

std::unique_ptr<Pass> MakeLogisticExpander() {
  return MakeRulePass("logistic-expander", MakeRules<kExpandLogistic>());
}

std::unique_ptr<Pass> MakeComparisonExpander() {
  return MakeRulePass("comparison-expander", MakeRules<kExpandTotalOrder>());
}

}  // namespace hlopipe
