// Gathers, scatters, and reductions of segments. A gather may read anything for
// the padding of its indices; a scatter gets -1 there, which it skips.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::size_rules {
namespace {

using Inputs = std::vector<std::pair<int, XlaOp>>;

XlaOp Skipping(PaddedArray indices) {
  if (IsUnsigned(indices.data.type()))
    indices.data = ConvertElementType(indices.data, ElementType::kS64);
  return Masked(indices, -1);
}

// A variable stays the kernel's own input.
Inputs WithSubject(const DynamicContext& ctx, XlaOp subject, Inputs others) {
  if (!ctx.IsVariable(0)) others.emplace_back(0, subject);
  return others;
}

// Makes the first `count` sizes of both the same.
absl::Status ShareLeading(PaddedArray& a, PaddedArray& b, int64_t count) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes shared,
                           CommonSizes(SizeSpan(a.sizes).subspan(0, count),
                                       SizeSpan(b.sizes).subspan(0, count)));
  for (PaddedArray* x : {&a, &b}) {
    absl::c_copy(shared, x->sizes.begin());
    x->data = Fitted(*x, x->sizes);
  }
  return absl::OkStatus();
}

absl::Status GatherRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  HLOPIPE_ASSIGN_OR_RETURN(PaddedArray x, ctx.InputOrVariable(0));
  PaddedArray indices = ctx.Input(1);
  int64_t batch =
      node.HasAttr("batch_dims") ? node.Attr<int64_t>("batch_dims") : 0;
  if (batch < 0) batch += indices.rank();
  batch = std::clamp<int64_t>(batch, 0, indices.rank());
  HLOPIPE_RETURN_IF_ERROR(ShareLeading(x, indices, batch));
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel(WithSubject(ctx, x.data, {{1, indices.data}})));
  int64_t axis = batch;
  if (node.num_inputs() > 2) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, kernels::AxisInput(node, 2, x.rank()));
  }
  const SizeSpan sizes = x.sizes;
  return ctx.Return(
      {results[0],
       JoinSizes({sizes.first(axis), SizeSpan(indices.sizes).subspan(batch),
                  sizes.subspan(axis + 1)})});
}

// How many dimensions of `subject` each index has a number for.
absl::StatusOr<int64_t> IndexDepth(const PaddedArray& indices, int i,
                                   SizeSpan subject) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(indices, 1, "indices"));
  const Size& depth = indices.sizes.back();
  if (depth.is_dynamic)
    return DynamicContext::RefuseSize(i, indices.sizes, indices.rank() - 1);
  if (depth.bound <= subject.size()) return depth.bound;
  return InvalidArgument("the indices ", ToString(indices.sizes),
                         " are too long for ", ToString(subject));
}

absl::Status GatherNdRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  HLOPIPE_ASSIGN_OR_RETURN(const PaddedArray x, ctx.InputOrVariable(0));
  const PaddedArray indices = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t depth,
                           IndexDepth(indices, 1, x.sizes));
  // An index that is out of range then reads zeros.
  const bool ignores =
      node.HasAttr("bad_indices_policy") &&
      node.Attr<std::string_view>("bad_indices_policy") == "IGNORE";
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel(WithSubject(ctx, ignores ? Masked(x, 0) : x.data,
                                {{1, indices.data}})));
  return ctx.Return(
      {results[0], JoinSizes({SizeSpan(indices.sizes).first(indices.rank() - 1),
                              SizeSpan(x.sizes).subspan(depth)})});
}

absl::Status ReverseSequenceRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  const PaddedArray lengths = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t batch,
      kernels::CanonicalAxis(ctx.node().Attr<int64_t>("batch_dim"), x.rank()));
  HLOPIPE_RETURN_IF_ERROR(
      CommonSizes({x.sizes[batch]}, lengths.sizes).status());
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, x.data}, {1, Fitted(lengths, {x.sizes[batch]})}}));
  return ctx.Return({results[0], x.sizes});
}

// Inputs `i` and `i + 1` for the kernel: indices into an array with the sizes
// `subject`, and updates. Each index is a vector or, for `rows`, a number.
absl::StatusOr<Inputs> ReadUpdates(const DynamicContext& ctx, int i,
                                   SizeSpan subject, bool rows) {
  PaddedArray indices = ctx.Input(i);
  const PaddedArray updates = ctx.Input(i + 1);
  int64_t depth = 1;
  if (!rows) {
    HLOPIPE_ASSIGN_OR_RETURN(depth, IndexDepth(indices, i, subject));
  }
  const SizeSpan counts = SizeSpan(indices.sizes).first(indices.rank() - !rows);
  if (depth == 0 && AnyIsDynamic(counts))
    return Unimplemented("empty indices cannot have a dynamic count");
  if (depth > subject.size())
    return InvalidArgument("what is updated must not be a scalar");
  if (updates.rank() == 0)
    return Inputs{{i, Skipping(indices)}, {i + 1, updates.data}};
  const Sizes sizes = JoinSizes({counts, subject.subspan(depth)});
  HLOPIPE_RETURN_IF_ERROR(CommonSizes(sizes, updates.sizes).status());
  return Inputs{{i, Skipping(indices)}, {i + 1, Fitted(updates, sizes)}};
}

