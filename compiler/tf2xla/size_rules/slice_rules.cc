// Ops that cut arrays into parts, or join parts.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/slice_index.h"
#include "compiler/tf2xla/kernels/traced_index.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"

namespace hlopipe::size_rules {
namespace {

using internal::Range;
using kernels::AxisInput;
using kernels::CanonicalAxis;
using kernels::IndexEntry;

// What an index such as `[i, :n, None]` selects.
struct Selection {
  Sizes counts() const {
    Sizes sizes;
    for (const Stride& stride : strides) sizes.push_back(stride.count);
    return sizes;
  }

  std::vector<Stride> strides;  // One for each dimension of the array.
  Sizes sizes;                  // Of the result.
};

// An index as a place from `low` to `high`. A negative one counts from the end.
XlaOp PlaceOf(const DynamicContext& ctx, XlaOp index, const Size& size, int low,
              XlaOp high) {
  const XlaOp end = ConvertElementType(size.value, index.type());
  const Range range = ctx.ranges().Of(index);
  if (range.low < 0)
    index =
        range.high < 0 ? index + end : Select(Lt(index, 0), index + end, index);
  // What is provably inside needs no instructions.
  if (ctx.ranges().Of(index).low < low) index = Max(index, low);
  high = ConvertElementType(high, index.type());
  if (ctx.ranges().Of(high - index).low < 0) index = Min(index, high);
  return ConvertElementType(index, kSizeType);
}

Stride RangeStride(const DynamicContext& ctx, const IndexEntry& entry,
                   XlaOp begin, XlaOp end, const Size& size) {
  // A longer step selects the same.
  const int64_t step = std::clamp(entry.step, -size.bound - 1, size.bound + 1);
  const bool descends = step < 0;
  const int low = descends ? -1 : 0;
  const XlaOp lowest = IntLike(size.value, low);
  const XlaOp highest = descends ? size.value - 1 : size.value;
  const XlaOp from = entry.is_open_at_begin
                         ? (descends ? highest : lowest)
                         : PlaceOf(ctx, begin, size, low, highest);
  const XlaOp to = entry.is_open_at_end ? (descends ? lowest : highest)
                                        : PlaceOf(ctx, end, size, low, highest);
  const bool starts_at_zero = !descends && ctx.ranges().Of(from).high == 0;
  XlaOp length = descends ? from - to : starts_at_zero ? to : to - from;
  // `x[i:i + 4]` has at most 4 elements, wherever it lies.
  double most = size.bound;
  if (!entry.is_open_at_begin && !entry.is_open_at_end) {
    const Range distance =
        ctx.ranges().Of(descends ? begin - end : end - begin);
    if (distance.low >= 0) most = std::min(most, distance.high);
  }
  const int64_t stride = std::abs(step);
  if (stride > 1) length = (length + (stride - 1)) / stride;
  return {from, ctx.AtMost(length, std::ceil(most / stride)), step};
}

absl::StatusOr<Selection> ReadSelection(const DynamicContext& ctx,
                                        SizeSpan sizes) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<IndexEntry> entries,
                           kernels::ReadSliceIndex(ctx.node(), sizes.size()));
  HLOPIPE_ASSIGN_OR_RETURN(auto begins, ScalarsInput(ctx, 1, "begin"));
  HLOPIPE_ASSIGN_OR_RETURN(auto ends, ScalarsInput(ctx, 2, "end"));
  for (auto* indices : {&begins, &ends}) {
    for (XlaOp& index : *indices) {
      if (BitWidth(index.type()) < 32)
        index = ConvertElementType(index, kSizeType);
    }
  }
  Selection selection;
  for (const IndexEntry& entry : entries) {
    if (entry.kind == IndexEntry::kNewAxis) {
      selection.sizes.push_back(ctx.Fixed(1));
      continue;
    }
    const Size& size = sizes[selection.strides.size()];
    Stride& stride = selection.strides.emplace_back();
    if (entry.kind == IndexEntry::kElement) {
      const XlaOp index = begins[entry.position];
      if (const Range range = ctx.ranges().Of(index);
          range.low >= size.bound || range.high < -size.bound) {
        return InvalidArgument("an index is out of range for dimension ",
                               selection.strides.size() - 1, " of ",
                               ToString(sizes));
      }
      stride = {PlaceOf(ctx, index, size, 0, ctx.Fixed(size.bound).value - 1),
                ctx.Fixed(1)};
      continue;
    }
    stride = entry.kind == IndexEntry::kWhole
                 ? Stride{ctx.Fixed(0).value, size}
                 : RangeStride(ctx, entry, begins[entry.position],
                               ends[entry.position], size);
    selection.sizes.push_back(stride.count);
  }
  return selection;
}

