// Ops that read an array at the places that another gives.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::StatusOr<int64_t> BatchDims(const KernelContext& ctx) {
  const int64_t given =
      ctx.HasAttr("batch_dims") ? ctx.Attr<int64_t>("batch_dims") : 0;
  const int64_t rank = ctx.InputShape(1).rank();
  if (given < -rank || given > rank) {
    return InvalidArgument("batch_dims ", given,
                           " is out of range for the indices ",
                           ctx.InputShape(1));
  }
  return given < 0 ? given + rank : given;
}

absl::StatusOr<XlaOp> Gathered(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t batch_dims, BatchDims(ctx));
  int64_t axis = batch_dims;
  if (ctx.num_inputs() > 2) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, AxisInput(ctx, 2, x.rank()));
  }
  return GatherAlong(x, ctx.Input(1), axis, batch_dims);
}

// For each index in the last dimension, whether it lies inside `x`.
XlaOp AreInside(XlaOp indices, XlaOp x) {
  const XlaOp wide = ConvertElementType(indices, ElementType::kS64);
  const int64_t last = wide.rank() - 1;
  const XlaOp sizes =
      IntVector(x.builder(), ElementType::kS64, x.dims().first(wide.dim(last)));
  return MinOver(Ge(wide, 0) & Lt(wide, sizes, {last}), {last});
}

absl::StatusOr<XlaOp> GatheredNd(const KernelContext& ctx, XlaOp x) {
  const XlaOp indices = ctx.Input(1);
  const XlaOp nearest = GatherNd(x, indices);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  if (!ctx.HasAttr("bad_indices_policy") ||
      ctx.Attr<std::string_view>("bad_indices_policy") != "IGNORE")
    return nearest;
  const XlaOp inside = AreInside(indices, x);
  return Select(BroadcastInDim(inside, nearest.dims(), Sequence(inside.rank())),
                nearest, 0);
}

absl::Status LowerReverseSequence(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const XlaOp lengths = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t batch,
      CanonicalAxis(ctx.Attr<int64_t>("batch_dim"), x.rank()));
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t time,
      CanonicalAxis(ctx.Attr<int64_t>("seq_dim"), x.rank()));
  if (batch == time)
    return InvalidArgument("batch_dim and seq_dim are both ", batch);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(lengths, {x.dim(batch)}, "seq_lengths"));
  if (x.shape().is_empty_array()) return ctx.Return(x);
  // The indices have these two dimensions in the order that `x` has them.
  const int64_t index_batch = batch < time ? 0 : 1;
  const XlaOp ends = BroadcastInDim(
      lengths, Pick(x.dims(), {std::min(batch, time), std::max(batch, time)}),
      {index_batch});
  const XlaOp steps = IndicesLike(ends, 1 - index_batch, ends.type());
  const XlaOp sources =
      Select(Lt(steps, ends), ends - steps - IntLike(ends, 1), steps);
  DimVector slice_sizes(x.dims().begin(), x.dims().end());
  slice_sizes[batch] = slice_sizes[time] = 1;
  return ctx.Return(Gather(x, sources,
                           {.offset_dims = OtherDims(x.rank(), {batch, time}),
                            .collapsed_slice_dims = {time},
                            .start_index_map = {time},
                            .index_vector_dim = 2,
                            .operand_batching_dims = {batch},
                            .start_indices_batching_dims = {index_batch}},
                           slice_sizes));
}

}  // namespace

void AddGatherKernels(KernelRegistry& kernels) {
  kernels.Add("Gather", OnTensor(Gathered));
  kernels.Add("GatherNd", OnTensor(GatheredNd));
  kernels.Add("GatherV2", OnTensor(Gathered));
  kernels.Add("ResourceGather", OnVariable(Gathered));
  kernels.Add("ResourceGatherNd", OnVariable(GatheredNd));
  kernels.Add("ReverseSequence", LowerReverseSequence);
}

}  // namespace hlopipe::kernels
