// Dots, as matrix products, or else as products and sums.

#include "hlo/ops/dot.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/decompose/reductions.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"

namespace hlopipe {
namespace {

// The operand with its batch dimensions first, reshaped to `batch` and the
// sizes of its other two roles. The free one is left out if `free` is empty.
XlaOp Arranged(Expansion& e, size_t side, bool contracts_last, Dims batch,
               Dims free) {
  const DotOperand operand(e.root(), side);
  const auto in_order = [&](Dims first, Dims kept, Dims summed) {
    return contracts_last ? JoinDims({first, kept, summed})
                          : JoinDims({first, summed, kept});
  };
  return Reshape(
      Transpose(e.Operand(side),
                in_order(operand.batch, operand.free, operand.contracting)),
      in_order(batch, free, {operand.SizeOf(operand.contracting)}));
}

bool FinishReshaped(Expansion& e, XlaOp product) {
  return e.Finish({Reshape(product, e.root()->shape().dims())});
}

bool IsCanonical(const DotOperand& operand, bool contracts_last) {
  const int64_t position =
      contracts_last ? operand.value->shape().rank() - 1 : operand.batch.size();
  return operand.batch == Sequence(operand.batch.size()) &&
         operand.free.size() <= 1 && operand.contracting == Dims{position};
}

bool Decompose(Expansion& e) {
  const DotOperand lhs(e.root(), 0), rhs(e.root(), 1);
  if (IsCanonical(lhs, /*contracts_last=*/true) &&
      IsCanonical(rhs, /*contracts_last=*/false))
    return false;
  const DimVector batch = Pick(lhs.value->shape().dims(), lhs.batch);
  const auto free_size = [](const DotOperand& operand) {
    return DimVector(operand.free.empty() ? 0 : 1,
                     operand.SizeOf(operand.free));
  };
  const XlaOp left =
      Arranged(e, 0, /*contracts_last=*/true, batch, free_size(lhs));
  const XlaOp right =
      Arranged(e, 1, /*contracts_last=*/false, batch, free_size(rhs));
  const DimVector batch_dims = Sequence(batch.size());
  const Properties properties =
      PropertiesBuilder(e.builder()->context(), e.root()->properties())
          .Set(field::kLhsBatchDims, batch_dims)
          .Set(field::kRhsBatchDims, batch_dims)
          .Set(field::kLhsContractingDims, {left.rank() - 1})
          .Set(field::kRhsContractingDims, {std::ssize(batch)})
          .Build();
  return FinishReshaped(
      e, e.builder()->AddInstruction(Opcode::kDot, {left, right}, properties,
                                     e.root()->shape()));
}

// A dot is `batch` products of [rows, depth] and [depth, columns].
struct Sizes {
  explicit Sizes(const Instruction* dot) {
    const DotOperand lhs(dot, 0), rhs(dot, 1);
    batch = lhs.SizeOf(lhs.batch);
    rows = lhs.SizeOf(lhs.free);
    depth = lhs.SizeOf(lhs.contracting);
    columns = rhs.SizeOf(rhs.free);
  }

  bool is_empty() const { return std::min({batch, rows, depth, columns}) == 0; }

  int64_t batch, rows, depth, columns;
};

// Which of the two matrices are summed along their last dimension.
struct Orientation {
  XlaOp Product(const Expansion& e, XlaOp lhs, XlaOp rhs) const {
    const int64_t batch_rank = lhs.rank() - 2;
    return e.Dot(lhs, rhs,
                 {{batch_rank + (lhs_last ? 1 : 0)},
                  {batch_rank + (rhs_last ? 1 : 0)},
                  Sequence(batch_rank),
                  Sequence(batch_rank)},
                 e.root()->type());
  }

