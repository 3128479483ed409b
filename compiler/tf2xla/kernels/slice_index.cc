#include "compiler/tf2xla/kernels/slice_index.h"

#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

absl::StatusOr<std::vector<IndexEntry>> ReadSliceIndex(
    const KernelContext& ctx, std::optional<int64_t> rank) {
  const XlaOp begin = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(begin, 1, "begin"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(2), begin.dims(), "end"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(3), begin.dims(), "strides"));
  if (begin.dim(0) > kMaxRank)
    return InvalidArgument("the index has ", begin.dim(0), " entries");
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector strides, ctx.ConstantInts(3));
  using Mask = std::bitset<kMaxRank>;
  const Mask open_begin = ctx.Attr<int64_t>("begin_mask");
  const Mask open_end = ctx.Attr<int64_t>("end_mask");
  const Mask ellipsis = ctx.Attr<int64_t>("ellipsis_mask");
  const Mask new_axis = ctx.Attr<int64_t>("new_axis_mask");
  const Mask shrink = ctx.Attr<int64_t>("shrink_axis_mask");
  if (ellipsis.count() > 1)
    return InvalidArgument("the index has more than one ellipsis");
  int64_t indexed = 0;
  for (int i = 0; i < strides.size(); ++i)
    indexed += !ellipsis[i] && !new_axis[i];
  int64_t whole = rank.value_or(indexed) - indexed;
  if (whole < 0)
    return InvalidArgument(indexed, " indices are too many for rank ", *rank);

  std::vector<IndexEntry> entries;
  for (int i = 0; i < strides.size(); ++i) {
    if (ellipsis[i]) {
      entries.resize(entries.size() + whole);
      whole = 0;
    } else if (new_axis[i]) {
      entries.push_back({IndexEntry::kNewAxis});
    } else if (strides[i] == 0) {
      return InvalidArgument("strides[", i, "] must not be zero");
    } else if (shrink[i] && strides[i] < 0) {
      return InvalidArgument("strides[", i,
                             "] must be positive for a single index");
    } else {
      entries.push_back({shrink[i] ? IndexEntry::kElement : IndexEntry::kRange,
                         i, strides[i], open_begin[i], open_end[i]});
    }
  }
  entries.resize(entries.size() + whole);
  return entries;
}

}  // namespace hlopipe::kernels
