// Transposes.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/core/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

// transpose(transpose(x)) => transpose(x)
constexpr RuleDefinition kTransposeOfTranspose = {
    .name = "transpose-of-transpose",
    .roots = {kTranspose},
    .needs_operand = {kTranspose},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched =
          Match(root, Op(kTranspose, Both(inner, Op(kTranspose, x))));
      if (!matched) return false;
      const DimVector order = Pick(inner->dimensions(), root->dimensions());
      return rewriter.Replace(rewriter.Transpose(x, order), matched.absorbed());
    }};

// transpose(x) => reshape(x), where only dimensions of size 1 move
constexpr RuleDefinition kTransposeToReshape = {
    .name = "transpose-to-reshape",
    .roots = {kTranspose},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      int64_t last = -1;
      for (int64_t dim : root->dimensions()) {
        if (x->shape().dim(dim) == 1) continue;
        if (dim < last) return false;
        last = dim;
      }
      return rewriter.Replace(rewriter.Reshape(x, root->shape().dims()));
    }};

// transpose(broadcast(x)) => broadcast(x), or else broadcast(transpose(x))
constexpr RuleDefinition kTransposeOfBroadcast = {
    .name = "transpose-of-broadcast",
    .roots = {kTranspose},
    .needs_operand = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, broadcast;
      const auto matched =
          Match(root, Op(kTranspose, Both(broadcast, Op(kBroadcast, x))));
      if (!matched) return false;
      DimVector permutation;
      DimVector mapping;
      for (int64_t i = 0; i < root->shape().rank(); ++i) {
        const int64_t source =
            PositionOf(broadcast->dimensions(), root->dimensions()[i]);
        if (source < 0) continue;
        permutation.push_back(source);
        mapping.push_back(i);
      }
      if (!absl::c_is_sorted(permutation) && !broadcast->has_one_use())
        return false;
      Instruction* transposed = rewriter.Transpose(x, permutation);
      return rewriter.Replace(
          rewriter.Broadcast(transposed, root->shape().dims(), mapping),
          matched.absorbed());
    }};

// transpose(reshape(x)) => reshape(transpose(x)), where the reshape only adds
// dimensions
constexpr RuleDefinition kTransposeOfReshape = {
    .name = "transpose-of-reshape",
    .roots = {kTranspose},
    .needs_operand = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* reshape = root->operand(0);
      const std::optional<DimVector> places = PlacesAfterAddingDims(reshape);
      if (!places || !reshape->has_one_use()) return false;
      DimVector permutation;
      for (int64_t dim : root->dimensions()) {
        const int64_t source = PositionOf(*places, dim);
        if (source >= 0) permutation.push_back(source);
      }
      Instruction* x = rewriter.Transpose(reshape->operand(0), permutation);
      return rewriter.Replace(rewriter.Reshape(x, root->shape().dims()),
                              {reshape});
    }};

}  // namespace

std::vector<Rule> TransposeRules() {
  return MakeRules<kTransposeOfTranspose, kTransposeToReshape,
                   kTransposeOfBroadcast, kTransposeOfReshape>();
}

}  // namespace hlopipe::algebraic
