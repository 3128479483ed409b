// Ops that give the same elements another shape or order, or repeat them.

#include <bitset>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerReshape(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const Shape sizes = ctx.InputShape(1);
  if (sizes.rank() > 1 || sizes.element_count() > kMaxRank) {
    return InvalidArgument("shape must be a vector of at most ", kMaxRank,
                           " sizes, not ", sizes);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector wanted, ctx.ConstantInts(1));
  DimVector dims = wanted;
  if (const auto inferred = absl::c_find(dims, -1); inferred != dims.end()) {
    *inferred = 1;
    // Where both shapes have zeros, the other sizes decide.
    const bool skip_zeros = absl::c_linear_search(dims, 0);
    const auto count = [skip_zeros](Dims all) {
      DimVector counted(all.begin(), all.end());
      if (skip_zeros) absl::c_replace(counted, 0, 1);
      return CheckedElementCount(counted);
    };
    if (const int64_t known = count(dims); known > 0)
      *inferred = count(x.dims()) / known;
  }
  if (CheckedElementCount(dims) != x.shape().element_count()) {
    return InvalidArgument("cannot reshape ", x.shape(), ", which has ",
                           x.shape().element_count(), " elements, to [",
                           absl::StrJoin(wanted, ","), "]");
  }
  return ctx.Return(Reshape(x, dims));
}

absl::Status LowerSqueeze(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  DimVector axes = ctx.Attr<DimVector>("squeeze_dims");
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, x.rank()));
    if (x.dim(axis) != 1)
      return InvalidArgument("cannot squeeze dimension ", axis, " of ",
                             x.shape());
  }
  DimVector dims;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const bool squeezed =
        axes.empty() ? x.dim(d) == 1 : absl::c_linear_search(axes, d);
    if (!squeezed) dims.push_back(x.dim(d));
  }
  return ctx.Return(Reshape(x, dims));
}

absl::Status LowerExpandDims(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, 1, x.rank() + 1));
  return ctx.Return(Reshape(
      x, JoinDims({x.dims().first(axis), {1}, x.dims().subspan(axis)})));
}

// Input 1 as different dimensions of `x`.
absl::StatusOr<DimVector> DistinctAxes(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector axes, ctx.ConstantInts(1));
  std::bitset<kMaxRank> seen;
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, x.rank()));
    if (seen[axis]) return InvalidArgument("axis ", axis, " is given twice");
    seen[axis] = true;
  }
  return axes;
}

absl::StatusOr<XlaOp> Transposed(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {x.rank()}, "perm"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector permutation, DistinctAxes(ctx, x));
  return Transpose(x, permutation);
}

absl::StatusOr<XlaOp> Adjoint(const KernelContext& ctx, XlaOp x) {
  return Transposed(ctx, IsComplex(x.type()) ? Conj(x) : x);
}

absl::Status LowerReverse(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {x.rank()}, "dims"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector reversed, ctx.ConstantInts(1));
  DimVector axes;
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (reversed[d] != 0) axes.push_back(d);
  }
  return ctx.Return(Rev(x, axes));
}

absl::Status LowerReverseV2(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector axes, DistinctAxes(ctx, x));
  return ctx.Return(Rev(x, axes));
}

XlaOp RollBy(XlaOp x, int64_t axis, int64_t shift) {
  const int64_t size = x.dim(axis);
  const int64_t cut = (size - shift % size) % size;
  if (cut == 0) return x;
  return ConcatInDim(
      x.builder(),
      {SliceInDim(x, cut, size, 1, axis), SliceInDim(x, 0, cut, 1, axis)},
      axis);
}

XlaOp RollBy(XlaOp x, int64_t axis, XlaOp shift) {
  const XlaOp wide = ConvertElementType(shift, ElementType::kS64);
  const XlaOp size = IntLike(wide, x.dim(axis));
  std::vector<XlaOp> starts(x.rank(), IntLike(wide, 0));
  starts[axis] = (size - wide % size) % size;
  return DynamicSlice(ConcatInDim(x.builder(), {x, x}, axis), starts, x.dims());
}

absl::Status LowerRoll(KernelContext& ctx) {
  XlaOp x = ctx.Input(0);
  const Shape given = ctx.InputShape(2);
  if (given.rank() > 1 || given.element_count() > kMaxRank) {
    return InvalidArgument("axis must be a vector of at most ", kMaxRank,
                           " axes, not ", given);
  }
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), given.dims(), "shift"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector axes, ctx.ConstantInts(2));
  const std::optional<Literal> known = ctx.TryConstantInput(1);
  const XlaOp shifts = Reshape(ctx.Input(1), {std::ssize(axes)});
  for (int i = 0; i < axes.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                             CanonicalAxis(axes[i], x.rank()));
    if (x.shape().is_empty_array()) continue;
    x = known ? RollBy(x, axis, known->GetInt(i))
              : RollBy(x, axis, SliceAt(shifts, 0, i));
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  }
  return ctx.Return(x);
}

absl::Status LowerBroadcastTo(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, SizesInput(ctx, 1, "shape"));
  return ctx.Return(BroadcastTo(ctx.Input(0), dims));
}

// Puts a dimension of copies before each one that is repeated, and merges them.
absl::Status LowerTile(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {x.rank()}, "multiples"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector multiples,
                           SizesInput(ctx, 1, "multiples"));
  DimVector expanded, mapping, dims;
  for (int64_t d = 0; d < x.rank(); ++d) {
    dims.push_back(CheckedElementCount({multiples[d], x.dim(d)}));
    if (dims.back() < 0)
      return InvalidArgument(multiples[d], " copies of ", x.shape(),
                             " are too large");
    if (multiples[d] != 1 && x.dim(d) != 1) expanded.push_back(multiples[d]);
    mapping.push_back(expanded.size());
    expanded.push_back(x.dim(d) == 1 ? multiples[d] : x.dim(d));
  }
  return ctx.Return(Reshape(BroadcastInDim(x, expanded, mapping), dims));
}

}  // namespace

void AddLayoutKernels(KernelRegistry& kernels) {
  kernels.Add("BroadcastTo", LowerBroadcastTo);
  kernels.Add("ConjugateTranspose", OnTensor(Adjoint));
  kernels.Add("ExpandDims", LowerExpandDims);
  kernels.Add("Reshape", LowerReshape);
  kernels.Add("Reverse", LowerReverse);
  kernels.Add("ReverseV2", LowerReverseV2);
  kernels.Add("Roll", LowerRoll);
  kernels.Add("Squeeze", LowerSqueeze);
  kernels.Add("Tile", LowerTile);
  kernels.Add("Transpose", OnTensor(Transposed));
}

}  // namespace hlopipe::kernels
