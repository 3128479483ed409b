// Gather and scatter without a loop over the indices, for a small operand: each
// index is compared with each place. What does not match is selected away and
// not multiplied by zero, so NaN, infinities and -0 come through as they are.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/reduction.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/index_vectors.h"

namespace hlopipe {
namespace {

using enum Opcode;

// A trip of a loop costs about as much as working on this many elements.
constexpr double kTripCost = 2048;

// Sees the operand as [batch, place, row], and the stack as [batch, key, row].
// A row has the dimensions that every window spans whole. Each row of the stack
// has a key, which is its place in the operand.
class Rows {
 public:
  explicit Rows(Expansion& e)
      : e_(e),
        view_(e.root()),
        vectors_(e.Operand(view_.operands().size()), view_),
        dims_(view_.operand_shape().dims()) {
    const GatherScatterRoles& roles = vectors_.roles();
    DimVector whole;
    for (const int64_t dim : OtherDims(dims_.size(), roles.operand_batching))
      (vectors_.window()[dim] == dims_[dim] ? whole : searched_).push_back(dim);
    operand_order_ = JoinDims({roles.operand_batching, searched_, whole});

    for (size_t i = 0; i < roles.operand_batching.size(); ++i)
      batch_order_.push_back(roles.BatchPositionOf(i));
    batch_order_ =
        JoinDims({batch_order_, OtherDims(roles.batch.size(), batch_order_)});
    stack_order_ = Pick(roles.batch, batch_order_);
    for (const int64_t dim : JoinDims({searched_, whole})) {
      const auto spanned = absl::c_find(roles.spanned, dim);
      if (spanned != roles.spanned.end())
        stack_order_.push_back(roles.window[spanned - roles.spanned.begin()]);
    }
    batch_ = CheckedElementCount(Pick(dims_, roles.operand_batching));
    places_ = CheckedElementCount(Pick(dims_, searched_));
    row_ = CheckedElementCount(Pick(dims_, whole));
    keys_ = view_.stack_shape().element_count() / batch_ / row_;
  }

  bool BeatsLoop() const {
    const bool has_slices =
        e_.Has(kDynamicSlice) && e_.Has(kDynamicUpdateSlice);
    if (!has_slices) return true;
    if (vectors_.count() == 1) return false;
    return !e_.Has(kWhile) ||
           1.0 * CheckedElementCount(vectors_.window()) * (places_ - 1) <=
               kTripCost;
  }
  // Whether no two rows of the stack can have the same key.
  bool has_one_window() const { return vectors_.count() == batch_; }

  XlaOp FromOperand(XlaOp x) const {
    return Reshape(Transpose(x, operand_order_), {batch_, places_, row_});
  }
  XlaOp FromStack(XlaOp x) const {
    return Reshape(Transpose(x, stack_order_), {batch_, keys_, row_});
  }
  XlaOp ToOperand(XlaOp x) const { return Back(x, dims_, operand_order_); }
  XlaOp ToStack(XlaOp x) const {
    return Back(x, view_.stack_shape().dims(), stack_order_);
  }

  // [batch, place] and [batch, key]: 0, 1, ...
  XlaOp PlaceNumbers() const { return Numbers(places_); }
  XlaOp KeyNumbers() const { return Numbers(keys_); }

  // [batch, key]. Those of a scatter's window that sticks out are negative.
  XlaOp Keys() const {
    const Dims indexed = vectors_.roles().indexed;
    const DimVector sizes = Pick(vectors_.window(), searched_);
    const DimVector strides = RowMajorStrides(Pick(dims_, searched_));
    const DimVector dims =
        JoinDims({Pick(vectors_.batch_dims(), batch_order_), sizes});
    const auto add = [](XlaOp& sum, XlaOp term, int64_t stride) {
      if (stride != 1) term = term * IntLike(term, stride);
      sum = sum.valid() ? sum + term : term;
    };
    XlaOp first;
    for (size_t i = 0; i < searched_.size(); ++i) {
      const size_t entry =
          absl::c_find(indexed, searched_[i]) - indexed.begin();
      if (entry < indexed.size())
        add(first, vectors_.ClampedEntries(entry), strides[i]);
    }
    if (!first.valid())
      first = Zeros(e_.builder(), IndexShape({vectors_.count()}));
    if (e_.root()->is(kScatter))
      first = Select(vectors_.Fits(), first, IntLike(first, -places_));
    XlaOp keys = BroadcastInDim(
        Transpose(Reshape(first, vectors_.batch_dims()), batch_order_), dims,
        Sequence(batch_order_.size()));
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > 1)
        add(keys, Iota(e_.builder(), IndexShape(dims), batch_order_.size() + i),
            strides[i]);
    }
    return Reshape(keys, {batch_, keys_});
  }

 private:
  static XlaOp Back(XlaOp x, Dims dims, Dims order) {
    return Transpose(Reshape(x, Pick(dims, order)), InversePermutation(order));
  }
  Shape IndexShape(Dims dims) const {
    return e_.builder()->MakeShape(vectors_.type(), dims);
  }
  XlaOp Numbers(int64_t count) const {
    return Iota(e_.builder(), IndexShape({batch_, count}), 1);
  }

  Expansion& e_;
  const GatherScatterView view_;
  const IndexVectors vectors_;
  const Dims dims_;
  DimVector searched_;  // The operand's dimensions that make up a place.
  DimVector operand_order_, batch_order_, stack_order_;
  int64_t batch_, places_, keys_, row_;
};

