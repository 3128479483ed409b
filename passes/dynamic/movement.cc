// The rules for operations that move elements to places known beforehand.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/errors.h"
#include "hlo/builder/ops.h"
#include "hlo/ops/reshape_groups.h"
#include "passes/dynamic/rules.h"

namespace hlopipe::dynamic_internal {
namespace {

Digits DigitsOf(Dims bounds, const Sizes& sizes, Dims dims) {
  Digits digits;
  for (const int64_t dim : dims) digits.push_back({bounds[dim], sizes[dim]});
  return digits;
}

// A reshape of `x`, once the real elements of each group are where the result
// has them.
XlaOpOr ReshapeByGroups(Site& site, Padded x,
                        const std::vector<ReshapeGroup>& groups) {
  const Dims from = site.old->operand(0)->shape().dims();
  const Dims to = site.old->shape().dims();
  DimVector flat;
  for (const ReshapeGroup& group : groups)
    flat.push_back(CheckedElementCount(Pick(from, group.from)));
  if (!x.array.shape().is_empty_array()) {
    const XlaOp flattened = Reshape(x.array, flat);
    XlaOp moved = flattened;
    for (size_t i = 0; i < groups.size(); ++i) {
      if (flat[i] > kMaxSize && !x.DynamicOf(groups[i].from).empty())
        return Unimplemented("it merges more elements than an s32 counts");
      moved = Regroup(moved, i, DigitsOf(from, x.sizes, groups[i].from),
                      DigitsOf(to, site.results[0], groups[i].to));
    }
    if (!moved.IsIdenticalTo(flattened)) x.array = moved;
  }
  site.spec.opcode = Opcode::kReshape;
  return site.CopyWith({x.array});
}

}  // namespace

// The static concatenation has the real elements in place up to the first
// padding. Each later operand is written over the padding before it.
XlaOpOr PadConcatenate(Site& site) {
  const int64_t dim = site.old->dimensions()[0];
  XlaOp joined = site.Copy(), end;
  int64_t static_start = 0;
  for (const Padded& x : site.operands) {
    if (end.valid()) {
      std::vector<XlaOp> starts(joined.rank(), Int(&site.builder, 0));
      starts[dim] = end;
      joined = DynamicUpdateSlice(
          joined, ConvertElementType(x.array, joined.type()), starts);
      end = end + x.Size(dim);
    } else if (x.is_dynamic(dim)) {
      end = Plus(x.sizes[dim], static_start);
    } else {
      static_start += x.array.dim(dim);
    }
  }
  site.results[0][dim] = end;
  return joined;
}

XlaOpOr PadPad(Site& site) {
  const Padded& x = site.operands[0];
  // Where the last element of the operand is, which the high padding follows.
  Padded inner = {site.Copy(), Sizes(x.array.rank())};
  for (const int64_t dim : site.DynamicDims(0, FactorKind::kPermutation)) {
    const auto [low, high, interior] = site.old->Get(field::kPadding)[dim];
    const XlaOp end = Plus(Dilated(x.sizes[dim], interior), low);
    if (high > 0) inner.sizes[dim] = end;
    site.results[0][dim] =
        low + high >= 0 ? Plus(end, high) : CountBelow(Plus(end, high), 1);
  }
  return FillPadding(inner, Sequence(x.array.rank()), site.operands[1].array);
}

XlaOpOr PadReshape(Site& site) {
  Padded x = site.operands[0];
  const Shape from = site.old->operand(0)->shape(), to = site.old->shape();
  const std::vector<ReshapeGroup> groups = ReshapeGroups(from, to);
  for (const ReshapeGroup& group : groups) {
    const DimVector dynamic = x.DynamicOf(group.from);
    if (dynamic.empty()) continue;
    if (DynamicAmong(to, group.to).empty()) {
      x.array = ZeroPadding(x, dynamic);
      for (const int64_t dim : dynamic) x.sizes[dim] = {};
      continue;
    }
    const std::optional<int64_t> rest =
        DimTakingTheRest(group, to, site.old->Get(field::kInferredDimension));
    if (!rest)
      return Unimplemented("nothing tells the sizes of ", to,
                           "; a dynamic-reshape would");
    // The size is the count of real elements over the result's other bounds.
    XlaOp size;
    int64_t factor = 1, divisor = 1;
    for (const int64_t dim : group.from) {
      if (!x.is_dynamic(dim)) {
        factor *= from.dim(dim);
      } else {
        size = size.valid() ? size * x.sizes[dim] : x.sizes[dim];
      }
    }
    for (const int64_t dim : group.to)
      divisor *= dim == *rest ? 1 : to.dim(dim);
    if (divisor == 0 || factor % divisor == 0) {
      size = Times(size, divisor == 0 ? 0 : factor / divisor);
    } else {
      size = Times(size, factor) / Int(&site.builder, divisor);
    }
    site.results[0][*rest] = size;
  }
  return ReshapeByGroups(site, x, groups);
}

// Elements may pass between all groups with dynamic sizes, except those at
// either end that are seen to keep their size.
XlaOpOr PadDynamicReshape(Site& site) {
  const Padded& x = site.operands[0];
  const Shape from = site.old->operand(0)->shape(), to = site.old->shape();
  Sizes& sizes = site.results[0];
  for (const int64_t dim : DynamicAmong(to, Sequence(to.rank())))
    sizes[dim] = site.operands[1 + dim].array;
  std::vector<ReshapeGroup> groups = ReshapeGroups(from, to);
  const auto may_change = [&](const ReshapeGroup& group) {
    if (group.from.size() == 1 && group.to.size() == 1)
      return !x.sizes[group.from[0]].IsIdenticalTo(sizes[group.to[0]]);
    return !x.DynamicOf(group.from).empty() ||
           !DynamicAmong(to, group.to).empty();
  };
  const auto first = absl::c_find_if(groups, may_change);
  if (first != groups.end()) {
    const auto end =
        std::find_if(groups.rbegin(), groups.rend(), may_change).base();
    for (auto next = first + 1; next != end; ++next) {
      first->from.insert(first->from.end(), next->from.begin(),
                         next->from.end());
      first->to.insert(first->to.end(), next->to.begin(), next->to.end());
    }
    groups.erase(first + 1, end);
  }
  return ReshapeByGroups(site, x, groups);
}

// Reversing puts the padding first.
XlaOpOr PadReverse(Site& site) {
  const Padded& x = site.operands[0];
  XlaOp reversed = site.Copy();
  for (const int64_t dim : x.DynamicOf(site.old->dimensions())) {
    reversed = ShiftTowardsStart(
        reversed, dim, Int(&site.builder, x.array.dim(dim)) - x.sizes[dim]);
    site.results[0][dim] = x.sizes[dim];
  }
  return reversed;
}

XlaOpOr PadSlice(Site& site) {
  const Padded& x = site.operands[0];
  for (const int64_t dim : site.DynamicDims(0, FactorKind::kPermutation)) {
    const auto [start, limit, stride] = site.old->Get(field::kSlice)[dim];
    const XlaOp end = limit == x.array.dim(dim)
                          ? x.sizes[dim]
                          : Min(x.sizes[dim], Int(&site.builder, limit));
    site.results[0][dim] = CountBelow(Plus(end, -start), stride);
  }
  return site.Copy();
}

}  // namespace hlopipe::dynamic_internal
