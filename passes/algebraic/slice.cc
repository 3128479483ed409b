// Slices: reading the elements from where they came from.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/core/analyses.h"
#include "passes/core/guards.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Any, match::Both, match::Match, match::Op, match::Sole, match::Var;

using SliceVector = absl::InlinedVector<SliceDim, 6>;

// The root's slice in a normal form: each limit is just past the last element,
// and a dimension of one element has stride 1. So positions computed from it
// stay inside the operand.
SliceVector TightSlice(const Instruction* root) {
  SliceVector slice;
  for (SliceDim dim : root->Get(field::kSlice)) {
    const int64_t size = root->shape().dim(std::ssize(slice));
    if (size <= 1) dim.stride = 1;
    dim.limit = dim.start + (size - 1) * dim.stride + 1;
    slice.push_back(dim);
  }
  return slice;
}

// The root's slice of `x`, whose dimension i is the root's `places[i]`.
Instruction* SliceAlong(const Instruction* root, Rewriter& rewriter,
                        Instruction* x, Dims places) {
  const SliceVector slice = TightSlice(root);
  SliceVector part;
  for (int64_t dim : places) part.push_back(slice[dim]);
  return rewriter.Slice(x, part);
}

// slice(x) => x, where it takes everything
constexpr RuleDefinition kWholeSlice = {
    .name = "whole-slice",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return x->shape().dims() == root->shape().dims() && rewriter.Replace(x);
    }};

// slice(slice(x)) => slice(x)
constexpr RuleDefinition kSliceOfSlice = {
    .name = "slice-of-slice",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, inner;
      const auto matched = Match(root, Op(kSlice, Both(inner, Op(kSlice, x))));
      if (!matched || root->shape().is_empty_array()) return false;
      SliceVector slice = TightSlice(root);
      const SliceVector first = TightSlice(inner);
      for (size_t i = 0; i < slice.size(); ++i) {
        const auto [start, limit, stride] = first[i];
        slice[i] = {start + slice[i].start * stride,
                    start + (slice[i].limit - 1) * stride + 1,
                    slice[i].stride * stride};
      }
      return rewriter.Replace(rewriter.Slice(x, slice), matched.absorbed());
    }};

// slice(broadcast(x)) => broadcast(x), or else broadcast(slice(x))
constexpr RuleDefinition kSliceOfBroadcast = {
    .name = "slice-of-broadcast",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, broadcast;
      const auto matched =
          Match(root, Op(kSlice, Both(broadcast, Op(kBroadcast, x))));
      if (!matched || root->shape().is_empty_array()) return false;
      const Dims mapping = broadcast->dimensions();
      if (!broadcast->has_one_use() && ConstantOf(x) == nullptr &&
          Pick(root->shape().dims(), mapping) != x->shape().dims())
        return false;
      return rewriter.Replace(
          rewriter.Broadcast(SliceAlong(root, rewriter, x, mapping),
                             root->shape().dims(), mapping),
          matched.absorbed());
    }};

// slice(reshape(x)) => reshape(slice(x)), where the reshape only adds
// dimensions
constexpr RuleDefinition kSliceOfReshape = {
    .name = "slice-of-reshape",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, reshape;
      const auto matched =
          Match(root, Op(kSlice, Both(reshape, Sole(Op(kReshape, x)))));
      if (!matched || root->shape().is_empty_array()) return false;
      const std::optional<DimVector> places = PlacesAfterAddingDims(reshape);
      if (!places) return false;
      Instruction* part = SliceAlong(root, rewriter, x, *places);
      return rewriter.Replace(rewriter.Reshape(part, root->shape().dims()),
                              matched.absorbed());
    }};

// slice(transpose(x)) => transpose(slice(x))
constexpr RuleDefinition kSliceOfTranspose = {
    .name = "slice-of-transpose",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, transpose;
      const auto matched =
          Match(root, Op(kSlice, Both(transpose, Sole(Op(kTranspose, x)))));
      if (!matched || root->shape().is_empty_array()) return false;
      const Dims order = transpose->dimensions();
      Instruction* part =
          SliceAlong(root, rewriter, x, InversePermutation(order));
      return rewriter.Replace(rewriter.Transpose(part, order),
                              matched.absorbed());
    }};

// Replaces a slice of a concatenation or a pad by a slice of the one operand
// that holds all its elements, if there is such an operand.
bool SliceOfPiece(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  Instruction* whole = root->operand(0);
  SliceVector slice = TightSlice(root);
  Instruction* piece = analyses.pieces().Find(whole, slice);
  // `Replace` would read all the operands of `whole` again for each slice.
  return piece != nullptr && !IsOpaque(root) &&
         rewriter.ReplaceUnguarded(rewriter.Slice(piece, slice), {whole});
}

// slice(concatenate(..., x, ...)) => slice(x), where it lies within x
constexpr RuleDefinition kSliceOfConcatenate = {
    .name = "slice-of-concatenate",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      return root->operand(0)->is(kConcatenate) &&
             !root->shape().is_empty_array() &&
             SliceOfPiece(root, rewriter, analyses);
    }};

// slice(pad(x, v)) => slice(x) if it lies within x, broadcast(v) if outside
constexpr RuleDefinition kSliceOfPad = {
    .name = "slice-of-pad",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Var v, pad;
      const auto matched =
          Match(root, Op(kSlice, Both(pad, Op(kPad, Any(), v))));
      if (!matched || root->shape().is_empty_array()) return false;
      const SliceVector slice = TightSlice(root);
      for (int64_t i = 0; i < pad->shape().rank(); ++i) {
        const PaddingDim padding = pad->Get(field::kPadding)[i];
        if (slice[i].limit <= padding.low ||
            slice[i].start >= pad->shape().dim(i) - padding.high) {
          return rewriter.Replace(rewriter.Broadcast(v, root->shape().dims()),
                                  matched.absorbed());
        }
      }
      return SliceOfPiece(root, rewriter, analyses);
    }};

}  // namespace

std::vector<Rule> SliceRules() {
  return MakeRules<kWholeSlice, kSliceOfSlice, kSliceOfBroadcast,
                   kSliceOfReshape, kSliceOfTranspose, kSliceOfConcatenate,
                   kSliceOfPad>();
}

}  // namespace hlopipe::algebraic
