// Elementwise operations that are a short formula of others.

#include "hlo/decompose/elementwise.h"

#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/ops/algebra.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/expand/families.h"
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

// f(x, y), with floats of several precisions => convert(f(convert(x), ...)),
// which a rule without kAnyShape may then expand
constexpr RuleDefinition kUnmixPrecisions = {
    .name = "unmix-precisions",
    .roots_where = IsElementwise,
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!MixesPrecisions(root)) return false;
      ElementType widest = ElementType::kF32;
      for (const Instruction* operand : root->operands()) {
        if (operand->type() == ElementType::kF64) widest = operand->type();
      }
      if (root->type() == ElementType::kF64) widest = root->type();
      std::vector<Instruction*> operands;
      for (Instruction* operand : root->operands())
        operands.push_back(IsFloat(operand->type())
                               ? rewriter.Convert(operand, widest)
                               : operand);
      return rewriter.ReplaceUnguarded(
          rewriter.Convert(rewriter.EmitLike(root, operands), root->type()));
    }};

}  // namespace

std::vector<Rule> LogisticExpansions() { return MakeRules<kExpandLogistic>(); }
std::vector<Rule> ComparisonExpansions() {
  return MakeRules<kExpandTotalOrder>();
}
std::vector<Rule> MixedPrecisionExpansions() {
  return MakeRules<kUnmixPrecisions>();
}

}  // namespace hlopipe
