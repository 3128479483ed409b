// Ops that keep some elements, in their order.

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::size_rules {
namespace {

XlaOp Flat(XlaOp x) { return Reshape(x, {x.shape().element_count()}); }

PaddedArray AsOutput(const DynamicContext& ctx, int i, const PaddedArray& x) {
  return {ConvertElementType(x.data, ctx.node().OutputType(i)), x.sizes};
}

// PlacesOf, for predicates that hold only among so many elements. The limit
// changes no value, but lets a loop prove that the selection does not grow.
PaddedArray PlacesAmong(const DynamicContext& ctx, XlaOp holds,
                        SizeSpan sizes) {
  PaddedArray places = PlacesOf(ctx, holds);
  if (absl::c_none_of(sizes, std::mem_fn(&Size::is_dynamic))) return places;
  XlaOp all = sizes[0].value;
  for (const Size& size : sizes.subspan(1)) all = all * size.value;
  Size& count = places.sizes[0];
  count.value = Min(count.value, all);
  return places;
}

// The slices of `x` along `axis` at the places.
PaddedArray Picked(PaddedArray x, const PaddedArray& places, int64_t axis) {
  x.sizes[axis] = places.sizes[0];
  return {GatherAlong(x.data, places.data, axis), x.sizes};
}

absl::Status WhereRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  const XlaOp holds =
      x.data.type() == ElementType::kPred ? x.data : Ne(x.data, 0);
  const PaddedArray places =
      PlacesAmong(ctx, Flat(Masked({holds, x.sizes}, 0)), x.sizes);
  const Sizes sizes = {places.sizes[0], ctx.Fixed(x.rank())};
  if (x.rank() == 0 || sizes[0].bound == 0) {
    return ctx.Return(
        {Broadcast(Zero(ctx.builder(), ElementType::kS64), BoundsOf(sizes)),
         sizes});
  }
  std::vector<XlaOp> coordinates(x.rank());
  XlaOp rest = places.data;
  for (int64_t d = x.rank() - 1; d > 0; --d) {
    const XlaOp bound = IntLike(rest, x.sizes[d].bound);
    coordinates[d] = rest % bound;
    rest = rest / bound;
  }
  coordinates[0] = rest;
  return ctx.Return(AsOutput(ctx, 0, {StackLast(coordinates), sizes}));
}

absl::Status PartitionRule(DynamicContext& ctx) {
  const PaddedArray data = ctx.Input(0);
  const PaddedArray labels = ctx.Input(1);
  const SizeSpan all = data.sizes;
  HLOPIPE_RETURN_IF_ERROR(
      CommonSizes(all.subspan(0, labels.rank()), labels.sizes).status());
  const XlaOp flat = Flat(Masked(labels, -1));
  const SizeSpan row = all.subspan(labels.rank());
  const Sizes sizes =
      JoinSizes({{ctx.Fixed(flat.shape().element_count())}, row});
  const PaddedArray rows = {
      Reshape(Fitted(data, JoinSizes({labels.sizes, row})), BoundsOf(sizes)),
      sizes};
  for (int i = 0; i < ctx.node().num_outputs(); ++i)
    ctx.SetOutput(i,
                  Picked(rows, PlacesAmong(ctx, Eq(flat, i), labels.sizes), 0));
  return absl::OkStatus();
}

absl::Status ListDiffRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  const PaddedArray y = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 1, "x"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(y, 1, "y"));
  const Sizes pairs = {y.sizes[0], x.sizes[0]};
  const XlaOp equal = Eq(Broadcast(x.data, {y.sizes[0].bound}), y.data, {0});
  const XlaOp is_kept = Not(MaxOver(Masked({equal, pairs}, 0), {0}));
  const PaddedArray places =
      PlacesAmong(ctx, Masked({is_kept, x.sizes}, 0), x.sizes);
  ctx.SetOutput(0, Picked(x, places, 0));
  ctx.SetOutput(1, AsOutput(ctx, 1, places));
  return absl::OkStatus();
}

