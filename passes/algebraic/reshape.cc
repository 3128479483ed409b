// Reshapes.

#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// reshape(x) => x, where the dimensions stay
bool IdentityReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  return x->shape().dims() == root->shape().dims() && rewriter.Replace(x);
}

// reshape(op(x)) => op(x), where the reshape is only there to give a sharding
bool ShardingReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* op = root->operand(0);
  return !root->sharding().empty() && op->sharding().empty() &&
         op->shape() == root->shape() && IsElementwise(op->opcode()) &&
         op->has_one_use() &&
         rewriter.Replace(rewriter.Copy(op, op->operands()), {op});
}

// reshape(reshape(x)) => reshape(x)
bool ReshapeOfReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  return inner->is(kReshape) &&
         rewriter.Replace(
             rewriter.Reshape(inner->operand(0), root->shape().dims()),
             {inner});
}

// reshape(broadcast(x)) => broadcast(x), or else broadcast(reshape(x))
bool ReshapeOfBroadcast(Instruction* root, Rewriter& rewriter) {
  Instruction* broadcast = root->operand(0);
  if (!broadcast->is(kBroadcast) || root->shape().is_empty_array() ||
      !absl::c_is_sorted(broadcast->dimensions()))
    return false;
  const Dims from = broadcast->shape().dims();
  const Dims to = root->shape().dims();
  std::optional<DimVector> mapping =
      TrackDims(from, to, broadcast->dimensions());
  if (!mapping && broadcast->has_one_use())
    mapping = TrackDimGroups(from, to, broadcast->dimensions());
  if (!mapping) return false;
  Instruction* x = rewriter.Reshape(broadcast->operand(0), Pick(to, *mapping));
  return rewriter.Replace(rewriter.Broadcast(x, to, *mapping), {broadcast});
}

}  // namespace

std::vector<Rule> ReshapeRules() {
  return {
      {"identity-reshape", {kReshape}, IdentityReshape},
      {"sharding-reshape", {kReshape}, ShardingReshape},
      {"reshape-of-reshape", {kReshape}, ReshapeOfReshape},
      {"reshape-of-broadcast", {kReshape}, ReshapeOfBroadcast},
  };
}

}  // namespace hlopipe::algebraic
