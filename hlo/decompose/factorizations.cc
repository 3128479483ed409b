#include "hlo/decompose/factorizations.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/flat_matrices.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/matrix_batch.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using flat_matrices::Contract;
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::RealPart;
using flat_matrices::Spread;

int64_t DiagonalLength(XlaOp matrices) {
  return std::min(matrices.dim(kRows), matrices.dim(kColumns));
}

// Sets element k of each vector, [batch, n], to its own value.
XlaOp WithElement(XlaOp vectors, XlaOp k, XlaOp values) {
  return Select(Eq(IndicesLike(vectors, 1), k),
                BroadcastInDim(values, vectors.dims(), {0}), vectors);
}

XlaOp PivotSize(XlaOp x) {
  if (!IsComplex(x.type())) return Abs(x);
  const XlaOp real = Abs(Real(x));
  return real + Abs(Imag(x));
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
  const XlaOp magnitudes = PivotSize(SliceAt(state[0], kColumns, k));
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
          NegateIf(Ne(pivot_row, k), state[2]), WithElement(state[3], k, pivot_row)};
}

// The v of reflector k, from the column that holds it.
XlaOp ReflectorIn(XlaOp column, XlaOp k) {
  const XlaOp rows = IndicesLike(column, kRows);
  return Select(Gt(rows, k), column,
                ConvertElementType(Eq(rows, k), column.type()));
}

// (I - tau v v*) x
XlaOp Reflected(XlaOp x, XlaOp v, XlaOp tau) {
  const XlaOp overlaps = Contract(x, kRows, Conj(v), 1);
  const XlaOp scaled = Spread(Mul(v, tau, {0}), kRows, x);
  return x - scaled * Spread(overlaps, kColumns, x);
}

// The lengths of vectors, whose squares may be out of range.
XlaOp Norms(XlaOp vectors) {
  const XlaOp sizes = Abs(vectors);
  const XlaOp largest = MaxOver(sizes, {1});
  const XlaOp scale = Select(Eq(largest, 0), 1, largest);
  return Sqrt(SumOver(Square(Div(sizes, scale, {0})), {1})) * scale;
}

// Finds the reflector that clears column k below the diagonal, stores it there,
// and applies it to the later columns.
std::vector<XlaOp> ReflectColumn(XlaOp k, XlaOps state, XlaBuilder*) {
  const XlaOp a = state[0];
  const XlaOp column = SliceAt(a, kColumns, k);
  const XlaOp rows = IndicesLike(column, kRows);
  const XlaOp head = SliceAt(column, kRows, k);
  const XlaOp below = Gt(rows, k);
  const XlaOp norm = Norms(Select(Ge(rows, k), column, 0));
  const XlaOp has_no_tail =
      Eq(MaxOver(Select(below, Abs(column), 0), {kRows}), 0);
  const XlaOp is_clear = has_no_tail & Eq(head, Conj(head));
  const XlaOp beta = Select(
      is_clear, head,
      ConvertElementType(NegateIf(Ge(RealPart(head), 0), norm), a.type()));
  const XlaOp tau = Select(is_clear, 0, (beta - head) / beta);
  const XlaOp tail = Div(column, Select(is_clear, 1, head - beta), {0});
  const XlaOp stored = Select(below, tail, WithElement(column, k, beta));

  const XlaOp v = ReflectorIn(stored, k);
  const XlaOp reflected = Reflected(a, v, Conj(tau));
  const XlaOp columns = IndicesLike(a, kColumns);
  const XlaOp so_far = Select(Eq(columns, k), Spread(stored, kRows, a), a);
  return {Select(Gt(columns, k), reflected, so_far),
          WithElement(state[1], k, tau)};
}

LuFactors Eliminate(XlaOp matrices) {
  XlaBuilder* builder = matrices.builder();
  const int64_t batch = matrices.dim(0);
  const auto in_order = [&](int64_t size) {
    return Iota(builder, builder->MakeShape(ElementType::kS32, {batch, size}),
                kRows);
  };
  const int64_t steps = DiagonalLength(matrices);
  std::vector<XlaOp> state = {matrices, in_order(matrices.dim(kRows)),
                              Broadcast(ScalarLike(matrices, 1), {batch}),
                              in_order(steps)};
  if (!matrices.shape().is_empty_array()) {
    state = ForEachIndex(steps, ElementType::kS32, EliminateColumn, state, "lu",
                         builder);
  }
  return {state[0], state[1], state[2], state[3]};
}

