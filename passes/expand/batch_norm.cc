// Batch norms, as reductions and arithmetic.

#include <cstdint>
#include <vector>

#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/reductions.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/expand/families.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Operands come in, and results go out, in their own types; the arithmetic is
// at least as wide as f32.
class BatchNorm {
 public:
  BatchNorm(Instruction* root, Rewriter& rewriter)
      : root_(root),
        rewriter_(rewriter),
        builder_(rewriter),
        feature_(root->Get(field::kFeatureIndex)),
        dims_(root->operand(0)->shape().dims()),
        sample_dims_(OtherDims(dims_.size(), {feature_})),
        type_(root->operand(0)->type() == ElementType::kF64
                  ? ElementType::kF64
                  : ElementType::kF32) {}

  bool Inference() {
    const XlaOp centered = Center(Operand(0), Operand(3));
    return Replace(
        ConvertElementType(Normalize(centered, Operand(4)), root_->type()));
  }

  bool Training() {
    const XlaOp x = Operand(0);
    const XlaOp mean = PerSample(Sum(x));
    const XlaOp centered = Center(x, mean);
    const XlaOp variance = PerSample(Sum(Square(centered)));
    return ReplaceByTuple({Normalize(centered, variance), mean, variance});
  }

  bool Gradient() {
    const XlaOp centered = Center(Operand(0), Operand(2));
    const XlaOp inverse_deviation = InverseDeviation(Operand(3));
    const XlaOp normalized = centered * Spread(inverse_deviation);
    const XlaOp output_gradient = Operand(4);
    const XlaOp offset_gradient = Sum(output_gradient);
    const XlaOp scale_gradient = Sum(output_gradient * normalized);
    const XlaOp through_variance =
        normalized * Spread(PerSample(scale_gradient));
    const XlaOp total =
        Center(output_gradient, PerSample(offset_gradient)) - through_variance;
    const XlaOp input_gradient = total * Spread(Operand(1) * inverse_deviation);
    return ReplaceByTuple({input_gradient, scale_gradient, offset_gradient});
  }

 private:
  XlaOp Operand(size_t i) {
    return ConvertElementType(builder_.Operand(i), type_);
  }
  XlaOp Spread(XlaOp per_feature) const {
    return BroadcastInDim(per_feature, dims_, {feature_});
  }
  XlaOp Center(XlaOp x, XlaOp mean) const { return x - Spread(mean); }
  XlaOp Sum(XlaOp values) const { return SumOver(values, sample_dims_); }

  XlaOp PerSample(XlaOp sum) const {
    return sum /
           static_cast<double>(CheckedElementCount(Pick(dims_, sample_dims_)));
  }

  XlaOp InverseDeviation(XlaOp variance) const {
    return Rsqrt(variance + root_->Get(field::kEpsilon));
  }

  XlaOp Normalize(XlaOp centered, XlaOp variance) {
    return centered * Spread(InverseDeviation(variance)) * Spread(Operand(1)) +
           Spread(Operand(2));
  }

  bool Replace(XlaOp result) {
    return rewriter_.ReplaceUnguarded(builder_.InstructionOf(result));
  }

  bool ReplaceByTuple(std::vector<XlaOp> results) {
    for (size_t i = 0; i < results.size(); ++i)
      results[i] =
          ConvertElementType(results[i], root_->shape().element(i).type());
    return Replace(Tuple(&builder_, results));
  }

  Instruction* root_;
  Rewriter& rewriter_;
  RewriteBuilder builder_;
  const int64_t feature_;
  const Dims dims_;
  const DimVector sample_dims_;  // All but the feature's.
  const ElementType type_;
};

template <bool (BatchNorm::*kExpand)()>
bool Expand(Instruction* root, Rewriter& rewriter) {
  return (BatchNorm(root, rewriter).*kExpand)();
}

// batch-norm-inference => (x - mean) * rsqrt(variance + eps) * scale + offset
constexpr RuleDefinition kExpandInference = {
    .name = "expand-inference",
    .roots = {kBatchNormInference},
    .may_change = kRoundingUnlessStrict,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<&BatchNorm::Inference>};

// batch-norm-training => the mean and variance of x, and x normalized by them
constexpr RuleDefinition kExpandTraining = {
    .name = "expand-training",
    .roots = {kBatchNormTraining},
    .may_change = kRoundingUnlessStrict,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<&BatchNorm::Training>};

// batch-norm-grad => the gradients of x, of the scale and of the offset
constexpr RuleDefinition kExpandGradient = {
    .name = "expand-gradient",
    .roots = {kBatchNormGrad},
    .may_change = kRoundingUnlessStrict,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<&BatchNorm::Gradient>};

}  // namespace

std::vector<Rule> BatchNormExpansions() {
  return MakeRules<kExpandInference, kExpandTraining, kExpandGradient>();
}

}  // namespace hlopipe
