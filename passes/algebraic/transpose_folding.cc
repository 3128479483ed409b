// Folds transposes into the dimension numbers of dots and convolutions.

#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/dot.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// Replaces the root by one that has `fields`, and reads the operand of the
// transpose on that `side` directly.
bool ReadThrough(Instruction* root, Rewriter& rewriter, int side,
                 const PropertiesBuilder& fields) {
  Instruction* transpose = root->operand(side);
  Instruction* operands[] = {root->operand(0), root->operand(1)};
  operands[side] = transpose->operand(0);
  return rewriter.Replace(
      rewriter.Emit({root->opcode(), root->shape(), operands, fields.Build()}),
      {transpose});
}

template <int kSide>
bool TransposeIntoDot(Instruction* root, Rewriter& rewriter) {
  const Instruction* transpose = root->operand(kSide);
  if (!transpose->is(kTranspose)) return false;
  const Dims order = transpose->dimensions();
  const DotOperand operand(root, kSide);
  return absl::c_is_sorted(Pick(order, operand.free)) &&
         ReadThrough(
             root, rewriter, kSide,
             PropertiesBuilder(rewriter.context(), root->properties())
                 .Set(DotRoles::kBatchFields[kSide], Pick(order, operand.batch))
                 .Set(DotRoles::kContractingFields[kSide],
                      Pick(order, operand.contracting)));
}

// dot(transpose(x), y) => dot(x, y), where the free dimensions keep their order
constexpr RuleDefinition kTransposeIntoDotLhs = {
    .name = "transpose-into-dot-lhs",
    .roots = {kDot},
    .needs_operand = {kTranspose},
    .rewrite = TransposeIntoDot<0>};

// dot(x, transpose(y)) => dot(x, y), where the free dimensions keep their order
constexpr RuleDefinition kTransposeIntoDotRhs = {
    .name = "transpose-into-dot-rhs",
    .roots = {kDot},
    .needs_operand = {kTranspose},
    .rewrite = TransposeIntoDot<1>};

template <int kSide>
bool TransposeIntoConvolution(Instruction* root, Rewriter& rewriter) {
  const Instruction* transpose = root->operand(kSide);
  if (!transpose->is(kTranspose) ||
      root->properties().Has(Field::kSparsityConfig))
    return false;
  ConvolutionDims labels = root->Get(field::kDimLabels);
  Dims& changed = kSide == 0 ? labels.input : labels.kernel;
  const DimVector dims = Pick(transpose->dimensions(), changed);
  changed = dims;
  return ReadThrough(root, rewriter, kSide,
                     PropertiesBuilder(rewriter.context(), root->properties())
                         .Set(field::kDimLabels, labels));
}

// convolution(transpose(x), k) => convolution(x, k)
constexpr RuleDefinition kTransposeIntoInput = {
    .name = "transpose-into-input",
    .roots = {kConvolution},
    .rewrite = TransposeIntoConvolution<0>};

// convolution(x, transpose(k)) => convolution(x, k)
constexpr RuleDefinition kTransposeIntoKernel = {
    .name = "transpose-into-kernel",
    .roots = {kConvolution},
    .rewrite = TransposeIntoConvolution<1>};

// transpose(convolution(x, k)) => convolution(x, k)
constexpr RuleDefinition kTransposeOfConvolution = {
    .name = "transpose-of-convolution",
    .roots = {kTranspose},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* convolution = root->operand(0);
      if (!IsSole(convolution, kConvolution)) return false;
      ConvolutionDims labels = convolution->Get(field::kDimLabels);
      const DimVector output =
          Pick(InversePermutation(root->dimensions()), labels.output);
      labels.output = output;
      InstructionSpec spec = convolution->spec();
      spec.shape = root->shape();
      spec.properties = PropertiesBuilder(rewriter.context(), spec.properties)
                            .Set(field::kDimLabels, labels)
                            .Build();
      return rewriter.Replace(rewriter.Emit(spec), {convolution});
    }};

}  // namespace

std::vector<Rule> TransposeFoldingRules() {
  return MakeRules<kTransposeIntoDotLhs, kTransposeIntoDotRhs,
                   kTransposeIntoInput, kTransposeIntoKernel,
                   kTransposeOfConvolution>();
}

}  // namespace hlopipe::algebraic