Reflectors Reflect(XlaOp matrices) {
  const int64_t steps = DiagonalLength(matrices);
  const XlaOp zeros =
      Broadcast(ScalarLike(matrices, 0), {matrices.dim(0), steps});
  if (matrices.shape().is_empty_array()) return {matrices, zeros};
  const std::vector<XlaOp> state =
      ForEachIndex(steps, ElementType::kS32, ReflectColumn, {matrices, zeros},
                   "qr", matrices.builder());
  return {state[0], state[1]};
}

// Applies the reflectors to the identity, the last one first.
XlaOp Multiply(XlaOp packed, XlaOp taus, int64_t columns) {
  const XlaOp ones = Broadcast(ScalarLike(packed, 1),
                               {packed.dim(0), packed.dim(kRows), columns});
  const XlaOp identity = Select(OnDiagonal(ones), ones, 0);
  if (!packed.builder()->first_error().ok() || taus.shape().is_empty_array())
    return identity;
  const int64_t count = taus.dim(1);
  const auto apply = [&](XlaOp step, XlaOps state,
                         XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp k = IntLike(step, count - 1) - step;
    const XlaOp v = ReflectorIn(SliceAt(state[1], kColumns, k), k);
    return {Reflected(state[0], v, SliceAt(state[2], 1, k)), state[1],
            state[2]};
  };
  return ForEachIndex(count, ElementType::kS32, apply, {identity, packed, taus},
                      "reflectors", packed.builder())[0];
}

absl::Status CheckTaus(const Reflectors& reflectors) {
  const auto [packed, taus] = reflectors;
  const absl::Status valid = packed.builder()->GetShape(taus).status();
  if (!valid.ok()) return valid;
  const int64_t batch_rank = packed.rank() - 2;
  if (taus.type() == packed.type() && taus.rank() == batch_rank + 1 &&
      taus.dims().first(batch_rank) == packed.dims().first(batch_rank) &&
      taus.dims().back() <=
          std::min(packed.dim(batch_rank), packed.dims().back()))
    return absl::OkStatus();
  return InvalidArgument("the reflectors in ", packed.shape(),
                         " cannot have the taus ", taus.shape());
}

}  // namespace

LuFactors FactorLu(XlaOp matrices) {
  const MatrixBatch batch("LU", matrices, MatrixBatch::kRectangular);
  if (!batch.ok())
    return {batch.flat(), batch.flat(), batch.flat(), batch.flat()};
  const auto [packed, permutation, sign, pivots] = Eliminate(batch.flat());
  return {batch.Restore(packed), batch.Restore(permutation),
          batch.Restore(sign), batch.Restore(pivots)};
}

QrFactors FactorQr(XlaOp matrices) {
  const MatrixBatch batch("QR", matrices, MatrixBatch::kRectangular);
  if (!batch.ok()) return {batch.flat(), batch.flat()};
  const auto [packed, taus] = Reflect(batch.flat());
  const XlaOp rows = IndicesLike(packed, kRows);
  const XlaOp upper = Le(rows, IndicesLike(packed, kColumns));
  return {batch.Restore(Multiply(packed, taus, batch.flat().dim(kRows))),
          batch.Restore(Select(upper, packed, 0))};
}

Reflectors FactorIntoReflectors(XlaOp matrices) {
  const MatrixBatch batch("QR", matrices, MatrixBatch::kRectangular);
  if (!batch.ok()) return {batch.flat(), batch.flat()};
  const auto [packed, taus] = Reflect(batch.flat());
  return {batch.Restore(packed), batch.Restore(taus)};
}

XlaOp MultiplyReflectors(const Reflectors& reflectors, int64_t columns) {
  const MatrixBatch batch("a product of reflectors", reflectors.packed,
                          MatrixBatch::kRectangular);
  const XlaOp packed = batch.flat();
  if (!batch.ok()) return packed;
  if (const absl::Status status = CheckTaus(reflectors); !status.ok())
    return packed.builder()->ReportError(status);
  const XlaOp taus = Reshape(Widen(reflectors.taus),
                             {packed.dim(0), reflectors.taus.dims().back()});
  return batch.Restore(Multiply(packed, taus, columns));
}

}  // namespace hlopipe
