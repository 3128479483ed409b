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
using flat_matrices::BlockOf;
using flat_matrices::Blocks;
using flat_matrices::Contract;
using flat_matrices::Corner;
using flat_matrices::Eliminated;
using flat_matrices::kColumns;
using flat_matrices::kRows;
using flat_matrices::RealPart;
using flat_matrices::SolveByRows;
using flat_matrices::WithBlock;

XlaOp TransposedIf(bool transpose, XlaOp matrices) {
  return transpose ? Transpose(matrices, {0, kColumns, kRows}) : matrices;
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
  const Dims dims = a.dims();
  const Blocks blocks(a.dim(kRows));
  if (blocks.count == 1) return FactorPanel(a, Zero(a.builder(), kS32));
  const auto step = [&](XlaOp i, XlaOps state,
                        XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp known = state[0];  // Zeros elsewhere.
    const XlaOp first = i * IntLike(i, blocks.size);
    const XlaOp taken =
        Contract(known, kColumns,
                 Conj(BlockOf(known, kRows, first, blocks.size)), kColumns);
    const XlaOp panel = BlockOf(state[1], kColumns, first, blocks.size) - taken;
    return {WithBlock(known, kColumns, first, FactorPanel(panel, first)),
            state[1]};
  };
  a = blocks.Padded(a, {kRows, kColumns});
  const XlaOp factors =
      ForEachIndex(blocks.count, kS32, step, {ZerosLike(a), a},
                   "cholesky_blocks", a.builder())[0];
  return Corner(factors, dims);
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

// As SolveByRows.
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
  a = blocks.Padded(a, {kRows, kColumns});
  const XlaOp padded = blocks.Padded(b, {kRows});
  return Corner(
      ForEachIndex(blocks.count, kS32, step, {ZerosLike(padded), a, padded},
                   "substitution_blocks", a.builder())[0],
      b.dims());
}

// x a = b is solved as its transpose, and an upper triangle in reverse order.
XlaOp ExpandTriangularSolve(const Instruction* root, XlaOps operands) {
  if (root->shape().is_empty_array()) return operands[1];
  const MatrixBatch given("triangular-solve", operands[0],
                          MatrixBatch::kSquare);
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
