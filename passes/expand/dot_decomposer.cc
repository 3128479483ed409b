#include <cstdint>
#include <memory>

#include "hlo/ir/dim_lists.h"
#include "hlo/ops/dot.h"
#include "passes/expand/expand.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

bool IsCanonical(const DotOperand& operand, bool contracts_last) {
  const int64_t position =
      contracts_last ? operand.value->shape().rank() - 1 : operand.batch.size();
  return operand.batch == Sequence(operand.batch.size()) &&
         operand.free.size() <= 1 && operand.contracting == Dims{position};
}

Instruction* Canonical(const DotOperand& operand, bool contracts_last,
                       Rewriter& rewriter) {
  const auto in_order = [&](Dims batch, Dims free, Dims contracting) {
    return contracts_last ? JoinDims({batch, free, contracting})
                          : JoinDims({batch, contracting, free});
  };
  Instruction* ordered = rewriter.Transpose(
      operand.value,
      in_order(operand.batch, operand.free, operand.contracting));
  return rewriter.Reshape(
      ordered, in_order(Pick(operand.value->shape().dims(), operand.batch),
                        DimVector(operand.free.empty() ? 0 : 1,
                                  operand.SizeOf(operand.free)),
                        {operand.SizeOf(operand.contracting)}));
}

// dot(x, y) => reshape(dot([batch..., m, k], [batch..., k, n]))
constexpr RuleDefinition kDecomposeDot = {
    .name = "decompose-dot",
    .roots = {Opcode::kDot},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const DotOperand lhs(root, 0), rhs(root, 1);
      if (IsCanonical(lhs, /*contracts_last=*/true) &&
          IsCanonical(rhs, /*contracts_last=*/false))
        return false;
      Instruction* const operands[] = {
          Canonical(lhs, /*contracts_last=*/true, rewriter),
          Canonical(rhs, /*contracts_last=*/false, rewriter)};
      const int64_t batch_rank = lhs.batch.size();
      const Properties properties =
          PropertiesBuilder(rewriter.context(), root->properties())
              .Set(field::kLhsBatchDims, Sequence(batch_rank))
              .Set(field::kRhsBatchDims, Sequence(batch_rank))
              .Set(field::kLhsContractingDims,
                   {operands[0]->shape().rank() - 1})
              .Set(field::kRhsContractingDims, {batch_rank})
              .Build();
      return rewriter.ReplaceUnguarded(rewriter.Reshape(
          rewriter.Emit({Opcode::kDot, root->shape(), operands, properties}),
          root->shape().dims()));
    }};

}  // namespace

std::unique_ptr<Pass> MakeDotDecomposer() {
  return MakeRulePass("dot_decomposer", MakeRules<kDecomposeDot>());
}

}  // namespace hlopipe
