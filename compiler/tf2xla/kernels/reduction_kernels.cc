// Reductions, arg-reductions and running totals.

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

using Reduction = XlaOp (*)(XlaOp, Dims);

XlaOp Sum(XlaOp x, Dims axes) { return SumOver(Widen(x), axes); }
XlaOp Product(XlaOp x, Dims axes) { return ProductOver(Widen(x), axes); }

XlaOp Mean(XlaOp x, Dims axes) {
  const int64_t count = CheckedElementCount(Pick(x.dims(), axes));
  const bool is_integer = IsInteger(x.type());
  const XlaOp sum = Sum(
      is_integer ? ConvertElementType(x, IntegerType(64, IsSigned(x.type())))
                 : x,
      axes);
  if (is_integer && count == 0) return sum;
  return sum / IntConstant(x.builder(), sum.type(), count);
}

XlaOp EuclideanNorm(XlaOp x, Dims axes) {
  const XlaOp wide = Widen(x);
  const XlaOp sum = SumOver(wide * Conj(wide), axes);
  return Sqrt(IsInteger(x.type()) ? ConvertElementType(sum, ElementType::kF64)
                                  : sum);
}

absl::StatusOr<DimVector> ReducedAxes(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector axes, ctx.ConstantInts(1));
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, ctx.Input(0).rank()));
  }
  absl::c_sort(axes);
  if (const auto twice = absl::c_adjacent_find(axes); twice != axes.end())
    return InvalidArgument("axis ", *twice, " is given twice");
  return axes;
}

// TensorFlow copies an element that is reduced alone, so a -0 stays one.
template <Reduction kReduction>
XlaOp UnlessAlone(XlaOp x, Dims axes) {
  DimVector kept;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!absl::c_linear_search(axes, axis)) {
      kept.push_back(x.dim(axis));
    } else if (x.dim(axis) != 1) {
      return kReduction(x, axes);
    }
  }
  return Reshape(x, kept);
}

Kernel Reducing(Reduction reduction) {
  return [reduction](KernelContext& ctx) -> absl::Status {
    const XlaOp x = ctx.Input(0);
    HLOPIPE_ASSIGN_OR_RETURN(const DimVector axes, ReducedAxes(ctx));
    const XlaOp result = ConvertElementType(reduction(x, axes), x.type());
    if (!ctx.Attr<bool>("keep_dims")) return ctx.Return(result);
    DimVector dims(x.dims().begin(), x.dims().end());
    for (const int64_t axis : axes) dims[axis] = 1;
    return ctx.Return(Reshape(result, dims));
  };
}

absl::StatusOr<int64_t> SingleAxis(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, ctx.ConstantInt(1));
  return CanonicalAxis(axis, ctx.Input(0).rank());
}

Kernel ArgReducing(XlaOp (*find)(XlaOp, int64_t, ElementType)) {
  return [find](KernelContext& ctx) -> absl::Status {
    const XlaOp x = ctx.Input(0);
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, SingleAxis(ctx));
    if (x.dim(axis) == 0)
      return InvalidArgument("axis ", axis, " of ", x.shape(), " is empty");
    return ctx.Return(find(x, axis, ctx.OutputType()));
  };
}

absl::Status LowerL2Loss(KernelContext& ctx) {
  const XlaOp x = Widen(ctx.Input(0));
  return ReturnRounded(ctx, SumOver(x * x, Sequence(x.rank())) * 0.5);
}

Kernel Cumulative(XlaOp (*accumulate)(XlaOp, int64_t, CumulativeOptions)) {
  return [accumulate](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, SingleAxis(ctx));
    return ctx.Return(accumulate(ctx.Input(0), axis,
                                 {.exclusive = ctx.Attr<bool>("exclusive"),
                                  .reverse = ctx.Attr<bool>("reverse")}));
  };
}

}  // namespace

void AddReductionKernels(KernelRegistry& kernels) {
  kernels.Add("All", Reducing(MinOver));
  kernels.Add("Any", Reducing(MaxOver));
  kernels.Add("EuclideanNorm", Reducing(EuclideanNorm));
  kernels.Add("Max", Reducing(MaxOver));
  kernels.Add("Mean", Reducing(UnlessAlone<Mean>));
  kernels.Add("Min", Reducing(MinOver));
  kernels.Add("Prod", Reducing(UnlessAlone<Product>));
  kernels.Add("Sum", Reducing(UnlessAlone<Sum>));
  kernels.Add("L2Loss", LowerL2Loss);
  kernels.Add("ArgMax", ArgReducing(ArgMaxOver));
  kernels.Add("ArgMin", ArgReducing(ArgMinOver));
  kernels.Add("Cumprod", Cumulative(CumulativeProduct));
  kernels.Add("Cumsum", Cumulative(CumulativeSum));
  kernels.Add("CumulativeLogsumexp", Cumulative(CumulativeLogSumExp));
}

}  // namespace hlopipe::kernels
