// Cholesky and triangular-solve. Each is a loop over blocks, in which one dot
// does most of the work, around a loop over the rows or columns of a block.

#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/flat_matrices.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/matrix_batch.h"
#include "hlo/decompose/reductions.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

using enum ElementType;
using flat_matrices::Contract;
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::RealPart;
using flat_matrices::Spread;

// Cuts a dimension into equal blocks. Padding fills up the last one; since that
// is computed last, nothing else depends on what comes of it.
struct Blocks {
  static constexpr int64_t kLargest = 32;

  explicit Blocks(int64_t length)
      : length(length),
        count((length + kLargest - 1) / kLargest),
        size((length + count - 1) / count) {}

  XlaOp Padded(XlaOp x, int64_t dimension) const {
    return PadInDim(x, ScalarLike(x, 0), dimension, 0, count * size - length);
  }
  XlaOp Unpadded(XlaOp x, int64_t dimension) const {
    return SliceInDim(x, 0, length, 1, dimension);
  }

  int64_t length;
  int64_t count;
  int64_t size;
};

std::vector<XlaOp> StartsAt(XlaOp x, int64_t dimension, XlaOp start) {
  std::vector<XlaOp> starts(x.rank(), ScalarLike(start, 0));
  starts[dimension] = start;
  return starts;
}

XlaOp BlockOf(XlaOp x, int64_t dimension, XlaOp start, int64_t size) {
  DimVector sizes(x.dims().begin(), x.dims().end());
  sizes[dimension] = size;
  return DynamicSlice(x, StartsAt(x, dimension, start), sizes);
}

XlaOp WithBlock(XlaOp x, int64_t dimension, XlaOp start, XlaOp block) {
  return DynamicUpdateSlice(x, block, StartsAt(x, dimension, start));
}

XlaOp TransposedIf(bool transpose, XlaOp matrices) {
  return transpose ? Transpose(matrices, {0, kColumns, kRows}) : matrices;
}

// Step i of an elimination along `dimension`: slice i of `x` becomes `solved`,
// and each later slice loses that times its own element of `weights`.
XlaOp Eliminated(XlaOp x, int64_t dimension, XlaOp i, XlaOp solved,
                 XlaOp weights) {
  const XlaOp spread = Spread(solved, kRows + kColumns - dimension, x);
  const XlaOp indices = IndicesLike(x, dimension);
  const XlaOp reduced = x - Spread(weights, dimension, x) * spread;
  const XlaOp so_far = Select(Eq(indices, i), spread, x);
  return Select(Gt(indices, i), reduced, so_far);
}

// Factors neighbouring columns, of which `first` is the first, once the earlier
// ones have been taken from them.
XlaOp FactorPanel(XlaOp panel, XlaOp first) {
  const int64_t width = panel.dim(kColumns);
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp k = state[1] + i;
    const XlaOp column = SliceAt(state[0], kColumns, i);
    const XlaOp root = BroadcastInDim(
        ConvertElementType(Sqrt(RealPart(SliceAt(column, kRows, k))),
                           column.type()),
        column.dims(), {0});
    const XlaOp rows = IndicesLike(column, kRows);
    const XlaOp head = Select(Eq(rows, k), root, 0);
    const XlaOp solved = Select(Gt(rows, k), column / root, head);
    return {Eliminated(state[0], kColumns, i, solved,
                       Conj(BlockOf(solved, kRows, state[1], width))),
            state[1]};
  };
  return ForEachIndex(width, kS32, step, {panel, first}, "cholesky",
                      panel.builder())[0];
}

// Reads the lower triangles.
XlaOp LowerFactors(XlaOp a) {
  const Blocks blocks(a.dim(kRows));
  if (blocks.count == 1) return FactorPanel(a, Zero(a.builder(), kS32));
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp known = state[0];  // Zeros elsewhere.
    const XlaOp first = i * IntLike(i, blocks.size);
    const XlaOp taken = Contract(
        known, kColumns, Conj(BlockOf(known, kRows, first, blocks.size)),
        kColumns);
    const XlaOp panel = BlockOf(state[1], kColumns, first, blocks.size) - taken;
    return {WithBlock(known, kColumns, first, FactorPanel(panel, first)),
            state[1]};
  };
  a = blocks.Padded(blocks.Padded(a, kRows), kColumns);
  const XlaOp factors = ForEachIndex(blocks.count, kS32, step, {ZerosLike(a), a},
                                     "cholesky_blocks", a.builder())[0];
  return blocks.Unpadded(blocks.Unpadded(factors, kRows), kColumns);
}