  bool lhs_last;
  bool rhs_last;
};

// The first that the target takes, with or without a batch dimension.
std::optional<Orientation> AcceptedOrientation(Expansion& e, const Sizes& sizes,
                                               Dims batch) {
  for (const Orientation orientation : {Orientation{true, false},
                                        {true, true},
                                        {false, false},
                                        {false, true}}) {
    const auto sample = [&](size_t side, bool last, int64_t free) {
      return Zeros(e.builder(),
                   e.Operand(side).shape().WithDims(
                       last ? JoinDims({batch, {free, sizes.depth}})
                            : JoinDims({batch, {sizes.depth, free}})));
    };
    if (e.Accepts(orientation.Product(
            e, sample(0, orientation.lhs_last, sizes.rows),
            sample(1, orientation.rhs_last, sizes.columns))))
      return orientation;
  }
  return std::nullopt;
}

bool ToMatrixProduct(Expansion& e) {
  if (e.Accepts(XlaOp(e.builder(), e.root()))) return false;
  const Sizes sizes(e.root());
  if (sizes.is_empty()) return e.FinishWithZeros();
  for (const DimVector& batch : {DimVector(), DimVector{sizes.batch}}) {
    if (batch.empty() && sizes.batch > 1) continue;
    const std::optional<Orientation> form =
        AcceptedOrientation(e, sizes, batch);
    if (!form) continue;
    const XlaOp lhs = Arranged(e, 0, form->lhs_last, batch, {sizes.rows});
    const XlaOp rhs = Arranged(e, 1, form->rhs_last, batch, {sizes.columns});
    return FinishReshaped(e, form->Product(e, lhs, rhs));
  }
  return false;
}

bool ToLoopOverBatch(Expansion& e) {
  const Sizes sizes(e.root());
  // Products with a vector, as in a depthwise convolution, are no work for a
  // matrix unit, and their batch tends to be long.
  if (sizes.batch == 1 ||
      std::min({sizes.rows, sizes.depth, sizes.columns}) <= 1 ||
      e.Accepts(XlaOp(e.builder(), e.root())))
    return false;
  const std::optional<Orientation> form = AcceptedOrientation(e, sizes, {});
  if (!form) return false;
  const XlaOpVector products = e.Repeat(
      {"batch",
       sizes.batch,
       {Arranged(e, 0, form->lhs_last, {sizes.batch}, {sizes.rows}),
        Arranged(e, 1, form->rhs_last, {sizes.batch}, {sizes.columns})},
       {Zeros(e.builder(), e.root()->shape().WithDims(
                               {sizes.batch, sizes.rows, sizes.columns}))}},
      [&](Index trip, XlaOps operands, XlaOps state) -> XlaOpVector {
        const XlaOp lhs = ElementAlong(operands[0], 0, trip);
        const XlaOp rhs = ElementAlong(operands[1], 0, trip);
        return {
            WithElementAlong(state[0], form->Product(e, lhs, rhs), 0, trip)};
      });
  return FinishReshaped(e, products[0]);
}

bool ToReduction(Expansion& e) {
  const Sizes sizes(e.root());
  if (sizes.is_empty()) return e.FinishWithZeros();
  const ElementType type = AccumulatorType(e.root()->type());
  const auto operand = [&](size_t side, int64_t free) {
    return ConvertElementType(
        Arranged(e, side, /*contracts_last=*/side == 0, {sizes.batch}, {free}),
        type);
  };
  return FinishReshaped(
      e, e.InParts(
             e.builder()->MakeShape(type,
                                    {sizes.batch, sizes.rows, sizes.columns}),
             /*dimension=*/1, 1.0 * sizes.batch * sizes.depth * sizes.columns,
             {operand(0, sizes.rows), operand(1, sizes.columns)},
             [&](Index start, int64_t rows, XlaOps operands) {
               const DimVector dims = {sizes.batch, rows, sizes.depth,
                                       sizes.columns};
               const XlaOp lhs = BroadcastInDim(
                   SliceAlong(operands[0], 1, start, rows), dims, {0, 1, 2});
               return SumOver(
                   lhs * BroadcastInDim(operands[1], dims, {0, 2, 3}), {2});
             }));
}

// dot(x, y) => reshape(dot([batch..., m, k], [batch..., k, n]))
constexpr RuleDefinition kDecompose = {.name = "decompose-dot",
                                       .roots = {Opcode::kDot},
                                       .may_change = kOrderOfTerms,
                                       .traits = Rule::kAnyShape,
                                       .rewrite = Expand<Decompose>};

// dot(x, y) => one of rank 2 or 3 that the target takes
constexpr RuleDefinition kToMatrixProduct = {
    .name = "dot-to-matrix-product",
    .roots = {Opcode::kDot},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<ToMatrixProduct>};

// dot(x, y) => a loop over the batch, of such dots of rank 2
constexpr RuleDefinition kToLoop = {.name = "dot-to-loop",
                                    .roots = {Opcode::kDot},
                                    .may_change = kOrderOfTerms,
                                    .traits = Rule::kAnyShape,
                                    .rewrite = Expand<ToLoopOverBatch>};

// dot(x, y) => reduce(broadcast(x) * broadcast(y))
constexpr RuleDefinition kToReduction = {.name = "dot-to-reduction",
                                         .roots = {Opcode::kDot},
                                         .may_change = kOrderOfTerms,
                                         .traits = Rule::kAnyShape,
                                         .rewrite = Expand<ToReduction>};

}  // namespace

std::vector<Rule> DotDecompositions() { return MakeRules<kDecompose>(); }

std::vector<Rule> DotExpansions() {
  return MakeRules<kToMatrixProduct, kToLoop, kToReduction>();
}

}  // namespace hlopipe
