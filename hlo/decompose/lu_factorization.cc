// Gaussian elimination, for factorizations.h.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/flat_matrices.h"
#include "hlo/decompose/matrix_batch.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using flat_matrices::BlockOf;
using flat_matrices::Blocks;
using flat_matrices::Contract;
using flat_matrices::Corner;
using flat_matrices::Eliminated;
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::SolveByRows;
using flat_matrices::Spread;
using flat_matrices::WithBlock;
using flat_matrices::WithSliceAt;

// The state of the loops. That of the inner one has a panel for its matrices,
// and also the index of the panel's first column.
enum { kMatrices, kPermutation, kSign, kPivots, kFirst };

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

std::vector<XlaOp> EliminateColumn(XlaOp i, XlaOps state, XlaBuilder*) {
  const XlaOp k = state[kFirst] + i;
  // A NaN is taken as the pivot, so that it reaches the determinant.
  const XlaOp magnitudes = PivotSize(SliceAt(state[kMatrices], kColumns, i));
  const XlaOp candidates = Select(IsNan(magnitudes), kInfinity, magnitudes);
  const XlaOp pivot_row =
      ArgMaxOver(Select(Ge(IndicesLike(candidates, kRows), k), candidates, -1),
                 kRows, ElementType::kS32);
  const XlaOp a = SwapRows(state[kMatrices], k, pivot_row);

  const XlaOp column = SliceAt(a, kColumns, i);
  const XlaOp pivot = SliceAt(column, kRows, k);
  // Below a zero pivot there are only zeros.
  const XlaOp factors = Div(column, Select(Eq(pivot, 0), 1, pivot), {0});
  const XlaOp reduced =
      Eliminated(a, kColumns, i, factors, SliceAt(a, kRows, k));
  return {Select(Gt(IndicesLike(a, kRows), k), reduced, a),
          SwapRows(state[kPermutation], k, pivot_row),
          NegateIf(Ne(pivot_row, k), state[kSign]),
          WithSliceAt(state[kPivots], 1, k, pivot_row), state[kFirst]};
}

std::vector<XlaOp> EliminatePanel(XlaOp panel, XlaOp first, int64_t steps,
                                  XlaOps state) {
  std::vector<XlaOp> next = ForEachIndex(
      steps, ElementType::kS32, EliminateColumn,
      {panel, state[kPermutation], state[kSign], state[kPivots], first}, "lu",
      panel.builder());
  next.pop_back();
  return next;
}

// The rows of `x`, whose numbers are `held`, that have the numbers `wanted`.
// Zeros stand for those that it lacks.
XlaOp RowsNumbered(XlaOp wanted, XlaOp x, XlaOp held) {
  const DimVector dims = {x.dim(0), wanted.dim(1), held.dim(1)};
  const XlaOp matches =
      Eq(BroadcastInDim(wanted, dims, {0, kRows}), held, {0, kColumns});
  return Contract(ConvertElementType(matches, x.type()), kColumns, x, kRows);
}

// Eliminates in a panel alone, and then catches up on the other columns.
std::vector<XlaOp> EliminateBlock(XlaOp first, int64_t size, XlaOps state) {
  XlaOp a = state[kMatrices];
  std::vector<XlaOp> next =
      EliminatePanel(BlockOf(a, kColumns, first, size), first, size, state);
  if (!a.builder()->first_error().ok()) return next;
  const XlaOp panel = next[kMatrices];

  // Each row that moved came from the block, or went there.
  const XlaOp before = state[kPermutation];
  const XlaOp after = next[kPermutation];
  const XlaOp top = RowsNumbered(BlockOf(after, kRows, first, size), a, before);
  const XlaOp block = BlockOf(a, kRows, first, size);
  const XlaOp displaced =
      RowsNumbered(after, block, BlockOf(before, kRows, first, size));
  a = Select(Spread(Ne(before, after), kRows, a), displaced, a);

  const XlaOp end = first + IntLike(first, size);
  const XlaOp solved = SolveByRows(BlockOf(panel, kRows, first, size), top,
                                   /*unit_diagonal=*/true);
  const XlaOp upper = Select(Ge(IndicesLike(top, kColumns), end), solved, top);
  const XlaOp reduced = a - Contract(panel, kColumns, upper, kRows);
  a = Select(Ge(IndicesLike(a, kColumns), end), reduced, a);
  a = Select(Ge(IndicesLike(a, kRows), end), a,
             WithBlock(state[kMatrices], kRows, first, upper));
  next[kMatrices] = WithBlock(a, kColumns, first, panel);
  return next;
}

std::vector<XlaOp> InitialState(XlaOp a, int64_t steps) {
  XlaBuilder* builder = a.builder();
  const auto in_order = [&](int64_t size) {
    return Iota(builder,
                builder->MakeShape(ElementType::kS32, {a.dim(0), size}), kRows);
  };
  return {a, in_order(a.dim(kRows)), Broadcast(ScalarLike(a, 1), {a.dim(0)}),
          in_order(steps)};
}

std::vector<XlaOp> Eliminate(XlaOp a) {
  const int64_t steps = std::min(a.dim(kRows), a.dim(kColumns));
  if (a.shape().is_empty_array()) return InitialState(a, steps);
  const Blocks blocks(steps);
  if (blocks.count == 1) {
    const XlaOp first = Zero(a.builder(), ElementType::kS32);
    return EliminatePanel(a, first, steps, InitialState(a, steps));
  }
  std::vector<XlaOp> state = ForEachIndex(
      blocks.count, ElementType::kS32,
      [&](XlaOp i, XlaOps state, XlaBuilder*) {
        return EliminateBlock(i * IntLike(i, blocks.size), blocks.size, state);
      },
      InitialState(blocks.Padded(a, {kRows, kColumns}), steps), "lu_blocks",
      a.builder());
  state[kMatrices] = Corner(state[kMatrices], a.dims());
  state[kPermutation] = Corner(state[kPermutation], a.dims().first(2));
  return state;
}

}  // namespace

LuFactors FactorLu(XlaOp matrices) {
  const MatrixBatch batch("LU", matrices, MatrixBatch::kRectangular);
  if (!batch.ok())
    return {batch.flat(), batch.flat(), batch.flat(), batch.flat()};
  const std::vector<XlaOp> state = Eliminate(batch.flat());
  return {batch.Restore(state[kMatrices]), batch.Restore(state[kPermutation]),
          batch.Restore(state[kSign]), batch.Restore(state[kPivots])};
}

}  // namespace hlopipe
