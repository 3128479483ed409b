#include "passes/precision/precision.h"

#include <memory>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/core/match.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

bool IsBf16(const Instruction* value) {
  return value->type() == ElementType::kBF16;
}

// A backend may keep the running value of a plain bf16 sum in more precision.
bool MayBeAccumulation(const Instruction* root, const Rewriter& rewriter) {
  const auto accumulates = [](const Instruction* caller) {
    return Accumulates(caller->opcode());
  };
  return root->is_root() &&
         absl::c_any_of(rewriter.call_graph().CallersOf(root->parent()),
                        accumulates);
}

// Reductions need no rule: they only move values to their callees, whose
// arithmetic is widened in turn.
bool IsElementwiseArithmetic(Opcode opcode) {
  return IsElementwise(opcode) && !IsConversion(opcode) && opcode != kSelect;
}

bool ComputeInF32(Instruction* root, Rewriter& rewriter) {
  if (!IsBf16(root) && absl::c_none_of(root->operands(), IsBf16)) return false;
  if (rewriter.strict_numerics() && MayBeAccumulation(root, rewriter))
    return false;
  std::vector<Instruction*> operands;
  for (Instruction* operand : root->operands())
    operands.push_back(IsBf16(operand)
                           ? rewriter.Convert(operand, ElementType::kF32)
                           : operand);
  const Shape shape = IsBf16(root)
                          ? root->shape().WithElementType(ElementType::kF32)
                          : root->shape();
  Instruction* wide = rewriter.Emit({root->opcode(), shape.WithDefaultLayout(),
                                     operands, root->properties()});
  if (!root->shape().is_tuple())
    return rewriter.ReplaceUnguarded(rewriter.Convert(wide, root->type()));
  std::vector<Instruction*> results;
  for (Shape element : root->shape().elements())
    results.push_back(rewriter.Convert(
        rewriter.GetTupleElement(wide, results.size()), element.type()));
  return rewriter.ReplaceUnguarded(rewriter.Tuple(results));
}

// op(bf16...) => convert(op(convert(...))), for elementwise work
constexpr RuleDefinition kWidenElementwise = {
    .name = "widen-elementwise",
    .roots_where = IsElementwiseArithmetic,
    .traits = Rule::kAnyShape,
    .rewrite = ComputeInF32};

// op(bf16...) => convert(op(convert(...))), for work that sums many terms
constexpr RuleDefinition kWidenSums = {
    .name = "widen-sums",
    .roots = {kBatchNormGrad, kBatchNormInference, kBatchNormTraining,
              kCholesky, kConvolution, kDot, kRaggedDot, kTriangularSolve},
    .may_change = kRoundingUnlessStrict,
    .traits = Rule::kAnyShape,
    .rewrite = ComputeInF32};

// convert(convert(x)) => convert(x), or x
constexpr RuleDefinition kSkipConversion = {
    .name = "skip-conversion",
    .roots = {kConvert},
    .types = IsFloat,
    .may_change = kRoundingUnlessStrict,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched =
          Match(root, Op(kConvert, Both(inner, Op(kConvert, x))));
      return matched && IsFloat(inner->type()) && IsFloat(x->type()) &&
             rewriter.ReplaceUnguarded(rewriter.Convert(x, root->type()),
                                       matched.absorbed());
    }};

}  // namespace

std::unique_ptr<Pass> MakeBf16Normalization() {
  return MakeRulePass("float-normalization-bf16",
                      MakeRules<kWidenElementwise, kWidenSums>());
}

std::unique_ptr<Pass> MakeFloatConversionSimplifier() {
  return MakeRulePass("simplify-fp-conversions", MakeRules<kSkipConversion>());
}

void RegisterPrecisionPasses(PassRegistry& registry) {
  registry.Add("float-normalization-bf16", "Does bf16 arithmetic in f32.",
               MakeBf16Normalization);
  registry.Add("simplify-fp-conversions",
               "Skips conversions between floats, narrowing ones too.",
               MakeFloatConversionSimplifier);
}

}  // namespace hlopipe
