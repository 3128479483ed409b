// The softmax and its losses, biases, and batch normalization.

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_replace.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/size_rules/labels.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"

namespace hlopipe::size_rules {
namespace {

absl::Status SoftmaxRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "the logits"));
  x.data = Masked(x, ScalarLike(x.data, -kInfinity), {x.rank() - 1});
  return RunLabelled(ctx, "*->*", {{0, Pack(x)}});
}

absl::Status CrossEntropyRule(DynamicContext& ctx) {
  PaddedArray logits = ctx.Input(0);
  PaddedArray labels = ctx.Input(1);
  const bool is_sparse = ctx.node().op().starts_with("Sparse");
  Sizes sizes = logits.sizes;
  if (!is_sparse) {
    HLOPIPE_ASSIGN_OR_RETURN(sizes, BroadcastSizes(ctx, sizes, labels.sizes));
  }
  if (sizes.size() != 2) return ExpectRank(logits, 2, "the logits");
  if (is_sparse) {
    HLOPIPE_ASSIGN_OR_RETURN(labels.sizes,
                             CommonSizes({sizes[0]}, labels.sizes));
    sizes[0] = labels.sizes[0];
    logits = {Fitted(logits, sizes), sizes};
    const XlaOp given = Fitted(labels, labels.sizes);
    // A label among the padding is out of range.
    labels.data = Select(
        Lt(given, ConvertElementType(sizes[1].value, given.type())), given, -1);
  } else {
    for (PaddedArray* x : {&logits, &labels})
      *x = {BroadcastTo(Stretched(ctx, *x, sizes), BoundsOf(sizes)), sizes};
    labels.data = Masked(labels, IntLike(labels.data, 0), {1});
  }
  // An infinite logit would make NaN of a dense label's 0.
  const XlaOp never = is_sparse ? ScalarLike(logits.data, -kInfinity)
                                : LowestFinite(logits.data);
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, Masked(logits, never, {1})}, {1, labels.data}}));
  ctx.SetOutput(0, {results[0], {sizes[0]}});
  ctx.SetOutput(1, {results[1], sizes});
  return absl::OkStatus();
}

// Runs the kernel with a pattern in which `x` stands for the dimensions of the
// images, and `c` for their channels.
absl::Status RunOnChannels(const DynamicContext& ctx,
                           std::string_view pattern) {
  HLOPIPE_ASSIGN_OR_RETURN(const bool first,
                           kernels::ChannelsFirst(ctx.node()));
  return RunLabelled(
      ctx, absl::StrReplaceAll(pattern, {{"x", first ? "nc*" : "*c"}}));
}

KernelRegistry::SizeRule OnChannels(std::string_view pattern) {
  return [pattern](DynamicContext& ctx) { return RunOnChannels(ctx, pattern); };
}

// The elements of each channel, over which training takes its statistics.
struct Samples {
  XlaOp Sum(XlaOp data) const {
    return SumOver(Masked({data, sizes}, ScalarLike(data, 0), others), others);
  }

  Sizes sizes;
  int64_t channels;
  DimVector others;
  XlaOp count;  // f32[]
};

absl::StatusOr<Samples> ReadSamples(const DynamicContext& ctx, Sizes sizes) {
  if (sizes.size() < 4)
    return InvalidArgument("the input must have rank 4 or more");
  HLOPIPE_ASSIGN_OR_RETURN(const bool first,
                           kernels::ChannelsFirst(ctx.node()));
  const int64_t channels = first ? 1 : sizes.size() - 1;
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.node().Input(2), 1, "input 2"));
  HLOPIPE_ASSIGN_OR_RETURN(
      sizes[channels],
      CommonSize(sizes[channels], ctx.Fixed(ctx.node().Input(2).dim(0))));
  Sizes others = sizes;
  others.erase(others.begin() + channels);
  return Samples{
      sizes, channels, OtherDims(sizes.size(), {channels}),
      ConvertElementType(ProductOf(ctx, others).value, ElementType::kF32)};
}

