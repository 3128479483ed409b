// Reductions, whole and by window.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Any, match::Both, match::Match, match::Op, match::Sole, match::Var;

// The operation of a reduction of one array that starts from its identity, and
// so may be regrouped at will.
std::optional<Opcode> MonoidOf(const Instruction* reduction) {
  if (reduction->num_operands() != 2) return std::nullopt;
  const std::optional<Opcode> opcode = ReducerOpcode(reduction->callee());
  return opcode && IsIdentityOf(*opcode, reduction->operand(1)) &&
                 reduction->callee()->root()->type() == reduction->type()
             ? opcode
             : std::nullopt;
}

// Whether the reduction of one element may be that element.
bool MayDropInitialValue(const Instruction* reduction, Analyses& analyses) {
  const std::optional<Opcode> opcode = MonoidOf(reduction);
  return opcode && MayDropIdentity(*opcode, reduction->operand(1), analyses);
}

// Reduces `dims` of `x` with the root's reducer and initial value.
Instruction* ReduceInstead(const Instruction* root, Rewriter& rewriter,
                           Instruction* x, DimVector dims) {
  absl::c_sort(dims);
  return rewriter.Reduce(x, root->operand(1), dims, root->callee());
}

// reduce(empty, init) => broadcast(init)
constexpr RuleDefinition kReduceNothing = {
    .name = "reduce-nothing",
    .roots = {kReduce},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->operand(0)->shape().is_empty_array() &&
             root->num_operands() == 2 &&
             rewriter.Replace(
                 rewriter.Broadcast(root->operand(1), root->shape().dims()));
    }};

// reduce(x, identity) => reshape(x), over dimensions of size 1
constexpr RuleDefinition kReduceToReshape = {
    .name = "reduce-to-reshape",
    .roots = {kReduce},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Instruction* x = root->operand(0);
      return x->shape().element_count() == root->shape().element_count() &&
             !x->shape().is_empty_array() &&
             MayDropInitialValue(root, analyses) &&
             rewriter.Replace(rewriter.Reshape(x, root->shape().dims()));
    }};

// reduce(reduce(x)) => reduce(x)
constexpr RuleDefinition kReduceOfReduce = {
    .name = "reduce-of-reduce",
    .roots = {kReduce},
    .needs_operand = {kReduce},
    .may_change = kRoundingIfFast,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched = Match(
          root, Op(kReduce, Both(inner, Sole(Op(kReduce, x, Any()))), Any()));
      if (!matched || !MonoidOf(root) || MonoidOf(inner) != MonoidOf(root))
        return false;
      // One reduction skips the rounding of the inner results. A maximum or a
      // minimum has none.
      if (MonoidOf(root) != kMaximum && MonoidOf(root) != kMinimum &&
          !MayRound(rewriter, matched.absorbed()))
        return false;
      // The root's reducer takes over the work of the inner one, whose hints
      // would be lost.
      if (inner->callee()->root()->attributes() !=
          root->callee()->root()->attributes())
        return false;
      DimVector dims = Pick(OtherDims(x->shape().rank(), inner->dimensions()),
                            root->dimensions());
      dims.insert(dims.end(), inner->dimensions().begin(),
                  inner->dimensions().end());
      return rewriter.Replace(ReduceInstead(root, rewriter, x, dims),
                              matched.absorbed());
    }};

// reduce(transpose(x)) => reduce(x), or else transpose(reduce(x))
constexpr RuleDefinition kReduceOfTranspose = {
    .name = "reduce-of-transpose",
    .roots = {kReduce},
    .needs_operand = {kTranspose},
    .may_change = kOrderOfTerms,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, transpose;
      const auto matched =
          Match(root, Op(kReduce, Both(transpose, Op(kTranspose, x)), Any()));
      if (!matched || !MonoidOf(root)) return false;
      const int64_t rank = transpose->shape().rank();
      const DimVector reduced =
          Pick(transpose->dimensions(), root->dimensions());
      const DimVector kept = OtherDims(rank, reduced);
      DimVector permutation;
      for (int64_t dim : OtherDims(rank, root->dimensions()))
        permutation.push_back(PositionOf(kept, transpose->dimensions()[dim]));
      if (!absl::c_is_sorted(permutation) && !transpose->has_one_use())
        return false;
      Instruction* reduce = ReduceInstead(root, rewriter, x, reduced);
      return rewriter.Replace(rewriter.Transpose(reduce, permutation),
                              matched.absorbed());
    }};

