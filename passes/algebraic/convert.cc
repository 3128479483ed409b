// Changes of element type, and the parts of complex numbers.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// convert(x), bitcast-convert(x), real(x) => x, where the type stays
bool SameType(Instruction* root, Rewriter& rewriter) {
  return root->type() == root->operand(0)->type() && root->shape().is_array() &&
         rewriter.Replace(root->operand(0));
}

// convert(convert(x)) => convert(x), where the first loses nothing
bool ConvertOfWidening(Instruction* root, Rewriter& rewriter) {
  Instruction* widened = root->operand(0);
  if (!widened->is(kConvert)) return false;
  Instruction* x = widened->operand(0);
  if (!ConvertsExactly(x->type(), widened->type())) return false;
  // An integer that does not fit wraps, but saturates by way of a float.
  if (IsDiscrete(x->type()) && !IsDiscrete(widened->type()) &&
      IsInteger(root->type()) && !ConvertsExactly(x->type(), root->type()))
    return false;
  return rewriter.Replace(rewriter.Convert(x, root->type()), {widened});
}

// bitcast-convert(bitcast-convert(x)) => bitcast-convert(x)
bool BitcastOfBitcast(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(kBitcastConvert)) return false;
  Instruction* x = inner->operand(0);
  return x->shape().dims() == root->shape().dims() &&
         BitWidth(x->type()) == BitWidth(root->type()) &&
         inner->type() != ElementType::kPred &&
         rewriter.Replace(rewriter.BitcastConvert(x, root->type()), {inner});
}

// reduce-precision(reduce-precision(x)) => reduce-precision(x), if they agree
bool ReducePrecisionTwice(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  return inner->is(kReducePrecision) &&
         inner->properties() == root->properties() && rewriter.Replace(inner);
}

// real(complex(x, y)) => x;  imag(complex(x, y)) => y
bool PartOfComplex(Instruction* root, Rewriter& rewriter) {
  Instruction* complex = root->operand(0);
  return complex->is(kComplex) &&
         rewriter.Replace(complex->operand(root->is(kReal) ? 0 : 1), {complex});
}

// imag(x) => 0, for a real x
bool ImagOfReal(Instruction* root, Rewriter& rewriter) {
  return IsWideFloat(root->operand(0)->type()) &&
         ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
}

// complex(real(z), imag(z)) => z
bool ComplexOfParts(Instruction* root, Rewriter& rewriter) {
  Instruction* real = root->operand(0);
  Instruction* imag = root->operand(1);
  return real->is(kReal) && imag->is(kImag) &&
         real->operand(0) == imag->operand(0) &&
         real->operand(0)->type() == root->type() &&
         rewriter.Replace(real->operand(0), {real, imag});
}

}  // namespace

std::vector<Rule> ConvertRules() {
  return {
      {"same-type", {kConvert, kBitcastConvert, kReal}, SameType},
      {"convert-of-widening", {kConvert}, ConvertOfWidening},
      {"bitcast-of-bitcast", {kBitcastConvert}, BitcastOfBitcast},
      {"reduce-precision-twice", {kReducePrecision}, ReducePrecisionTwice},
      {"part-of-complex", {kReal, kImag}, PartOfComplex},
      {"imag-of-real", {kImag}, ImagOfReal},
      {"complex-of-parts", {kComplex}, ComplexOfParts},
  };
}

}  // namespace hlopipe::algebraic
