// Ops that write to an array at the places that another gives.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// Input 2. To TensorFlow's minimum and maximum, a NaN there is no update.
XlaOp Updates(const KernelContext& ctx, Combiner combiner) {
  const XlaOp updates = ctx.Input(2);
  const bool is_min = combiner == Combiner::kMin;
  if (!IsFloat(updates.type()) || (!is_min && combiner != Combiner::kMax))
    return updates;
  return Select(IsNan(updates), is_min ? kInfinity : -kInfinity, updates);
}

// For ops whose inputs are what they update, the indices and the updates.
SubjectFunction Rows(Combiner combiner) {
  return [combiner](const KernelContext& ctx, XlaOp x) {
    return ScatterRows(x, ctx.Input(1), Updates(ctx, combiner), combiner);
  };
}

SubjectFunction Slices(Combiner combiner) {
  return [combiner](const KernelContext& ctx, XlaOp x) {
    return ScatterNd(x, ctx.Input(1), Updates(ctx, combiner), combiner);
  };
}

// The Inplace ops take their indices modulo the number of rows.
SubjectFunction WrappedRows(Combiner combiner) {
  return [combiner](const KernelContext& ctx,
                    XlaOp x) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "what is updated"));
    const XlaOp rows = IntLike(ctx.Input(1), std::max<int64_t>(x.dim(0), 1));
    return ScatterRows(x, (ctx.Input(1) % rows + rows) % rows, ctx.Input(2),
                       combiner);
  };
}

absl::StatusOr<XlaOp> ScatteredIntoZeros(const KernelContext& ctx,
                                         XlaOp indices) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, SizesInput(ctx, 2, "shape"));
  const XlaOp updates = ctx.Input(1);
  return ScatterNd(Broadcast(IntLike(updates, 0), dims), indices, updates,
                   Combiner::kAdd);
}

absl::StatusOr<XlaOp> Densified(const KernelContext& ctx, XlaOp indices) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims,
                           SizesInput(ctx, 1, "output_shape"));
  if (indices.rank() < 2)
    indices = Reshape(indices, {indices.shape().element_count(), 1});
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(
      indices, {indices.dim(0), std::ssize(dims)}, "sparse_indices"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(3), 0, "default_value"));
  return ScatterNd(Broadcast(ctx.Input(3), dims), indices, ctx.Input(2),
                   Combiner::kReplace);
}

absl::StatusOr<XlaOp> Inverted(const KernelContext& ctx, XlaOp permutation) {
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(permutation, 1, "x"));
  if (!ctx.TryConstantInput(0)) {
    const XlaOp places = IndicesLike(permutation, 0, permutation.type());
    return ScatterRows(places, permutation, places, Combiner::kReplace);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector order, ctx.ConstantInts(0));
  if (!IsPermutation(order)) return InvalidArgument("x is not a permutation");
  return IntVector(ctx.builder(), permutation.type(),
                   InversePermutation(order));
}

// HLO leaves the order of updates open, so all but the last for each row get an
// index that is skipped.
void KeepLastOfEach(DimVector& rows) {
  absl::flat_hash_set<int64_t> seen;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (!seen.insert(*row).second) *row = -1;
  }
}

absl::Status LowerDynamicStitch(KernelContext& ctx) {
  const int count = ctx.num_inputs() / 2;
  const Dims first = ctx.InputShape(count).dims();
  const Dims row =
      first.subspan(std::min<int64_t>(ctx.InputShape(0).rank(), first.size()));
  DimVector rows;
  std::vector<XlaOp> parts;
  for (int i = 0; i < count; ++i) {
    const XlaOp data = ctx.Input(count + i);
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(data, JoinDims({ctx.InputShape(i).dims(), row}),
                   absl::StrCat("data[", i, "]")));
    HLOPIPE_ASSIGN_OR_RETURN(const DimVector indices, ctx.ConstantInts(i));
    rows.insert(rows.end(), indices.begin(), indices.end());
    parts.push_back(Reshape(data, JoinDims({{std::ssize(indices)}, row})));
  }
  const XlaOp all = ConcatInDim(ctx.builder(), parts, 0);
  if (rows == Sequence(rows.size())) return ctx.Return(all);
  const auto [least, most] = absl::c_minmax_element(rows);
  if (*least < 0) return InvalidArgument("index ", *least, " is negative");
  const XlaOp zeros = Broadcast(IntLike(all, 0), JoinDims({{*most + 1}, row}));
  KeepLastOfEach(rows);
  return ctx.Return(
      ScatterRows(zeros, IntVector(ctx.builder(), ElementType::kS32, rows), all,
                  Combiner::kReplace));
}

