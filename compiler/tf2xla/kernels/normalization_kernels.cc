// Biases, batch normalization, local response normalization, and their
// gradients.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/layers.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The channels of the first input, and the rest of it.
struct Channels {
  int64_t dimension;
  DimVector others;
  double samples;  // Elements in each channel.
};

absl::StatusOr<Channels> ReadChannels(const KernelContext& ctx,
                                      int64_t min_rank) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, min_rank, "the input"));
  HLOPIPE_ASSIGN_OR_RETURN(const bool first, ChannelsFirst(ctx));
  const int64_t dimension = first ? 1 : x.rank() - 1;
  const DimVector others = OtherDims(x.rank(), {dimension});
  return Channels{
      dimension, others,
      static_cast<double>(CheckedElementCount(Pick(x.dims(), others)))};
}

absl::Status LowerBiasAdd(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Channels channels, ReadChannels(ctx, 2));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp sum, AddBias(ctx.Input(0), ctx.Input(1), channels.dimension));
  return ctx.Return(sum);
}

absl::Status LowerBiasAddGrad(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Channels channels, ReadChannels(ctx, 2));
  return ReturnRounded(ctx, SumOver(Widen(ctx.Input(0)), channels.others));
}

// The outputs that are left are scratch space.
absl::Status ReturnWithScratch(KernelContext& ctx, std::vector<XlaOp> outputs,
                               Dims scratch) {
  outputs.resize(ctx.num_outputs(),
                 Zeros(ctx.builder(),
                       ctx.builder()->MakeShape(ElementType::kF32, scratch)));
  return ReturnRounded(ctx, outputs);
}

// Input i, moved towards `batch` by the attribute exponential_avg_factor.
absl::StatusOr<XlaOp> RunningAverage(const KernelContext& ctx, int i,
                                     XlaOp batch) {
  const auto factor = ctx.Attr<float>("exponential_avg_factor");
  if (factor == 1) return batch;
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(ctx.Input(i), batch.dims(), "a running statistic"));
  return Widen(ctx.Input(i)) * (1 - factor) + batch * factor;
}

// What _FusedBatchNormEx does next: it adds further inputs, and activates.
absl::StatusOr<XlaOp> Finished(const KernelContext& ctx, XlaOp y) {
  if (!ctx.HasAttr("activation_mode")) return y;
  for (const XlaOp side : ctx.Inputs(5)) {
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(side, y.dims(), "a side input"));
    y = y + Widen(side);
  }
  const auto activation = ctx.Attr<std::string_view>("activation_mode");
  if (activation == "Identity") return y;
  if (activation == "Relu") return Relu(y);
  return InvalidArgument("there is no activation_mode '", activation, "'");
}

absl::Status LowerBatchNorm(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Channels channels, ReadChannels(ctx, 4));
  const auto epsilon = ctx.Attr<float>("epsilon");
  const XlaOp x = Widen(ctx.Input(0));
  if (!ctx.Attr<bool>("is_training")) {
    const XlaOp mean = ctx.Input(3), variance = ctx.Input(4);
    HLOPIPE_ASSIGN_OR_RETURN(
        const XlaOp y,
        Finished(ctx,
                 BatchNormInference(x, ctx.Input(1), ctx.Input(2), mean,
                                    variance, epsilon, channels.dimension)));
    return ReturnWithScratch(ctx, {y, mean, variance, mean, variance}, {});
  }
  const double n = channels.samples;
  const XlaOp mean = SumOver(x, channels.others) / n;
  const XlaOp variance =
      SumOver(Square(Sub(x, mean, {channels.dimension})), channels.others) / n;
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp running_mean,
                           RunningAverage(ctx, 3, mean));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp running_variance,
      RunningAverage(ctx, 4, variance * (n / std::max(n - 1, 1.0))));
  HLOPIPE_ASSIGN_OR_RETURN(
      XlaOp y, Normalize(x, {ctx.Input(1), ctx.Input(2), mean, variance},
                         epsilon, channels.dimension));
  HLOPIPE_ASSIGN_OR_RETURN(y, Finished(ctx, y));
  return ReturnWithScratch(
      ctx, {y, running_mean, running_variance, mean, variance}, {});
}

