// Broadcasts: merging them, and doing work before them rather than after.

#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

// broadcast(x) => reshape(x), where nothing is repeated
constexpr RuleDefinition kBroadcastToReshape = {
    .name = "broadcast-to-reshape",
    .roots = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return x->shape().element_count() == root->shape().element_count() &&
             absl::c_is_sorted(root->dimensions()) &&
             rewriter.Replace(rewriter.Reshape(x, root->shape().dims()));
    }};

// broadcast(broadcast(x)) => broadcast(x)
constexpr RuleDefinition kBroadcastOfBroadcast = {
    .name = "broadcast-of-broadcast",
    .roots = {kBroadcast},
    .needs_operand = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched =
          Match(root, Op(kBroadcast, Both(inner, Op(kBroadcast, x))));
      if (!matched) return false;
      const DimVector mapping = Pick(root->dimensions(), inner->dimensions());
      return rewriter.Replace(
          rewriter.Broadcast(x, root->shape().dims(), mapping),
          matched.absorbed());
    }};

// broadcast(reshape(x)) => broadcast(x), where the reshape only adds dimensions
constexpr RuleDefinition kBroadcastOfReshape = {
    .name = "broadcast-of-reshape",
    .roots = {kBroadcast},
    .needs_operand = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* reshape = root->operand(0);
      const std::optional<DimVector> places = PlacesAfterAddingDims(reshape);
      return places &&
             rewriter.Replace(
                 rewriter.Broadcast(reshape->operand(0), root->shape().dims(),
                                    Pick(root->dimensions(), *places)),
                 {reshape});
    }};

// reverse(x), gather(x, i) => broadcast(s), where x repeats the scalar s
constexpr RuleDefinition kRearrangeRepeated = {
    .name = "rearrange-repeated",
    .roots = {kReverse, kGather},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      if (!x->is(kBroadcast) || root->shape().is_empty_array()) return false;
      Instruction* scalar = RepeatedScalar(rewriter, x);
      return scalar != nullptr &&
             rewriter.Replace(rewriter.Broadcast(scalar, root->shape().dims()),
                              {x});
    }};

// The dimensions along which some operand of an elementwise root varies.
// Nothing unless each operand is a scalar, a splat or a broadcast, and at least
// one is a broadcast that is no splat.
std::optional<DimVector> VaryingDims(const Instruction* root) {
  std::optional<DimVector> varying;
  for (const Instruction* operand : root->operands()) {
    if (operand->shape().is_scalar() || SplatOf(operand) != nullptr) continue;
    if (!operand->is(kBroadcast) || !absl::c_is_sorted(operand->dimensions()))
      return std::nullopt;
    DimVector both;
    absl::c_set_union(varying.value_or(DimVector()), operand->dimensions(),
                      std::back_inserter(both));
    varying = both;
  }
  return varying;
}

// op(broadcast(x), broadcast(y)) => broadcast(op(x, y))
constexpr RuleDefinition kSinkBroadcast = {
    .name = "sink-broadcast",
    .roots_where = IsElementwise,
    .needs_operand = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<DimVector> varying = VaryingDims(root);
      if (!varying || std::ssize(*varying) == root->shape().rank())
        return false;
      const DimVector dims = Pick(root->shape().dims(), *varying);
      absl::InlinedVector<Instruction*, 3> operands;
      absl::InlinedVector<Instruction*, 3> broadcasts;
      for (Instruction* operand : root->operands()) {
        if (operand->shape().is_scalar()) {
          operands.push_back(operand);
        } else if (SplatOf(operand) != nullptr) {
          operands.push_back(
              rewriter.Broadcast(RepeatedScalar(rewriter, operand), dims));
        } else {
          DimVector mapping;
          for (int64_t dim : operand->dimensions())
            mapping.push_back(PositionOf(*varying, dim));
          operands.push_back(
              rewriter.Broadcast(operand->operand(0), dims, mapping));
          broadcasts.push_back(operand);
        }
      }
      return SinkMoves(
          rewriter, kBroadcast,
          Properties::Of(rewriter.context(), field::kDimensions, *varying),
          operands, broadcasts);
    }};

}  // namespace

std::vector<Rule> BroadcastRules() {
  return MakeRules<kBroadcastOfBroadcast, kBroadcastToReshape,
                   kBroadcastOfReshape, kRearrangeRepeated, kSinkBroadcast>();
}

}  // namespace hlopipe::algebraic