// Of a matrix, DenseBincount counts each row apart.
absl::StatusOr<XlaOp> Counted(const KernelContext& ctx, XlaOp values) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t bins, ctx.ConstantInt(1));
  if (bins < 0)
    return InvalidArgument("size must not be negative, but is ", bins);
  const bool dense = ctx.op() == "DenseBincount";
  if (dense && values.rank() > 2) return ExpectRank(values, 2, "input");
  const bool binary = dense && ctx.Attr<bool>("binary_output");
  XlaOp weights = ctx.Input(2);
  if (binary || weights.shape().is_empty_array()) weights = IntLike(weights, 1);
  const Combiner combiner = binary ? Combiner::kMax : Combiner::kAdd;
  const XlaOp zero = IntLike(weights, 0);
  if (!dense || values.rank() < 2)
    return ScatterRows(Broadcast(zero, {bins}), values, weights, combiner);
  const XlaOp places =
      StackLast({IndicesLike(values, 0, values.type()), values});
  return ScatterNd(Broadcast(zero, {values.dim(0), bins}), places, weights,
                   combiner);
}

}  // namespace

void AddScatterKernels(KernelRegistry& kernels) {
  using enum Combiner;
  kernels.Add("Bincount", OnTensor(Counted));
  kernels.Add("DenseBincount", OnTensor(Counted));
  kernels.Add("DynamicStitch", LowerDynamicStitch);
  kernels.Add("InplaceAdd", OnTensor(WrappedRows(kAdd)));
  kernels.Add("InplaceSub", OnTensor(WrappedRows(kSubtract)));
  kernels.Add("InplaceUpdate", OnTensor(WrappedRows(kReplace)));
  kernels.Add("InvertPermutation", OnTensor(Inverted));
  kernels.Add("ParallelDynamicStitch", LowerDynamicStitch);
  kernels.Add("ResourceScatterAdd", UpdatingVariable(Rows(kAdd)));
  kernels.Add("ResourceScatterDiv", UpdatingVariable(Rows(kDivide)));
  kernels.Add("ResourceScatterMax", UpdatingVariable(Rows(kMax)));
  kernels.Add("ResourceScatterMin", UpdatingVariable(Rows(kMin)));
  kernels.Add("ResourceScatterMul", UpdatingVariable(Rows(kMultiply)));
  kernels.Add("ResourceScatterNdAdd", UpdatingVariable(Slices(kAdd)));
  kernels.Add("ResourceScatterNdMax", UpdatingVariable(Slices(kMax)));
  kernels.Add("ResourceScatterNdMin", UpdatingVariable(Slices(kMin)));
  kernels.Add("ResourceScatterNdSub", UpdatingVariable(Slices(kSubtract)));
  kernels.Add("ResourceScatterNdUpdate", UpdatingVariable(Slices(kReplace)));
  kernels.Add("ResourceScatterSub", UpdatingVariable(Rows(kSubtract)));
  kernels.Add("ResourceScatterUpdate", UpdatingVariable(Rows(kReplace)));
  kernels.Add("ScatterAdd", UpdatingVariable(Rows(kAdd)));
  kernels.Add("ScatterNd", OnTensor(ScatteredIntoZeros));
  kernels.Add("ScatterNdNonAliasingAdd", OnTensor(Slices(kAdd)));
  kernels.Add("ScatterSub", UpdatingVariable(Rows(kSubtract)));
  kernels.Add("ScatterUpdate", UpdatingVariable(Rows(kReplace)));
  kernels.Add("SparseToDense", OnTensor(Densified));
  kernels.Add("TensorScatterAdd", OnTensor(Slices(kAdd)));
  kernels.Add("TensorScatterMax", OnTensor(Slices(kMax)));
  kernels.Add("TensorScatterMin", OnTensor(Slices(kMin)));
  kernels.Add("TensorScatterSub", OnTensor(Slices(kSubtract)));
  kernels.Add("TensorScatterUpdate", OnTensor(Slices(kReplace)));
}

}  // namespace hlopipe::kernels
