// Products of matrices and tensors.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/layers.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/einsum.h"
#include "hlo/decompose/einsum_equation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The labels of a batch of matrices, in the terms of EinsumEquation.
DimVector MatrixLabels(int64_t rank, char rows, char columns, bool transposed) {
  DimVector labels = Sequence(rank - 2, 2 - rank);
  labels.push_back(transposed ? columns : rows);
  labels.push_back(transposed ? rows : columns);
  return labels;
}

// In the output's type, which some ops allow to differ from the operands'.
XlaOp Multiply(const KernelContext& ctx, XlaOp a, bool transpose_a, XlaOp b,
               bool transpose_b) {
  const EinsumEquation equation = {
      .inputs = {MatrixLabels(a.rank(), 'i', 'j', transpose_a),
                 MatrixLabels(b.rank(), 'j', 'k', transpose_b)},
      .output = MatrixLabels(std::max(a.rank(), b.rank()), 'i', 'k', false)};
  return Einsum(equation, {ConvertElementType(a, ctx.OutputType()),
                           ConvertElementType(b, ctx.OutputType())});
}

absl::Status LowerMatMul(KernelContext& ctx) {
  for (const XlaOp x : ctx.Inputs(0, 2))
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 2, "a factor"));
  XlaOp product = Multiply(ctx, ctx.Input(0), ctx.Attr<bool>("transpose_a"),
                           ctx.Input(1), ctx.Attr<bool>("transpose_b"));
  if (ctx.op() == "_FusedMatMul") {
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    HLOPIPE_ASSIGN_OR_RETURN(product, ApplyFusedOps(ctx, product, 1));
  }
  return ctx.Return(product);
}

absl::Status LowerBatchMatMul(KernelContext& ctx) {
  for (const XlaOp x : ctx.Inputs())
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "a factor"));
  const bool adjoint_x = ctx.Attr<bool>("adj_x");
  const bool adjoint_y = ctx.Attr<bool>("adj_y");
  const XlaOp x = adjoint_x ? Conj(ctx.Input(0)) : ctx.Input(0);
  const XlaOp y = adjoint_y ? Conj(ctx.Input(1)) : ctx.Input(1);
  return ctx.Return(Multiply(ctx, x, adjoint_x, y, adjoint_y));
}

absl::Status LowerEinsum(KernelContext& ctx) {
  return ctx.Return(
      Einsum(ctx.Attr<std::string_view>("equation"), ctx.Inputs()));
}

}  // namespace

void AddMatMulKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatMul", "SparseMatMul", "_FusedMatMul"})
    kernels.Add(op, LowerMatMul);
  for (const char* op : {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"})
    kernels.Add(op, LowerBatchMatMul);
  for (const char* op : {"Einsum", "XlaEinsum"}) kernels.Add(op, LowerEinsum);
}

}  // namespace hlopipe::kernels
