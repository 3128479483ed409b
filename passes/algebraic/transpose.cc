// Transposes and reverses.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// transpose(x) => reshape(x), where only dimensions of size 1 move
bool TransposeToReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* x = root->operand(0);
  int64_t last = -1;
  for (int64_t dim : root->dimensions()) {
    if (x->shape().dim(dim) == 1) continue;
    if (dim < last) return false;
    last = dim;
  }
  return rewriter.Replace(rewriter.Reshape(x, root->shape().dims()));
}

// transpose(transpose(x)) => transpose(x)
bool TransposeOfTranspose(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  return inner->is(kTranspose) &&
         rewriter.Replace(
             rewriter.Transpose(inner->operand(0),
                                Pick(inner->dimensions(), root->dimensions())),
             {inner});
}

// transpose(broadcast(x)) => broadcast(x), or else broadcast(transpose(x))
bool TransposeOfBroadcast(Instruction* root, Rewriter& rewriter) {
  Instruction* broadcast = root->operand(0);
  if (!broadcast->is(kBroadcast)) return false;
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
  Instruction* x = rewriter.Transpose(broadcast->operand(0), permutation);
  return rewriter.Replace(rewriter.Broadcast(x, root->shape().dims(), mapping),
                          {broadcast});
}

// transpose(reshape(x)) => reshape(transpose(x)), where the reshape only adds
// dimensions
bool TransposeOfReshape(Instruction* root, Rewriter& rewriter) {
  Instruction* reshape = root->operand(0);
  const std::optional<DimVector> places = PlacesAfterAddingDims(reshape);
  if (!places || !reshape->has_one_use()) return false;
  DimVector permutation;
  for (int64_t dim : root->dimensions()) {
    const int64_t source = PositionOf(*places, dim);
    if (source >= 0) permutation.push_back(source);
  }
  Instruction* x = rewriter.Transpose(reshape->operand(0), permutation);
  return rewriter.Replace(rewriter.Reshape(x, root->shape().dims()), {reshape});
}

// reverse(x) => x, where no dimension has two elements to swap
bool IdentityReverse(Instruction* root, Rewriter& rewriter) {
  const auto is_short = [&](int64_t dim) {
    return root->shape().dim(dim) <= 1;
  };
  return absl::c_all_of(root->dimensions(), is_short) &&
         rewriter.Replace(root->operand(0));
}

// reverse(reverse(x)) => reverse(x), in the dimensions that just one names
bool ReverseOfReverse(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(kReverse)) return false;
  DimVector dims;
  for (int64_t dim = 0; dim < root->shape().rank(); ++dim) {
    if (absl::c_linear_search(root->dimensions(), dim) !=
        absl::c_linear_search(inner->dimensions(), dim))
      dims.push_back(dim);
  }
  return rewriter.Replace(rewriter.Reverse(inner->operand(0), dims), {inner});
}

}  // namespace

std::vector<Rule> TransposeRules() {
  return {
      {"transpose-of-transpose", {kTranspose}, TransposeOfTranspose},
      {"transpose-to-reshape", {kTranspose}, TransposeToReshape},
      {"transpose-of-broadcast", {kTranspose}, TransposeOfBroadcast},
      {"transpose-of-reshape", {kTranspose}, TransposeOfReshape},
      {"identity-reverse", {kReverse}, IdentityReverse},
      {"reverse-of-reverse", {kReverse}, ReverseOfReverse},
  };
}

}  // namespace hlopipe::algebraic
