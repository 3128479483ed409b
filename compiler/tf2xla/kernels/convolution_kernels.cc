// Convolutions, their gradients, and the ops that copy out their windows.

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/convolution.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/layers.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "compiler/tf2xla/kernels/windows.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

struct Variant {
  int64_t rank;
  bool depthwise = false;
};

WindowSpec ReadWindow(const KernelContext& ctx, std::string_view dilations) {
  return {.strides = ctx.Attr<DimVector>("strides"),
          .dilations = OptionalInts(ctx, dilations),
          .padding = ctx.Attr<std::string_view>("padding"),
          .explicit_paddings = OptionalInts(ctx, "explicit_paddings")};
}

absl::StatusOr<Convolution> ReadConvolution(const KernelContext& ctx,
                                            Variant variant, Dims input,
                                            Dims filter) {
  if (input.size() != variant.rank)
    return InvalidArgument("the input must have rank ", variant.rank, ", not ",
                           input.size());
  HLOPIPE_ASSIGN_OR_RETURN(const bool channels_first, ChannelsFirst(ctx));
  return Convolution::Make(
      input, filter,
      {channels_first, variant.depthwise, ReadWindow(ctx, "dilations")});
}

absl::Status LowerForward(KernelContext& ctx, Variant variant) {
  const XlaOp input = ctx.Input(0);
  const XlaOp filter = ctx.Input(1);
  if (ctx.HasAttr("filter_format") &&
      ctx.Attr<std::string_view>("filter_format") != "HWIO")
    return Unimplemented("only the filter format HWIO is supported");
  HLOPIPE_ASSIGN_OR_RETURN(
      const Convolution convolution,
      ReadConvolution(ctx, variant, input.dims(), filter.dims()));
  XlaOp output = convolution.Forward(input, filter);
  if (ctx.op().starts_with("_Fused")) {
    HLOPIPE_ASSIGN_OR_RETURN(
        output, ApplyFusedOps(ctx, output, convolution.feature_dimension()));
  }
  return ctx.Return(output);
}

// Conv2DBackpropInput may be given the height and the width alone.
absl::StatusOr<DimVector> InputSizes(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector sizes, ctx.ConstantInts(0));
  const XlaOp filter = ctx.Input(1);
  const XlaOp gradient = ctx.Input(2);
  if (sizes.size() != 2 || filter.rank() != 4 || gradient.rank() != 4)
    return sizes;
  HLOPIPE_ASSIGN_OR_RETURN(const bool channels_first, ChannelsFirst(ctx));
  sizes.insert(channels_first ? sizes.begin() : sizes.end(), filter.dim(2));
  sizes.insert(sizes.begin(), gradient.dim(0));
  return sizes;
}

absl::Status LowerInputGradient(KernelContext& ctx, Variant variant) {
  const XlaOp filter = ctx.Input(1);
  const XlaOp gradient = ctx.Input(2);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector input, InputSizes(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Convolution convolution,
                           ReadConvolution(ctx, variant, input, filter.dims()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(gradient, convolution.output_dims(), "out_backprop"));
  return ctx.Return(convolution.InputGradient(filter, gradient));
}

absl::Status LowerFilterGradient(KernelContext& ctx, Variant variant) {
  const XlaOp input = ctx.Input(0);
  const XlaOp gradient = ctx.Input(2);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector filter, ctx.ConstantInts(1));
  HLOPIPE_ASSIGN_OR_RETURN(const Convolution convolution,
                           ReadConvolution(ctx, variant, input.dims(), filter));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(gradient, convolution.output_dims(), "out_backprop"));
  return ctx.Return(convolution.FilterGradient(input, gradient));
}

