// Ops that reduce the rows of an array that have the same segment id.

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

struct Segments {
  XlaOp ids;
  int64_t count = 0;
};

// The ids are input `i`. Unless the number of segments follows, the last id
// tells it. Where that is not known, the size rule adds its bound as an input.
absl::StatusOr<Segments> ReadSegments(const KernelContext& ctx, int i) {
  const XlaOp ids = ctx.Input(i);
  if (i + 1 < ctx.num_inputs()) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t count, ctx.ConstantInt(i + 1));
    if (count < 0)
      return InvalidArgument("num_segments must not be negative, but is ",
                             count);
    return Segments{ids, count};
  }
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ids, 1, "segment_ids"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector values, ctx.ConstantInts(i));
  if (values.empty()) return Segments{ids, 0};
  if (!absl::c_is_sorted(values) || values.front() < 0 ||
      values.back() >= kMaxElementCount)
    return InvalidArgument("segment_ids must be sorted and in range");
  return Segments{ids, values.back() + 1};
}

// What an empty segment gives. TensorFlow's extremes are finite.
XlaOp Identity(XlaOp like, Combiner combiner) {
  if (combiner == Combiner::kAdd) return IntLike(like, 0);
  if (combiner == Combiner::kMultiply) return IntLike(like, 1);
  return combiner == Combiner::kMax ? LowestFinite(like) : HighestFinite(like);
}

absl::StatusOr<XlaOp> ReduceSegmentsFrom(XlaOp initial, XlaOp data,
                                         const Segments& segments,
                                         Combiner combiner) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(data, segments.ids.rank(), "data"));
  const DimVector dims =
      JoinDims({{segments.count}, data.dims().subspan(segments.ids.rank())});
  return ScatterRows(Broadcast(initial, dims), segments.ids, data, combiner);
}

absl::StatusOr<XlaOp> ReduceSegments(XlaOp data, const Segments& segments,
                                     Combiner combiner) {
  if (combiner == Combiner::kAdd) data = Widen(data);
  return ReduceSegmentsFrom(Identity(data, combiner), data, segments, combiner);
}

// How many rows each segment has.
absl::StatusOr<XlaOp> Sizes(const Segments& segments) {
  const XlaOp one = One(segments.ids.builder(), ElementType::kS32);
  return ReduceSegments(Broadcast(one, segments.ids.dims()), segments,
                        Combiner::kAdd);
}

using SegmentFunction =
    std::function<absl::StatusOr<XlaOp>(XlaOp data, const Segments&)>;

SegmentFunction Reduction(Combiner combiner) {
  return [combiner](XlaOp data, const Segments& segments) {
    return ReduceSegments(data, segments, combiner);
  };
}

// The oldest minimum and maximum keep infinities, and give zero for an empty
// segment.
SegmentFunction ExtremeOrZero(Combiner combiner) {
  return [combiner](XlaOp data,
                    const Segments& segments) -> absl::StatusOr<XlaOp> {
    const XlaOp initial = (combiner == Combiner::kMax ? MinValue : MaxValue)(
        data.builder(), data.type());
    HLOPIPE_ASSIGN_OR_RETURN(
        const XlaOp reduced,
        ReduceSegmentsFrom(initial, data, segments, combiner));
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp sizes, Sizes(segments));
    return Select(BroadcastInDim(Gt(sizes, 0), reduced.dims(), {0}), reduced,
                  0);
  };
}

absl::StatusOr<XlaOp> DividedBySizes(XlaOp sum, const Segments& segments,
                                     bool by_root) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp sizes, Sizes(segments));
  const XlaOp size = ConvertElementType(Max(sizes, 1), sum.type());
  return Div(sum, by_root ? Sqrt(size) : size, {0});
}

// The sum, divided by the size of the segment or by its root.
SegmentFunction Average(bool by_root) {
  return
      [by_root](XlaOp data, const Segments& segments) -> absl::StatusOr<XlaOp> {
        HLOPIPE_ASSIGN_OR_RETURN(
            const XlaOp sum, ReduceSegments(data, segments, Combiner::kAdd));
        return DividedBySizes(sum, segments, by_root);
      };
}

Kernel Dense(SegmentFunction function) {
  return [function = std::move(function)](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Segments segments, ReadSegments(ctx, 1));
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp result,
                             function(ctx.Input(0), segments));
    return ReturnRounded(ctx, result);
  };
}

// Input 1 picks the rows.
Kernel Sparse(SegmentFunction function) {
  return [function = std::move(function)](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Segments segments, ReadSegments(ctx, 2));
    const XlaOp rows = GatherAlong(ctx.Input(0), ctx.Input(1), 0);
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp result, function(rows, segments));
    return ReturnRounded(ctx, result);
  };
}

// Each row that was picked gets its segment's gradient, divided as in the sum
// or the average.
Kernel SparseGradient(std::optional<bool> by_root) {
  return [by_root](KernelContext& ctx) -> absl::Status {
    XlaOp gradient = Widen(ctx.Input(0));
    const XlaOp ids = ctx.Input(2);
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(gradient, 1, "grad"));
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(ids, 1, "segment_ids"));
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t rows, ctx.ConstantInt(3));
    if (by_root) {
      HLOPIPE_ASSIGN_OR_RETURN(
          gradient, DividedBySizes(gradient, {ids, gradient.dim(0)}, *by_root));
    }
    const XlaOp picked = GatherAlong(gradient, ids, 0);
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    HLOPIPE_ASSIGN_OR_RETURN(
        const XlaOp result,
        ReduceSegments(picked, {ctx.Input(1), rows}, Combiner::kAdd));
    return ReturnRounded(ctx, result);
  };
}

}  // namespace

void AddSegmentKernels(KernelRegistry& kernels) {
  using enum Combiner;
  kernels.Add("SegmentMax", Dense(ExtremeOrZero(kMax)));
  kernels.Add("SegmentMaxV2", Dense(Reduction(kMax)));
  kernels.Add("SegmentMean", Dense(Average(/*by_root=*/false)));
  kernels.Add("SegmentMin", Dense(ExtremeOrZero(kMin)));
  kernels.Add("SegmentMinV2", Dense(Reduction(kMin)));
  kernels.Add("SegmentProd", Dense(Reduction(kMultiply)));
  kernels.Add("SegmentProdV2", Dense(Reduction(kMultiply)));
  kernels.Add("SegmentSum", Dense(Reduction(kAdd)));
  kernels.Add("SegmentSumV2", Dense(Reduction(kAdd)));
  for (const char* version : {"", "WithNumSegments"}) {
    kernels.Add(absl::StrCat("SparseSegmentMean", version),
                Sparse(Average(/*by_root=*/false)));
    kernels.Add(absl::StrCat("SparseSegmentSqrtN", version),
                Sparse(Average(/*by_root=*/true)));
    kernels.Add(absl::StrCat("SparseSegmentSum", version),
                Sparse(Reduction(kAdd)));
  }
  kernels.Add("SparseSegmentMeanGrad", SparseGradient(/*by_root=*/false));
  kernels.Add("SparseSegmentSqrtNGrad", SparseGradient(/*by_root=*/true));
  kernels.Add("SparseSegmentSumGrad", SparseGradient(std::nullopt));
  kernels.Add("UnsortedSegmentMax", Dense(Reduction(kMax)));
  kernels.Add("UnsortedSegmentMin", Dense(Reduction(kMin)));
  kernels.Add("UnsortedSegmentProd", Dense(Reduction(kMultiply)));
  kernels.Add("UnsortedSegmentSum", Dense(Reduction(kAdd)));
}

}  // namespace hlopipe::kernels