KernelRegistry::SizeRule Scattering(bool rows) {
  return [rows](DynamicContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const PaddedArray x, ctx.InputOrVariable(0));
    HLOPIPE_ASSIGN_OR_RETURN(const Inputs updates,
                             ReadUpdates(ctx, 1, x.sizes, rows));
    HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                             ctx.RunKernel(WithSubject(ctx, x.data, updates)));
    if (ctx.IsVariable(0)) return absl::OkStatus();
    return ctx.Return({results[0], x.sizes});
  };
}

absl::Status ScatterNdRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, SizesInput(ctx, 2, "shape"));
  HLOPIPE_ASSIGN_OR_RETURN(Inputs inputs,
                           ReadUpdates(ctx, 0, sizes, /*rows=*/false));
  inputs.emplace_back(2, BoundsInput(ctx, 2, sizes));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel(inputs));
  return ctx.Return({results[0], sizes});
}

absl::Status SparseToDenseRule(DynamicContext& ctx) {
  const PaddedArray indices = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes,
                           SizesInput(ctx, 1, "output_shape"));
  if (indices.rank() == 2 && indices.sizes[1].is_dynamic)
    return DynamicContext::RefuseSize(0, indices.sizes, 1);
  PaddedArray values = ctx.Input(2);
  if (values.rank() == 1 && indices.rank() > 0) {
    HLOPIPE_RETURN_IF_ERROR(
        CommonSize(values.sizes[0], indices.sizes[0]).status());
    values.data = Fitted(values, {indices.sizes[0]});
  }
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Skipping(indices)},
                                          {1, BoundsInput(ctx, 1, sizes)},
                                          {2, values.data}}));
  return ctx.Return({results[0], sizes});
}

absl::Status InvertPermutationRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 1, "x"));
  const XlaOp places = IndicesLike(x.data, 0, x.data.type());
  return ctx.Return(
      {ScatterRows(places, Skipping(x), places, Combiner::kReplace), x.sizes});
}

absl::Status BincountRule(DynamicContext& ctx) {
  const PaddedArray values = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Size bins, SizeInput(ctx, 1, "size"));
  PaddedArray weights = ctx.Input(2);
  // Without weights, each value counts once.
  const XlaOp are_none = Eq(ProductOf(ctx, weights.sizes).value, 0);
  absl::Status fit = CommonSizes(values.sizes, weights.sizes).status();
  if (fit.ok() && !weights.data.shape().is_empty_array()) {
    weights.data = Select(are_none, 1, Fitted(weights, values.sizes));
  } else if (ctx.ranges().Of(are_none).high > 0) {
    weights.data = Broadcast(IntLike(weights.data, 0), {0});
  } else {
    return fit;
  }
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Skipping(values)},
                                          {1, BoundsInput(ctx, 1, {bins})},
                                          {2, weights.data}}));
  if (results[0].rank() == 1) return ctx.Return({results[0], {bins}});
  return ctx.Return({results[0], {values.sizes[0], bins}});
}

// One more than the greatest of some indices that Skipping has made.
absl::StatusOr<Size> CountFor(const DynamicContext& ctx, XlaOp indices,
                              std::string_view what) {
  const XlaOp greatest = MaxOver(indices, Sequence(indices.rank()));
  return ctx.Bounded(Max(greatest, -1) + 1, what);
}

// The ids are input `i`, after the data and the indices of its rows, if any.
// The number of segments follows; the kernel takes it even if the op does not.
KernelRegistry::SizeRule Segmenting(int i) {
  return [i](DynamicContext& ctx) -> absl::Status {
    const PaddedArray data = ctx.Input(0);
    PaddedArray ids = ctx.Input(i);
    PaddedArray labelled = ctx.Input(i - 1);
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(data, ids.rank(), "data"));
    HLOPIPE_RETURN_IF_ERROR(ShareLeading(labelled, ids, ids.rank()));
    const XlaOp skipping = Skipping(ids);
    HLOPIPE_ASSIGN_OR_RETURN(
        const Size count, i + 1 < ctx.node().num_inputs()
                              ? SizeInput(ctx, i + 1, "num_segments")
                              : CountFor(ctx, skipping, "the last segment id"));
    HLOPIPE_ASSIGN_OR_RETURN(
        const auto results,
        ctx.RunKernel({{0, data.data},
                       {i - 1, labelled.data},
                       {i, skipping},
                       {i + 1, ctx.Fixed(count.bound).value}}));
    return ctx.Return(
        {results[0],
         JoinSizes({{count}, SizeSpan(data.sizes).subspan(ids.rank())})});
  };
}

