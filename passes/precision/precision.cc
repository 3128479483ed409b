#include "passes/precision/precision.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/core/rules.h"

namespace hlopipe {
namespace {

bool IsBf16(const Instruction* value) {
  return value->type() == ElementType::kBF16;
}

// A backend may keep the running value of a plain bf16 sum in more precision.
bool MayBeAccumulation(const Instruction* root, const Rewriter& rewriter) {
  const auto accumulates = [](const Instruction* caller) {
    return caller->is(Opcode::kReduce) || caller->is(Opcode::kReduceWindow) ||
           caller->is(Opcode::kScatter) ||
           caller->is(Opcode::kSelectAndScatter);
  };
  return root->is_root() &&
         absl::c_any_of(rewriter.call_graph().CallersOf(root->parent()),
                        accumulates);
}

// op(bf16...) => convert(op(convert(...)))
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

// convert(convert(x)) => convert(x), or x
bool SkipConversion(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(Opcode::kConvert) || !IsFloat(root->type()) ||
      !IsFloat(inner->type()) || !IsFloat(inner->operand(0)->type()))
    return false;
  return rewriter.ReplaceUnguarded(
      rewriter.Convert(inner->operand(0), root->type()), {inner});
}

}  // namespace

std::unique_ptr<Pass> MakeBf16Normalization() {
  using enum Opcode;
  // A reduction only moves values to its callee, which is normalized in turn.
  std::vector<Opcode> elementwise;
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    if (IsElementwise(opcode) && opcode != kConvert &&
        opcode != kStochasticConvert && opcode != kSelect)
      elementwise.push_back(opcode);
  }
  return MakeRulePass(
      "float-normalization-bf16",
      {
          {"widen-elementwise", std::move(elementwise), ComputeInF32,
           Rule::kAnyShape},
          {"widen-sums",
           {kBatchNormGrad, kBatchNormInference, kBatchNormTraining, kCholesky,
            kConvolution, kDot, kRaggedDot, kTriangularSolve},
           ComputeInF32,
           Rule::kInexact | Rule::kAnyShape},
      });
}

std::unique_ptr<Pass> MakeFloatConversionSimplifier() {
  return MakeRulePass("simplify-fp-conversions", {{"skip-conversion",
                                                   {Opcode::kConvert},
                                                   SkipConversion,
                                                   Rule::kInexact}});
}

void RegisterPrecisionPasses(PassRegistry& registry) {
  registry.Add("float-normalization-bf16", "Does bf16 arithmetic in f32.",
               MakeBf16Normalization);
  registry.Add("simplify-fp-conversions",
               "Skips conversions between floats, narrowing ones too.",
               MakeFloatConversionSimplifier);
}

}  // namespace hlopipe
