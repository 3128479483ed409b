// Reverses.

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/algebraic/families.h"
#include "passes/core/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

// reverse(x) => x, where no dimension has two elements to swap
constexpr RuleDefinition kIdentityReverse = {
    .name = "identity-reverse",
    .roots = {kReverse},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const auto is_short = [&](int64_t dim) {
        return root->shape().dim(dim) <= 1;
      };
      return absl::c_all_of(root->dimensions(), is_short) &&
             rewriter.Replace(root->operand(0));
    }};

// reverse(reverse(x)) => reverse(x), in the dimensions that just one names
constexpr RuleDefinition kReverseOfReverse = {
    .name = "reverse-of-reverse",
    .roots = {kReverse},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched =
          Match(root, Op(kReverse, Both(inner, Op(kReverse, x))));
      if (!matched) return false;
      DimVector dims;
      for (int64_t dim = 0; dim < root->shape().rank(); ++dim) {
        if (absl::c_linear_search(root->dimensions(), dim) !=
            absl::c_linear_search(inner->dimensions(), dim))
          dims.push_back(dim);
      }
      return rewriter.Replace(rewriter.Reverse(x, dims), matched.absorbed());
    }};

}  // namespace

std::vector<Rule> ReverseRules() {
  return MakeRules<kIdentityReverse, kReverseOfReverse>();
}

}  // namespace hlopipe::algebraic
