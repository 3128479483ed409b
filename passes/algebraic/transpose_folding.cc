// Folds transposes into the dimension numbers of dots and convolutions.

#include <vector>

#include "absl/algorithm/container.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// The root with other fields, reading through the transpose on one side.
bool ReadThrough(Instruction* root, Rewriter& rewriter, int side,
                 const PropertiesBuilder& fields) {
  Instruction* transpose = root->operand(side);
  Instruction* operands[] = {root->operand(0), root->operand(1)};
  operands[side] = transpose->operand(0);
  return rewriter.Replace(
      rewriter.Emit({root->opcode(), root->shape(), operands, fields.Build()}),
      {transpose});
}

// dot(transpose(x), y) => dot(x, y), where the free dimensions keep their order
template <int kSide>
bool TransposeIntoDot(Instruction* root, Rewriter& rewriter) {
  const Instruction* transpose = root->operand(kSide);
  if (!transpose->is(kTranspose)) return false;
  const Dims order = transpose->dimensions();
  const auto batch = kSide == 0 ? field::kLhsBatchDims : field::kRhsBatchDims;
  const auto contracting =
      kSide == 0 ? field::kLhsContractingDims : field::kRhsContractingDims;
  const DimVector free =
      OtherDims(std::ssize(order), root->Get(batch), root->Get(contracting));
  return absl::c_is_sorted(Pick(order, free)) &&
         ReadThrough(
             root, rewriter, kSide,
             PropertiesBuilder(rewriter.context(), root->properties())
                 .Set(batch, Pick(order, root->Get(batch)))
                 .Set(contracting, Pick(order, root->Get(contracting))));
}

// convolution(transpose(x), k) => convolution(x, k), and so for the kernel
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

// transpose(convolution(x, k)) => convolution(x, k)
bool TransposeOfConvolution(Instruction* root, Rewriter& rewriter) {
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
}

}  // namespace

std::vector<Rule> TransposeFoldingRules() {
  return {
      {"transpose-into-dot-lhs", {kDot}, TransposeIntoDot<0>},
      {"transpose-into-dot-rhs", {kDot}, TransposeIntoDot<1>},
      {"transpose-into-input", {kConvolution}, TransposeIntoConvolution<0>},
      {"transpose-into-kernel", {kConvolution}, TransposeIntoConvolution<1>},
      {"transpose-of-convolution", {kTranspose}, TransposeOfConvolution},
  };
}

}  // namespace hlopipe::algebraic
