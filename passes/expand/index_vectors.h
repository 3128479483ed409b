// What gather and scatter share: a batch of index vectors, each of which gives
// the start of a window in the operand.

#ifndef HLOPIPE_PASSES_EXPAND_INDEX_VECTORS_H_
#define HLOPIPE_PASSES_EXPAND_INDEX_VECTORS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/gather_scatter.h"
#include "passes/expand/index.h"

namespace hlopipe {

// Integers as s32 or s64. One that does not fit keeps its sign, and stays out
// of range for any array that the type suits.
XlaOp Saturated(XlaOp integers, ElementType type);

class IndexVectors {
 public:
  IndexVectors(XlaOp indices, GatherScatterView view);

  const GatherScatterRoles& roles() const { return roles_; }
  // The sizes of a window, in all dimensions of the operand.
  Dims window() const { return window_; }
  // The sizes of the indices' dimensions but for the vectors'.
  Dims batch_dims() const { return batch_dims_; }
  int64_t count() const { return CheckedElementCount(batch_dims_); }
  // It can number the elements of the operand, and those of the stack.
  ElementType type() const { return matrix_.type(); }

  // These give a vector with an element for each index vector.

  // The starts in dimension `roles().indexed[i]`.
  XlaOp Entries(size_t i) const;
  // The same, moved as little as it takes for the window to lie inside.
  XlaOp ClampedEntries(size_t i) const;
  // Whether the window lies inside as it is.
  XlaOp Fits() const;

  // For a loop over the windows: all Entries, and from them the start of one
  // window in each dimension of the operand.
  std::vector<XlaOp> AllEntries() const;
  std::vector<Index> StartsOf(Index window, XlaOps all_entries) const;

 private:
  GatherScatterRoles roles_;
  Dims operand_dims_;
  DimVector window_;
  DimVector batch_dims_;
  XlaOp matrix_;  // A row for each vector.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_INDEX_VECTORS_H_
