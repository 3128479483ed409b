// Factorizations, solvers and determinants of batches of matrices.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/tridiagonal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/jacobi.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// An input as [batch, rows, columns].
struct Matrices {
  XlaOp flat;
  Dims batch;
  int64_t rows;
  int64_t columns;

  bool empty() const { return flat.shape().is_empty_array(); }
  // A [batch, inner...] with the input's own batch dimensions.
  XlaOp Unflatten(XlaOp x, Dims inner = {}) const {
    DimVector dims(batch.begin(), batch.end());
    dims.insert(dims.end(), inner.begin(), inner.end());
    return Reshape(x, dims);
  }
};

absl::StatusOr<Matrices> Flatten(XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "a matrix"));
  const Dims batch = x.dims().first(x.rank() - 2);
  const Dims inner = x.dims().last(2);
  const XlaOp flat =
      Reshape(Widen(x), {CheckedElementCount(batch), inner[0], inner[1]});
  HLOPIPE_RETURN_IF_ERROR(x.builder()->first_error());
  return Matrices{flat, batch, inner[0], inner[1]};
}

absl::StatusOr<Matrices> FlattenSquare(XlaOp x) {
  HLOPIPE_ASSIGN_OR_RETURN(Matrices matrices, Flatten(x));
  if (matrices.rows != matrices.columns)
    return InvalidArgument("the matrices ", x.shape(), " are not square");
  return matrices;
}

// Of the matrices or, if the attribute says so, of their adjoints.
LuFactors FactorSystem(const KernelContext& ctx, XlaOp flat) {
  return FactorLu(ctx.Attr<bool>("adjoint") ? Adjoints(flat) : flat);
}

XlaOp PermutationMatrices(const LuFactors& lu) {
  return ConvertElementType(
      Eq(IndicesLike(lu.packed, 2), lu.permutation, {0, 1}), lu.packed.type());
}

// Solves L U x = b.
XlaOp Substitute(const LuFactors& lu, XlaOp b) {
  const XlaOp y =
      TriangularSolve(lu.packed, b, /*left_side=*/true, /*lower=*/true,
                      /*unit_diagonal=*/true, TransposeKind::kNone);
  return TriangularSolve(lu.packed, y, /*left_side=*/true, /*lower=*/false,
                         /*unit_diagonal=*/false, TransposeKind::kNone);
}

absl::Status LowerCholesky(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  if (a.empty()) return ctx.Return(ctx.Input(0));
  const XlaOp factors = Cholesky(a.flat, /*lower=*/true);
  // HLO leaves the other triangle undefined.
  const XlaOp lower = Ge(IndicesLike(a.flat, 1), IndicesLike(a.flat, 2));
  // Both triangles are NaN for a matrix that is not positive definite.
  const XlaOp definite = MinOver(Gt(Abs(Diagonals(factors)), 0), {1});
  return ReturnRounded(
      ctx, Reshape(Select(BroadcastInDim(definite, a.flat.dims(), {0}),
                          Select(lower, factors, 0), kNan),
                   ctx.Input(0).dims()));
}

// The matrices and the right-hand sides, with their batches broadcast.
absl::StatusOr<std::pair<XlaOp, XlaOp>> ReadSystem(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices b, Flatten(ctx.Input(1)));
  if (a.rows != b.rows)
    return InvalidArgument("the rows of ", ctx.InputShape(0), " and ",
                           ctx.InputShape(1), " differ");
  HLOPIPE_ASSIGN_OR_RETURN(DimVector dims, BroadcastDims(a.batch, b.batch));
  dims.insert(dims.end(), {a.rows, a.rows});
  const XlaOp matrices = BroadcastTo(ctx.Input(0), dims);
  dims.back() = b.columns;
  return std::pair(matrices, BroadcastTo(ctx.Input(1), dims));
}

absl::Status LowerTriangularSolve(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto system, ReadSystem(ctx));
  const auto [a, b] = system;
  if (b.shape().is_empty_array()) return ctx.Return(b);
  return ReturnRounded(
      ctx, TriangularSolve(Widen(a), Widen(b), /*left_side=*/true,
                           ctx.Attr<bool>("lower"), /*unit_diagonal=*/false,
                           ctx.Attr<bool>("adjoint") ? TransposeKind::kAdjoint
                                                     : TransposeKind::kNone));
}

absl::Status LowerSolve(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto system, ReadSystem(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, Flatten(system.first));
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices b, Flatten(system.second));
  if (b.empty()) return ctx.Return(system.second);
  const LuFactors lu = FactorSystem(ctx, a.flat);
  const XlaOp permuted =
      DotGeneral(PermutationMatrices(lu), b.flat, {{2}, {1}, {0}, {0}});
  return ReturnRounded(ctx,
                       Reshape(Substitute(lu, permuted), system.second.dims()));
}

absl::Status LowerInverse(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  if (a.empty()) return ctx.Return(ctx.Input(0));
  const LuFactors lu = FactorSystem(ctx, a.flat);
  return ReturnRounded(ctx, Reshape(Substitute(lu, PermutationMatrices(lu)),
                                    ctx.Input(0).dims()));
}

