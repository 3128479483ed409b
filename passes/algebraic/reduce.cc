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

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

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

// The root's reduction, of another array.
Instruction* ReduceInstead(const Instruction* root, Rewriter& rewriter,
                           Instruction* x, DimVector dims) {
  absl::c_sort(dims);
  return rewriter.Reduce(x, root->operand(1), dims, root->callee());
}

// reduce(empty, init) => broadcast(init)
bool ReduceNothing(Instruction* root, Rewriter& rewriter) {
  return root->operand(0)->shape().is_empty_array() &&
         root->num_operands() == 2 &&
         rewriter.Replace(
             rewriter.Broadcast(root->operand(1), root->shape().dims()));
}

// reduce(x, identity) => reshape(x), over dimensions of size 1
bool ReduceToReshape(Instruction* root, Rewriter& rewriter,
                     Analyses& analyses) {
  Instruction* x = root->operand(0);
  return x->shape().element_count() == root->shape().element_count() &&
         !x->shape().is_empty_array() && MayDropInitialValue(root, analyses) &&
         rewriter.Replace(rewriter.Reshape(x, root->shape().dims()));
}

// reduce(reduce(x)) => reduce(x)
bool ReduceOfReduce(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!IsSole(inner, kReduce) || !MonoidOf(root) ||
      MonoidOf(inner) != MonoidOf(root))
    return false;
  // The inner results were rounded, unless they are among its elements.
  if (MonoidOf(root) != kMaximum && MonoidOf(root) != kMinimum &&
      !MayRound(rewriter, {inner}))
    return false;
  // The root's reducer takes over the work of the other, but not its hints.
  if (inner->callee()->root()->attributes() !=
      root->callee()->root()->attributes())
    return false;
  Instruction* x = inner->operand(0);
  DimVector dims = Pick(OtherDims(x->shape().rank(), inner->dimensions()),
                        root->dimensions());
  dims.insert(dims.end(), inner->dimensions().begin(),
              inner->dimensions().end());
  return rewriter.Replace(ReduceInstead(root, rewriter, x, dims), {inner});
}

// reduce(transpose(x)) => reduce(x), or else transpose(reduce(x))
bool ReduceOfTranspose(Instruction* root, Rewriter& rewriter) {
  Instruction* transpose = root->operand(0);
  if (!transpose->is(kTranspose) || !MonoidOf(root)) return false;
  const int64_t rank = transpose->shape().rank();
  const DimVector reduced = Pick(transpose->dimensions(), root->dimensions());
  const DimVector kept = OtherDims(rank, reduced);
  DimVector permutation;
  for (int64_t dim : OtherDims(rank, root->dimensions()))
    permutation.push_back(PositionOf(kept, transpose->dimensions()[dim]));
  if (!absl::c_is_sorted(permutation) && !transpose->has_one_use())
    return false;
  Instruction* reduce =
      ReduceInstead(root, rewriter, transpose->operand(0), reduced);
  return rewriter.Replace(rewriter.Transpose(reduce, permutation), {transpose});
}

// reduce(reshape(x)) => reduce(x), or else reshape(reduce(x))
bool ReduceOfReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* reshape = root->operand(0);
  if (!reshape->is(kReshape) || reshape->shape().is_empty_array() ||
      !MonoidOf(root))
    return false;
  Instruction* x = reshape->operand(0);
  const Dims dims = x->shape().dims();
  const std::optional<DimVector> reduced =
      TrackDimGroups(reshape->shape().dims(), dims, root->dimensions());
  if (!reduced) return false;
  if (!reshape->has_one_use() &&
      Pick(dims, OtherDims(std::ssize(dims), *reduced)) != root->shape().dims())
    return false;
  return rewriter.Replace(
      rewriter.Reshape(ReduceInstead(root, rewriter, x, *reduced),
                       root->shape().dims()),
      {reshape});
}

// max(broadcast(x)) => broadcast(x), over dimensions that only repeat x; and so
// for min, and, or
bool ReduceOfRepeats(Instruction* root, Rewriter& rewriter) {
  Instruction* broadcast = root->operand(0);
  if (!broadcast->is(kBroadcast) || broadcast->shape().is_empty_array())
    return false;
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
      rewriter.Broadcast(broadcast->operand(0), root->shape().dims(), mapping),
      {broadcast});
}

// reduce-window(x, identity) => slice(x), where each window is one element
bool UnitWindow(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  Instruction* x = root->operand(0);
  absl::InlinedVector<SliceDim, 6> slice;
  for (const WindowDim& dim : root->Get(field::kWindow)) {
    if (dim != WindowDim{.stride = dim.stride}) return false;
    slice.push_back({0, x->shape().dim(std::ssize(slice)), dim.stride});
  }
  return MayDropInitialValue(root, analyses) &&
         rewriter.Replace(rewriter.Slice(x, slice));
}

// sum(-x) => -sum(x)
bool SumOfNegation(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  Instruction* negation = root->operand(0);
  if (!IsSole(negation, kNegate) || MonoidOf(root) != kAdd ||
      rewriter.layouts_fixed() || !analyses.MayChangeSignOfZero())
    return false;
  Instruction* sum =
      rewriter.Copy(root, {negation->operand(0), root->operand(1)});
  return rewriter.Replace(rewriter.Copy(negation, {sum}), {negation});
}

}  // namespace

std::vector<Rule> ReduceRules() {
  return {
      {"reduce-nothing", {kReduce}, ReduceNothing},
      WithAnalyses("reduce-to-reshape", {kReduce}, ReduceToReshape,
                   Rule::kAsksAboutZeros),
      {"reduce-of-reduce", {kReduce}, ReduceOfReduce},
      {"reduce-of-transpose", {kReduce}, ReduceOfTranspose, Rule::kInexact},
      {"reduce-of-reshape", {kReduce}, ReduceOfReshape, Rule::kInexact},
      WithAnalyses("sum-of-negation", {kReduce}, SumOfNegation,
                   Rule::kAsksAboutZeros),
      {"reduce-of-repeats", {kReduce}, ReduceOfRepeats},
      WithAnalyses("unit-window", {kReduceWindow}, UnitWindow,
                   Rule::kAsksAboutZeros),
  };
}

}  // namespace hlopipe::algebraic
