// Dots and convolutions.

#include "hlo/ops/dot.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// dot(empty, y), convolution(empty, y) => 0
constexpr RuleDefinition kSumOfNoProducts = {
    .name = "sum-of-no-products",
    .roots = {kDot, kConvolution},
    .types = HasZeroAndNegation,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return (root->operand(0)->shape().is_empty_array() ||
              (root->is(kDot) && root->operand(1)->shape().is_empty_array())) &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

// Broadcasts an operand to the dot's shape, in which the operand's free
// dimensions start at `first_free`.
Instruction* Spread(Rewriter& rewriter, const DotOperand& operand,
                    int64_t first_free) {
  const Shape shape = operand.value->shape();
  const DimVector kept = OtherDims(shape.rank(), operand.contracting);
  DimVector order;
  for (int64_t dim : operand.batch) order.push_back(PositionOf(kept, dim));
  for (int64_t dim : operand.free) order.push_back(PositionOf(kept, dim));
  DimVector mapping = Sequence(std::ssize(operand.batch));
  for (int64_t i = 0; i < std::ssize(operand.free); ++i)
    mapping.push_back(first_free + i);
  Instruction* x = rewriter.Reshape(operand.value, Pick(shape.dims(), kept));
  return rewriter.Broadcast(rewriter.Transpose(x, order),
                            rewriter.root()->shape().dims(), mapping);
}

// dot(x, y) => broadcast(x) * broadcast(y), where each sum has one term
constexpr RuleDefinition kDotToMultiply = {
    .name = "dot-to-multiply",
    .roots = {kDot},
    .may_change = kSignOfZero | kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      for (int64_t dim : root->Get(field::kLhsContractingDims)) {
        if (root->operand(0)->shape().dim(dim) != 1) return false;
      }
      const DotOperand lhs(root, 0);
      const DotOperand rhs(root, 1);
      if (lhs.value->type() != root->type() ||
          rhs.value->type() != root->type() ||
          root->properties().Has(Field::kDotAlgorithm) ||
          absl::c_any_of(root->Get(field::kOperandPrecision),
                         [](Precision p) { return p != Precision::kDefault; }))
        return false;
      // A dot adds its product to +0, which turns -0 into +0. And it may
      // multiply complex numbers by another formula than `multiply` does.
      if ((IsComplex(root->type()) && !MayRound(rewriter)) ||
          !analyses.MayChangeSignOfZero())
        return false;
      const int64_t batch_rank = std::ssize(lhs.batch);
      Instruction* x = Spread(rewriter, lhs, batch_rank);
      Instruction* y = Spread(rewriter, rhs, batch_rank + std::ssize(lhs.free));
      return rewriter.Replace(rewriter.Binary(kMultiply, x, y));
    }};

// transpose(dot(x, y)) => dot(y, x), or the dot with its batch in another order
constexpr RuleDefinition kTransposeOfDot = {
    .name = "transpose-of-dot",
    .roots = {kTranspose},
    .needs_operand = {kDot},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* dot = root->operand(0);
      if (!IsSole(dot, kDot) || dot->properties().Has(Field::kDotAlgorithm))
        return false;
      DotOperand lhs(dot, 0);
      DotOperand rhs(dot, 1);
      const int64_t batch_rank = std::ssize(lhs.batch);
      const Dims batch = root->dimensions().first(batch_rank);
      const Dims rest = root->dimensions().subspan(batch_rank);
      DimVector free = Sequence(std::ssize(rest), batch_rank);
      const absl::Span<const Precision> old =
          dot->Get(field::kOperandPrecision);
      std::vector<Precision> precision(old.begin(), old.end());
      if (free != rest) {
        absl::c_rotate(free, free.begin() + std::ssize(lhs.free));
        if (free != rest || precision.size() == 1) return false;
        std::swap(lhs, rhs);
        absl::c_reverse(precision);
      }
      const Properties properties =
          PropertiesBuilder(rewriter.context(), dot->properties())
              .Set(field::kLhsBatchDims, Pick(lhs.batch, batch))
              .Set(field::kRhsBatchDims, Pick(rhs.batch, batch))
              .Set(field::kLhsContractingDims, lhs.contracting)
              .Set(field::kRhsContractingDims, rhs.contracting)
              .Set(field::kOperandPrecision, precision)
              .Build();
      return rewriter.Replace(
          rewriter.Emit(
              {kDot, root->shape(), {lhs.value, rhs.value}, properties}),
          {dot});
    }};

}  // namespace

std::vector<Rule> DotRules() {
  return MakeRules<kSumOfNoProducts, kDotToMultiply, kTransposeOfDot>();
}

}  // namespace hlopipe::algebraic
