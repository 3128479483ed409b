// Elementwise functions of several operands.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/elementwise.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/elementwise.h"
#include "hlo/decompose/incomplete_functions.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// One HLO operation.
template <XlaOp (*kOperation)(XlaOp, XlaOp, Dims)>
XlaOp Plain(XlaOp x, XlaOp y) {
  return kOperation(x, y, {});
}

XlaOp TruncateDiv(XlaOp x, XlaOp y) {
  const XlaOp quotient = x / y;
  if (!IsFloat(x.type())) return quotient;
  return Select(Lt(quotient, 0), Ceil(quotient), Floor(quotient));
}

XlaOp ShiftCount(XlaOp y) { return Clamp(0, y, BitWidth(y.type()) - 1); }

Kernel Equality(Direction direction) {
  return [direction](KernelContext& ctx) -> absl::Status {
    const absl::StatusOr<std::vector<XlaOp>> x = BroadcastInputs(ctx);
    if (x.ok()) return ctx.Return(Compare((*x)[0], (*x)[1], direction));
    if (ctx.Attr<bool>("incompatible_shape_error")) return x.status();
    return ctx.Return(ConstantR0(ctx.builder(), direction == Direction::kNe));
  };
}

absl::Status LowerApproximateEqual(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), ctx.Input(0).dims(), "y"));
  return ctx.Return(
      Le(Abs(ctx.Input(0) - ctx.Input(1)), ctx.Attr<float>("tolerance")));
}

absl::Status LowerAddN(KernelContext& ctx) {
  if (ctx.num_inputs() == 1) return ctx.Return(ctx.Input(0));
  const bool widen = ctx.num_inputs() > 2;
  XlaOp sum;
  for (XlaOp term : ctx.Inputs()) {
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(term, ctx.Input(0).dims(), "every input"));
    if (widen) term = Widen(term);
    sum = sum.valid() ? sum + term : term;
  }
  return ReturnRounded(ctx, sum);
}

absl::Status LowerCross(KernelContext& ctx) {
  const XlaOp a = ctx.Input(0);
  const XlaOp b = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(b, a.dims(), "b"));
  if (a.rank() == 0 || a.dims().back() != 3)
    return InvalidArgument("the last dimension of ", a.shape(), " must be 3");
  const int64_t last = a.rank() - 1;
  const auto rotate = [&](XlaOp x) {
    return ConcatInDim(
        ctx.builder(),
        {SliceInDim(x, 1, 3, 1, last), SliceInDim(x, 0, 1, 1, last)}, last);
  };
  return ctx.Return(rotate(a * rotate(b) - rotate(a) * b));
}

absl::Status LowerSelect(KernelContext& ctx) {
  const XlaOp condition = ctx.Input(0);
  const XlaOp on_true = ctx.Input(1);
  const Dims dims = on_true.dims();
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(2), dims, "the third input"));
  // A vector picks whole rows.
  if (condition.rank() > 0)
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(condition, condition.rank() == 1 ? dims.subspan(0, 1) : dims,
                   "the condition"));
  return ctx.Return(
      Select(BroadcastInDim(condition, dims, Sequence(condition.rank())),
             on_true, ctx.Input(2)));
}

absl::Status LowerSelectV2(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> x, BroadcastInputs(ctx));
  return ctx.Return(Select(x[0], x[1], x[2]));
}

// Not a clamp: where the bounds cross, the lower one wins. Complex numbers are
// clipped to a rectangle.
XlaOp Clipped(XlaOp x, XlaOp low, XlaOp high) {
  const auto clip = [](XlaOp part, XlaOp from, XlaOp to) {
    return RaisedTo(LoweredTo(part, to), from);
  };
  if (!IsComplex(x.type())) return clip(x, low, high);
  return Complex(clip(Real(x), Real(low), Real(high)),
                 clip(Imag(x), Imag(low), Imag(high)));
}

absl::Status LowerClipByValue(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  for (const XlaOp bound : ctx.Inputs(1)) {
    if (bound.rank() > 0)
      HLOPIPE_RETURN_IF_ERROR(
          ExpectDims(bound, x.dims(), "a bound that is not a scalar"));
  }
  return ctx.Return(Clipped(x, ctx.Input(1), ctx.Input(2)));
}

absl::Status LowerBetainc(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> x, BroadcastInputs(ctx));
  return ctx.Return(Betainc(x[0], x[1], x[2]));
}

