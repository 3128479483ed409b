// Ragged and scaled dots, as plain ones.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ops/dot.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/index_vectors.h"

namespace hlopipe {
namespace {

DimVector AsVector(Dims dims) { return JoinDims({dims}); }

// For each of `dims`, the entry of `to` in the place where `from` has it.
DimVector Translate(Dims dims, Dims from, Dims to) {
  DimVector translated;
  for (const int64_t dim : dims)
    translated.push_back(to[absl::c_find(from, dim) - from.begin()]);
  return translated;
}

// As BroadcastInDim, for a `mapping` in any order.
XlaOp SpreadOver(XlaOp x, Dims dims, Dims mapping) {
  DimVector order = Sequence(mapping.size());
  absl::c_sort(order,
               [&](int64_t a, int64_t b) { return mapping[a] < mapping[b]; });
  return BroadcastInDim(Transpose(x, order), dims, Pick(mapping, order));
}

// A loop over the groups. Elements outside a group are selected away and not
// multiplied by zero, so that an infinity stays within its own.
class RaggedDot {
 public:
  explicit RaggedDot(Expansion& e)
      : e_(e), view_(e.root()), lhs_(view_.lhs()), rhs_(view_.rhs()) {
    // The slice of one group lacks that dimension.
    const auto without_groups = [&](Dims dims) {
      DimVector shifted;
      for (const int64_t dim : dims)
        shifted.push_back(!rhs_.groups.empty() && dim > rhs_.groups[0] ? dim - 1
                                                                       : dim);
      return shifted;
    };
    numbers_ = {AsVector(lhs_.contracting), without_groups(rhs_.contracting),
                AsVector(lhs_.batch), without_groups(rhs_.batch)};
  }

  bool Run() {
    const XlaOp lhs = e_.Operand(0), rhs = e_.Operand(1);
    if (absl::c_linear_search(lhs_.batch, view_.ragged_dim()))
      return e_.Finish({Product(lhs, rhs)});
    if (!view_.HasFittingGroupSizes()) return false;
    if (e_.root()->shape().is_empty_array() || lhs.shape().is_empty_array())
      return e_.FinishWithZeros();

    const int64_t length = lhs.dim(view_.ragged_dim());
    XlaOp sizes = Saturated(e_.Operand(2), IndexTypeFor(length));
    sizes = Min(Max(sizes, IntLike(sizes, 0)), IntLike(sizes, length));
    const Dims lines = sizes.dims().first(sizes.rank() - 1);
    int64_t groups = sizes.dims().back();
    if (!rhs_.groups.empty())
      groups = std::min(groups, rhs.dim(rhs_.groups[0]));
    return e_.Finish(e_.Repeat(
        {"group",
         groups,
         {lhs, rhs, sizes},
         {Zeros(e_.builder(), e_.root()->shape()),
          Broadcast(IntLike(sizes, 0), lines)}},
        [&](Index group, XlaOps inputs, XlaOps state) -> XlaOpVector {
          const XlaOp start = state[1];
          const XlaOp end =
              Min(start + ElementAlong(inputs[2], lines.size(), group),
                  IntLike(start, length));
          return {AddGroup(state[0], group, inputs[0], inputs[1],
                           Between(start, end, length)),
                  end};
        }));
  }

 private:
  XlaOp Product(XlaOp lhs, XlaOp rhs) const {
    return e_.Dot(lhs, rhs, numbers_, e_.root()->type());
  }

  // [lines..., length]
  static XlaOp Between(XlaOp start, XlaOp end, int64_t length) {
    const XlaOp place =
        Iota(start.builder(),
             start.shape().WithDims(JoinDims({start.dims(), {length}})),
             start.rank());
    const DimVector lines = Sequence(start.rank());
    const XlaOp has_begun = Ge(place, start, lines);
    return has_begun & Lt(place, end, lines);
  }

  XlaOp AddGroup(XlaOp result, Index group, XlaOp lhs, XlaOp rhs,
                 XlaOp member) const {
    DimVector in_lhs =
        member.rank() > 1 ? view_.DimsOfGroupSizes() : DimVector();
    in_lhs.push_back(view_.ragged_dim());
    if (!rhs_.groups.empty()) {
      const DimVector in_result = Translate(
          in_lhs, JoinDims({lhs_.batch, lhs_.free}), Sequence(result.rank()));
      const XlaOp product =
          Product(lhs, ElementAlong(rhs, rhs_.groups[0], group));
      return Select(SpreadOver(member, result.dims(), in_result), product,
                    result);
    }
    const auto masked = [&](XlaOp operand, Dims mapping) {
      return Select(SpreadOver(member, operand.dims(), mapping), operand, 0.0);
    };
    const XlaOp left = masked(lhs, in_lhs);
    const XlaOp right =
        masked(rhs, Translate(in_lhs, JoinDims({lhs_.batch, lhs_.contracting}),
                              JoinDims({rhs_.batch, rhs_.contracting})));
    return WithElementAlong(result, Product(left, right), 0, group);
  }

  Expansion& e_;
  const DotView view_;
  const DotOperand lhs_, rhs_;
  DotDimensionNumbers numbers_;
};

bool RaggedToLoop(Expansion& e) { return RaggedDot(e).Run(); }

// Each element of `scale` applies to a block of `x`.
XlaOp Scaled(XlaOp x, XlaOp scale, ElementType type) {
  DimVector blocks, mapping;
  for (int64_t i = 0; i < scale.rank(); ++i) {
    mapping.push_back(blocks.size());
    blocks.push_back(scale.dim(i));
    if (x.dim(i) != scale.dim(i)) blocks.push_back(x.dim(i) / scale.dim(i));
  }
  scale = ConvertElementType(scale, type);
  if (scale.rank() > 0)
    scale = Reshape(BroadcastInDim(scale, blocks, mapping), x.dims());
  return ConvertElementType(x, type) * scale;
}

bool ScaledToDot(Expansion& e) {
  const ElementType type = AccumulatorType(e.root()->type());
  const DotOperand lhs(e.root(), 0), rhs(e.root(), 1);
  const XlaOp left = Scaled(e.Operand(0), e.Operand(2), type);
  const XlaOp right = Scaled(e.Operand(1), e.Operand(3), type);
  return e.Finish({e.Dot(left, right,
                         {AsVector(lhs.contracting), AsVector(rhs.contracting),
                          AsVector(lhs.batch), AsVector(rhs.batch)},
                         type)});
}

// ragged-dot(x, y, sizes) => a loop that takes each group's part of a dot
constexpr RuleDefinition kRaggedToLoop = {.name = "ragged-dot-to-loop",
                                          .roots = {Opcode::kRaggedDot},
                                          .may_change = kOrderOfTerms,
                                          .traits = Rule::kAnyShape,
                                          .rewrite = Expand<RaggedToLoop>};

// scaled-dot(x, y, a, b) => dot(x * broadcast(a), y * broadcast(b))
constexpr RuleDefinition kScaledToDot = {.name = "scaled-dot-to-dot",
                                         .roots = {Opcode::kScaledDot},
                                         .may_change = kOrderOfTerms,
                                         .traits = Rule::kAnyShape,
                                         .rewrite = Expand<ScaledToDot>};

}  // namespace

std::vector<Rule> RaggedDotExpansions() { return MakeRules<kRaggedToLoop>(); }
std::vector<Rule> ScaledDotExpansions() { return MakeRules<kScaledToDot>(); }

}  // namespace hlopipe