absl::Status LowerBatchNormGrad(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Channels channels, ReadChannels(ctx, 4));
  const int64_t along = channels.dimension;
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), ctx.Input(0).dims(), "x"));
  for (const XlaOp statistic : ctx.Inputs(2, 5))
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(statistic, {ctx.Input(0).dim(along)},
                                       "the scale, the mean and the variance"));
  const XlaOp dy = Widen(ctx.Input(0));
  const XlaOp centered = Sub(Widen(ctx.Input(1)), ctx.Input(3), {along});
  const XlaOp inverse_deviation =
      Rsqrt(ctx.Input(4) + ctx.Attr<float>("epsilon"));
  const XlaOp offset_gradient = SumOver(dy, channels.others);
  XlaOp scale_gradient = SumOver(dy * centered, channels.others);
  // Without samples it is zero, though their variance is NaN.
  if (channels.samples > 0) scale_gradient = scale_gradient * inverse_deviation;
  XlaOp dx = dy;
  if (ctx.Attr<bool>("is_training")) {
    // What reaches x through the mean and the variance.
    dx = Sub(dy, offset_gradient / channels.samples, {along}) -
         Mul(centered, scale_gradient * inverse_deviation / channels.samples,
             {along});
  }
  return ReturnWithScratch(ctx,
                           {Mul(dx, ctx.Input(2) * inverse_deviation, {along}),
                            scale_gradient, offset_gradient},
                           {0});
}

// The channels that are normalized together.
absl::StatusOr<WindowDims> Neighbourhood(const KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 4, "the input"));
  for (const XlaOp other : ctx.Inputs(1))
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(other, x.dims(), "every input"));
  const int64_t radius = std::min(ctx.Attr<int64_t>("depth_radius"), x.dim(3));
  if (radius < 0) return InvalidArgument("depth_radius is negative");
  WindowDims window(4);
  window[3] = {
      .size = 2 * radius + 1, .padding_low = radius, .padding_high = radius};
  return window;
}

XlaOp ResponseNorm(const KernelContext& ctx, XlaOp x, WindowSpan window) {
  return WindowSum(x * x, window) * ctx.Attr<float>("alpha") +
         ctx.Attr<float>("bias");
}

absl::Status LowerLrn(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, Neighbourhood(ctx));
  const XlaOp x = Widen(ctx.Input(0));
  return ReturnRounded(ctx, x * Pow(ResponseNorm(ctx, x, window),
                                    ScalarLike(x, -ctx.Attr<float>("beta"))));
}

absl::Status LowerLrnGrad(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, Neighbourhood(ctx));
  const XlaOp dy = Widen(ctx.Input(0));
  const XlaOp x = Widen(ctx.Input(1));
  const XlaOp norm = ResponseNorm(ctx, x, window);
  const auto beta = ctx.Attr<float>("beta");
  const XlaOp through_norms =
      x * WindowSum(dy * Widen(ctx.Input(2)) / norm, window);
  return ReturnRounded(
      ctx, dy * Pow(norm, ScalarLike(x, -beta)) -
               through_norms * (2 * ctx.Attr<float>("alpha") * beta));
}

}  // namespace

void AddNormalizationKernels(KernelRegistry& kernels) {
  for (const char* op : {"BiasAdd", "BiasAddV1"}) kernels.Add(op, LowerBiasAdd);
  kernels.Add("BiasAddGrad", LowerBiasAddGrad);
  for (const char* version : {"", "V2", "V3"}) {
    kernels.Add(absl::StrCat("FusedBatchNorm", version), LowerBatchNorm);
    kernels.Add(absl::StrCat("FusedBatchNormGrad", version),
                LowerBatchNormGrad);
  }
  kernels.Add("_FusedBatchNormEx", LowerBatchNorm);
  kernels.Add("LRN", LowerLrn);
  kernels.Add("LRNGrad", LowerLrnGrad);
}

}  // namespace hlopipe::kernels