// The kernels take an index whose ranges have constant ends.
bool HasOpenRange(const KernelContext& ctx) {
  if (!UnlessConstant(1, 2)(ctx)) return false;
  const auto entries = kernels::ReadSliceIndex(ctx, std::nullopt);
  const auto varies = [&](int input, const IndexEntry& entry) {
    return !kernels::TraceIndex(ctx, ctx.Input(input), entry.position)
                .is_constant();
  };
  return entries.ok() && absl::c_any_of(*entries, [&](const IndexEntry& entry) {
           return entry.kind == IndexEntry::kRange &&
                  ((!entry.is_open_at_begin && varies(1, entry)) ||
                   (!entry.is_open_at_end && varies(2, entry)));
         });
}

absl::Status StridedSliceRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Selection part, ReadSelection(ctx, x.sizes));
  return ctx.Return(
      {Reshape(Taken(ctx, x.data, part.strides), BoundsOf(part.sizes)),
       part.sizes});
}

absl::Status StridedSliceGradRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, SizesInput(ctx, 0, "shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const Selection part, ReadSelection(ctx, sizes));
  const PaddedArray dy = ctx.Input(4);
  HLOPIPE_RETURN_IF_ERROR(CommonSizes(dy.sizes, part.sizes).status());
  const XlaOp data = Reshape(Fitted(dy, part.sizes), BoundsOf(part.counts()));
  return ctx.Return(
      {Placed(ctx, data, part.strides, BoundsOf(sizes), IntLike(data, 0)),
       sizes});
}

absl::Status SliceUpdateRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(PaddedArray x, ctx.InputOrVariable(0));
  HLOPIPE_ASSIGN_OR_RETURN(const Selection part, ReadSelection(ctx, x.sizes));
  const PaddedArray value = ctx.Input(4);
  HLOPIPE_RETURN_IF_ERROR(
      BroadcastSizes(ctx, value.sizes, part.sizes).status());
  if (value.rank() > part.sizes.size())
    return ExpectRank(value, part.sizes.size(), "value");
  const DimVector counts = BoundsOf(part.counts());
  const auto placed = [&](XlaOp data) {
    return Placed(ctx, Reshape(BroadcastTo(data, BoundsOf(part.sizes)), counts),
                  part.strides, BoundsOf(x.sizes), IntLike(data, 0));
  };
  const XlaOp is_updated = placed(ConstantR0(ctx.builder(), true));
  x.data =
      Select(is_updated, placed(Stretched(ctx, value, part.sizes)), x.data);
  return ctx.IsVariable(0) ? ctx.node().AssignVariable(0, x.data)
                           : ctx.Return(x);
}

// The kernel takes constant sizes, unless a -1 depends on a start that is not.
bool HasOpenSize(const KernelContext& ctx) {
  if (!ctx.TryConstantInput(2)) return true;
  if (ctx.TryConstantInput(1)) return false;
  const absl::StatusOr<DimVector> sizes = ctx.ConstantInts(2);
  if (!sizes.ok() || ctx.InputShape(1).dims() != Dims{std::ssize(*sizes)})
    return false;
  for (int64_t d = 0; d < std::ssize(*sizes); ++d) {
    if ((*sizes)[d] == -1 &&
        !kernels::TraceIndex(ctx, ctx.Input(1), d).is_constant())
      return true;
  }
  return false;
}