absl::Status LowerDeterminant(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  const LuFactors lu = FactorLu(a.flat);
  return ReturnRounded(
      ctx, a.Unflatten(lu.sign * ProductOver(Diagonals(lu.packed), {1})));
}

absl::Status LowerLogDeterminant(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  const LuFactors lu = FactorLu(a.flat);
  const XlaOp pivots = Diagonals(lu.packed);
  return ReturnRounded(ctx,
                       {a.Unflatten(lu.sign * ProductOver(Sign(pivots), {1})),
                        a.Unflatten(SumOver(Log(Abs(pivots)), {1}))});
}

absl::Status LowerLu(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  const LuFactors lu = FactorLu(a.flat);
  return ReturnRounded(ctx, {Reshape(lu.packed, ctx.Input(0).dims()),
                             a.Unflatten(lu.permutation, {a.rows})});
}

absl::Status LowerQr(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, Flatten(ctx.Input(0)));
  const QrFactors qr = FactorQr(a.flat);
  const int64_t inner =
      ctx.Attr<bool>("full_matrices") ? a.rows : std::min(a.rows, a.columns);
  return ReturnRounded(
      ctx, {a.Unflatten(SliceInDim(qr.q, 0, inner, 1, 2), {a.rows, inner}),
            a.Unflatten(SliceInDim(qr.r, 0, inner, 1, 1), {inner, a.columns})});
}

// What an output that the node does not ask for holds.
XlaOp Nothing(XlaOp prototype) {
  return Broadcast(ScalarLike(prototype, 0), {0});
}

absl::Status LowerSelfAdjointEig(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  const auto [values, vectors] = FactorHermitian(a.flat);
  return ReturnRounded(
      ctx, {a.Unflatten(values, {a.rows}),
            ctx.Attr<bool>("compute_v") ? a.Unflatten(vectors, {a.rows, a.rows})
                                        : Nothing(a.flat)});
}

absl::Status LowerSvd(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, Flatten(ctx.Input(0)));
  const SingularFactors svd = FactorSingular(a.flat);
  const int64_t rank = std::min(a.rows, a.columns);
  const auto vectors = [&](XlaOp all, int64_t size) {
    if (!ctx.Attr<bool>("compute_uv")) return Nothing(a.flat);
    const int64_t kept = ctx.Attr<bool>("full_matrices") ? size : rank;
    return a.Unflatten(SliceInDim(all, 0, kept, 1, 2), {size, kept});
  };
  return ReturnRounded(ctx,
                       {a.Unflatten(svd.values, {rank}), vectors(svd.u, a.rows),
                        vectors(svd.v, a.columns)});
}

// Jacobi's method here runs until it has converged, whatever limits the two ops
// of XLA are given.
absl::Status LowerXlaSelfAdjointEig(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Matrices a, FlattenSquare(ctx.Input(0)));
  const auto [values, vectors] =
      FactorHermitian(ctx.Attr<bool>("lower") ? a.flat : Adjoints(a.flat));
  return ReturnRounded(ctx, {a.Unflatten(values, {a.rows}),
                             a.Unflatten(vectors, {a.rows, a.rows})});
}

absl::Status LowerXlaSvd(KernelContext& ctx) {
  const auto [values, u, v] = FactorSingular(ctx.Input(0));
  return ReturnRounded(ctx, {values, u, v});
}

absl::Status LowerTridiagonalMatMul(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(ctx.Input(0), 2, "a diagonal"));
  const XlaOp diagonals =
      ConcatInDim(ctx.builder(), ctx.Inputs(0, 3), ctx.Input(0).rank() - 2);
  return ctx.Return(MultiplyTridiagonal(diagonals, ctx.Input(3)));
}

absl::Status LowerTridiagonalSolve(KernelContext& ctx) {
  if (ctx.Attr<bool>("perturb_singular"))
    return Unimplemented("perturb_singular is not supported");
  return ctx.Return(SolveTridiagonal(ctx.Input(0), ctx.Input(1),
                                     ctx.Attr<bool>("partial_pivoting")
                                         ? Pivoting::kPartial
                                         : Pivoting::kNone));
}

}  // namespace

void AddLinearAlgebraKernels(KernelRegistry& kernels) {
  kernels.Add("Cholesky", LowerCholesky);
  kernels.Add("LogMatrixDeterminant", LowerLogDeterminant);
  kernels.Add("Lu", LowerLu);
  kernels.Add("MatrixDeterminant", LowerDeterminant);
  kernels.Add("MatrixInverse", LowerInverse);
  kernels.Add("MatrixSolve", LowerSolve);
  kernels.Add("MatrixTriangularSolve", LowerTriangularSolve);
  kernels.Add("Qr", LowerQr);
  kernels.Add("SelfAdjointEigV2", LowerSelfAdjointEig);
  kernels.Add("Svd", LowerSvd);
  kernels.Add("TridiagonalMatMul", LowerTridiagonalMatMul);
  kernels.Add("TridiagonalSolve", LowerTridiagonalSolve);
  kernels.Add("XlaSelfAdjointEig", LowerXlaSelfAdjointEig);
  kernels.Add("XlaSvd", LowerXlaSvd);
}

}  // namespace hlopipe::kernels
