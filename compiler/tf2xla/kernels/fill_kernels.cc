// Ops that make an array from a few numbers.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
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

absl::Status LowerFill(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, SizesInput(ctx, 0, "dims"));
  const XlaOp value = ctx.Input(1);
  // Old graphs have vectors of one element for scalars.
  if (value.dims() != Dims{1})
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(value, 0, "value"));
  return ctx.Return(Broadcast(Reshape(value, {}), dims));
}

absl::Status LowerEmpty(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, SizesInput(ctx, 0, "shape"));
  return ctx.Return(Broadcast(Zero(ctx.builder(), ctx.OutputType()), dims));
}

Kernel FillingLike(int64_t value) {
  return [value](KernelContext& ctx) {
    const Shape shape = ctx.InputShape(0);
    return ctx.Return(Broadcast(IntConstant(ctx.builder(), shape.type(), value),
                                shape.dims()));
  };
}

absl::Status WrongDirection() {
  return InvalidArgument("delta does not lead from start to limit");
}

absl::StatusOr<int64_t> IntegerRangeSize(const KernelContext& ctx,
                                         int64_t delta) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t start, ctx.ConstantInt(0));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t limit, ctx.ConstantInt(1));
  const int sign = delta < 0 ? -1 : 1;
  const absl::int128 length = (absl::int128{limit} - start) * sign;
  if (length < 0) return WrongDirection();
  const absl::int128 step = absl::int128{delta} * sign;
  return static_cast<int64_t>(
      std::min<absl::int128>((length + step - 1) / step, kMaxElementCount + 1));
}

// Rounds at each step, since the size must be the one that TensorFlow finds.
absl::StatusOr<int64_t> FloatRangeSize(const KernelContext& ctx, double delta) {
  HLOPIPE_ASSIGN_OR_RETURN(const Literal start, ctx.ConstantInput(0));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal limit, ctx.ConstantInput(1));
  const auto rounded = [&](double x) {
    return Literal::FromDouble(start.type(), x).GetDouble();
  };
  const double steps =
      rounded(rounded(limit.GetDouble() - start.GetDouble()) / delta);
  if (!(steps >= 0)) return WrongDirection();
  return static_cast<int64_t>(
      std::min(std::ceil(steps), 2.0 * kMaxElementCount));
}

absl::Status LowerRange(KernelContext& ctx) {
  for (const XlaOp input : ctx.Inputs()) {
    if (input.shape().element_count() != 1)
      return InvalidArgument("start, limit and delta must be scalars, not ",
                             input.shape());
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Literal delta, ctx.ConstantInput(2));
  if (delta.GetDouble() == 0) return InvalidArgument("delta must not be zero");
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size,
                           IsInteger(delta.type())
                               ? IntegerRangeSize(ctx, delta.GetInt())
                               : FloatRangeSize(ctx, delta.GetDouble()));
  if (size > kMaxElementCount)
    return InvalidArgument("the range has too many elements");
  const XlaOp start = Widen(Reshape(ctx.Input(0), {}));
  XlaOp range = Iota(ctx.builder(), start.type(), size);
  if (delta.GetDouble() != 1) range = range * Widen(Reshape(ctx.Input(2), {}));
  const std::optional<Literal> known_start = ctx.TryConstantInput(0);
  return ReturnRounded(ctx, known_start && known_start->GetDouble() == 0
                                ? range
                                : range + start);
}

absl::Status LowerLinSpace(KernelContext& ctx) {
  const XlaOp start = Widen(ctx.Input(0));
  const XlaOp stop = Widen(ctx.Input(1));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(start, 0, "start"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(stop, 0, "stop"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.ConstantInt(2));
  if (size <= 0) return InvalidArgument("num must be positive, not ", size);
  if (size == 1) return ReturnRounded(ctx, Reshape(start, {1}));
  const XlaOp step = (stop - start) / IntLike(start, size - 1);
  // The ends are exact, even if the step is not finite.
  const XlaOp inner =
      start + (Iota(ctx.builder(), start.type(), size - 2) + 1) * step;
  return ReturnRounded(
      ctx, ConcatInDim(ctx.builder(),
                       {Reshape(start, {1}), inner, Reshape(stop, {1})}, 0));
}

absl::Status LowerOneHot(KernelContext& ctx) {
  XlaOp indices = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t depth, ctx.ConstantInt(1));
  if (depth < 0)
    return InvalidArgument("depth must not be negative, but is ", depth);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(2), 0, "on_value"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(3), 0, "off_value"));
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      CanonicalAxis(ctx.Attr<int64_t>("axis"), indices.rank() + 1));
  // The depth may be past the range of a narrow type.
  if (BitWidth(indices.type()) < 32)
    indices = ConvertElementType(indices, ElementType::kS32);
  const DimVector dims = JoinDims(
      {indices.dims().first(axis), {depth}, indices.dims().subspan(axis)});
  const XlaOp wanted =
      BroadcastInDim(indices, dims, OtherDims(dims.size(), {axis}));
  return ctx.Return(
      Select(Eq(wanted, IndicesLike(wanted, axis, indices.type())),
             ctx.Input(2), ctx.Input(3)));
}

}  // namespace

void AddFillKernels(KernelRegistry& kernels) {
  kernels.Add("Empty", LowerEmpty);
  kernels.Add("Fill", LowerFill);
  kernels.Add("LinSpace", LowerLinSpace);
  kernels.Add("OneHot", LowerOneHot);
  kernels.Add("OnesLike", FillingLike(1));
  kernels.Add("Range", LowerRange);
  kernels.Add("ZerosLike", FillingLike(0));
}

}  // namespace hlopipe::kernels
