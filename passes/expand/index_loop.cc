#include "passes/expand/index_loop.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"

namespace hlopipe {

IndexLoop::IndexLoop(XlaOp indices, GatherScatterView view)
    : indices_(indices),
      roles_(view.roles()),
      operand_rank_(view.operand_shape().rank()),
      batch_dims_(Pick(indices.dims(), roles_.indices_batch)) {
  const auto fits = [](int64_t size) {
    return size <= std::numeric_limits<int32_t>::max();
  };
  const bool narrow = ConvertsExactly(indices.type(), ElementType::kS32) &&
                      fits(trips()) &&
                      absl::c_all_of(view.operand_shape().dims(), fits);
  index_type_ = narrow ? ElementType::kS32 : ElementType::kS64;
}

// A row for each vector.
XlaOp IndexLoop::IndexMatrix() const {
  XlaOp indices = indices_;
  // An index that is too large must not turn into a negative one.
  if (indices.type() == ElementType::kU64)
    indices =
        Min(indices, IntLike(indices, std::numeric_limits<int64_t>::max()));
  DimVector order = roles_.indices_batch;
  if (roles_.index_vector < indices_.rank())
    order.push_back(roles_.index_vector);
  return Reshape(Transpose(ConvertElementType(indices, index_type_), order),
                 {trips(), std::ssize(roles_.indexed)});
}

std::vector<XlaOp> IndexLoop::Starts(XlaOp matrix, XlaOp iteration) const {
  const auto index = [&](int64_t value) { return IntLike(iteration, value); };
  std::vector<XlaOp> starts(operand_rank_, index(0));
  for (size_t i = 0; i < roles_.indexed.size(); ++i) {
    starts[roles_.indexed[i]] =
        Reshape(DynamicSlice(matrix, {iteration, index(i)}, {1, 1}), {});
  }
  for (size_t i = 0; i < roles_.operand_batching.size(); ++i) {
    const int64_t dim = roles_.BatchPositionOf(i);
    const int64_t stride = CheckedElementCount(batch_dims().subspan(dim + 1));
    starts[roles_.operand_batching[i]] =
        iteration / index(stride) % index(batch_dims_[dim]);
  }
  return starts;
}

std::vector<XlaOp> IndexLoop::Run(XlaOps state, Step step) const {
  // The loop carries the matrix in front of the caller's state.
  const auto carried = [](XlaOp matrix, XlaOps rest) {
    std::vector<XlaOp> values = {matrix};
    values.insert(values.end(), rest.begin(), rest.end());
    return values;
  };
  std::vector<XlaOp> results = ForEachIndex(
      trips(), index_type_,
      [&](XlaOp iteration, XlaOps values, XlaBuilder*) {
        return carried(values[0], step(iteration, Starts(values[0], iteration),
                                       values.subspan(1)));
      },
      carried(IndexMatrix(), state), "index", indices_.builder());
  results.erase(results.begin());
  return results;
}

}  // namespace hlopipe
