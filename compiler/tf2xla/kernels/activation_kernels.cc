// Activations, the softmax and its losses, and their gradients.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/elementwise.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/layers.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status LowerLeakyRelu(KernelContext& ctx) {
  return ctx.Return(LeakyRelu(ctx.Input(0), ctx.Attr<float>("alpha")));
}

absl::Status LowerLeakyReluGrad(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> x, BroadcastInputs(ctx));
  return ctx.Return(Select(Gt(x[1], 0), x[0], x[0] * ctx.Attr<float>("alpha")));
}

// The steps of a softmax over the last dimension, which no logit overflows.
class Softmax {
 public:
  explicit Softmax(XlaOp logits)
      : classes_(logits.rank() - 1), batch_(Sequence(classes_)) {
    const XlaOp wide = Widen(logits);
    shifted_ = Sub(wide, MaxOver(wide, {classes_}), batch_);
    exponentials_ = Exp(shifted_);
    total_ = SumOver(exponentials_, {classes_});
  }

  XlaOp Probabilities() const { return Div(exponentials_, total_, batch_); }
  XlaOp LogProbabilities() const { return Sub(shifted_, Log(total_), batch_); }
  // Their negation, with +0 for a class that is certain.
  XlaOp Surprisals() const { return Sub(Log(total_), shifted_, batch_); }

 private:
  int64_t classes_;
  DimVector batch_;
  XlaOp shifted_;
  XlaOp exponentials_;
  XlaOp total_;
};

Kernel SoftmaxKernel(XlaOp (Softmax::*result)() const) {
  return [result](KernelContext& ctx) -> absl::Status {
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(ctx.Input(0), 1, "the logits"));
    return ReturnRounded(ctx, (Softmax(ctx.Input(0)).*result)());
  };
}

absl::Status LowerCrossEntropy(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> x, BroadcastInputs(ctx));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x[0], 2, "the logits"));
  const Softmax softmax(x[0]);
  const XlaOp labels = Widen(x[1]);
  return ReturnRounded(ctx, {SumOver(labels * softmax.Surprisals(), {1}),
                             softmax.Probabilities() - labels});
}

// A label that is out of range gives NaN, as on TensorFlow's accelerators.
absl::Status LowerSparseCrossEntropy(KernelContext& ctx) {
  const XlaOp logits = ctx.Input(0);
  const XlaOp labels = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(logits, 2, "the logits"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(labels, {logits.dim(0)}, "the labels"));
  const Softmax softmax(logits);
  const XlaOp hit = Eq(IndicesLike(logits, 1, labels.type()), labels, {0});
  const XlaOp valid = MaxOver(hit, {1});
  const XlaOp loss = SumOver(Select(hit, softmax.Surprisals(), 0), {1});
  const XlaOp gradient =
      softmax.Probabilities() - ConvertElementType(hit, loss.type());
  return ReturnRounded(
      ctx, {Select(valid, loss, kNan),
            Select(BroadcastInDim(valid, logits.dims(), {0}), gradient, kNan)});
}

// Those that TensorFlow composes with other functions are in unary_kernels.cc.
void AddActivations(KernelRegistry& kernels) {
  kernels.Add("LeakyRelu", LowerLeakyRelu);
  kernels.Add("Softplus",
              WideUnary([](XlaOp x) { return Relu(x) + Log1p(Exp(-Abs(x))); }));
  kernels.Add("Softsign", Unary([](XlaOp x) { return x / (Abs(x) + 1); }));
}

// Each gets the gradient of the result, dy, and the operand x or the result y.
void AddGradients(KernelRegistry& kernels) {
  kernels.Add("LeakyReluGrad", LowerLeakyReluGrad);
  kernels.Add("ReluGrad", Binary([](XlaOp dy, XlaOp x) {
                return TimesMask(dy, Gt(x, 0));
              }));
  kernels.Add("Relu6Grad", Binary([](XlaOp dy, XlaOp x) {
                return TimesMask(dy, Gt(x, 0) & Lt(x, 6));
              }));
  kernels.Add("EluGrad", Binary([](XlaOp dy, XlaOp y) {
                return Select(Lt(y, 0), dy * (y + 1), dy);
              }));
  kernels.Add("SeluGrad", Binary([](XlaOp dy, XlaOp y) {
                return dy * Select(Lt(y, 0), y + kSeluFloor, kSeluScale);
              }));
  kernels.Add("SoftplusGrad",
              Binary([](XlaOp dy, XlaOp x) { return dy * Sigmoid(x); }));
  kernels.Add("SoftsignGrad", Binary([](XlaOp dy, XlaOp x) {
                return dy / Square(Abs(x) + 1);
              }));
  kernels.Add("SigmoidGrad",
              Binary([](XlaOp y, XlaOp dy) { return dy * y * (1 - y); }));
  kernels.Add("TanhGrad",
              Binary([](XlaOp y, XlaOp dy) { return dy * (1 - y * y); }));
}

// These derivatives are infinite at zero. Where dy is zero, so is the gradient:
// that keeps it finite in `where(x > 0, sqrt(x), 0)`.
void AddSingularGradients(KernelRegistry& kernels) {
  kernels.Add("SqrtGrad", Binary([](XlaOp y, XlaOp dy) {
                return Select(Eq(dy, 0), 0, dy * 0.5 / Conj(y));
              }));
  kernels.Add("RsqrtGrad", Binary([](XlaOp y, XlaOp dy) {
                return Select(Eq(dy, 0), 0, dy * -0.5 * Conj(y) * Conj(y * y));
              }));
  for (const char* op : {"InvGrad", "ReciprocalGrad"}) {
    kernels.Add(op, Binary([](XlaOp y, XlaOp dy) {
                  return Select(Eq(dy, 0), 0, -dy * Conj(y * y));
                }));
  }
}

}  // namespace

void AddActivationKernels(KernelRegistry& kernels) {
  AddActivations(kernels);
  AddGradients(kernels);
  AddSingularGradients(kernels);
  kernels.Add("Softmax", SoftmaxKernel(&Softmax::Probabilities));
  kernels.Add("LogSoftmax", SoftmaxKernel(&Softmax::LogProbabilities));
  kernels.Add("SoftmaxCrossEntropyWithLogits", LowerCrossEntropy);
  kernels.Add("SparseSoftmaxCrossEntropyWithLogits", LowerSparseCrossEntropy);
}

}  // namespace hlopipe::kernels