KernelRegistry::NeedsSizeRule UnlessLastIsConstant() {
  return [](const KernelContext& ctx) {
    return !ctx.TryConstantInput(ctx.num_inputs() - 1);
  };
}

absl::Status SparseSegmentGradRule(DynamicContext& ctx) {
  PaddedArray gradient = ctx.Input(0);
  PaddedArray indices = ctx.Input(1);
  PaddedArray ids = ctx.Input(2);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(gradient, 1, "grad"));
  HLOPIPE_RETURN_IF_ERROR(ShareLeading(indices, ids, ids.rank()));
  HLOPIPE_ASSIGN_OR_RETURN(gradient.sizes[0], SizeInput(ctx, 3, "output_dim0"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, gradient.data},
                     {1, Skipping(indices)},
                     {2, Skipping(ids)},
                     {3, BoundsInput(ctx, 3, {gradient.sizes[0]})}}));
  return ctx.Return({results[0], gradient.sizes});
}

// Each row of the result is the last one that names it.
absl::Status StitchRule(DynamicContext& ctx) {
  XlaBuilder* builder = ctx.builder();
  const int count = ctx.node().num_inputs() / 2;
  std::vector<PaddedArray> indices, data;
  Sizes row;
  for (int i = 0; i < count; ++i) {
    const int64_t rank = indices.emplace_back(ctx.Input(i)).rank();
    data.push_back(ctx.Input(count + i));
    HLOPIPE_RETURN_IF_ERROR(ShareLeading(indices[i], data[i], rank));
    const SizeSpan own = SizeSpan(data[i].sizes).subspan(rank);
    HLOPIPE_ASSIGN_OR_RETURN(row, CommonSizes(i == 0 ? own : row, own));
  }
  std::vector<XlaOp> places, rows;
  for (int i = 0; i < count; ++i) {
    const int64_t length = CheckedElementCount(BoundsOf(indices[i].sizes));
    places.push_back(Reshape(Skipping(indices[i]), {length}));
    rows.push_back(Reshape(Fitted(data[i], JoinSizes({indices[i].sizes, row})),
                           JoinDims({{length}, BoundsOf(row)})));
  }
  const XlaOp all = ConcatInDim(builder, places, 0);
  HLOPIPE_ASSIGN_OR_RETURN(const Size size,
                           CountFor(ctx, all, "the greatest index"));
  const XlaOp source = ScatterRows(Broadcast(IntLike(all, -1), {size.bound}),
                                   all, IndicesLike(all, 0), Combiner::kMax);
  const Sizes sizes = JoinSizes({{size}, row});
  return ctx.Return(
      {Select(BroadcastInDim(Ge(source, 0), BoundsOf(sizes), {0}),
              GatherAlong(ConcatInDim(builder, rows, 0), source, 0), 0),
       sizes});
}

}  // namespace

void AddIndexingRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"Gather", "GatherV2", "ResourceGather"}, GatherRule);
  kernels.AddSizeRule({"GatherNd", "ResourceGatherNd"}, GatherNdRule);
  kernels.AddSizeRule({"ReverseSequence"}, ReverseSequenceRule);
  for (const std::string_view op : kernels.Ops()) {
    if (op.starts_with("ResourceScatter") || op.starts_with("Scatter") ||
        op.starts_with("TensorScatter")) {
      const bool rows =
          !op.starts_with("Tensor") && !absl::StrContains(op, "Nd");
      kernels.AddSizeRule({op}, Scattering(rows));
    } else if (op.starts_with("Segment") || op.starts_with("UnsortedSegment")) {
      kernels.AddSizeRule({op}, Segmenting(1), UnlessLastIsConstant());
    } else if (op.starts_with("SparseSegment")) {
      kernels.AddSizeRule(
          {op}, op.ends_with("Grad") ? SparseSegmentGradRule : Segmenting(2),
          UnlessLastIsConstant());
    }
  }
  kernels.AddSizeRule({"ScatterNd"}, ScatterNdRule, UnlessConstant(2));
  kernels.AddSizeRule({"SparseToDense"}, SparseToDenseRule, UnlessConstant(1));
  kernels.AddSizeRule({"InvertPermutation"}, InvertPermutationRule);
  kernels.AddSizeRule({"Bincount", "DenseBincount"}, BincountRule,
                      UnlessConstant(1));
  kernels.AddSizeRule({"DynamicStitch", "ParallelDynamicStitch"}, StitchRule,
                      [](const KernelContext& ctx) {
                        return UnlessConstant(0, ctx.num_inputs() / 2)(ctx);
                      });
}

}  // namespace hlopipe::size_rules
