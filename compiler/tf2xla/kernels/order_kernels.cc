// Ops that sort elements, or find their rank among others.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerTopK(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t k, ctx.ConstantInt(1));
  if (k < 0 || k > x.dims().back())
    return InvalidArgument("cannot take the top ", k, " of ", x.shape());
  if (k == 0 || x.shape().is_empty_array()) {
    const XlaOp none = SliceInDim(x, 0, k, 1, x.rank() - 1);
    return ctx.Return({none, IndicesLike(none, 0, ctx.OutputType(1))});
  }
  // HLO puts +0 before -0, which tie in TensorFlow.
  const XlaOp top = TopK(WithoutNegativeZero(x), k);
  const XlaOp places = GetTupleElement(top, 1);
  const int64_t last = x.rank() - 1;
  const XlaOp values = IsFloat(x.type())
                           ? GatherAlong(x, places, last, /*batch_dims=*/last)
                           : GetTupleElement(top, 0);
  return ReturnRounded(ctx, {values, places});
}

// How many of `size` elements an ApproxTopK keeps if it does not go on to the
// top k: what is left on a TPU, whose tiles it halves while the recall allows.
absl::StatusOr<int64_t> CandidateCount(const KernelContext& ctx, int64_t size,
                                       int64_t k) {
  const uint64_t tile = ctx.Input(0).rank() == 1 ? 1024 : 128;
  const double recall = ctx.Attr<float>("recall_target");
  const auto given = ctx.Attr<int64_t>("reduction_input_size_override");
  if (!(recall > 0 && recall <= 1) || (given >= 0 && given < size)) {
    return InvalidArgument(
        "recall_target or reduction_input_size_override is out of range");
  }
  if (size <= tile) return size;
  if (k <= 1) return tile;
  const double whole = std::max(given, size);
  const double wanted = recall == 1 ? whole : (1.0 - k) / std::log(recall);
  const double windows = std::clamp<double>(std::floor(wanted), tile, whole);
  const uint64_t most = std::bit_floor(static_cast<uint64_t>(whole / windows));
  if (most == 1) return size;
  const uint64_t span = tile * std::min(most, std::bit_ceil(size / tile));
  return std::min<int64_t>(size, (size + span - 1) / span * tile);
}

// It is exact, and so meets any recall target.
absl::Status LowerApproxTopK(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      CanonicalAxis(ctx.Attr<int64_t>("reduction_dimension"), x.rank()));
  int64_t k = ctx.Attr<int64_t>("k");
  if (k > x.dim(axis))
    return InvalidArgument("cannot take the top ", k, " of ", x.shape());
  if (!ctx.Attr<bool>("aggregate_to_topk")) {
    HLOPIPE_ASSIGN_OR_RETURN(k, CandidateCount(ctx, x.dim(axis), k));
  }
  if (k == 0 || x.shape().is_empty_array()) {
    const XlaOp none = SliceInDim(x, 0, k, 1, axis);
    return ctx.Return({none, IndicesLike(none, 0)});
  }
  DimVector swap = Sequence(x.rank());
  std::swap(swap[axis], swap.back());
  const XlaOp top = TopK(Transpose(x, swap), k, ctx.Attr<bool>("is_max_k"));
  return ctx.Return({Transpose(GetTupleElement(top, 0), swap),
                     Transpose(GetTupleElement(top, 1), swap)});
}

// False for a target out of range, and for a row that is not all finite.
absl::Status LowerInTopK(KernelContext& ctx) {
  const XlaOp predictions = ctx.Input(0);
  const XlaOp targets = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(predictions, 2, "predictions"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(targets, {predictions.dim(0)}, "targets"));
  const XlaOp k = ctx.num_inputs() > 2
                      ? ctx.Input(2)
                      : IntLike(targets, ctx.Attr<int64_t>("k"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(k, 0, "k"));
  const XlaOp valid =
      Ge(targets, 0) & Lt(targets, IntLike(targets, predictions.dim(1)));
  if (predictions.shape().is_empty_array()) return ctx.Return(valid);
  const XlaOp own = GatherAlong(predictions, targets, 1, /*batch_dims=*/1);
  const XlaOp better =
      SumOver(ConvertElementType(Gt(predictions, own, {0}), k.type()), {1});
  return ctx.Return(valid & MinOver(IsFinite(predictions), {1}) &
                    Lt(better, k));
}

absl::Status LowerSort(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(ctx.Input(0), 1, "what is sorted"));
  const XlaOp sorted = SortByKeys(ctx.Inputs());
  if (ctx.num_inputs() == 1) return ctx.Return(sorted);
  return ctx.Return({GetTupleElement(sorted, 0), GetTupleElement(sorted, 1)});
}

absl::Status LowerNthElement(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t n, ctx.ConstantInt(1));
  const int64_t size = x.dims().back();
  if (n < 0 || n >= size)
    return InvalidArgument("the rows of ", x.shape(), " have no element ", n);
  return ctx.Return(SliceAt(SortByKeys({x}), x.rank() - 1,
                            ctx.Attr<bool>("reverse") ? size - 1 - n : n));
}

Kernel Searching(TieBreak ties) {
  return [ties](KernelContext& ctx) -> absl::Status {
    return ctx.Return(
        SearchSorted(ctx.Input(0), ctx.Input(1), ties, ctx.OutputType()));
  };
}

}  // namespace

void AddOrderKernels(KernelRegistry& kernels) {
  kernels.Add("ApproxTopK", LowerApproxTopK);
  kernels.Add("InTopK", LowerInTopK);
  kernels.Add("InTopKV2", LowerInTopK);
  kernels.Add("LowerBound", Searching(TieBreak::kBeforeEqual));
  kernels.Add("NthElement", LowerNthElement);
  kernels.Add("TopKV2", LowerTopK);
  kernels.Add("UpperBound", Searching(TieBreak::kAfterEqual));
  kernels.Add("XlaKeyValueSort", LowerSort);
  kernels.Add("XlaSort", LowerSort);
}

}  // namespace hlopipe::kernels
