#include "hlo/decompose/factorizations.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/matrix_batch.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// The dimensions of a flat MatrixBatch.
constexpr int64_t kRows = 1;
constexpr int64_t kColumns = 2;

// A [batch, n] that lies along `dimension` of `matrices`, in their dimensions.
XlaOp Spread(XlaOp vectors, int64_t dimension, XlaOp matrices) {
  return BroadcastInDim(vectors, matrices.dims(), {0, dimension});
}

// Exchanges row k with each matrix's own `other` row.
XlaOp SwapRows(XlaOp x, XlaOp k, XlaOp other) {
  const XlaOp rows = IndicesLike(x, kRows);
  const XlaOp at_other = Eq(rows, other, {0});
  const auto spread = [&](XlaOp row) {
    return BroadcastInDim(row, x.dims(), OtherDims(x.rank(), {kRows}));
  };
  const XlaOp other_row = spread(SumOver(Select(at_other, x, 0), {kRows}));
  return Select(Eq(rows, k), other_row,
                Select(at_other, spread(SliceAt(x, kRows, k)), x));
}

std::vector<XlaOp> EliminateColumn(XlaOp k, XlaOps state, XlaBuilder*) {
  // A NaN is taken as the pivot, so that it reaches the determinant.
  const XlaOp magnitudes = Abs(SliceAt(state[0], kColumns, k));
  const XlaOp candidates = Select(IsNan(magnitudes), kInfinity, magnitudes);
  const XlaOp pivot_row =
      ArgMaxOver(Select(Ge(IndicesLike(candidates, kRows), k), candidates, -1),
                 kRows, ElementType::kS32);
  const XlaOp a = SwapRows(state[0], k, pivot_row);

  const XlaOp column = SliceAt(a, kColumns, k);
  const XlaOp pivot = SliceAt(column, kRows, k);
  // Below a zero pivot there are only zeros.
  const XlaOp factors =
      Spread(Div(column, Select(Eq(pivot, 0), 1, pivot), {0}), kRows, a);
  const XlaOp reduced = a - factors * Spread(SliceAt(a, kRows, k), kColumns, a);
  const XlaOp columns = IndicesLike(a, kColumns);
  const XlaOp changes = Gt(IndicesLike(a, kRows), k) & Ge(columns, k);
  return {Select(changes, Select(Eq(columns, k), factors, reduced), a),
          SwapRows(state[1], k, pivot_row),
          NegateIf(Ne(pivot_row, k), state[2])};
}

// Sums over `dimension` of the matrices.
XlaOp TimesVector(XlaOp matrices, int64_t dimension, XlaOp vectors) {
  return DotGeneral(matrices, vectors, {{dimension}, {1}, {0}, {0}});
}

// Applies I - tau v v*, which clears column k of R below the diagonal.
std::vector<XlaOp> ReflectColumn(XlaOp k, XlaOps state, XlaBuilder*) {
  const XlaOp q = state[0];
  const XlaOp r = state[1];
  const XlaOp column = SliceAt(r, kColumns, k);
  const XlaOp rows = IndicesLike(column, kRows);
  const XlaOp head = SliceAt(column, kRows, k);
  const XlaOp tail = Select(Gt(rows, k), column, 0);
  const XlaOp tail_square = SumOver(Square(Abs(tail)), {kRows});
  const XlaOp norm = Sqrt(Square(Abs(head)) + tail_square);
  const XlaOp real_head = ConvertElementType(head, norm.type());
  const XlaOp beta =
      ConvertElementType(NegateIf(Ge(real_head, 0), norm), r.type());
  const XlaOp is_clear = Eq(tail_square, 0) & Eq(head, Conj(head));
  const XlaOp conjugate_tau = Select(is_clear, 0, (beta - head) / beta);
  const XlaOp v =
      Select(Eq(rows, k), 1, Div(tail, Select(is_clear, 1, head - beta), {0}));
  const XlaOp conjugate_v = Conj(v);
  const XlaOp scaled = Mul(conjugate_v, conjugate_tau, {0});
  return {q - Spread(TimesVector(q, kColumns, v), kRows, q) *
                  Spread(scaled, kColumns, q),
          r - Spread(Conj(scaled), kRows, r) *
                  Spread(TimesVector(r, kRows, conjugate_v), kColumns, r)};
}

LuFactors Eliminate(XlaOp matrices) {
  XlaBuilder* builder = matrices.builder();
  const Dims dims = matrices.dims();
  const XlaOp identity = Iota(
      builder, builder->MakeShape(ElementType::kS32, dims.first(2)), kRows);
  const XlaOp ones = Broadcast(ScalarLike(matrices, 1), dims.first(1));
  if (matrices.shape().is_empty_array()) return {matrices, identity, ones};
  const std::vector<XlaOp> state =
      ForEachIndex(dims[kRows], ElementType::kS32, EliminateColumn,
                   {matrices, identity, ones}, "lu", builder);
  return {state[0], state[1], state[2]};
}

QrFactors Reflect(XlaOp matrices) {
  const Dims dims = matrices.dims();
  const XlaOp identity = IdentityMatrices(matrices, {dims[0]}, dims[kRows]);
  if (matrices.shape().is_empty_array()) return {identity, matrices};
  const std::vector<XlaOp> state = ForEachIndex(
      std::min(dims[kRows], dims[kColumns]), ElementType::kS32, ReflectColumn,
      {identity, matrices}, "qr", matrices.builder());
  const XlaOp upper =
      Le(IndicesLike(matrices, kRows), IndicesLike(matrices, kColumns));
  return {state[0], Select(upper, state[1], 0)};
}

}  // namespace

LuFactors FactorLu(XlaOp matrices) {
  const MatrixBatch batch("LU", matrices, MatrixBatch::kSquare);
  if (!batch.ok()) return {batch.flat(), batch.flat(), batch.flat()};
  const auto [packed, permutation, sign] = Eliminate(batch.flat());
  return {batch.Restore(packed), batch.Restore(permutation),
          batch.Restore(sign)};
}

QrFactors FactorQr(XlaOp matrices) {
  const MatrixBatch batch("QR", matrices, MatrixBatch::kRectangular);
  if (!batch.ok()) return {batch.flat(), batch.flat()};
  const auto [q, r] = Reflect(batch.flat());
  return {batch.Restore(q), batch.Restore(r)};
}

}  // namespace hlopipe
