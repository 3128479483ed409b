// Ops that cut arrays into parts, or join parts.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/strided_slice.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "compiler/tf2xla/kernels/traced_index.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerSlice(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const XlaOp begin = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(begin, {x.rank()}, "begin"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(2), {x.rank()}, "size"));
  HLOPIPE_ASSIGN_OR_RETURN(DimVector sizes, ctx.ConstantInts(2));
  DimVector starts, limits;
  bool fed = false;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const TracedIndex index = TraceIndex(ctx, begin, d);
    fed |= !index.is_constant();
    const int64_t start = index.is_constant() ? index.offset : 0;
    if (start < 0 || start > x.dim(d) || sizes[d] < -1 ||
        sizes[d] > x.dim(d) - start) {
      return InvalidArgument("a slice of size ", sizes[d], " from ", start,
                             " does not fit dimension ", d, " of ", x.shape());
    }
    if (sizes[d] == -1) sizes[d] = x.dim(d) - start;
    starts.push_back(start);
    limits.push_back(start + sizes[d]);
  }
  return ctx.Return(fed ? DynamicSlice(x, ScalarsOf(begin), sizes)
                        : Slice(x, starts, limits, DimVector(x.rank(), 1)));
}

absl::Status LowerStridedSlice(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const StridedSlice slice,
                           StridedSlice::Of(ctx, x.dims()));
  return ctx.Return(slice.Read(x));
}

absl::Status LowerStridedSliceGrad(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, SizesInput(ctx, 0, "shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const StridedSlice slice,
                           StridedSlice::Of(ctx, dims));
  const XlaOp dy = ctx.Input(4);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(dy, slice.result_dims(), "dy"));
  return ctx.Return(slice.WriteIntoZeros(dy));
}

absl::StatusOr<XlaOp> WithSliceAssigned(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_ASSIGN_OR_RETURN(const StridedSlice slice,
                           StridedSlice::Of(ctx, x.dims()));
  const XlaOp value = BroadcastTo(ctx.Input(4), slice.result_dims());
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return slice.Write(x, value);
}

absl::Status Concat(const KernelContext& ctx, XlaOps parts, int axis_input) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                           AxisInput(ctx, axis_input, parts[0].rank()));
  return ctx.Return(ConcatInDim(ctx.builder(), parts, axis));
}

absl::Status LowerConcat(KernelContext& ctx) {
  return Concat(ctx, ctx.Inputs(1), 0);
}

absl::Status LowerConcatV2(KernelContext& ctx) {
  const int last = ctx.num_inputs() - 1;
  return Concat(ctx, ctx.Inputs(0, last), last);
}

absl::Status LowerPack(KernelContext& ctx) {
  std::vector<XlaOp> parts = ctx.Inputs();
  const Dims dims = parts[0].dims();
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      CanonicalAxis(ctx.Attr<int64_t>("axis"), dims.size() + 1));
  const DimVector expanded =
      JoinDims({dims.first(axis), {1}, dims.subspan(axis)});
  for (XlaOp& part : parts) {
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(part, dims, "every value"));
    part = Reshape(part, expanded);
  }
  return ctx.Return(ConcatInDim(ctx.builder(), parts, axis));
}

absl::Status LowerUnpack(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                           CanonicalAxis(ctx.Attr<int64_t>("axis"), x.rank()));
  if (x.dim(axis) != ctx.num_outputs()) {
    return InvalidArgument("cannot unpack dimension ", axis, " of ", x.shape(),
                           " into ", ctx.num_outputs(), " values");
  }
  for (int i = 0; i < ctx.num_outputs(); ++i)
    ctx.SetOutput(i, SliceAt(x, axis, i));
  return absl::OkStatus();
}

absl::Status Split(const KernelContext& ctx, XlaOp x, int64_t axis,
                   Dims sizes) {
  int64_t start = 0;
  for (int i = 0; i < sizes.size(); start += sizes[i++])
    ctx.SetOutput(i, SliceInDim(x, start, start + sizes[i], 1, axis));
  return absl::OkStatus();
}

absl::Status LowerSplit(KernelContext& ctx) {
  const XlaOp x = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, 0, x.rank()));
  const int parts = ctx.num_outputs();
  if (x.dim(axis) % parts != 0) {
    return InvalidArgument("cannot split dimension ", axis, " of ", x.shape(),
                           " into ", parts, " equal parts");
  }
  return Split(ctx, x, axis, DimVector(parts, x.dim(axis) / parts));
}

absl::Status LowerSplitV(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, 2, x.rank()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(ctx.Input(1), {ctx.num_outputs()}, "size_splits"));
  HLOPIPE_ASSIGN_OR_RETURN(DimVector sizes, ctx.ConstantInts(1));
  const auto misfit = [&] {
    return InvalidArgument("cannot split dimension ", axis, " of ", x.shape(),
                           " into the sizes [", absl::StrJoin(sizes, ","), "]");
  };
  int64_t left = x.dim(axis);
  int64_t* inferred = nullptr;
  for (int64_t& size : sizes) {
    if (size == -1 && inferred == nullptr) {
      inferred = &size;
    } else if (size >= 0 && size <= left) {
      left -= size;
    } else {
      return misfit();
    }
  }
  if (inferred == nullptr && left != 0) return misfit();
  if (inferred != nullptr) *inferred = left;
  return Split(ctx, x, axis, sizes);
}

}  // namespace

void AddSliceKernels(KernelRegistry& kernels) {
  kernels.Add("Concat", LowerConcat);
  kernels.Add("ConcatV2", LowerConcatV2);
  kernels.Add("Pack", LowerPack);
  kernels.Add("ResourceStridedSliceAssign",
              UpdatingVariable(WithSliceAssigned));
  kernels.Add("Slice", LowerSlice);
  kernels.Add("Split", LowerSplit);
  kernels.Add("SplitV", LowerSplitV);
  kernels.Add("StridedSlice", LowerStridedSlice);
  kernels.Add("StridedSliceGrad", LowerStridedSliceGrad);
  kernels.Add("TensorStridedSliceUpdate", OnTensor(WithSliceAssigned));
  kernels.Add("Unpack", LowerUnpack);
}

}  // namespace hlopipe::kernels