// `size`, or `rest` where that is -1, as a size of at most `limit`.
absl::StatusOr<Size> SizeOrRest(const DynamicContext& ctx, XlaOp size,
                                XlaOp rest, int64_t limit) {
  const Range range = ctx.ranges().Of(size);
  if (range.low > limit || range.high < -1)
    return InvalidArgument("a part's size is not between 0 and ", limit);
  if (range.low >= 0) return ctx.AtMost(size, limit);
  if (range.high < 0) return ctx.AtMost(rest, limit);
  return ctx.AtMost(
      Select(Lt(size, 0), ConvertElementType(rest, size.type()), size), limit);
}

absl::Status SliceRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const auto begins, ScalarsInput(ctx, 1, "begin"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto sizes, ScalarsInput(ctx, 2, "size"));
  if (begins.size() != x.rank() || sizes.size() != x.rank())
    return InvalidArgument("begin and size must have ", x.rank(), " entries");
  Selection part;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const Size& whole = x.sizes[d];
    const XlaOp start = ctx.AtMost(begins[d], whole.bound).value;
    HLOPIPE_ASSIGN_OR_RETURN(
        const Size count,
        SizeOrRest(ctx, sizes[d], whole.value - start,
                   whole.bound - std::max(ctx.ranges().Of(start).low, 0.0)));
    part.strides.push_back({start, count});
  }
  return ctx.Return({Taken(ctx, x.data, part.strides), part.counts()});
}

// The sizes that the parts share, but for that of `axis`, which is the first's.
absl::StatusOr<Sizes> SharedSizes(absl::Span<const PaddedArray> parts,
                                  std::optional<int64_t> axis) {
  Sizes sizes = parts[0].sizes;
  for (const PaddedArray& part : parts) {
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(part, sizes.size(), "every value"));
    Sizes own = part.sizes;
    if (axis) own[*axis] = sizes[*axis];
    HLOPIPE_ASSIGN_OR_RETURN(sizes, CommonSizes(sizes, own));
  }
  return sizes;
}

std::vector<PaddedArray> InputsFrom(const DynamicContext& ctx, int first,
                                    int count) {
  std::vector<PaddedArray> inputs;
  for (int i = first; i < first + count; ++i) inputs.push_back(ctx.Input(i));
  return inputs;
}

// The parts after a dynamic one overwrite its padding.
absl::Status ConcatRule(DynamicContext& ctx) {
  const int count = ctx.node().num_inputs() - 1;
  const bool axis_is_first = ctx.node().op() == "Concat";
  const std::vector<PaddedArray> parts = InputsFrom(ctx, axis_is_first, count);
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      AxisInput(ctx.node(), axis_is_first ? 0 : count, parts[0].rank()));
  HLOPIPE_ASSIGN_OR_RETURN(Sizes sizes, SharedSizes(parts, axis));
  std::vector<XlaOp> fitted;
  int64_t bound = 0;
  for (const PaddedArray& part : parts) {
    sizes[axis] = part.sizes[axis];
    fitted.push_back(Fitted(part, sizes));
    bound += sizes[axis].bound;
  }
  XlaOp whole = ConcatInDim(ctx.builder(), fitted, axis);
  std::vector<XlaOp> starts(sizes.size(), ctx.Fixed(0).value);
  bool has_gap = false;
  for (int i = 0; i < count; ++i) {
    const Size& size = parts[i].sizes[axis];
    if (has_gap) whole = DynamicUpdateSlice(whole, fitted[i], starts);
    starts[axis] = i == 0 ? size.value : starts[axis] + size.value;
    has_gap = has_gap || size.is_dynamic;
  }
  sizes[axis] = ctx.AtMost(starts[axis], bound);
  return ctx.Return({whole, sizes});
}

