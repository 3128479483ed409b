// Convolutions, pooling, and their gradients.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "compiler/tf2xla/size_rules/labels.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::size_rules {
namespace {

using kernels::WindowDims;
using kernels::WindowSpec;

// A window that slides over images with dynamic sizes.
//
// With a stride, the padding SAME depends on the size. The kernel then gets a
// multiple of the stride, for which it pads least, and the images are shifted
// by as much as they need more.
class Sliding {
 public:
  static absl::StatusOr<Sliding> Make(const DynamicContext& ctx, Sizes input,
                                      const WindowSpec& spec) {
    Sliding sliding(ctx);
    sliding.input_ = std::move(input);
    sliding.room_ = BoundsOf(sliding.input_);
    sliding.is_same_ = spec.padding == "SAME";
    HLOPIPE_ASSIGN_OR_RETURN(sliding.window_, MakeWindow(sliding.room_, spec));
    for (size_t d = 0; d < sliding.room_.size(); ++d) sliding.AddDimension(d);
    HLOPIPE_ASSIGN_OR_RETURN(sliding.window_, MakeWindow(sliding.room_, spec));
    return sliding;
  }

  // The sizes of the images that the kernel sees.
  XlaOp RoomInput(int i) const {
    return kernels::IntVector(ctx_->builder(),
                              ctx_->node().InputShape(i).type(), room_);
  }

  // The images for the kernel. `fill` is what it pads them with.
  XlaOp Images(const PaddedArray& x, XlaOp fill) const {
    std::vector<Stride> strides = strides_;
    for (size_t d = 0; d < strides.size(); ++d) {
      if (window_[d] == WindowDim()) strides[d].count = ctx_->Fixed(room_[d]);
    }
    return Placed(*ctx_, x.data, strides, room_, fill);
  }

  // Of a result of the kernel that has the images' shape.
  PaddedArray Unshifted(XlaOp data) const {
    return {Taken(*ctx_, data, strides_), input_};
  }

  // Of one that has an element for each place of the window. The channels may
  // be others.
  PaddedArray Output(XlaOp data) const {
    return {data, WithDynamicOutputs(ctx_->Unpack(data).sizes)};
  }

  // Such an array for the kernel, with zeros for padding.
  absl::StatusOr<XlaOp> Gradient(const PaddedArray& dy) const {
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(dy, input_.size(), "the gradient"));
    Sizes sizes = dy.sizes;
    DimVector dims = BoundsOf(sizes);
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (!input_[d].is_dynamic && !sizes[d].is_dynamic) continue;
      HLOPIPE_RETURN_IF_ERROR(CommonSize(sizes[d], output_[d]).status());
      dims[d] = kernels::OutputSize(room_[d], window_[d]);
      sizes[d] = {output_[d].value, dims[d], input_[d].is_dynamic};
    }
    return Masked({internal::Resized(dy.data, dims), sizes}, 0);
  }

  // The kernel averages over padding too. This makes up for that.
  XlaOp Reweighted(XlaOp averages) const {
    XlaOp wide = Widen(averages);
    for (int64_t d = 0; is_same_ && d < std::ssize(input_); ++d) {
      const WindowDim& window = window_[d];
      if (!input_[d].is_dynamic || window.size == 1) continue;
      const XlaOp first = Iota(ctx_->builder(), kSizeType,
                               kernels::OutputSize(room_[d], window)) *
                              window.stride -
                          window.padding_low;
      const auto count = [&](XlaOp begin, XlaOp end) {
        return ConvertElementType(
            Max(Min(first + window.size, end) - Max(first, begin), 1),
            wide.type());
      };
      const XlaOp shift = strides_[d].start;
      wide = Mul(wide,
                 count(IntLike(first, 0), IntLike(first, room_[d])) /
                     count(shift, shift + input_[d].value),
                 {d});
    }
    return ConvertElementType(wide, averages.type());
  }

 private:
  explicit Sliding(const DynamicContext& ctx) : ctx_(&ctx) {}

  void AddDimension(size_t d) {
    const Size& size = input_[d];
    const WindowDim& window = window_[d];
    const int64_t stride = window.stride;
    const int64_t extent = (window.size - 1) * window.window_dilation + 1;
    const int64_t gain =
        is_same_ ? stride - 1
                 : window.padding_low + window.padding_high - extent + stride;
    XlaOp places = gain == 0 ? size.value : size.value + gain;
    if (stride > 1) places = places / stride;
    output_.push_back(
        ctx_->AtMost(places, kernels::OutputSize(size.bound, window)));
    strides_.push_back({ctx_->Fixed(0).value, size});
    if (!size.is_dynamic || !is_same_ || stride == 1) return;
    const int64_t least = std::max<int64_t>(extent - stride, 0) / 2;
    const int64_t most = (extent - 1) / 2;
    const XlaOp needed = (places * stride + (extent - stride) - size.value) / 2;
    strides_.back().start = ctx_->AtMost(needed - least, most - least).value;
    room_[d] = (size.bound + most - least + stride - 1) / stride * stride;
  }

  Sizes WithDynamicOutputs(Sizes sizes) const {
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (input_[d].is_dynamic) sizes[d] = output_[d];
    }
    return sizes;
  }

  const DynamicContext* ctx_;
  Sizes input_;
  Sizes output_;
  DimVector room_;
  std::vector<Stride> strides_;  // Where the images lie in the room.
  WindowDims window_;
  bool is_same_ = false;
};

