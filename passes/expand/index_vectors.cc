#include "passes/expand/index_vectors.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

XlaOp Saturated(XlaOp integers, ElementType type) {
  if (!ConvertsExactly(integers.type(), type)) {
    integers =
        Min(integers, IntLike(integers, Literal::Highest(type).GetInt()));
    if (IsSigned(integers.type()))
      integers = Max(integers, IntLike(integers, -1));
  }
  return ConvertElementType(integers, type);
}

IndexVectors::IndexVectors(XlaOp indices, GatherScatterView view)
    : roles_(view.roles()),
      operand_dims_(view.operand_shape().dims()),
      window_(view.WindowSizes()),
      batch_dims_(Pick(indices.dims(), roles_.indices_batch)) {
  const ElementType type =
      IndexTypeFor(std::max(view.operand_shape().element_count(),
                            view.stack_shape().element_count()));
  DimVector order = roles_.indices_batch;
  if (roles_.index_vector < indices.rank())
    order.push_back(roles_.index_vector);
  matrix_ = Reshape(Transpose(Saturated(indices, type), order),
                    {count(), std::ssize(roles_.indexed)});
}

XlaOp IndexVectors::Entries(size_t i) const {
  return ElementAlong(matrix_, 1, i);
}

XlaOp IndexVectors::ClampedEntries(size_t i) const {
  const int64_t dim = roles_.indexed[i];
  const XlaOp entries = Max(Entries(i), IntLike(matrix_, 0));
  return Min(entries, IntLike(matrix_, operand_dims_[dim] - window_[dim]));
}

XlaOp IndexVectors::Fits() const {
  XlaOp fits = Broadcast(ConstantR0(matrix_.builder(), true), {count()});
  for (size_t i = 0; i < roles_.indexed.size(); ++i) {
    const XlaOp clamped = ClampedEntries(i);
    const XlaOp is_unmoved = Eq(clamped, Entries(i));
    fits = i == 0 ? is_unmoved : fits & is_unmoved;
  }
  return fits;
}

std::vector<XlaOp> IndexVectors::AllEntries() const {
  std::vector<XlaOp> all;
  for (size_t i = 0; i < roles_.indexed.size(); ++i) all.push_back(Entries(i));
  return all;
}

std::vector<Index> IndexVectors::StartsOf(Index window,
                                          XlaOps all_entries) const {
  std::vector<Index> starts(operand_dims_.size());
  for (size_t i = 0; i < roles_.indexed.size(); ++i)
    starts[roles_.indexed[i]] = Index(ElementAlong(all_entries[i], 0, window));
  for (size_t i = 0; i < roles_.operand_batching.size(); ++i) {
    const int64_t dim = roles_.BatchPositionOf(i);
    const int64_t stride = CheckedElementCount(batch_dims().subspan(dim + 1));
    starts[roles_.operand_batching[i]] = window / stride % batch_dims_[dim];
  }
  return starts;
}

}  // namespace hlopipe