absl::Status PackRule(DynamicContext& ctx) {
  const std::vector<PaddedArray> parts =
      InputsFrom(ctx, 0, ctx.node().num_inputs());
  HLOPIPE_ASSIGN_OR_RETURN(Sizes sizes, SharedSizes(parts, std::nullopt));
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      CanonicalAxis(ctx.node().Attr<int64_t>("axis"), sizes.size() + 1));
  std::vector<std::pair<int, XlaOp>> fitted;
  for (const PaddedArray& part : parts)
    fitted.emplace_back(fitted.size(), Fitted(part, sizes));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel(fitted));
  sizes.insert(sizes.begin() + axis, ctx.Fixed(parts.size()));
  return ctx.Return({results[0], sizes});
}

absl::Status UnpackRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(
      const int64_t axis,
      CanonicalAxis(ctx.node().Attr<int64_t>("axis"), x.rank()));
  Sizes sizes = x.sizes;
  HLOPIPE_ASSIGN_OR_RETURN(
      sizes[axis],
      CommonSize(sizes[axis], ctx.Fixed(ctx.node().num_outputs())));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Fitted(x, sizes)}}));
  sizes.erase(sizes.begin() + axis);
  for (int i = 0; i < results.size(); ++i)
    ctx.SetOutput(i, {results[i], sizes});
  return absl::OkStatus();
}

absl::Status Split(const DynamicContext& ctx, const PaddedArray& x,
                   int64_t axis, SizeSpan counts) {
  Selection part = {WholeStrides(ctx, x.sizes)};
  Stride& along = part.strides[axis];
  for (int i = 0; i < counts.size(); ++i) {
    along.count = counts[i];
    ctx.SetOutput(i, {Taken(ctx, x.data, part.strides), part.counts()});
    along.start = along.start + counts[i].value;
  }
  return absl::OkStatus();
}

absl::Status SplitRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                           AxisInput(ctx.node(), 0, x.rank()));
  const Size& whole = x.sizes[axis];
  const int parts = ctx.node().num_outputs();
  if (!whole.is_dynamic && whole.bound % parts != 0)
    return ctx.RunKernel({{1, x.data}}).status();
  return Split(ctx, x, axis,
               Sizes(parts, ctx.AtMost(whole.value / parts, whole.bound)));
}

absl::Status SplitVRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(node, 2, x.rank()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(node.Input(1), {node.num_outputs()}, "size_splits"));
  const std::vector<XlaOp> given = kernels::ScalarsOf(node.Input(1));
  const Size& whole = x.sizes[axis];
  XlaOp rest = whole.value;
  for (const XlaOp size : given)
    rest = rest - ctx.AtMost(size, whole.bound).value;
  Sizes counts;
  for (const XlaOp size : given) {
    HLOPIPE_ASSIGN_OR_RETURN(counts.emplace_back(),
                             SizeOrRest(ctx, size, rest, whole.bound));
  }
  return Split(ctx, x, axis, counts);
}

}  // namespace

void AddSliceRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"Concat", "ConcatV2"}, ConcatRule);
  kernels.AddSizeRule({"Pack"}, PackRule);
  kernels.AddSizeRule({"Unpack"}, UnpackRule);
  kernels.AddSizeRule({"Slice"}, SliceRule, HasOpenSize);
  kernels.AddSizeRule({"Split"}, SplitRule);
  kernels.AddSizeRule({"SplitV"}, SplitVRule, UnlessConstant(1));
  kernels.AddSizeRule({"StridedSlice"}, StridedSliceRule, HasOpenRange);
  kernels.AddSizeRule({"StridedSliceGrad"}, StridedSliceGradRule,
                      [](const KernelContext& ctx) {
                        return !ctx.TryConstantInput(0) || HasOpenRange(ctx);
                      });
  kernels.AddSizeRule(
      {"ResourceStridedSliceAssign", "TensorStridedSliceUpdate"},
      SliceUpdateRule, HasOpenRange);
}

}  // namespace hlopipe::size_rules
