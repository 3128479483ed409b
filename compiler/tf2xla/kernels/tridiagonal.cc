#include "compiler/tf2xla/kernels/tridiagonal.h"

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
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

// An equation is three neighbouring coefficients, and then its right-hand side.
constexpr int64_t kCoefficients = 3;

// Calls `compute` with [batch, rows, 3] from the lowest diagonal up, in which
// what is ignored is zero, and with [batch, rows, columns].
XlaOp WithFlatBatch(XlaOp diagonals, XlaOp x,
                    absl::FunctionRef<XlaOp(XlaOp, XlaOp)> compute) {
  return x.builder()->ReportErrorOrReturn([&]() -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(
        ExpectFloats(x, Domain::kRealOrComplex, "a tridiagonal matrix"));
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "the right-hand side"));
    const int64_t rows = x.dim(x.rank() - 2);
    DimVector dims(x.dims().begin(), x.dims().end() - 2);
    const int64_t batch = CheckedElementCount(dims);
    dims.insert(dims.end(), {kCoefficients, rows});
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(diagonals, dims, "the diagonals"));
    if (x.shape().is_empty_array()) return x;
    const XlaOp bands = Transpose(
        Rev(Reshape(Widen(diagonals), {batch, kCoefficients, rows}), {1}),
        {0, 2, 1});
    const XlaOp column = IndicesLike(bands, 1) + IndicesLike(bands, 2) - 1;
    const XlaOp inside = Ge(column, 0) & Lt(column, IntLike(column, rows));
    const XlaOp result =
        compute(Select(inside, bands, 0),
                Reshape(Widen(x), {batch, rows, x.dims().back()}));
    return ConvertElementType(Reshape(result, x.dims()), x.type());
  });
}

XlaOp Coefficient(XlaOp equations, int64_t k) {
  return SliceAt(equations, equations.rank() - 1, k);
}

XlaOp RightSide(XlaOp equations) {
  return SliceInDim(equations, kCoefficients, equations.dim(1), 1, 1);
}

// The same equations, [batch, width], from their second coefficient on.
XlaOp Shifted(XlaOp equations) {
  const XlaOp rest = SliceInDim(equations, 1, kCoefficients, 1, 1);
  return ConcatInDim(
      equations.builder(),
      {PadInDim(rest, ScalarLike(rest, 0), 1, 0, 1), RightSide(equations)}, 1);
}

XlaOp WithRow(XlaOp rows, XlaOp index, XlaOp row) {
  const XlaOp zero = IntLike(index, 0);
  return DynamicUpdateSlice(rows, Broadcast(row, {1}), {index, zero, zero});
}

// Makes [rows, batch, width] upper triangular: each equation then starts on the
// main diagonal.
XlaOp Eliminate(XlaOp equations, Pivoting pivoting) {
  enum { kAll, kCurrent };
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    XlaOp pivot = state[kCurrent];
    XlaOp other = SliceAt(state[kAll], 0, i + 1);
    if (pivoting == Pivoting::kPartial) {
      const XlaOp swaps = BroadcastInDim(
          Lt(Abs(Coefficient(pivot, 0)), Abs(Coefficient(other, 0))),
          pivot.dims(), {0});
      pivot = Select(swaps, other, pivot);
      other = Select(swaps, state[kCurrent], other);
    }
    const XlaOp factor = Coefficient(other, 0) / Coefficient(pivot, 0);
    return {WithRow(state[kAll], i, pivot),
            Shifted(other - Mul(pivot, factor, {0}))};
  };
  XlaBuilder* builder = equations.builder();
  const int64_t last = equations.dim(0) - 1;
  const std::vector<XlaOp> state =
      ForEachIndex(last, ElementType::kS32, step,
                   {equations, Shifted(SliceAt(equations, 0, 0))},
                   "tridiagonal_elimination", builder);
  return WithRow(state[kAll], IntConstant(builder, ElementType::kS32, last),
                 state[kCurrent]);
}

// Solves what Eliminate gives, from the last row up.
XlaOp SubstituteBack(XlaOp upper) {
  enum { kUpper, kSolution, kNext, kAfterNext };
  const int64_t rows = upper.dim(0);
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp index = IntLike(i, rows - 1) - i;
    const XlaOp row = SliceAt(state[kUpper], 0, index);
    const XlaOp rest = RightSide(row) -
                       Mul(state[kNext], Coefficient(row, 1), {0}) -
                       Mul(state[kAfterNext], Coefficient(row, 2), {0});
    const XlaOp x = Div(rest, Coefficient(row, 0), {0});
    return {state[kUpper], WithRow(state[kSolution], index, x), x,
            state[kNext]};
  };
  const XlaOp zeros = ZerosLike(RightSide(SliceAt(upper, 0, 0)));
  return ForEachIndex(rows, ElementType::kS32, step,
                      {upper, Broadcast(zeros, {rows}), zeros, zeros},
                      "tridiagonal_substitution", upper.builder())[kSolution];
}

}  // namespace

XlaOp MultiplyTridiagonal(XlaOp diagonals, XlaOp x) {
  return WithFlatBatch(diagonals, x, [](XlaOp bands, XlaOp flat) {
    const auto term = [&](int64_t k) {
      return Mul(PadInDim(flat, ScalarLike(flat, 0), 1, 1 - k, k - 1),
                 Coefficient(bands, k), {0, 1});
    };
    return term(1) + term(2) + term(0);
  });
}

XlaOp SolveTridiagonal(XlaOp diagonals, XlaOp b, Pivoting pivoting) {
  return WithFlatBatch(diagonals, b, [&](XlaOp bands, XlaOp flat) {
    XlaBuilder* builder = flat.builder();
    const XlaOp equations =
        Transpose(ConcatInDim(builder, {bands, flat}, 2), {1, 0, 2});
    if (!builder->first_error().ok()) return flat;
    const XlaOp upper = Eliminate(equations, pivoting);
    if (!builder->first_error().ok()) return flat;
    const XlaOp is_singular = MaxOver(Eq(Coefficient(upper, 0), 0), {0});
    return Select(BroadcastInDim(is_singular, flat.dims(), {0}), kNan,
                  Transpose(SubstituteBack(upper), {1, 0, 2}));
  });
}

}  // namespace hlopipe::kernels