// The outputs that are left are scratch space.
absl::Status ReturnImages(const DynamicContext& ctx, XlaOp images,
                          const Samples& samples, XlaOps others, Dims scratch) {
  const KernelContext& node = ctx.node();
  ctx.SetOutput(0,
                {ConvertElementType(images, node.OutputType()), samples.sizes});
  for (int i = 1; i < node.num_outputs(); ++i) {
    const ElementType type = node.OutputType(i);
    node.SetOutput(i, i <= others.size()
                          ? ConvertElementType(others[i - 1], type)
                          : Broadcast(Zero(ctx.builder(), type), scratch));
  }
  return absl::OkStatus();
}

absl::Status BatchNormRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  if (!node.Attr<bool>("is_training"))
    return RunOnChannels(ctx, "x,c,c,c,c->x,c,c,c,c");
  const PaddedArray input = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Samples samples,
                           ReadSamples(ctx, input.sizes));
  const XlaOp x = Widen(Fitted(input, samples.sizes));
  const XlaOp n = ConvertElementType(samples.count, x.type());
  const XlaOp mean = samples.Sum(x) / n;
  const XlaOp variance =
      samples.Sum(Square(Sub(x, mean, {samples.channels}))) / n;
  const auto factor = node.Attr<float>("exponential_avg_factor");
  const auto running = [&](int i, XlaOp batch) {
    return factor == 1 ? batch
                       : Widen(node.Input(i)) * (1 - factor) + batch * factor;
  };
  const XlaOp y = BatchNormInference(
      x, Widen(node.Input(1)), Widen(node.Input(2)), mean, variance,
      node.Attr<float>("epsilon"), samples.channels);
  return ReturnImages(
      ctx, y, samples,
      {running(3, mean), running(4, variance * (n / Max(n - 1, 1))), mean,
       variance},
      {});
}

absl::Status BatchNormGradRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  if (!node.Attr<bool>("is_training"))
    return RunOnChannels(ctx, "x,x,c,c,c->x,c,c");
  const PaddedArray gradient = ctx.Input(0);
  const PaddedArray x = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes,
                           CommonSizes(gradient.sizes, x.sizes));
  HLOPIPE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(ctx, sizes));
  const int64_t along = samples.channels;
  const XlaOp dy = Widen(Fitted(gradient, samples.sizes));
  const XlaOp n = ConvertElementType(samples.count, dy.type());
  const XlaOp centered =
      Sub(Widen(Fitted(x, samples.sizes)), node.Input(3), {along});
  const XlaOp inverse_deviation =
      Rsqrt(node.Input(4) + node.Attr<float>("epsilon"));
  const XlaOp offset_gradient = samples.Sum(dy);
  // Without samples it is zero, though their variance is NaN.
  const XlaOp scale_gradient =
      Select(Gt(n, 0), samples.Sum(dy * centered) * inverse_deviation, 0);
  const XlaOp dx =
      Sub(dy, offset_gradient / n, {along}) -
      Mul(centered, scale_gradient * inverse_deviation / n, {along});
  return ReturnImages(ctx, Mul(dx, node.Input(2) * inverse_deviation, {along}),
                      samples, {scale_gradient, offset_gradient}, {0});
}

}  // namespace

void AddNormalizationRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"LogSoftmax", "Softmax"}, SoftmaxRule);
  kernels.AddSizeRule(
      {"SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"},
      CrossEntropyRule);
  kernels.AddSizeRule({"BiasAdd", "BiasAddV1"}, OnChannels("x,c->x"));
  kernels.AddSizeRule({"BiasAddGrad"}, OnChannels("x->c"));
  kernels.AddSizeRule(
      {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"},
      BatchNormRule);
  kernels.AddSizeRule(
      {"FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3"},
      BatchNormGradRule);
}

}  // namespace hlopipe::size_rules
