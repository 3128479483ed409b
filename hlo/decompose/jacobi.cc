// Round r of a sweep pairs column j with column (r - j) mod n, and rotates all
// pairs at once. In n rounds each column meets every other.
//
// Nothing here gathers or sorts, so that it serves targets that cannot.

#include "hlo/decompose/jacobi.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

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

namespace hlopipe {
namespace {

using flat_matrices::BlockOf;
using flat_matrices::Contract;
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::RealPart;
using flat_matrices::Spread;

// Convergence is quadratic, so only NaN gets this far.
constexpr double kMaxSweeps = 50;

// The pairs of one round.
struct Partners {
  // Moves each element along `dimension` to its partner's place, which is to
  // reverse and rotate them.
  XlaOp Exchange(XlaOp x, int64_t dimension) const {
    const XlaOp reversed = Rev(x, {dimension});
    return BlockOf(ConcatInDim(x.builder(), {reversed, reversed}, dimension),
                   dimension, shift, count);
  }

  XlaOp indices;  // s32[n]
  XlaOp shift;    // n - 1 - r
  int64_t count;
};

Partners PartnersInRound(XlaOp r, int64_t n) {
  const XlaOp size = IntLike(r, n);
  const XlaOp ahead = r - Iota(r.builder(), ElementType::kS32, n);
  return {Select(Lt(ahead, 0), ahead + size, ahead), size - 1 - r, n};
}

// For each column, [batch, n]: it becomes cosine * itself + sine * its partner.
struct Rotation {
  Partners partners;
  XlaOp cosine;
  XlaOp sine;
  XlaOp turns;  // False where it is the identity.

