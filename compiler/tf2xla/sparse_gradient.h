// The gradient of a gather is sparse: some rows, their indices, and the shape
// of the whole. That of a TF1 `cond` has a Merge for each of the three, and its
// branches seldom give equally many rows.

#ifndef HLOPIPE_COMPILER_TF2XLA_SPARSE_GRADIENT_H_
#define HLOPIPE_COMPILER_TF2XLA_SPARSE_GRADIENT_H_

#include <vector>

#include "absl/types/span.h"
#include "compiler/tf2xla/body.h"

namespace hlopipe::internal {

// Whether TensorFlow made the node as a Merge of a sparse gradient's part.
bool MergesSparseGradient(const BodyNode& node);

// By node: whether all that its first output leads to is rows being added up by
// their indices, which skips those with the index -1. `order` has each node
// after its inputs, but for back edges.
std::vector<bool> FindSummedRows(const Body& body, absl::Span<const int> order);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_SPARSE_GRADIENT_H_
