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

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

using SliceVector = absl::InlinedVector<SliceDim, 6>;

// The root's slice, each limit just past its last element, and each stride that
// is never taken 1. So positions computed from it stay inside the operand.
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

bool IsSliceOf(const Instruction* root, Opcode opcode) {
  return root->operand(0)->is(opcode) && !root->shape().is_empty_array();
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
bool WholeSlice(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  return x->shape().dims() == root->shape().dims() && rewriter.Replace(x);
}

// slice(slice(x)) => slice(x)
bool SliceOfSlice(Instruction* root, Rewriter& rewriter) {
  if (!IsSliceOf(root, kSlice)) return false;
  Instruction* inner = root->operand(0);
  SliceVector slice = TightSlice(root);
  const SliceVector first = TightSlice(inner);
  for (size_t i = 0; i < slice.size(); ++i) {
    const auto [start, limit, stride] = first[i];
    slice[i] = {start + slice[i].start * stride,
                start + (slice[i].limit - 1) * stride + 1,
                slice[i].stride * stride};
  }
  return rewriter.Replace(rewriter.Slice(inner->operand(0), slice), {inner});
}

// slice(broadcast(x)) => broadcast(x), or else broadcast(slice(x))
bool SliceOfBroadcast(Instruction* root, Rewriter& rewriter) {
  if (!IsSliceOf(root, kBroadcast)) return false;
  Instruction* broadcast = root->operand(0);
  const Dims mapping = broadcast->dimensions();
  Instruction* x = broadcast->operand(0);
  if (!broadcast->has_one_use() && ConstantOf(x) == nullptr &&
      Pick(root->shape().dims(), mapping) != x->shape().dims())
    return false;
  return rewriter.Replace(
      rewriter.Broadcast(SliceAlong(root, rewriter, x, mapping),
                         root->shape().dims(), mapping),
      {broadcast});
}

// slice(reshape(x)) => reshape(slice(x)), where the reshape only adds
// dimensions
bool SliceOfReshape(Instruction* root, Rewriter& rewriter) {
  if (!IsSliceOf(root, kReshape)) return false;
  Instruction* reshape = root->operand(0);
  const std::optional<DimVector> places = PlacesAfterAddingDims(reshape);
  if (!places || !reshape->has_one_use()) return false;
  Instruction* x = SliceAlong(root, rewriter, reshape->operand(0), *places);
  return rewriter.Replace(rewriter.Reshape(x, root->shape().dims()), {reshape});
}

// slice(transpose(x)) => transpose(slice(x))
bool SliceOfTranspose(Instruction* root, Rewriter& rewriter) {
  Instruction* transpose = root->operand(0);
  if (!IsSliceOf(root, kTranspose) || !transpose->has_one_use()) return false;
  const Dims order = transpose->dimensions();
  Instruction* x = SliceAlong(root, rewriter, transpose->operand(0),
                              InversePermutation(order));
  return rewriter.Replace(rewriter.Transpose(x, order), {transpose});
}

// slice(concatenate(..., x, ...)), slice(pad(x, v)) => slice(x), within x
bool SliceOfPiece(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  Instruction* whole = root->operand(0);
  SliceVector slice = TightSlice(root);
  Instruction* piece = analyses.pieces().Find(whole, slice);
  // `Replace` would read all the operands of `whole` again for each slice.
  return piece != nullptr && !IsOpaque(root) &&
         rewriter.ReplaceUnguarded(rewriter.Slice(piece, slice), {whole});
}

bool SliceOfConcatenate(Instruction* root, Rewriter& rewriter,
                        Analyses& analyses) {
  return IsSliceOf(root, kConcatenate) &&
         SliceOfPiece(root, rewriter, analyses);
}

// slice(pad(x, v)) => broadcast(v) outside x, and else as above
bool SliceOfPad(Instruction* root, Rewriter& rewriter, Analyses& analyses) {
  if (!IsSliceOf(root, kPad)) return false;
  Instruction* pad = root->operand(0);
  const SliceVector slice = TightSlice(root);
  for (int64_t i = 0; i < pad->shape().rank(); ++i) {
    const PaddingDim padding = pad->Get(field::kPadding)[i];
    if (slice[i].limit <= padding.low ||
        slice[i].start >= pad->shape().dim(i) - padding.high) {
      return rewriter.Replace(
          rewriter.Broadcast(pad->operand(1), root->shape().dims()), {pad});
    }
  }
  return SliceOfPiece(root, rewriter, analyses);
}

}  // namespace

std::vector<Rule> SliceRules() {
  return {
      {"whole-slice", {kSlice}, WholeSlice},
      {"slice-of-slice", {kSlice}, SliceOfSlice},
      {"slice-of-broadcast", {kSlice}, SliceOfBroadcast},
      {"slice-of-reshape", {kSlice}, SliceOfReshape},
      {"slice-of-transpose", {kSlice}, SliceOfTranspose},
      WithAnalyses("slice-of-concatenate", {kSlice}, SliceOfConcatenate),
      WithAnalyses("slice-of-pad", {kSlice}, SliceOfPad),
  };
}

}  // namespace hlopipe::algebraic