void AddArithmetic(KernelRegistry& kernels) {
  for (const char* op : {"Add", "AddV2"}) kernels.Add(op, Binary(Plain<Add>));
  for (const char* op : {"Div", "RealDiv"}) kernels.Add(op, Binary(Plain<Div>));
  for (const char* op : {"Mod", "TruncateMod"})
    kernels.Add(op, Binary(Plain<Rem>));
  for (const char* op : {"AddN", "AccumulateNV2"}) kernels.Add(op, LowerAddN);
  kernels.Add("Atan2", Binary(Plain<Atan2>));
  kernels.Add("Betainc", LowerBetainc);
  kernels.Add("Complex", Binary(Plain<Complex>));
  kernels.Add("Cross", LowerCross);
  kernels.Add("FloorDiv", Binary(FloorDiv));
  kernels.Add("FloorMod", Binary(FloorMod));
  kernels.Add("Igamma", Binary(Igamma));
  kernels.Add("Igammac", Binary(Igammac));
  kernels.Add("IgammaGradA", Binary(IgammaGradA));
  kernels.Add("RandomGammaGrad", Binary(RandomGammaGrad));
  kernels.Add("Maximum", Binary(Plain<Max>));
  kernels.Add("Minimum", Binary(Plain<Min>));
  kernels.Add("Mul", Binary(Plain<Mul>));
  kernels.Add("NextAfter", Binary(NextAfter));
  kernels.Add("Polygamma", Binary(Polygamma));
  kernels.Add("Pow", Binary(Plain<Pow>));
  kernels.Add("Sub", Binary(Plain<Sub>));
  kernels.Add("TruncateDiv", Binary(TruncateDiv));
  kernels.Add("Zeta", Binary(Zeta));
  kernels.Add("SquaredDifference", Binary([](XlaOp x, XlaOp y) {
                const XlaOp difference = x - y;
                return Conj(difference) * difference;
              }));
}

// Those whose result is zero where one operand is.
void AddGuardedArithmetic(KernelRegistry& kernels) {
  kernels.Add("DivNoNan", Binary([](XlaOp x, XlaOp y) {
                return Select(Eq(y, 0), 0, x / y);
              }));
  kernels.Add("MulNoNan", Binary([](XlaOp x, XlaOp y) {
                return Select(Eq(y, 0), 0, x * y);
              }));
  kernels.Add("Xdivy", Binary([](XlaOp x, XlaOp y) {
                return Select(Eq(x, 0), x, x / y);
              }));
  kernels.Add("Xlog1py", Binary([](XlaOp x, XlaOp y) {
                return Select(Eq(x, 0), x, x * Log1p(y));
              }));
  kernels.Add("Xlogy", Binary([](XlaOp x, XlaOp y) {
                return Select(Eq(x, 0), x, x * Log(y));
              }));
}

void AddLogic(KernelRegistry& kernels) {
  kernels.Add("ApproximateEqual", LowerApproximateEqual);
  kernels.Add("Equal", Equality(Direction::kEq));
  kernels.Add("NotEqual", Equality(Direction::kNe));
  kernels.Add("Greater", Binary(Plain<Gt>));
  kernels.Add("GreaterEqual", Binary(Plain<Ge>));
  kernels.Add("Less", Binary(Plain<Lt>));
  kernels.Add("LessEqual", Binary(Plain<Le>));
  for (const char* op : {"BitwiseAnd", "LogicalAnd"})
    kernels.Add(op, Binary(Plain<And>));
  for (const char* op : {"BitwiseOr", "LogicalOr"})
    kernels.Add(op, Binary(Plain<Or>));
  kernels.Add("BitwiseXor", Binary(Plain<Xor>));
  kernels.Add("LeftShift",
              Binary([](XlaOp x, XlaOp y) { return x << ShiftCount(y); }));
  kernels.Add("RightShift",
              Binary([](XlaOp x, XlaOp y) { return x >> ShiftCount(y); }));
  kernels.Add("ClipByValue", LowerClipByValue);
  kernels.Add("Select", LowerSelect);
  kernels.Add("SelectV2", LowerSelectV2);
}

}  // namespace

void AddBinaryKernels(KernelRegistry& kernels) {
  AddArithmetic(kernels);
  AddGuardedArithmetic(kernels);
  AddLogic(kernels);
}

}  // namespace hlopipe::kernels