// For each of `wanted`, [batch, m], the reduction of those `rows`,
// [batch, n, row], whose entry of `labels`, [batch, n], is the same.
XlaOp ReduceMatches(Expansion& e, XlaOp wanted, XlaOp labels, XlaOp rows,
                    const XlaComputation& reducer, const Literal& identity) {
  const int64_t batch = rows.dim(0), count = rows.dim(1), row = rows.dim(2);
  return e.InParts(
      rows.shape().WithDims({batch, wanted.dim(1), row}), /*dimension=*/1,
      rows.shape().element_count(), {wanted, labels, rows},
      [&](Index start, int64_t size, XlaOps inputs) {
        const DimVector pairs = {batch, size, count};
        const DimVector all = {batch, size, count, row};
        const XlaOp part = BroadcastInDim(SliceAlong(inputs[0], 1, start, size),
                                          pairs, {0, 1});
        const XlaOp matches = BroadcastInDim(
            Eq(part, BroadcastInDim(inputs[1], pairs, {0, 2})), all, {0, 1, 2});
        const XlaOp none = ConstantLiteral(part.builder(), identity);
        return Reduce(
            Select(matches, BroadcastInDim(inputs[2], all, {0, 2, 3}), none),
            none, reducer, {2});
      });
}

// The same with the greatest of the rows, which is the one if only one matches.
XlaOp PickMatches(Expansion& e, XlaOp wanted, XlaOp labels, XlaOp rows) {
  const ElementType type = rows.type();
  if (!IsComplex(type))
    return ReduceMatches(e, wanted, labels, rows,
                         CreateScalarMaxComputation(type, e.builder()),
                         Literal::Lowest(type));
  const XlaOp real = PickMatches(e, wanted, labels, Real(rows));
  return Complex(real, PickMatches(e, wanted, labels, Imag(rows)));
}

bool IsEmpty(GatherScatterView view) {
  return view.operand_shape().is_empty_array() ||
         view.stack_shape().is_empty_array();
}

bool Gather(Expansion& e) {
  if (IsEmpty(GatherScatterView(e.root()))) return false;
  const Rows rows(e);
  if (!rows.BeatsLoop()) return false;
  const XlaOp keys = rows.Keys();
  const XlaOp places = rows.PlaceNumbers();
  return e.Finish({rows.ToStack(
      PickMatches(e, keys, places, rows.FromOperand(e.Operand(0))))});
}

bool ScatterLast(Expansion& e) {
  const GatherScatterView view(e.root());
  if (IsEmpty(view)) return false;
  const size_t count = view.operands().size();
  const Computation* combiner = e.root()->callee();
  const bool overwrites = absl::c_all_of(
      combiner->parameters().first(count), [](const Instruction* old) {
        return old->num_uses() == 0 && !old->is_root();
      });
  const Rows rows(e);
  if (!(overwrites || rows.has_one_window()) || !rows.BeatsLoop()) return false;

  const XlaOp places = rows.PlaceNumbers(), numbers = rows.KeyNumbers();
  const XlaOp keys = rows.Keys();
  // For each place the last row that goes there, or a negative number.
  const XlaOp last =
      Reshape(PickMatches(e, places, keys,
                          Reshape(numbers, JoinDims({numbers.dims(), {1}}))),
              places.dims());
  XlaOpVector arguments = e.OperandsLikeResults(0);
  for (size_t i = 0; i < count; ++i)
    arguments.push_back(rows.ToOperand(PickMatches(
        e, last, numbers, rows.FromStack(e.Operand(count + 1 + i)))));
  const XlaOp is_hit = rows.ToOperand(BroadcastInDim(
      Ge(last, 0.0), rows.FromOperand(arguments[0]).dims(), {0, 1}));
  XlaOpVector results = e.Apply(combiner, arguments);
  for (size_t i = 0; i < count; ++i)
    results[i] = Select(is_hit, results[i], arguments[i]);
  return e.Finish(results);
}

bool ScatterTotals(Expansion& e) {
  Computation* combiner = e.root()->callee();
  const std::optional<Opcode> opcode = ReducerOpcode(combiner);
  if (!opcode || IsEmpty(GatherScatterView(e.root()))) return false;
  const ElementType type = e.root()->type();
  const std::optional<Literal> identity = IdentityElement(*opcode, type);
  const Rows rows(e);
  if (!identity || !rows.BeatsLoop()) return false;
  const XlaOp places = rows.PlaceNumbers();
  const XlaOp keys = rows.Keys();
  const XlaOp totals = rows.ToOperand(ReduceMatches(
      e, places, keys, rows.FromStack(ConvertElementType(e.Operand(2), type)),
      RewriteBuilder::Callee(combiner), *identity));
  return e.Finish(e.Apply(combiner, {e.Operand(0), totals}));
}

// gather(x, i) => max(select(i == place, x, lowest)) over the places
constexpr RuleDefinition kGatherByOneHot = {.name = "gather-by-one-hot",
                                            .roots = {kGather},
                                            .traits = Rule::kAnyShape,
                                            .rewrite = Expand<Gather>};

// scatter(x, i, u) => f(x, reduce(select(i == place, u, identity)))
constexpr RuleDefinition kScatterTotals = {.name = "scatter-by-one-hot-totals",
                                           .roots = {kScatter},
                                           .may_change = kOrderOfTerms,
                                           .traits = Rule::kAnyShape,
                                           .rewrite = Expand<ScatterTotals>};

// scatter(x, i, u) => f(x, the last of u for each place), where only that
// counts
constexpr RuleDefinition kScatterLast = {.name = "scatter-by-one-hot-choice",
                                         .roots = {kScatter},
                                         .traits = Rule::kAnyShape,
                                         .rewrite = Expand<ScatterLast>};

}  // namespace

std::vector<Rule> OneHotExpansions() {
  return MakeRules<kGatherByOneHot, kScatterTotals, kScatterLast>();
}

}  // namespace hlopipe