XlaOp ExpandCholesky(const Instruction* root, XlaOps operands) {
  if (root->shape().is_empty_array()) return operands[0];
  const MatrixBatch batch("cholesky", operands[0], MatrixBatch::kSquare);
  if (!batch.ok()) return batch.flat();
  const bool upper = !root->Get(field::kLower);
  const XlaOp factors = LowerFactors(TransposedIf(upper, batch.flat()));
  // Only a positive definite matrix has nothing but positive pivots.
  const XlaOp least = MinOver(Diagonals(RealPart(factors)), {kRows});
  const XlaOp succeeded = BroadcastInDim(Gt(least, 0), factors.dims(), {0});
  return batch.Restore(TransposedIf(upper, Select(succeeded, factors, kNan)));
}

// These two give the x of a x = b, and read the lower triangles of `a`.

XlaOp SolveByRows(XlaOp a, XlaOp b, bool unit_diagonal) {
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp column = SliceAt(state[1], kColumns, i);
    XlaOp solved = SliceAt(state[0], kRows, i);
    if (!unit_diagonal) solved = Div(solved, SliceAt(column, kRows, i), {0});
    return {Eliminated(state[0], kRows, i, solved, column), state[1]};
  };
  return ForEachIndex(a.dim(kRows), kS32, step, {b, a}, "substitution",
                      a.builder())[0];
}

XlaOp SolveByBlocks(XlaOp a, XlaOp b, bool unit_diagonal) {
  const Blocks blocks(a.dim(kRows));
  if (blocks.count == 1) return SolveByRows(a, b, unit_diagonal);
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp known = state[0];  // Zeros elsewhere.
    const XlaOp first = i * IntLike(i, blocks.size);
    const XlaOp rows = BlockOf(state[1], kRows, first, blocks.size);
    // The upper triangle may hold anything, which zeros would not cancel.
    const XlaOp left = Select(Lt(IndicesLike(rows, kColumns), first), rows, 0);
    const XlaOp taken = Contract(left, kColumns, known, kRows);
    const XlaOp rest = BlockOf(state[2], kRows, first, blocks.size) - taken;
    const XlaOp solved = SolveByRows(
        BlockOf(rows, kColumns, first, blocks.size), rest, unit_diagonal);
    return {WithBlock(known, kRows, first, solved), state[1], state[2]};
  };
  a = blocks.Padded(blocks.Padded(a, kRows), kColumns);
  b = blocks.Padded(b, kRows);
  return blocks.Unpadded(
      ForEachIndex(blocks.count, kS32, step, {ZerosLike(b), a, b},
                   "substitution_blocks", a.builder())[0],
      kRows);
}

// x a = b is solved as its transpose, and an upper triangle in reverse order.
XlaOp ExpandTriangularSolve(const Instruction* root, XlaOps operands) {
  if (root->shape().is_empty_array()) return operands[1];
  const MatrixBatch given("triangular-solve", operands[0], MatrixBatch::kSquare);
  const MatrixBatch wanted("triangular-solve", operands[1],
                           MatrixBatch::kRectangular);
  if (!wanted.ok()) return wanted.flat();
  const bool right_side = !root->Get(field::kLeftSide);
  const TransposeKind kind = root->Get(field::kTransposeA);
  const bool transposed = (kind != TransposeKind::kNone) != right_side;
  const bool upper = root->Get(field::kLower) == transposed;
  const auto reversed = [&](XlaOp x, Dims dimensions) {
    return upper ? Rev(x, dimensions) : x;
  };
  XlaOp a = reversed(TransposedIf(transposed, given.flat()), {kRows, kColumns});
  if (kind == TransposeKind::kAdjoint) a = Conj(a);
  const XlaOp b = reversed(TransposedIf(right_side, wanted.flat()), {kRows});
  const XlaOp x = SolveByBlocks(a, b, root->Get(field::kUnitDiagonal));
  return wanted.Restore(TransposedIf(right_side, reversed(x, {kRows})));
}

}  // namespace

Rule CholeskyExpansion() {
  return Expansion("expand-cholesky", Opcode::kCholesky, kRounds,
                   ExpandCholesky);
}

Rule TriangularSolveExpansion() {
  return Expansion("expand-triangular-solve", Opcode::kTriangularSolve, kRounds,
                   ExpandTriangularSolve);
}

}  // namespace hlopipe::math_expansions