// Of any rank, with any number of batch dimensions.
absl::Status LowerConv(KernelContext& ctx) {
  const XlaOp input = ctx.Input(0);
  const XlaOp filter = ctx.Input(1);
  const auto batch_rank = ctx.Attr<int64_t>("batch_dims");
  if (batch_rank < 0 || batch_rank > input.rank())
    return InvalidArgument("batch_dims is ", batch_rank, " for ",
                           input.shape());
  const Dims batch = input.dims().first(batch_rank);
  DimVector flat(input.dims().begin() + batch_rank, input.dims().end());
  flat.insert(flat.begin(), CheckedElementCount(batch));
  HLOPIPE_ASSIGN_OR_RETURN(
      const Convolution convolution,
      ReadConvolution(ctx, {filter.rank()}, flat, filter.dims()));
  if (const auto groups = ctx.Attr<int64_t>("groups");
      groups != convolution.groups())
    return InvalidArgument("groups is ", groups, ", and the shapes imply ",
                           convolution.groups());
  DimVector dims(batch.begin(), batch.end());
  dims.insert(dims.end(), convolution.output_dims().begin() + 1,
              convolution.output_dims().end());
  return ctx.Return(
      Reshape(convolution.Forward(Reshape(input, flat), filter), dims));
}

// A window that moves over the space of [batch, spatial..., channels].
absl::StatusOr<WindowDims> SpatialWindow(const KernelContext& ctx,
                                         DimVector sizes) {
  WindowSpec spec = ReadWindow(ctx, "rates");
  spec.sizes = std::move(sizes);
  HLOPIPE_ASSIGN_OR_RETURN(WindowDims window,
                           MakeWindow(ctx.Input(0).dims(), spec));
  if (window.front() != WindowDim() || window.back() != WindowDim())
    return InvalidArgument(
        "the window cannot span or skip the batch or the channels");
  return window;
}

absl::Status LowerPatches(KernelContext& ctx, Variant variant) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, variant.rank, "the input"));
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window,
                           SpatialWindow(ctx, ctx.Attr<DimVector>("ksizes")));
  return ctx.Return(Collapse(Patches(x, ScalarLike(x, 0), window),
                             Sequence(x.rank() - 1, x.rank() - 1)));
}

absl::Status LowerDilation(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const XlaOp filter = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 4, "the input"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(filter, 3, "the filter"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(
      filter, {filter.dim(0), filter.dim(1), x.dim(3)}, "the filter"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const WindowDims window,
      SpatialWindow(ctx, {1, filter.dim(0), filter.dim(1), 1}));
  const XlaOp lowest = MinValue(ctx.builder(), x.type());
  XlaOp sums = Add(Patches(x, lowest, window), filter, {3, 4, 5});
  if (IsInteger(x.type())) {
    // Their padding does not absorb what is added to it.
    const XlaOp inside = Broadcast(ConstantR0(ctx.builder(), true), x.dims());
    sums = Select(Patches(inside, ConstantR0(ctx.builder(), false), window),
                  sums, lowest);
  }
  return ctx.Return(MaxOver(MaximumCandidates(sums), {3, 4}));
}

}  // namespace

void AddConvolutionKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view op,
                       absl::Status (*lower)(KernelContext&, Variant),
                       Variant variant) {
    kernels.Add(op, [=](KernelContext& ctx) { return lower(ctx, variant); });
  };
  constexpr Variant kImage = {.rank = 4};
  constexpr Variant kVolume = {.rank = 5};
  constexpr Variant kDepthwise = {.rank = 4, .depthwise = true};
  add("Conv2D", LowerForward, kImage);
  add("Conv2DBackpropInput", LowerInputGradient, kImage);
  add("Conv2DBackpropFilter", LowerFilterGradient, kImage);
  add("Conv3D", LowerForward, kVolume);
  add("Conv3DBackpropInputV2", LowerInputGradient, kVolume);
  add("Conv3DBackpropFilterV2", LowerFilterGradient, kVolume);
  add("DepthwiseConv2dNative", LowerForward, kDepthwise);
  add("DepthwiseConv2dNativeBackpropInput", LowerInputGradient, kDepthwise);
  add("DepthwiseConv2dNativeBackpropFilter", LowerFilterGradient, kDepthwise);
  add("_FusedConv2D", LowerForward, kImage);
  add("ExtractImagePatches", LowerPatches, kImage);
  add("ExtractVolumePatches", LowerPatches, kVolume);
  kernels.Add("Conv", LowerConv);
  kernels.Add("Dilation2D", LowerDilation);
}

}  // namespace hlopipe::kernels
