#include "compiler/tf2xla/kernels/elementwise.h"

#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"

namespace hlopipe::kernels {

Kernel Unary(UnaryFormula formula) {
  return [formula](KernelContext& ctx) {
    return ctx.Return(formula(ctx.Input(0)));
  };
}

Kernel Binary(BinaryFormula formula) {
  return [formula](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> x, BroadcastInputs(ctx));
    return ctx.Return(formula(x[0], x[1]));
  };
}

Kernel WideUnary(UnaryFormula formula) {
  return [formula](KernelContext& ctx) {
    return ReturnRounded(ctx, formula(Widen(ctx.Input(0))));
  };
}

}  // namespace hlopipe::kernels
