#include <cstdint>
#include <memory>
#include <vector>

#include "passes/expand/expand.h"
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
        feature_(root->Get(field::kFeatureIndex)),
        dims_(root->operand(0)->shape().dims()),
        type_(root->operand(0)->type() == ElementType::kF64
                  ? ElementType::kF64
                  : ElementType::kF32) {}

  bool Inference() {
    Instruction* centered = Center(Operand(0), Operand(3));
    return rewriter_.ReplaceUnguarded(
        rewriter_.Convert(Normalize(centered, Operand(4)), root_->type()));
  }

  bool Training() {
    Instruction* x = Operand(0);
    Instruction* mean = PerSample(Sum(x));
    Instruction* centered = Center(x, mean);
    Instruction* variance = PerSample(Sum(Op(kMultiply, centered, centered)));
    return ReplaceByTuple({Normalize(centered, variance), mean, variance});
  }

  bool Gradient() {
    Instruction* centered = Center(Operand(0), Operand(2));
    Instruction* inverse_deviation = InverseDeviation(Operand(3));
    Instruction* normalized =
        Op(kMultiply, centered, Spread(inverse_deviation));
    Instruction* output_gradient = Operand(4);
    Instruction* offset_gradient = Sum(output_gradient);
    Instruction* scale_gradient =
        Sum(Op(kMultiply, output_gradient, normalized));
    Instruction* through_variance =
        Op(kMultiply, normalized, Spread(PerSample(scale_gradient)));
    Instruction* total =
        Op(kSubtract, Center(output_gradient, PerSample(offset_gradient)),
           through_variance);
    Instruction* input_gradient = Op(
        kMultiply, total, Spread(Op(kMultiply, Operand(1), inverse_deviation)));
    return ReplaceByTuple({input_gradient, scale_gradient, offset_gradient});
  }

 private:
  Instruction* Operand(size_t i) {
    return rewriter_.Convert(root_->operand(i), type_);
  }
  Instruction* Op(Opcode opcode, Instruction* lhs, Instruction* rhs) {
    return rewriter_.Binary(opcode, lhs, rhs);
  }
  Instruction* Spread(Instruction* per_feature) {
    return rewriter_.Broadcast(per_feature, dims_, {feature_});
  }
  Instruction* Center(Instruction* x, Instruction* mean) {
    return Op(kSubtract, x, Spread(mean));
  }

  Instruction* Sum(Instruction* values) {
    Instruction* zero = rewriter_.Constant(Literal::FromInt(type_, 0));
    return rewriter_.Reduce(values, zero, OtherDims(dims_.size(), {feature_}),
                            rewriter_.NewReducer(kAdd, type_));
  }

  Instruction* PerSample(Instruction* sum) {
    const int64_t samples =
        CheckedElementCount(Pick(dims_, OtherDims(dims_.size(), {feature_})));
    return Op(kDivide, sum,
              rewriter_.Splat(sum->shape(), static_cast<double>(samples)));
  }

  Instruction* InverseDeviation(Instruction* variance) {
    return rewriter_.Unary(
        kRsqrt,
        Op(kAdd, variance,
           rewriter_.Splat(variance->shape(), root_->Get(field::kEpsilon))));
  }

  Instruction* Normalize(Instruction* centered, Instruction* variance) {
    Instruction* normalized =
        Op(kMultiply, centered, Spread(InverseDeviation(variance)));
    Instruction* scaled = Op(kMultiply, normalized, Spread(Operand(1)));
    return Op(kAdd, scaled, Spread(Operand(2)));
  }

  bool ReplaceByTuple(std::vector<Instruction*> results) {
    for (size_t i = 0; i < results.size(); ++i)
      results[i] =
          rewriter_.Convert(results[i], root_->shape().element(i).type());
    return rewriter_.ReplaceUnguarded(rewriter_.Tuple(results));
  }

  Instruction* root_;
  Rewriter& rewriter_;
  const int64_t feature_;
  const Dims dims_;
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

std::unique_ptr<Pass> MakeBatchNormExpander() {
  return MakeRulePass(
      "batchnorm_expander",
      MakeRules<kExpandInference, kExpandTraining, kExpandGradient>());
}

}  // namespace hlopipe
