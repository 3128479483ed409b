// Changes of element type and of precision.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

// convert(x), bitcast-convert(x), real(x) => x, where the type stays
constexpr RuleDefinition kSameType = {
    .name = "same-type",
    .roots = {kConvert, kBitcastConvert, kReal},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->type() == root->operand(0)->type() &&
             root->shape().is_array() && rewriter.Replace(root->operand(0));
    }};

// convert(convert(x)) => convert(x), where the first loses nothing
constexpr RuleDefinition kConvertOfWidening = {
    .name = "convert-of-widening",
    .roots = {kConvert},
    .needs_operand = {kConvert},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, widened;
      const auto matched =
          Match(root, Op(kConvert, Both(widened, Op(kConvert, x))));
      if (!matched || !ConvertsExactly(x->type(), widened->type()))
        return false;
      // An integer that does not fit the result wraps if it is converted
      // directly, but saturates if it was a float in between.
      if (IsDiscrete(x->type()) && !IsDiscrete(widened->type()) &&
          IsInteger(root->type()) && !ConvertsExactly(x->type(), root->type()))
        return false;
      return rewriter.Replace(rewriter.Convert(x, root->type()),
                              matched.absorbed());
    }};

// bitcast-convert(bitcast-convert(x)) => bitcast-convert(x)
constexpr RuleDefinition kBitcastOfBitcast = {
    .name = "bitcast-of-bitcast",
    .roots = {kBitcastConvert},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched =
          Match(root, Op(kBitcastConvert, Both(inner, Op(kBitcastConvert, x))));
      return matched && x->shape().dims() == root->shape().dims() &&
             BitWidth(x->type()) == BitWidth(root->type()) &&
             inner->type() != ElementType::kPred &&
             rewriter.Replace(rewriter.BitcastConvert(x, root->type()),
                              matched.absorbed());
    }};

// reduce-precision(reduce-precision(x)) => reduce-precision(x), if they agree
constexpr RuleDefinition kReducePrecisionTwice = {
    .name = "reduce-precision-twice",
    .roots = {kReducePrecision},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      return inner->is(kReducePrecision) &&
             inner->properties() == root->properties() &&
             rewriter.Replace(inner);
    }};

}  // namespace

std::vector<Rule> ConvertRules() {
  return MakeRules<kSameType, kConvertOfWidening, kBitcastOfBitcast,
                   kReducePrecisionTwice>();
}

}  // namespace hlopipe::algebraic