  XlaOp OfColumns(XlaOp x) const { return Apply(x, kColumns, sine); }
  XlaOp AdjointOfRows(XlaOp x) const { return Apply(x, kRows, Conj(sine)); }
  XlaOp Apply(XlaOp x, int64_t dimension, XlaOp weight) const {
    return Mul(x, cosine, {0, dimension}) +
           Mul(partners.Exchange(x, dimension), weight, {0, dimension});
  }
};

// Clears the corners of each pair's Hermitian 2x2 matrix, unless they are
// `negligible`. `diagonal` is real; `corner` is at the partner's row.
Rotation RotationOf(const Partners& partners, XlaOp diagonal, XlaOp corner,
                    XlaOp negligible) {
  // Both of a pair must come to the same angle.
  corner = (corner + Conj(partners.Exchange(corner, 1))) * 0.5;
  const XlaOp columns = IndicesLike(diagonal, 1);
  const XlaOp turns =
      Ne(columns, partners.indices, {1}) & ~Le(Abs(corner), negligible);
  const XlaOp tau =
      (diagonal - partners.Exchange(diagonal, 1)) / (Abs(corner) * 2);
  const XlaOp backwards =
      Select(Eq(tau, 0), Lt(columns, partners.indices, {1}), Lt(tau, 0));
  const XlaOp tangent = Select(
      turns, NegateIf(backwards, 1 / (Abs(tau) + Sqrt(Square(tau) + 1))), 0);
  const XlaOp cosine = Rsqrt(Square(tangent) + 1);
  return {partners, ConvertElementType(cosine, corner.type()),
          ConvertElementType(tangent * cosine, corner.type()) * Sign(corner),
          turns};
}

// The rotation of a round, and what it makes of the matrices.
struct Round {
  Rotation rotation;
  XlaOp rotated;
};

struct Rotated {
  XlaOp matrices;
  XlaOp basis;  // The product of the rotations.
};

// Sweeps until no pair turns.
Rotated Sweep(std::string_view name, XlaOp matrices, int64_t batch, int64_t n,
              Round (*play)(XlaOp matrices, const Partners& partners)) {
  enum { kMatrices, kBasis, kTurned, kSweeps };
  const auto round = [&](XlaOp r, XlaOps state,
                         XlaBuilder*) -> std::vector<XlaOp> {
    const auto [rotation, rotated] =
        play(state[kMatrices], PartnersInRound(r, n));
    return {rotated, rotation.OfColumns(state[kBasis]),
            state[kTurned] | AnyOf(rotation.turns)};
  };
  XlaBuilder* builder = matrices.builder();
  const std::vector<XlaOp> result = WhileLoopHelper(
      [](XlaOps state, XlaBuilder*) {
        return state[kTurned] & Lt(state[kSweeps], kMaxSweeps);
      },
      [&](XlaOps state, XlaBuilder* sub) {
        std::vector<XlaOp> next = ForEachIndex(
            n, ElementType::kS32, round,
            {state[kMatrices], state[kBasis], ConstantR0(sub, false)},
            "jacobi_round", sub);
        next.push_back(state[kSweeps] + 1);
        return next;
      },
      {matrices, IdentityMatrices(matrices, {batch}, n),
       ConstantR0(builder, true), Zero(builder, ElementType::kS32)},
      name, builder);
  return {result[kMatrices], result[kBasis]};
}

XlaOp SquaredColumnNorms(XlaOp x) { return SumOver(Square(Abs(x)), {kRows}); }

// Rotates both sides, towards a diagonal matrix.
Round TwoSidedRound(XlaOp a, const Partners& partners) {
  const XlaOp at_corner =
      Eq(IndicesLike(a, kRows), partners.indices, {kColumns});
  const XlaOp diagonal = RealPart(Diagonals(a));
  const Rotation rotation =
      RotationOf(partners, diagonal, SumOver(Select(at_corner, a, 0), {kRows}),
                 ScalarLike(diagonal, Epsilon(a.type()) / 16));
  return {rotation, Select(at_corner & ~OnDiagonal(a), 0,
                           rotation.AdjointOfRows(rotation.OfColumns(a)))};
}

// Rotates the columns alone, towards orthogonal ones.
Round OneSidedRound(XlaOp a, const Partners& partners) {
  const XlaOp squares = SquaredColumnNorms(a);
  const XlaOp terms = Conj(partners.Exchange(a, kColumns)) * a;
  // What rounding alone leaves of the product of two columns.
  const XlaOp noise = (SumOver(Abs(terms), {kRows}) * 4 + Epsilon(a.type())) *
                      Epsilon(a.type());
  const Rotation rotation =
      RotationOf(partners, squares, SumOver(terms, {kRows}),
                 Max(noise, partners.Exchange(noise, 1)));
  return {rotation, rotation.OfColumns(a)};
}

// Dividing by it keeps squares in range, and makes tolerances absolute.
XlaOp ScaleOf(XlaOp matrices) {
  const XlaOp largest = MaxOver(Abs(matrices), {kRows, kColumns});
  return Select(Eq(largest, 0), 1, largest);
}

XlaOp Scaled(XlaOp matrices, XlaOp scale) {
  return Div(matrices, ConvertElementType(scale, matrices.type()), {0});
}

// The permutation matrices that sort each of `keys`, [batch, n], as a
// predicate: row i holds in the column that is the rank of key i. NaNs come
// last.
XlaOp SortingMatrices(XlaOp keys) {
  keys = Select(IsNan(keys), kInfinity, keys);
  const XlaOp own =
      BroadcastInDim(keys, {keys.dim(0), keys.dim(1), keys.dim(1)}, {0, kRows});
  const XlaOp other = Spread(keys, kColumns, own);
  const XlaOp columns = IndicesLike(own, kColumns);
  const XlaOp follows = Select(Lt(columns, IndicesLike(own, kRows)),
                               Le(other, own), Lt(other, own));
  const XlaOp ranks =
      SumOver(ConvertElementType(follows, ElementType::kS32), {kColumns});
  return Eq(columns, ranks, {0, kRows});
}

XlaOp ReorderedValues(XlaOp values, XlaOp order) {
  return SumOver(Select(order, Spread(values, kRows, order), 0), {kRows});
}

XlaOp ReorderedColumns(XlaOp x, XlaOp order) {
  return Contract(x, kColumns, ConvertElementType(order, x.type()), kRows);
}

// The eigenvalues or singular values of matrices that have no elements.
XlaOp NoValues(XlaOp matrices) {
  return Broadcast(
      Zero(matrices.builder(), ComponentType(matrices.type())),
      {matrices.dim(0), std::min(matrices.dim(kRows), matrices.dim(kColumns))});
}

EigenFactors Diagonalize(XlaOp matrices) {
  if (matrices.shape().is_empty_array()) return {NoValues(matrices), matrices};
  const XlaOp lower =
      Ge(IndicesLike(matrices, kRows), IndicesLike(matrices, kColumns));
  const XlaOp whole = Select(lower, matrices, Adjoints(matrices));
  const XlaOp scale = ScaleOf(whole);
  const auto [diagonal, basis] =
      Sweep("eigh", Scaled(whole, scale), matrices.dim(0), matrices.dim(kRows),
            TwoSidedRound);
  const XlaOp values = Mul(RealPart(Diagonals(diagonal)), scale, {0});
  const XlaOp order = SortingMatrices(values);
  return {ReorderedValues(values, order), ReorderedColumns(basis, order)};
}

SingularFactors Orthogonalize(XlaOp matrices, SingularVectors vectors) {
  const int64_t rows = matrices.dim(kRows);
  const int64_t columns = matrices.dim(kColumns);
  const auto width = [&](int64_t height) {
    return vectors == SingularVectors::kFull ? height : std::min(rows, columns);
  };
  if (matrices.shape().is_empty_array()) {
    const auto identity = [&](int64_t size) {
      return SliceInDim(IdentityMatrices(matrices, {matrices.dim(0)}, size), 0,
                        width(size), 1, kColumns);
    };
    return {NoValues(matrices), identity(rows), identity(columns)};
  }
  const bool is_wide = rows < columns;
  const XlaOp tall = is_wide ? Adjoints(matrices) : matrices;
  const XlaOp scale = ScaleOf(tall);
  const auto [orthogonal, basis] =
      Sweep("svd", Scaled(tall, scale), matrices.dim(0),
            is_wide ? rows : columns, OneSidedRound);
  const XlaOp norms = Sqrt(SquaredColumnNorms(orthogonal));
  const XlaOp order = SortingMatrices(-norms);
  const XlaOp sorted = ReorderedColumns(orthogonal, order);
  if (!matrices.builder()->first_error().ok()) return {sorted, sorted, sorted};

  // Unlike a division by the norms, this finds directions for zero columns too.
  // R's diagonal is real.
  const Reflectors reflectors = FactorIntoReflectors(sorted);
  const XlaOp q = MultiplyReflectors(reflectors, width(sorted.dim(kRows)));
  const XlaOp flipped =
      SliceInDim(Lt(RealPart(Diagonals(reflectors.packed)), 0), 0,
                 width(sorted.dim(kRows)), 1, kRows);
  const XlaOp left = NegateIf(Spread(flipped, kColumns, q), q);
  const XlaOp right = ReorderedColumns(basis, order);
  return {Mul(ReorderedValues(norms, order), scale, {0}),
          is_wide ? right : left, is_wide ? left : right};
}

}  // namespace

EigenFactors FactorHermitian(XlaOp matrices) {
  const MatrixBatch batch("eigh", matrices, MatrixBatch::kSquare);
  if (!batch.ok()) return {batch.flat(), batch.flat()};
  const auto [values, vectors] = Diagonalize(batch.flat());
  return {batch.Restore(values), batch.Restore(vectors)};
}

SingularFactors FactorSingular(XlaOp matrices, SingularVectors vectors) {
  const MatrixBatch batch("SVD", matrices, MatrixBatch::kRectangular);
  if (!batch.ok()) return {batch.flat(), batch.flat(), batch.flat()};
  const auto [values, u, v] = Orthogonalize(batch.flat(), vectors);
  return {batch.Restore(values), batch.Restore(u), batch.Restore(v)};
}

}  // namespace hlopipe
