// The rules for operations that read or write at indices. Those are clamped, or
// checked, against the real sizes.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ops/gather_scatter.h"
#include "passes/dynamic/rules.h"

namespace hlopipe::dynamic_internal {
namespace {

// The last start of a window that lies within `size` elements, or 0.
XlaOp LastStart(XlaOp size, int64_t window) {
  return CountBelow(Plus(size, -window), 1);
}

// The start indices of one instruction must have one type.
void ConvertStarts(Site& site, size_t first) {
  for (size_t i = first; i < site.operands.size(); ++i)
    site.operands[i].array = AsIndices(site.operands[i].array);
}

// `limits` has a scalar for each entry of an index vector, or an invalid one
// for no limit. Returns them in the shape of the indices; invalid if none is.
XlaOp LimitsLike(XlaOp indices, int64_t index_vector, Sizes limits) {
  if (absl::c_none_of(limits, [](XlaOp limit) { return limit.valid(); }))
    return {};
  XlaBuilder* const builder = indices.builder();
  if (limits.size() == 1) return Broadcast(limits[0], indices.dims());
  for (XlaOp& limit : limits)
    limit = Reshape(limit.valid() ? limit : Int(builder, kMaxSize), {1});
  return BroadcastInDim(ConcatInDim(builder, limits, 0), indices.dims(),
                        {index_vector});
}

absl::Status ExpectStaticIndexVectors(const Site& site, size_t at,
                                      const GatherScatterRoles& roles) {
  if (roles.index_vector == site.operands[at].array.rank())
    return absl::OkStatus();
  return site.ExpectStatic(at, {roles.index_vector});
}

bool HasDynamicDims(const Padded& x) {
  return absl::c_any_of(x.sizes, [](XlaOp size) { return size.valid(); });
}

}  // namespace

XlaOpOr PadDynamicSlice(Site& site) {
  const DimVector dims = site.DynamicDims(0, FactorKind::kNeedsReplication);
  if (!dims.empty()) ConvertStarts(site, 1);
  for (const int64_t dim : dims) {
    const XlaOp size = site.operands[0].sizes[dim];
    const int64_t window = site.old->shape().dim(dim);
    XlaOp& start = site.operands[1 + dim].array;
    start = Min(start, LastStart(size, window));
    site.results[0][dim] = Min(size, Int(&site.builder, window));
  }
  return site.Copy();
}

// The padding of an update must leave the array as it is. So the update is
// merged into a window of the array that has its bounds, and that is written.
XlaOpOr PadDynamicUpdateSlice(Site& site) {
  Padded& x = site.operands[0];
  const Padded update = site.operands[1];
  XlaOp window = ConvertElementType(update.array, x.array.type()), is_updated;
  ConvertStarts(site, 2);
  std::vector<XlaOp> starts;
  for (int64_t dim = 0; dim < x.array.rank(); ++dim) {
    XlaOp& start = site.operands[2 + dim].array;
    const int64_t bound = update.array.dim(dim);
    const int64_t room = x.array.dim(dim) - bound;
    if (!update.is_dynamic(dim)) {
      if (x.is_dynamic(dim) && room > 0)
        start = Min(start, LastStart(x.sizes[dim], bound));
    } else if (room == 0 && site.old->shape().is_dynamic_dim(dim)) {
      // As in XLA, the array takes on the size of the update.
      if (!x.sizes[dim].IsIdenticalTo(update.sizes[dim]))
        x.array = ZeroPadding(x, {dim});
      site.results[0][dim] = update.sizes[dim];
    } else {
      const XlaOp size = Smaller(update.sizes[dim], x.sizes[dim]);
      const XlaOp first =
          Clamp(Int(&site.builder, 0), start, x.Size(dim) - size);
      start = Min(first, Int(&site.builder, room));
      const XlaOp offset = first - start, place = IndicesLike(window, dim);
      window = ShiftTowardsEnd(window, dim, offset);
      const XlaOp within = Ge(place, offset) & Lt(place, offset + size);
      is_updated = is_updated.valid() ? is_updated & within : within;
    }
    starts.push_back(start);
  }
  if (is_updated.valid()) {
    site.operands[1].array = Select(
        is_updated, window, DynamicSlice(x.array, starts, window.dims()));
  }
  return site.Copy();
}

XlaOpOr PadGather(Site& site) {
  const GatherScatterView view(site.old);
  const GatherScatterRoles roles = view.roles();
  HLOPIPE_RETURN_IF_ERROR(ExpectStaticIndexVectors(site, 1, roles));
  const Padded& x = site.operands[0];
  Padded& indices = site.operands[1];
  const DimVector window = view.WindowSizes();
  const auto is_cut = [&](int64_t dim) {
    return x.is_dynamic(dim) && window[dim] < x.array.dim(dim);
  };

  Sizes limits;
  for (const int64_t dim : roles.indexed)
    limits.push_back(is_cut(dim) ? LastStart(x.sizes[dim], window[dim])
                                 : XlaOp());
  const XlaOp limit = LimitsLike(indices.array, roles.index_vector, limits);
  if (limit.valid()) indices.array = Min(AsIndices(indices.array), limit);
  if (HasDynamicDims(indices) || (limit.valid() && limits.size() > 1))
    site.Set(field::kIndicesAreSorted, false);
  for (size_t i = 0; i < roles.spanned.size(); ++i) {
    const int64_t dim = roles.spanned[i];
    if (is_cut(dim))
      site.results[0][roles.window[i]] =
          Min(x.sizes[dim], Int(&site.builder, window[dim]));
  }

  // An array without elements gives zeros.
  XlaOp gathered = site.Copy();
  for (const int64_t dim : x.DynamicOf(roles.collapsed)) {
    gathered = Select(Gt(x.sizes[dim], Int(&site.builder, 0)), gathered,
                      ZeroBits(&site.builder, gathered.type()));
  }
  return gathered;
}

// A window that is padding, or reaches into it, gets the index -1 and so is
// skipped. The padding within a window is hidden from the reducer.
XlaOpOr PadScatter(Site& site) {
  const GatherScatterView view(site.old);
  const GatherScatterRoles roles = view.roles();
  const size_t count = view.operands().size();
  HLOPIPE_RETURN_IF_ERROR(ExpectStaticIndexVectors(site, count, roles));
  const Padded x = site.operands[0], updates = site.operands[count + 1];
  Padded& indices = site.operands[count];

  // By dimension of the operand: the real size of a window, where it is
  // dynamic.
  Sizes window_sizes(x.array.rank());
  DimVector hidden;
  for (size_t i = 0; i < roles.spanned.size(); ++i) {
    const XlaOp size = updates.sizes[roles.window[i]];
    window_sizes[roles.spanned[i]] = size;
    if (size.valid() && !size.IsIdenticalTo(x.sizes[roles.spanned[i]]))
      hidden.push_back(roles.window[i]);
  }
  const DimVector window = view.WindowSizes();
  // A short window may fit where one at its bounds does not.
  PaddingConfig margins(x.array.rank());
  Sizes limits;
  for (const int64_t dim : roles.indexed) {
    if (window_sizes[dim].valid()) {
      limits.push_back(CountBelow(x.Size(dim) - window_sizes[dim], 1));
      margins[dim].high = window[dim];
    } else if (x.is_dynamic(dim)) {
      limits.push_back(LastStart(x.sizes[dim], window[dim]));
    } else {
      limits.emplace_back();
    }
  }

  XlaOp applies =
      IsReal(indices, site.DynamicDims(count, FactorKind::kReduction));
  if (roles.indexed.empty()) {
    hidden.insert(hidden.end(), roles.batch.begin(), roles.batch.end());
    applies = {};
  }
  const XlaOp limit = LimitsLike(indices.array, roles.index_vector, limits);
  if (applies.valid() || limit.valid()) {
    const XlaOp starts = AsIndices(indices.array);
    if (limit.valid())
      applies =
          applies.valid() ? applies & Le(starts, limit) : Le(starts, limit);
    indices.array = Select(applies, starts, Int(&site.builder, -1));
  }
  if (applies.valid() || HasDynamicDims(indices) || !hidden.empty()) {
    site.Set(field::kIndicesAreSorted, false);
    site.Set(field::kUniqueIndices, false);
  }

  for (size_t i = 0; i < count; ++i) {
    XlaOp& array = site.operands[i].array;
    array = Pad(array, ZeroBits(&site.builder, array.type()), margins);
  }
  const XlaOp scattered = FoldRealTerms(site, count + 1, hidden);
  if (site.operands[0].array.dims() == x.array.dims()) return scattered;
  const DimVector zeros(x.array.rank(), 0), ones(x.array.rank(), 1);
  if (count == 1) return Slice(scattered, zeros, x.array.dims(), ones);
  std::vector<XlaOp> results;
  for (size_t i = 0; i < count; ++i)
    results.push_back(
        Slice(GetTupleElement(scattered, i), zeros, x.array.dims(), ones));
  return Tuple(&site.builder, results);
}

}  // namespace hlopipe::dynamic_internal
