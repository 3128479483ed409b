#include "compiler/tf2xla/kernels/operands.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

absl::StatusOr<int64_t> CanonicalAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return InvalidArgument("axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

absl::StatusOr<std::vector<XlaOp>> BroadcastInputs(const KernelContext& ctx) {
  std::vector<XlaOp> inputs = ctx.Inputs();
  DimVector dims;
  for (const XlaOp input : inputs) {
    HLOPIPE_ASSIGN_OR_RETURN(dims, BroadcastDims(dims, input.dims()));
  }
  for (XlaOp& input : inputs) input = BroadcastTo(input, dims);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return inputs;
}

absl::Status ReturnRounded(const KernelContext& ctx, XlaOp output) {
  return ctx.Return(ConvertElementType(output, ctx.OutputType()));
}

absl::Status ReturnRounded(const KernelContext& ctx, XlaOps outputs) {
  std::vector<XlaOp> rounded;
  for (int i = 0; i < outputs.size(); ++i)
    rounded.push_back(ConvertElementType(outputs[i], ctx.OutputType(i)));
  return ctx.Return(rounded);
}

absl::StatusOr<bool> ChannelsFirst(const KernelContext& ctx) {
  if (!ctx.HasAttr("data_format")) return false;
  const auto format = ctx.Attr<std::string_view>("data_format");
  if (format == "NCHW_VECT_C")
    return Unimplemented("the data format ", format, " is not supported");
  return format.starts_with("NC") || format == "CHANNELS_FIRST";
}

DimVector OptionalInts(const KernelContext& ctx, std::string_view name) {
  return ctx.HasAttr(name) ? ctx.Attr<DimVector>(name) : DimVector();
}

}  // namespace hlopipe::kernels
