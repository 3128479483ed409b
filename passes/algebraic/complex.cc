// The parts of complex numbers.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Match, match::Op, match::Var;

// real(complex(x, y)) => x;  imag(complex(x, y)) => y
constexpr RuleDefinition kPartOfComplex = {
    .name = "part-of-complex",
    .roots = {kReal, kImag},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, y;
      const auto matched = Match(root, Op(root->opcode(), Op(kComplex, x, y)));
      return matched &&
             rewriter.Replace(root->is(kReal) ? x : y, matched.absorbed());
    }};

// imag(x) => 0, for a real x
constexpr RuleDefinition kImagOfReal = {
    .name = "imag-of-real",
    .roots = {kImag},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return IsWideFloat(root->operand(0)->type()) &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

// complex(real(z), imag(z)) => z
constexpr RuleDefinition kComplexOfParts = {
    .name = "complex-of-parts",
    .roots = {kComplex},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* real = root->operand(0);
      Instruction* imag = root->operand(1);
      return real->is(kReal) && imag->is(kImag) &&
             real->operand(0) == imag->operand(0) &&
             real->operand(0)->type() == root->type() &&
             rewriter.Replace(real->operand(0), {real, imag});
    }};

}  // namespace

std::vector<Rule> ComplexRules() {
  return MakeRules<kPartOfComplex, kImagOfReal, kComplexOfParts>();
}

}  // namespace hlopipe::algebraic
