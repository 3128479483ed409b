// Ops that pad an array with a value or with its own mirror image.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerPad(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const PaddingConfig padding,
                           PaddingInput(ctx, 1, x.rank(), "paddings"));
  const XlaOp value = ctx.num_inputs() > 2 ? ctx.Input(2) : IntLike(x, 0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(value, 0, "constant_values"));
  return ctx.Return(Pad(x, value, padding));
}

// How many elements at each edge the mirror image leaves out.
int64_t MirrorMargin(const KernelContext& ctx) {
  return ctx.Attr<std::string_view>("mode") == "REFLECT" ? 1 : 0;
}

absl::Status CheckMirror(PaddingDim padding, int64_t dimension, int64_t size,
                         int64_t margin) {
  const int64_t most = std::max(padding.low, padding.high);
  if (most <= size - margin) return absl::OkStatus();
  return InvalidArgument("dimension ", dimension, " of size ", size,
                         " is too small to mirror ", most, " elements");
}

XlaOp Mirrored(XlaOp x, int64_t dimension, int64_t start, int64_t count) {
  const XlaOp part = SliceInDim(x, start, start + count, 1, dimension);
  return count > 1 ? Rev(part, {dimension}) : part;
}

absl::Status LowerMirrorPad(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  const Dims dims = x.dims();
  HLOPIPE_ASSIGN_OR_RETURN(const PaddingConfig padding,
                           PaddingInput(ctx, 1, x.rank(), "paddings"));
  const int64_t margin = MirrorMargin(ctx);
  for (int d = 0; d < dims.size(); ++d) {
    if (padding[d] == PaddingDim{}) continue;
    HLOPIPE_RETURN_IF_ERROR(CheckMirror(padding[d], d, dims[d], margin));
    const int64_t low = padding[d].low;
    const int64_t high = padding[d].high;
    std::vector<XlaOp> parts;
    if (low > 0) parts.push_back(Mirrored(x, d, margin, low));
    parts.push_back(x);
    if (high > 0)
      parts.push_back(Mirrored(x, d, dims[d] - margin - high, high));
    x = ConcatInDim(ctx.builder(), parts, d);
  }
  return ctx.Return(x);
}

// Folds the borders back, adding them to the elements that they mirror.
absl::Status LowerMirrorPadGrad(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  const Dims dims = x.dims();
  HLOPIPE_ASSIGN_OR_RETURN(const PaddingConfig padding,
                           PaddingInput(ctx, 1, x.rank(), "paddings"));
  const int64_t margin = MirrorMargin(ctx);
  // Adding this zero changes no number, not even -0.
  const XlaOp zero = ScalarLike(x, -0.0);
  for (int d = 0; d < dims.size(); ++d) {
    if (padding[d] == PaddingDim{}) continue;
    const int64_t low = padding[d].low;
    const int64_t high = padding[d].high;
    const int64_t size = dims[d] - low - high;
    HLOPIPE_RETURN_IF_ERROR(CheckMirror(padding[d], d, size, margin));
    XlaOp sum = SliceInDim(x, low, low + size, 1, d);
    if (low > 0)
      sum = sum + PadInDim(Mirrored(x, d, 0, low), zero, d, margin,
                           size - margin - low);
    if (high > 0)
      sum = sum + PadInDim(Mirrored(x, d, low + size, high), zero, d,
                           size - margin - high, margin);
    x = sum;
  }
  return ctx.Return(x);
}

}  // namespace

void AddPadKernels(KernelRegistry& kernels) {
  kernels.Add("MirrorPad", LowerMirrorPad);
  kernels.Add("MirrorPadGrad", LowerMirrorPadGrad);
  kernels.Add("Pad", LowerPad);
  kernels.Add("PadV2", LowerPad);
}

}  // namespace hlopipe::kernels
