// Pooling and its gradients.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "compiler/tf2xla/kernels/windows.h"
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
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The V2 ops have the sizes and the strides as their last inputs.
absl::StatusOr<WindowDims> ReadWindow(const KernelContext& ctx, Dims input) {
  const size_t rank = absl::StrContains(ctx.op(), "3D") ? 5 : 4;
  if (input.size() != rank || CheckedElementCount(input) < 0)
    return InvalidArgument("the input must have rank ", rank, ", not be [",
                           absl::StrJoin(input, ","), "]");
  HLOPIPE_RETURN_IF_ERROR(ChannelsFirst(ctx).status());
  WindowSpec spec = {
      .padding = ctx.Attr<std::string_view>("padding"),
      .explicit_paddings = OptionalInts(ctx, "explicit_paddings")};
  if (ctx.op().ends_with("V2")) {
    HLOPIPE_ASSIGN_OR_RETURN(spec.sizes,
                             ctx.ConstantInts(ctx.num_inputs() - 2));
    HLOPIPE_ASSIGN_OR_RETURN(spec.strides,
                             ctx.ConstantInts(ctx.num_inputs() - 1));
  } else {
    spec.sizes = ctx.Attr<DimVector>("ksize");
    spec.strides = ctx.Attr<DimVector>("strides");
  }
  return MakeWindow(input, spec);
}

// Divides each place by the number of elements under it that are not padding.
XlaOp DivideByCounts(XlaOp x, Dims input, WindowSpan window) {
  DimVector padded;
  WindowDims padded_window;
  double count = 1;
  for (int64_t d = 0; d < input.size(); ++d) {
    if (window[d].padding_low + window[d].padding_high == 0) {
      count *= static_cast<double>(window[d].size);
    } else {
      padded.push_back(d);
      padded_window.push_back(window[d]);
    }
  }
  if (padded.empty()) return x / count;
  return Div(x,
             WindowSum(Broadcast(ScalarLike(x, count), Pick(input, padded)),
                       padded_window),
             padded);
}

absl::Status LowerAvgPool(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, x.dims()));
  return ReturnRounded(
      ctx, DivideByCounts(WindowSum(Widen(x), window), x.dims(), window));
}

absl::Status LowerAvgPoolGrad(KernelContext& ctx) {
  const XlaOp gradient = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector input, ctx.ConstantInts(0));
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, input));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(gradient, OutputDims(input, window), "the gradient"));
  if (gradient.shape().is_empty_array())
    return ctx.Return(Broadcast(ScalarLike(gradient, 0), input));
  WindowDims transposed;
  for (size_t d = 0; d < input.size(); ++d)
    transposed.push_back(TransposedWindow(input[d], window[d]));
  return ReturnRounded(
      ctx,
      WindowSum(DivideByCounts(Widen(gradient), input, window), transposed));
}

// TensorFlow pads a volume with the lowest finite number, and keeps a maximum
// of -inf elsewhere.
XlaOp VolumeMax(XlaOp x, WindowDims window) {
  PaddingConfig padding;
  for (WindowDim& along : window) {
    padding.push_back({.low = std::exchange(along.padding_low, 0),
                       .high = std::exchange(along.padding_high, 0)});
  }
  return WindowMax(Pad(x, LowestFinite(x), padding), window);
}

absl::Status LowerMaxPool(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, x.dims()));
  if (x.rank() == 5) return ctx.Return(VolumeMax(x, window));
  HLOPIPE_ASSIGN_OR_RETURN(const bool channels_first, ChannelsFirst(ctx));
  const bool over_channels = window[channels_first ? 1 : 3].size > 1;
  return ctx.Return(
      WindowMax(over_channels ? x : MaximumCandidates(x), window));
}

// Of tied elements, the first gets the gradient in an image, and all in a
// volume.
absl::Status LowerMaxPoolGrad(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const XlaOp gradient = ctx.Input(2);
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, x.dims()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(gradient, OutputDims(x.dims(), window), "the gradient"));
  if (x.rank() == 4) return ctx.Return(WindowMaxGradient(x, gradient, window));
  const XlaOp maxima = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(maxima, gradient.dims(), "orig_output"));
  return ReturnRounded(
      ctx, SharedWindowMaxGradient(ConvertElementType(x, gradient.type()),
                                   ConvertElementType(maxima, gradient.type()),
                                   gradient, window));
}

// A tuple of each window's maximum and the row-major index of its first
// occurrence, which counts only the dimensions from `first_counted` on. As in
// TensorFlow, a NaN wins only if it comes first.
XlaOp WindowArgMax(XlaOp x, WindowSpan window, int64_t first_counted,
                   ElementType type) {
  XlaBuilder* builder = x.builder();
  const Dims counted = x.dims().subspan(first_counted);
  const XlaOp indices = BroadcastTo(
      Reshape(Iota(builder, type, CheckedElementCount(counted)), counted),
      x.dims());
  const Shape value = builder->MakeShape(x.type());
  const Shape index = builder->MakeShape(type);
  const XlaComputation pick = BuildComputation(
      builder, "first_maximum", {value, index, value, index},
      [](XlaOps p, XlaBuilder* sub) {
        const XlaOp first = Gt(p[0], p[2]) | (~Lt(p[0], p[2]) & Lt(p[1], p[3]));
        return Tuple(sub,
                     {Select(first, p[0], p[2]), Select(first, p[1], p[3])});
      });
  return WindowReduce({x, indices},
                      {MinValue(builder, x.type()), MaxValue(builder, type)},
                      pick, window);
}

absl::Status LowerMaxPoolWithArgmax(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, x.dims()));
  const XlaOp both =
      WindowArgMax(x, window, ctx.Attr<bool>("include_batch_in_index") ? 0 : 1,
                   ctx.OutputType(1));
  return ctx.Return({GetTupleElement(both, 0), GetTupleElement(both, 1)});
}

// Zero for a window in which no element equals the maximum that is given.
absl::Status LowerMaxPoolGradGrad(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const XlaOp maxima = ctx.Input(1);
  const XlaOp gradient = ctx.Input(2);
  HLOPIPE_ASSIGN_OR_RETURN(const WindowDims window, ReadWindow(ctx, x.dims()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(maxima, OutputDims(x.dims(), window), "orig_output"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(gradient, x.dims(), "the gradient"));
  const XlaOp both =
      WindowArgMax(RaisedTo(MinValue(ctx.builder(), x.type()), x), window, 0,
                   ElementType::kS64);
  const XlaOp picked =
      GatherAlong(Reshape(gradient, {x.shape().element_count()}),
                  GetTupleElement(both, 1), 0);
  return ctx.Return(Select(Eq(GetTupleElement(both, 0), maxima), picked, 0));
}

}  // namespace

void AddPoolingKernels(KernelRegistry& kernels) {
  for (const char* op : {"AvgPool", "AvgPool3D"}) kernels.Add(op, LowerAvgPool);
  for (const char* op : {"AvgPoolGrad", "AvgPool3DGrad"})
    kernels.Add(op, LowerAvgPoolGrad);
  for (const char* op : {"MaxPool", "MaxPoolV2", "MaxPool3D"})
    kernels.Add(op, LowerMaxPool);
  for (const char* op : {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"})
    kernels.Add(op, LowerMaxPoolGrad);
  for (const char* op :
       {"MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad"})
    kernels.Add(op, LowerMaxPoolGradGrad);
  kernels.Add("MaxPoolWithArgmax", LowerMaxPoolWithArgmax);
}

}  // namespace hlopipe::kernels
