#include "hlo/decompose/indexing.h"

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

// HLO cannot gather from an empty array, not even nothing.
absl::StatusOr<XlaOp> GatherFromEmpty(XlaOp x, Dims result_dims) {
  if (CheckedElementCount(result_dims) != 0)
    return InvalidArgument("cannot gather elements from ", x.shape());
  return Broadcast(IntLike(x, 0), result_dims);
}

absl::StatusOr<int64_t> IndexDepth(XlaOp x, XlaOp indices) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(indices, 1, "indices"));
  if (indices.dims().back() <= x.rank()) return indices.dims().back();
  return InvalidArgument("the indices ", indices.shape(), " are too long for ",
                         x.shape());
}

XlaComputation Combine(XlaBuilder* builder, ElementType type,
                       Combiner combiner) {
  switch (combiner) {
    case Combiner::kAdd:
      return CreateScalarAddComputation(type, builder);
    case Combiner::kSubtract:
      return builder->ScalarComputation(
          type == ElementType::kPred ? Opcode::kXor : Opcode::kSubtract, type);
    case Combiner::kMultiply:
      return CreateScalarMultiplyComputation(type, builder);
    case Combiner::kDivide:
      return builder->ScalarComputation(Opcode::kDivide, type);
    case Combiner::kMin:
      return CreateScalarMinComputation(type, builder);
    case Combiner::kMax:
      return CreateScalarMaxComputation(type, builder);
    case Combiner::kReplace:
      break;
  }
  const Shape scalar = builder->MakeShape(type);
  return BuildComputation(builder, "replace", {scalar, scalar},
                          [](XlaOps p, XlaBuilder*) { return p[1]; });
}

// The first `index_rank` dimensions of `indices` count the updates, and each
// index has `depth` parts.
absl::StatusOr<XlaOp> ScatterSlices(XlaOp x, XlaOp indices, XlaOp updates,
                                    int64_t index_rank, int64_t depth,
                                    Combiner combiner) {
  const DimVector dims =
      JoinDims({indices.dims().first(index_rank), x.dims().subspan(depth)});
  if (updates.rank() == 0) updates = Broadcast(updates, dims);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(updates, dims, "updates"));
  if (x.shape().is_empty_array() || updates.shape().is_empty_array()) return x;
  return Scatter(x, indices, updates, Combine(x.builder(), x.type(), combiner),
                 {.update_window_dims = Sequence(x.rank() - depth, index_rank),
                  .inserted_window_dims = Sequence(depth),
                  .scatter_dims_to_operand_dims = Sequence(depth),
                  .index_vector_dim = index_rank});
}

absl::StatusOr<XlaOp> GatherSlices(XlaOp x, XlaOp indices, int64_t axis,
                                   int64_t batch_dims) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDimension(x, axis));
  if (batch_dims < 0 || batch_dims > axis || batch_dims > indices.rank() ||
      x.dims().first(batch_dims) != indices.dims().first(batch_dims)) {
    return InvalidArgument(x.shape(), " and the indices ", indices.shape(),
                           " do not share ", batch_dims,
                           " batch dimensions before axis ", axis);
  }
  const Dims picked = indices.dims().subspan(batch_dims);
  const Dims after = x.dims().subspan(axis + 1);
  if (x.shape().is_empty_array())
    return GatherFromEmpty(x, JoinDims({x.dims().first(axis), picked, after}));
  const DimVector slice_sizes =
      JoinDims({DimVector(batch_dims, 1),
                x.dims().subspan(batch_dims, axis - batch_dims),
                {1},
                after});
  return Gather(
      x, indices,
      {.offset_dims = JoinDims({Sequence(axis - batch_dims, batch_dims),
                                Sequence(after.size(), axis + picked.size())}),
       .collapsed_slice_dims = {axis},
       .start_index_map = {axis},
       .index_vector_dim = indices.rank(),
       .operand_batching_dims = Sequence(batch_dims),
       .start_indices_batching_dims = Sequence(batch_dims)},
      slice_sizes);
}

absl::StatusOr<XlaOp> GatherByVectors(XlaOp x, XlaOp indices) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t depth, IndexDepth(x, indices));
  const Dims picked = indices.dims().first(indices.rank() - 1);
  const Dims slice = x.dims().subspan(depth);
  if (depth == 0) return Broadcast(x, picked);
  if (x.shape().is_empty_array())
    return GatherFromEmpty(x, JoinDims({picked, slice}));
  return Gather(x, indices,
                {.offset_dims = Sequence(slice.size(), picked.size()),
                 .collapsed_slice_dims = Sequence(depth),
                 .start_index_map = Sequence(depth),
                 .index_vector_dim = indices.rank() - 1},
                JoinDims({DimVector(depth, 1), slice}));
}

}  // namespace

XlaOp GatherAlong(XlaOp x, XlaOp indices, int64_t axis, int64_t batch_dims) {
  return WithBuilder({x, indices}, [&](XlaBuilder&) {
    return GatherSlices(x, indices, axis, batch_dims);
  });
}

XlaOp GatherNd(XlaOp x, XlaOp indices) {
  return WithBuilder({x, indices},
                     [&](XlaBuilder&) { return GatherByVectors(x, indices); });
}

XlaOp ScatterRows(XlaOp x, XlaOp indices, XlaOp updates, Combiner combiner) {
  return WithBuilder(
      {x, indices, updates}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "what is updated"));
        return ScatterSlices(x, indices, updates, indices.rank(), 1, combiner);
      });
}

XlaOp ScatterNd(XlaOp x, XlaOp indices, XlaOp updates, Combiner combiner) {
  return WithBuilder(
      {x, indices, updates}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_ASSIGN_OR_RETURN(const int64_t depth, IndexDepth(x, indices));
        return ScatterSlices(x, indices, updates, indices.rank() - 1, depth,
                             combiner);
      });
}

}  // namespace hlopipe