WindowSpec ReadSpec(const KernelContext& node, std::string_view dilations) {
  return {
      .strides = kernels::OptionalInts(node, "strides"),
      .dilations = kernels::OptionalInts(node, dilations),
      .padding = node.Attr<std::string_view>("padding"),
      .explicit_paddings = kernels::OptionalInts(node, "explicit_paddings")};
}

// `input` are the sizes of input `i`, and the filter starts with its spatial
// ones.
absl::StatusOr<Sliding> Convolving(const DynamicContext& ctx, int i,
                                   SizeSpan input, Dims filter) {
  const KernelContext& node = ctx.node();
  const int64_t rank = input.size();
  if (rank < 3 || filter.size() < rank - 2)
    return InvalidArgument("cannot convolve ", ToString(input),
                           " with the filter");
  HLOPIPE_ASSIGN_OR_RETURN(const bool first, kernels::ChannelsFirst(node));
  if (const int64_t channels = first ? 1 : rank - 1; input[channels].is_dynamic)
    return DynamicContext::RefuseSize(i, input, channels);
  WindowSpec spec =
      ReadSpec(node, node.HasAttr("rates") ? "rates" : "dilations");
  spec.sizes.assign(rank, 1);
  absl::c_copy(filter.first(rank - 2), spec.sizes.begin() + (first ? 2 : 1));
  return Sliding::Make(ctx, {input.begin(), input.end()}, spec);
}

absl::Status ConvolutionRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  const PaddedArray x = ctx.Input(0);
  // No integer absorbs what a dilation adds to it, as padding must.
  if (node.op() == "Dilation2D" && IsInteger(x.data.type()))
    return RunLabelled(ctx, "n_->n_");
  if (node.HasAttr("batch_dims") && node.Attr<int64_t>("batch_dims") != 1) {
    const auto batch = std::string_view("abcdefgh")
                           .substr(0, node.Attr<int64_t>("batch_dims"));
    return RunLabelled(ctx, absl::StrCat(batch, "_->", batch, "_"));
  }
  const DimVector filter = node.HasAttr("ksizes")
                               ? node.Attr<DimVector>("ksizes")
                               : JoinDims({{1}, node.InputShape(1).dims()});
  HLOPIPE_ASSIGN_OR_RETURN(
      const Sliding sliding,
      Convolving(ctx, 0, x.sizes, Dims(filter).subspan(!filter.empty())));
  const XlaOp fill = (node.op() == "Dilation2D" ? MinValue : Zero)(
      ctx.builder(), x.data.type());
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, sliding.Images(x, fill)}}));
  return ctx.Return(sliding.Output(results[0]));
}

