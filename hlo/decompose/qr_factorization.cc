// Householder's reflections, for factorizations.h.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/flat_matrices.h"
#include "hlo/decompose/matrices.h"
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
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::RealPart;
using flat_matrices::Spread;
using flat_matrices::WithBlock;
using flat_matrices::WithSliceAt;

// The state of the loops that factor. That of the inner one has a panel for its
// matrices, and also the index of the panel's first column.
enum { kMatrices, kTaus, kFirst };

// The v of each reflector in a column or a panel, whose diagonal is in the rows
// `diagonal`.
XlaOp ReflectorsIn(XlaOp packed, XlaOp diagonal) {
  const XlaOp rows = IndicesLike(packed, kRows);
  const XlaOp unit = ConvertElementType(Eq(rows, diagonal), packed.type());
  return Select(Gt(rows, diagonal), packed, unit);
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

// Finds the reflector that clears column i of a panel below the diagonal,
// stores it there, and applies it to the later columns.
std::vector<XlaOp> ReflectColumn(XlaOp i, XlaOps state, XlaBuilder*) {
  const XlaOp k = state[kFirst] + i;
  const XlaOp a = state[kMatrices];
  const XlaOp column = SliceAt(a, kColumns, i);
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
  const XlaOp stored = Select(below, tail, WithSliceAt(column, kRows, k, beta));

  const XlaOp v = ReflectorsIn(stored, k);
  const XlaOp reflected = Reflected(a, v, Conj(tau));
  const XlaOp so_far = WithSliceAt(a, kColumns, i, stored);
  return {Select(Gt(IndicesLike(a, kColumns), i), reflected, so_far),
          WithSliceAt(state[kTaus], 1, k, tau), state[kFirst]};
}

Reflectors ReflectPanel(XlaOp panel, XlaOp taus, XlaOp first, int64_t steps) {
  const std::vector<XlaOp> state =
      ForEachIndex(steps, ElementType::kS32, ReflectColumn,
                   {panel, taus, first}, "qr", panel.builder());
  return {state[kMatrices], state[kTaus]};
}

// The product of the reflectors of a panel, as I - W Y*.
struct BlockReflector {
  BlockReflector(XlaOp panel, XlaOp taus, XlaOp first, int64_t size)
      : y(ReflectorsIn(panel, IndicesLike(panel, kColumns) + first)) {
    enum { kW, kY, kOwnTaus };
    const auto append = [](XlaOp i, XlaOps state,
                           XlaBuilder*) -> std::vector<XlaOp> {
      const XlaOp v = SliceAt(state[kY], kColumns, i);
      const XlaOp overlaps = Contract(Conj(state[kY]), kRows, v, 1);
      const XlaOp reflected = v - Contract(state[kW], kColumns, overlaps, 1);
      const XlaOp column = Mul(reflected, SliceAt(state[kOwnTaus], 1, i), {0});
      return {WithSliceAt(state[kW], kColumns, i, column), state[kY],
              state[kOwnTaus]};
    };
    w = ForEachIndex(size, ElementType::kS32, append,
                     {ZerosLike(y), y, BlockOf(taus, 1, first, size)},
                     "block_reflector", y.builder())[kW];
  }

  XlaOp Times(XlaOp x) const { return Update(w, y, x); }
  XlaOp AdjointTimes(XlaOp x) const { return Update(y, w, x); }
  static XlaOp Update(XlaOp left, XlaOp right, XlaOp x) {
    return x - Contract(left, kColumns, Contract(Conj(right), kRows, x, kRows),
                        kRows);
  }

  XlaOp y;
  XlaOp w;
};

Reflectors Reflect(XlaOp a) {
  const int64_t steps = std::min(a.dim(kRows), a.dim(kColumns));
  const XlaOp zeros = Broadcast(ScalarLike(a, 0), {a.dim(0), steps});
  if (a.shape().is_empty_array()) return {a, zeros};
  const Blocks blocks(steps);
  if (blocks.count == 1)
    return ReflectPanel(a, zeros, Zero(a.builder(), ElementType::kS32), steps);
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp x = state[kMatrices];
    const XlaOp first = i * IntLike(i, blocks.size);
    const auto [panel, taus] =
        ReflectPanel(BlockOf(x, kColumns, first, blocks.size), state[kTaus],
                     first, blocks.size);
    const XlaOp reflected =
        BlockReflector(panel, taus, first, blocks.size).AdjointTimes(x);
    const XlaOp others =
        Select(Ge(IndicesLike(x, kColumns), first), reflected, x);
    return {WithBlock(others, kColumns, first, panel), taus};
  };
  const std::vector<XlaOp> state = ForEachIndex(
      blocks.count, ElementType::kS32, step,
      {blocks.Padded(a, {kRows, kColumns}), blocks.Padded(zeros, {1})},
      "qr_blocks", a.builder());
  return {Corner(state[kMatrices], a.dims()),
          Corner(state[kTaus], zeros.dims())};
}

// Applies the reflectors to the identity, the last one first.
XlaOp Multiply(XlaOp packed, XlaOp taus, int64_t columns) {
  enum { kProduct, kPacked, kAllTaus };
  XlaBuilder* builder = packed.builder();
  if (!builder->first_error().ok()) return packed;
  const XlaOp ones = Broadcast(ScalarLike(packed, 1),
                               {packed.dim(0), packed.dim(kRows), columns});
  const XlaOp identity = Select(OnDiagonal(ones), ones, 0);
  if (taus.shape().is_empty_array()) return identity;
  const Blocks blocks(taus.dim(1));
  const bool is_blocked = blocks.count > 1;
  const int64_t steps = is_blocked ? blocks.count : blocks.size;
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp k = IntLike(i, steps - 1) - i;
    XlaOp product = state[kProduct];
    if (is_blocked) {
      const XlaOp first = k * IntLike(k, blocks.size);
      const XlaOp panel = BlockOf(state[kPacked], kColumns, first, blocks.size);
      product = BlockReflector(panel, state[kAllTaus], first, blocks.size)
                    .Times(product);
    } else {
      const XlaOp v = ReflectorsIn(SliceAt(state[kPacked], kColumns, k), k);
      product = Reflected(product, v, SliceAt(state[kAllTaus], 1, k));
    }
    return {product, state[kPacked], state[kAllTaus]};
  };
  return ForEachIndex(
      steps, ElementType::kS32, step,
      {identity, blocks.Padded(packed, {kColumns}), blocks.Padded(taus, {1})},
      "reflectors", builder)[kProduct];
}

absl::Status CheckTaus(const Reflectors& reflectors) {
  const auto [packed, taus] = reflectors;
  HLOPIPE_RETURN_IF_ERROR(packed.builder()->GetShape(taus).status());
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
