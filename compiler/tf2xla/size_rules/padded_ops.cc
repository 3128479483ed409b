#include "compiler/tf2xla/size_rules/padded_ops.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/limits.h"

namespace hlopipe::size_rules {
namespace {

using internal::Range;
using internal::Resized;

bool HasFailed(const DynamicContext& ctx) {
  return !ctx.builder()->first_error().ok();
}

bool IsOne(const Size& size) { return !size.is_dynamic && size.bound == 1; }

bool MayBeOne(const DynamicContext& ctx, const Size& size) {
  return size.is_dynamic ? ctx.ranges().Of(size.value).low <= 1 : IsOne(size);
}

absl::StatusOr<Size> BroadcastSize(const DynamicContext& ctx, const Size& a,
                                   const Size& b) {
  if (IsOne(a)) return b;
  if (IsOne(b) || ctx.AreEqual(a, b)) return a;
  if (!MayBeOne(ctx, a)) return MayBeOne(ctx, b) ? a : CommonSize(a, b);
  if (!MayBeOne(ctx, b)) return b;
  return ctx.AtMost(Select(Eq(a.value, 1), b.value, a.value),
                    std::max(a.bound, b.bound));
}

// How many places a stride spans at its bound.
int64_t ExtentOf(const Stride& stride) {
  const int64_t count = stride.count.bound;
  return count == 0 ? 0 : (count - 1) * std::abs(stride.step) + 1;
}

// Strides in the terms of a dynamic slice, which moves a window that does not
// fit. Their dimensions that run backwards are reversed first.
struct Windows {
  bool is_static() const { return known_starts.size() == starts.size(); }

  DimVector reversed;
  std::vector<XlaOp> starts;
  DimVector known_starts;  // Of those that are always the same.
  DimVector extents;
  DimVector steps;
  DimVector room;  // Dimensions that hold the padding of each window too.
};

Windows WindowsOf(const DynamicContext& ctx, absl::Span<const Stride> strides,
                  Dims dims) {
  Windows windows;
  for (int64_t d = 0; d < std::ssize(dims); ++d) {
    const Stride& stride = strides[d];
    XlaOp start = stride.start;
    if (stride.step < 0) {
      windows.reversed.push_back(d);
      start = IntLike(start, dims[d] - 1) - start;
    }
    const Range range = ctx.ranges().Of(start);
    const int64_t latest = std::clamp<double>(range.high, 0, dims[d]);
    const int64_t extent = ExtentOf(stride);
    windows.starts.push_back(start);
    if (range.is_exact()) windows.known_starts.push_back(latest);
    windows.extents.push_back(extent);
    windows.steps.push_back(std::abs(stride.step));
    const bool fits = !stride.count.is_dynamic && !range.is_exact();
    windows.room.push_back(std::max(dims[d], (fits ? 0 : latest) + extent));
  }
  return windows;
}

// Whether the elements come first in row-major order, and all padding last.
bool IsContiguous(SizeSpan sizes) {
  return sizes.empty() || !AnyIsDynamic(sizes.subspan(1));
}

Sizes WithoutOnes(SizeSpan sizes) {
  Sizes kept(sizes.begin(), sizes.end());
  std::erase_if(kept, IsOne);
  return kept;
}

// For each place of an array with the sizes `to`, in row-major order at the
// bounds, where its element lies in one with the sizes `from`.
XlaOp SourcePlaces(const DynamicContext& ctx, SizeSpan from, SizeSpan to) {
  XlaBuilder* builder = ctx.builder();
  const Shape shape = builder->MakeShape(kSizeType, BoundsOf(to));
  XlaOp number = Zeros(builder, shape);
  for (int64_t d = 0; d < std::ssize(to); ++d) {
    const XlaOp index = Iota(builder, shape, d);
    number = d == 0 ? index : number * to[d].value + index;
  }
  number = Reshape(number, {shape.element_count()});
  if (IsContiguous(from)) return number;
  XlaOp place;
  int64_t distance = 1;
  for (int64_t d = std::ssize(from) - 1; d >= 0; --d) {
    const XlaOp size = Max(from[d].value, 1);
    const XlaOp part = (d == 0 ? number : number % size) * distance;
    place = place.valid() ? place + part : part;
    number = number / size;
    distance *= from[d].bound;
  }
  return place;
}

}  // namespace

Sizes JoinSizes(std::initializer_list<SizeSpan> lists) {
  Sizes all;
  for (const SizeSpan list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

bool AnyIsDynamic(SizeSpan sizes) {
  return absl::c_any_of(sizes, [](const Size& x) { return x.is_dynamic; });
}

Size ProductOf(const DynamicContext& ctx, SizeSpan sizes) {
  const Size most = ctx.Fixed(CheckedElementCount(BoundsOf(sizes)));
  if (!AnyIsDynamic(sizes)) return most;
  XlaOp product;
  for (const Size& size : WithoutOnes(sizes))
    product = product.valid() ? product * size.value : size.value;
  return ctx.AtMost(product, most.bound);
}

absl::StatusOr<Size> CommonSize(const Size& a, const Size& b) {
  const bool a_wins =
      a.is_dynamic == b.is_dynamic ? a.bound <= b.bound : b.is_dynamic;
  const Size& winner = a_wins ? a : b;
  const Size& other = a_wins ? b : a;
  if (other.is_dynamic ? winner.bound <= other.bound
                       : winner.bound == other.bound)
    return winner;
  return InvalidArgument("the sizes ", ToString({a}), " and ", ToString({b}),
                         " must be equal");
}

absl::StatusOr<Sizes> CommonSizes(SizeSpan a, SizeSpan b) {
  Sizes common;
  for (size_t d = 0; a.size() == b.size() && d < a.size(); ++d) {
    if (const auto size = CommonSize(a[d], b[d]); size.ok())
      common.push_back(*size);
  }
  if (common.size() == a.size() && a.size() == b.size()) return common;
  return InvalidArgument("the sizes ", ToString(a), " and ", ToString(b),
                         " must be equal");
}

absl::StatusOr<Sizes> BroadcastSizes(const DynamicContext& ctx, SizeSpan a,
                                     SizeSpan b) {
  const SizeSpan longer = a.size() < b.size() ? b : a;
  Sizes sizes(longer.begin(), longer.end());
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
    const absl::StatusOr<Size> size =
        BroadcastSize(ctx, a[a.size() - i], b[b.size() - i]);
    if (!size.ok()) {
      return InvalidArgument("incompatible shapes ", ToString(a), " and ",
                             ToString(b));
    }
    sizes[sizes.size() - i] = *size;
  }
  return sizes;
}

absl::StatusOr<std::vector<XlaOp>> ScalarsInput(const DynamicContext& ctx,
                                                int i, std::string_view what) {
  const XlaOp list = ctx.node().Input(i);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  const int64_t count = list.shape().element_count();
  if (list.rank() > 1 || count > kMaxRank) {
    return InvalidArgument(what, " must be a vector of at most ", kMaxRank,
                           " numbers, not ", list.shape());
  }
  if (list.rank() == 0) return std::vector<XlaOp>{list};
  return kernels::ScalarsOf(list);
}

absl::StatusOr<Sizes> SizesInput(const DynamicContext& ctx, int i,
                                 std::string_view what) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto scalars, ScalarsInput(ctx, i, what));
  Sizes sizes;
  for (const XlaOp scalar : scalars) {
    HLOPIPE_ASSIGN_OR_RETURN(sizes.emplace_back(), ctx.Bounded(scalar, what));
  }
  return sizes;
}

