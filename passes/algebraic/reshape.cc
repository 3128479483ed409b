// Reshapes.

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

// reshape(x) => x, where the dimensions stay
constexpr RuleDefinition kIdentityReshape = {
    .name = "identity-reshape",
    .roots = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return x->shape().dims() == root->shape().dims() && rewriter.Replace(x);
    }};

// reshape(op(x)) => op(x), where the reshape is only there to give a sharding
constexpr RuleDefinition kShardingReshape = {
    .name = "sharding-reshape",
    .roots = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* op = root->operand(0);
      return !root->sharding().empty() && op->sharding().empty() &&
             op->shape() == root->shape() && IsElementwise(op->opcode()) &&
             op->has_one_use() &&
             rewriter.Replace(rewriter.Copy(op, op->operands()), {op});
    }};

// reshape(reshape(x)) => reshape(x)
constexpr RuleDefinition kReshapeOfReshape = {
    .name = "reshape-of-reshape",
    .roots = {kReshape},
    .needs_operand = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x;
      const auto matched = Match(root, Op(kReshape, Op(kReshape, x)));
      return matched &&
             rewriter.Replace(rewriter.Reshape(x, root->shape().dims()),
                              matched.absorbed());
    }};

// reshape(broadcast(x)) => broadcast(x), or else broadcast(reshape(x))
constexpr RuleDefinition kReshapeOfBroadcast = {
    .name = "reshape-of-broadcast",
    .roots = {kReshape},
    .needs_operand = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, broadcast;
      const auto matched =
          Match(root, Op(kReshape, Both(broadcast, Op(kBroadcast, x))));
      if (!matched || root->shape().is_empty_array() ||
          !absl::c_is_sorted(broadcast->dimensions()))
        return false;
      const Dims from = broadcast->shape().dims();
      const Dims to = root->shape().dims();
      std::optional<DimVector> mapping =
          TrackDims(from, to, broadcast->dimensions());
      if (!mapping && broadcast->has_one_use())
        mapping = TrackDimGroups(from, to, broadcast->dimensions());
      if (!mapping) return false;
      Instruction* reshaped = rewriter.Reshape(x, Pick(to, *mapping));
      return rewriter.Replace(rewriter.Broadcast(reshaped, to, *mapping),
                              matched.absorbed());
    }};

}  // namespace

std::vector<Rule> ReshapeRules() {
  return MakeRules<kIdentityReshape, kShardingReshape, kReshapeOfReshape,
                   kReshapeOfBroadcast>();
}

}  // namespace hlopipe::algebraic