// reduce(reshape(x)) => reduce(x), or else reshape(reduce(x))
constexpr RuleDefinition kReduceOfReshape = {
    .name = "reduce-of-reshape",
    .roots = {kReduce},
    .needs_operand = {kReshape},
    .may_change = kOrderOfTerms,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, reshape;
      const auto matched =
          Match(root, Op(kReduce, Both(reshape, Op(kReshape, x)), Any()));
      if (!matched || reshape->shape().is_empty_array() || !MonoidOf(root))
        return false;
      const Dims dims = x->shape().dims();
      const std::optional<DimVector> reduced =
          TrackDimGroups(reshape->shape().dims(), dims, root->dimensions());
      if (!reduced) return false;
      if (!reshape->has_one_use() &&
          Pick(dims, OtherDims(std::ssize(dims), *reduced)) !=
              root->shape().dims())
        return false;
      return rewriter.Replace(
          rewriter.Reshape(ReduceInstead(root, rewriter, x, *reduced),
                           root->shape().dims()),
          matched.absorbed());
    }};

// max(broadcast(x)) => broadcast(x), over dimensions that only repeat x; and so
// for min, and, or
constexpr RuleDefinition kReduceOfRepeats = {
    .name = "reduce-of-repeats",
    .roots = {kReduce},
    .needs_operand = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, broadcast;
      const auto matched =
          Match(root, Op(kReduce, Both(broadcast, Op(kBroadcast, x)), Any()));
      if (!matched || broadcast->shape().is_empty_array()) return false;
      const std::optional<Opcode> opcode = MonoidOf(root);
      if (opcode != kMaximum && opcode != kMinimum && opcode != kAnd &&
          opcode != kOr)
        return false;
      const DimVector kept =
          OtherDims(broadcast->shape().rank(), root->dimensions());
      DimVector mapping;
      for (int64_t dim : broadcast->dimensions()) {
        mapping.push_back(PositionOf(kept, dim));
        if (mapping.back() < 0) return false;
      }
      return rewriter.Replace(
          rewriter.Broadcast(x, root->shape().dims(), mapping),
          matched.absorbed());
    }};

// reduce-window(x, identity) => slice(x), where each window is one element
constexpr RuleDefinition kUnitWindow = {
    .name = "unit-window",
    .roots = {kReduceWindow},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Instruction* x = root->operand(0);
      absl::InlinedVector<SliceDim, 6> slice;
      for (const WindowDim& dim : root->Get(field::kWindow)) {
        if (dim != WindowDim{.stride = dim.stride}) return false;
        slice.push_back({0, x->shape().dim(std::ssize(slice)), dim.stride});
      }
      return MayDropInitialValue(root, analyses) &&
             rewriter.Replace(rewriter.Slice(x, slice));
    }};

// sum(-x) => -sum(x)
constexpr RuleDefinition kSumOfNegation = {
    .name = "sum-of-negation",
    .roots = {kReduce},
    .needs_operand = {kNegate},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Var x, zero, negation;
      const auto matched =
          Match(root, Op(kReduce, Both(negation, Sole(Op(kNegate, x))), zero));
      if (!matched || MonoidOf(root) != kAdd || rewriter.layouts_fixed() ||
          !analyses.MayChangeSignOfZero())
        return false;
      Instruction* sum = rewriter.Copy(root, {x, zero});
      return rewriter.Replace(rewriter.Copy(negation, {sum}),
                              matched.absorbed());
    }};

}  // namespace

std::vector<Rule> ReduceRules() {
  return MakeRules<kReduceNothing, kReduceToReshape, kReduceOfReduce,
                   kReduceOfTranspose, kReduceOfReshape, kSumOfNegation,
                   kReduceOfRepeats, kUnitWindow>();
}

}  // namespace hlopipe::algebraic
