#include <cstdint>
#include <memory>

#include "hlo/ir/dim_lists.h"
#include "passes/expand/expand.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// One operand of a dot.
struct Side {
  Side(Instruction* value, Dims batch, Dims contracting)
      : value(value),
        batch(batch),
        contracting(contracting),
        free(OtherDims(value->shape().rank(), batch, contracting)) {}

  bool IsCanonical(bool contracts_last) const {
    const int64_t position =
        contracts_last ? value->shape().rank() - 1 : batch.size();
    return batch == Sequence(batch.size()) && free.size() <= 1 &&
           contracting == Dims{position};
  }

  Instruction* Canonical(bool contracts_last, Rewriter& rewriter) const {
    const Dims sizes = value->shape().dims();
    const DimVector k = {CheckedElementCount(Pick(sizes, contracting))};
    const DimVector m(free.empty() ? 0 : 1,
                      CheckedElementCount(Pick(sizes, free)));
    Instruction* ordered = rewriter.Transpose(
        value, contracts_last ? JoinDims({batch, free, contracting})
                              : JoinDims({batch, contracting, free}));
    return rewriter.Reshape(
        ordered, contracts_last ? JoinDims({Pick(sizes, batch), m, k})
                                : JoinDims({Pick(sizes, batch), k, m}));
  }

  Instruction* value;
  Dims batch;
  Dims contracting;
  DimVector free;
};

// dot(x, y) => reshape(dot([batch..., m, k], [batch..., k, n]))
constexpr RuleDefinition kDecomposeDot = {
    .name = "decompose-dot",
    .roots = {Opcode::kDot},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Side lhs(root->operand(0), root->Get(field::kLhsBatchDims),
                     root->Get(field::kLhsContractingDims));
      const Side rhs(root->operand(1), root->Get(field::kRhsBatchDims),
                     root->Get(field::kRhsContractingDims));
      if (lhs.IsCanonical(/*contracts_last=*/true) &&
          rhs.IsCanonical(/*contracts_last=*/false))
        return false;
      Instruction* const operands[] = {
          lhs.Canonical(/*contracts_last=*/true, rewriter),
          rhs.Canonical(/*contracts_last=*/false, rewriter)};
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