absl::Status InputGradientRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes,
                           SizesInput(ctx, 0, "input_sizes"));
  if (sizes.size() == 2) return RunLabelled(ctx, "_,_,n_->n_");
  HLOPIPE_ASSIGN_OR_RETURN(
      const Sliding sliding,
      Convolving(ctx, 0, sizes, ctx.node().InputShape(1).dims()));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp dy, sliding.Gradient(ctx.Input(2)));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, sliding.RoomInput(0)}, {2, dy}}));
  return ctx.Return(sliding.Unshifted(results[0]));
}

absl::Status FilterGradientRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector filter, ctx.node().ConstantInts(1));
  HLOPIPE_ASSIGN_OR_RETURN(const Sliding sliding,
                           Convolving(ctx, 0, x.sizes, filter));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp dy, sliding.Gradient(ctx.Input(2)));
  x.data = Masked(x, 0);
  return ctx.RunKernel({{0, sliding.Images(x, IntLike(x.data, 0))}, {2, dy}})
      .status();
}

// The V2 ops have the sizes and the strides as their last inputs.
absl::StatusOr<Sliding> Pooling(const DynamicContext& ctx, Sizes input) {
  const KernelContext& node = ctx.node();
  WindowSpec spec = ReadSpec(node, "dilations");
  spec.sizes = kernels::OptionalInts(node, "ksize");
  if (node.op().ends_with("V2")) {
    const int last = node.num_inputs() - 1;
    HLOPIPE_ASSIGN_OR_RETURN(spec.sizes, node.ConstantInts(last - 1));
    HLOPIPE_ASSIGN_OR_RETURN(spec.strides, node.ConstantInts(last));
  }
  return Sliding::Make(ctx, std::move(input), spec);
}

absl::Status PoolRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Sliding sliding, Pooling(ctx, x.sizes));
  const bool averages = ctx.node().op().starts_with("Avg");
  const XlaOp fill = (averages ? Zero : MinValue)(ctx.builder(), x.data.type());
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, sliding.Images(x, fill)}}));
  return ctx.Return(
      sliding.Output(averages ? sliding.Reweighted(results[0]) : results[0]));
}

absl::Status AvgPoolGradRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes,
                           SizesInput(ctx, 0, "orig_input_shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const Sliding sliding, Pooling(ctx, sizes));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp dy, sliding.Gradient(ctx.Input(1)));
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, sliding.RoomInput(0)}, {1, sliding.Reweighted(dy)}}));
  return ctx.Return(sliding.Unshifted(results[0]));
}

absl::Status MaxPoolGradRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Sliding sliding, Pooling(ctx, x.sizes));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp maxima, sliding.Gradient(ctx.Input(1)));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp dy, sliding.Gradient(ctx.Input(2)));
  const XlaOp images =
      sliding.Images(x, MinValue(ctx.builder(), x.data.type()));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, images}, {1, maxima}, {2, dy}}));
  return ctx.Return(sliding.Unshifted(results[0]));
}

}  // namespace

void AddWindowRules(KernelRegistry& kernels) {
  kernels.AddSizeRule(
      {"Conv", "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Dilation2D",
       "ExtractImagePatches", "ExtractVolumePatches", "_FusedConv2D"},
      ConvolutionRule);
  kernels.AddSizeRule({"Conv2DBackpropInput", "Conv3DBackpropInputV2",
                       "DepthwiseConv2dNativeBackpropInput"},
                      InputGradientRule, UnlessConstant(0));
  kernels.AddSizeRule({"Conv2DBackpropFilter", "Conv3DBackpropFilterV2",
                       "DepthwiseConv2dNativeBackpropFilter"},
                      FilterGradientRule);
  kernels.AddSizeRule(
      {"AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D", "MaxPoolV2"}, PoolRule);
  kernels.AddSizeRule({"AvgPool3DGrad", "AvgPoolGrad"}, AvgPoolGradRule,
                      UnlessConstant(0));
  kernels.AddSizeRule({"MaxPool3DGrad", "MaxPoolGrad", "MaxPoolGradV2"},
                      MaxPoolGradRule);
}

}  // namespace hlopipe::size_rules