absl::StatusOr<Size> SizeInput(const DynamicContext& ctx, int i,
                               std::string_view what) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, SizesInput(ctx, i, what));
  if (sizes.size() == 1) return sizes[0];
  return InvalidArgument(what, " should be one number, but is ",
                         ctx.node().InputShape(i));
}

XlaOp BoundsInput(const DynamicContext& ctx, int i, SizeSpan sizes) {
  const Shape shape = ctx.node().InputShape(i);
  return Reshape(
      kernels::IntVector(ctx.builder(), shape.type(), BoundsOf(sizes)),
      shape.dims());
}

XlaOp VectorOf(XlaBuilder* builder, XlaOps scalars, ElementType type) {
  if (scalars.empty()) return kernels::IntVector(builder, type, {});
  std::vector<XlaOp> parts;
  for (const XlaOp scalar : scalars)
    parts.push_back(Reshape(ConvertElementType(scalar, type), {1}));
  return ConcatInDim(builder, parts, 0);
}

absl::Status ExpectRank(const PaddedArray& x, int64_t rank,
                        std::string_view what) {
  if (x.rank() == rank) return absl::OkStatus();
  return InvalidArgument(what, " must have rank ", rank, ", not be ",
                         ToString(x.sizes));
}

absl::Status ExpectMinRank(const PaddedArray& x, int64_t rank,
                           std::string_view what) {
  if (x.rank() >= rank) return absl::OkStatus();
  return InvalidArgument(what, " must have rank ", rank, " or more, not be ",
                         ToString(x.sizes));
}

XlaOp IsInside(SizeSpan sizes, int64_t dimension) {
  const Size& size = sizes[dimension];
  return BroadcastInDim(
      Lt(Iota(size.value.builder(), kSizeType, size.bound), size.value),
      BoundsOf(sizes), {dimension});
}

XlaOp Masked(const PaddedArray& x, XlaOp fill, Dims dimensions) {
  XlaOp inside;
  for (const int64_t d : dimensions) {
    if (!x.sizes[d].is_dynamic) continue;
    const XlaOp along = IsInside(x.sizes, d);
    inside = inside.valid() ? inside & along : along;
  }
  return inside.valid() ? Select(inside, x.data, fill) : x.data;
}

XlaOp Masked(const PaddedArray& x, int64_t fill) {
  return Masked(x, IntLike(x.data, fill), Sequence(x.rank()));
}

XlaOp FirstWhere(XlaOp repeats, XlaOp data, int64_t dimension) {
  if (data.shape().is_empty_array()) return data;
  return Select(
      repeats,
      BroadcastInDim(SliceAt(data, dimension, int64_t{0}), data.dims(),
                     OtherDims(data.rank(), {dimension})),
      data);
}