// For each element of a vector, the place of the first that equals it. The
// padding comes last, so it is never the first for an element.
XlaOp FirstOfEqualElements(XlaOp x) {
  const int64_t count = x.shape().element_count();
  if (x.type() == ElementType::kPred) x = ConvertElementType(x, kSizeType);
  // All NaNs are sorted to the end, and none equals another.
  if (IsFloat(x.type())) x = Select(IsNan(x), kNan, WithoutNegativeZero(x));
  const XlaOp order = ArgSort(x);
  const XlaOp rank =
      SearchSorted(Reshape(GatherAlong(x, order, 0), {1, count}),
                   Reshape(x, {1, count}), TieBreak::kBeforeEqual);
  const XlaOp first = GatherAlong(order, Flat(rank), 0);
  return IsFloat(x.type()) ? Select(IsNan(x), IndicesLike(x, 0), first) : first;
}

// The same for the slices along `axis`, which have no order to sort them by.
XlaOp FirstOfEqualSlices(const PaddedArray& x, int64_t axis) {
  const int64_t count = x.sizes[axis].bound;
  const DimVector others = OtherDims(x.rank(), {axis});
  const int64_t length = CheckedElementCount(Pick(BoundsOf(x.sizes), others));
  const XlaOp rows = Reshape(
      Transpose(Masked(x, 0), JoinDims({{axis}, others})), {count, length});
  const XlaOp equal = MinOver(Eq(Broadcast(rows, {count}), rows, {0, 2}), {2});
  return MinOver(Select(equal, IndicesLike(equal, 1), IndicesLike(equal, 0)),
                 {1});
}

absl::Status UniqueRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  const PaddedArray x = ctx.Input(0);
  int64_t axis = 0;
  if (node.num_inputs() > 1 && !node.InputShape(1).is_empty_array()) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, kernels::AxisInput(node, 1, x.rank()));
  } else {
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 1, "x"));
  }
  const Sizes length = {x.sizes[axis]};
  const XlaOp first = x.rank() == 1 && !IsComplex(x.data.type())
                          ? FirstOfEqualElements(x.data)
                          : FirstOfEqualSlices(x, axis);
  const XlaOp own = IndicesLike(first, 0);
  const PaddedArray places =
      PlacesAmong(ctx, Masked({Eq(first, own), length}, 0), length);
  const XlaOp number_at = ScatterRows(
      own, places.data, IndicesLike(places.data, 0), Combiner::kReplace);
  const PaddedArray numbers = {GatherAlong(number_at, first, 0), length};
  ctx.SetOutput(0, Picked(x, places, axis));
  ctx.SetOutput(1, AsOutput(ctx, 1, numbers));
  if (node.num_outputs() == 2) return absl::OkStatus();
  const XlaOp counts = ScatterRows(ZerosLike(places.data), Masked(numbers, -1),
                                   IntLike(own, 1), Combiner::kAdd);
  ctx.SetOutput(2, AsOutput(ctx, 2, {counts, places.sizes}));
  return absl::OkStatus();
}

// The kernels take lists of integers that are constant.
KernelRegistry::NeedsSizeRule UnlessConstantIntegers(int count) {
  return [count](const KernelContext& ctx) {
    return UnlessConstant(0, count)(ctx) ||
           !IsInteger(ctx.InputShape(0).type());
  };
}

}  // namespace

void AddSelectionRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"DynamicPartition"}, PartitionRule, UnlessConstant(1));
  kernels.AddSizeRule({"ListDiff"}, ListDiffRule, UnlessConstantIntegers(2));
  kernels.AddSizeRule({"Unique"}, UniqueRule, UnlessConstantIntegers(1));
  kernels.AddSizeRule({"UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"},
                      UniqueRule);
  kernels.AddSizeRule({"Where"}, WhereRule, UnlessConstant(0));
}

}  // namespace hlopipe::size_rules