XlaOp Fitted(const PaddedArray& x, SizeSpan sizes) {
  return Resized(x.data, BoundsOf(sizes));
}

XlaOp Stretched(const DynamicContext& ctx, const PaddedArray& x,
                SizeSpan sizes) {
  sizes = sizes.last(x.rank());
  DimVector dims = BoundsOf(sizes);
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (IsOne(x.sizes[d])) dims[d] = 1;
  }
  XlaOp data = Resized(x.data, dims);
  for (int64_t d = 0; d < x.rank() && !HasFailed(ctx); ++d) {
    const Size& own = x.sizes[d];
    if (own.is_dynamic && dims[d] > 1 && MayBeOne(ctx, own) &&
        !ctx.AreEqual(own, sizes[d]))
      data = FirstWhere(Eq(own.value, 1), data, d);
  }
  return data;
}

XlaOp Taken(const DynamicContext& ctx, XlaOp data,
            absl::Span<const Stride> strides) {
  if (HasFailed(ctx)) return data;
  const Windows windows = WindowsOf(ctx, strides, data.dims());
  data = Resized(Rev(data, windows.reversed), windows.room);
  DimVector starts = windows.known_starts;
  if (!windows.is_static()) {
    data = DynamicSlice(data, windows.starts, windows.extents);
    starts.assign(strides.size(), 0);
  }
  DimVector limits = starts;
  for (size_t d = 0; d < limits.size(); ++d) limits[d] += windows.extents[d];
  return Slice(data, starts, limits, windows.steps);
}

XlaOp Placed(const DynamicContext& ctx, XlaOp part,
             absl::Span<const Stride> strides, Dims dims, XlaOp fill) {
  if (HasFailed(ctx)) return part;
  const Windows windows = WindowsOf(ctx, strides, dims);
  Sizes counts;
  PaddingConfig padding;
  for (size_t d = 0; d < dims.size(); ++d) {
    counts.push_back(strides[d].count);
    PaddingDim& along = padding.emplace_back();
    along.interior = windows.steps[d] - 1;
    if (!windows.is_static()) continue;
    along.low = windows.known_starts[d];
    along.high = windows.room[d] - along.low - windows.extents[d];
  }
  const PaddedArray counted = {Resized(part, BoundsOf(counts)), counts};
  XlaOp whole =
      Pad(Masked(counted, fill, Sequence(dims.size())), fill, padding);
  if (!windows.is_static()) {
    whole = DynamicUpdateSlice(Broadcast(fill, windows.room), whole,
                               windows.starts);
  }
  return Rev(Resized(whole, dims), windows.reversed);
}

std::vector<Stride> WholeStrides(const DynamicContext& ctx, SizeSpan sizes) {
  std::vector<Stride> strides;
  for (const Size& size : sizes)
    strides.push_back({Zero(ctx.builder(), kSizeType), size});
  return strides;
}

PaddedArray Reshaped(const DynamicContext& ctx, const PaddedArray& x,
                     SizeSpan sizes) {
  const Sizes all_from = WithoutOnes(x.sizes);
  const Sizes all_to = WithoutOnes(sizes);
  // Only what lies between the sizes that both have is rearranged.
  SizeSpan from = all_from;
  SizeSpan to = all_to;
  const auto share = [&](size_t i, size_t j) {
    return !from.empty() && !to.empty() && from[i].bound == to[j].bound &&
           ctx.AreEqual(from[i], to[j]);
  };
  int64_t before = 1;
  int64_t after = 1;
  for (; share(0, 0); from.remove_prefix(1), to.remove_prefix(1))
    before *= from.front().bound;
  for (; share(from.size() - 1, to.size() - 1);
       from.remove_suffix(1), to.remove_suffix(1))
    after *= from.back().bound;

  const int64_t old_count =
      ctx.Fixed(CheckedElementCount(BoundsOf(from))).bound;
  const int64_t new_count = ctx.Fixed(CheckedElementCount(BoundsOf(to))).bound;
  XlaOp data = x.data;
  if (!IsContiguous(from) || !IsContiguous(to) || old_count != new_count) {
    data = Reshape(data, {before, old_count, after});
    const bool moves = (!IsContiguous(from) || !IsContiguous(to)) &&
                       !data.shape().is_empty_array();
    data = moves ? GatherAlong(data, SourcePlaces(ctx, from, to), 1)
                 : Resized(data, {before, new_count, after});
  }
  return {Reshape(data, BoundsOf(sizes)), {sizes.begin(), sizes.end()}};
}

PaddedArray PlacesOf(const DynamicContext& ctx, XlaOp holds) {
  const Size count =
      ctx.AtMost(SumOver(ConvertElementType(holds, kSizeType), {0}),
                 holds.shape().element_count());
  const XlaOp order = ArgSort(ConvertElementType(Not(holds), kSizeType));
  return {Resized(order, {count.bound}), {count}};
}

}  // namespace hlopipe::size_rules
