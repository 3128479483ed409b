#include "compiler/tf2xla/kernels/strided_slice.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/slice_index.h"
#include "compiler/tf2xla/kernels/traced_index.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

// Makes axes of the entries of the index.
class StridedSlice::Parser {
 public:
  Parser(const KernelContext& ctx, Dims dims) : ctx_(ctx) {
    slice_.dims_.assign(dims.begin(), dims.end());
  }

  absl::StatusOr<StridedSlice> Parse() && {
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<IndexEntry> entries,
                             ReadSliceIndex(ctx_, slice_.dims_.size()));
    for (const IndexEntry& entry : entries) {
      if (entry.kind == IndexEntry::kWhole) {
        Add({.count = size()});
      } else if (entry.kind == IndexEntry::kNewAxis) {
        slice_.result_dims_.push_back(1);
      } else if (entry.kind == IndexEntry::kRange) {
        AddRange(entry);
      } else {
        HLOPIPE_RETURN_IF_ERROR(AddElement(entry.position));
      }
    }
    return std::move(slice_);
  }

 private:
  // Of the dimension that the next axis selects from.
  int64_t size() const { return slice_.dims_[slice_.axes_.size()]; }

  void Add(const Axis& axis) {
    slice_.axes_.push_back(axis);
    slice_.result_dims_.push_back(axis.count);
  }

  absl::Status AddElement(int i) {
    const TracedIndex index = TraceIndex(ctx_, begin_, i);
    if (!index.is_constant() && size() > 0) {
      slice_.axes_.push_back({.count = 1, .fed_first = FedStart(i)});
      return absl::OkStatus();
    }
    if (index.offset < -size() || index.offset >= size()) {
      return InvalidArgument("index ", index.offset,
                             " is out of range for dimension ",
                             slice_.axes_.size(), " of size ", size());
    }
    slice_.axes_.push_back({.first = FromStart(index.offset), .count = 1});
    return absl::OkStatus();
  }

  void AddRange(const IndexEntry& entry) {
    // A longer stride selects the same, and this one can be negated.
    const int64_t stride = std::clamp(entry.step, -size() - 1, size() + 1);
    const bool reversed = stride < 0;
    const int64_t step = reversed ? -stride : stride;
    const int64_t begin = entry.is_open_at_begin
                              ? (reversed ? size() : 0)
                              : TraceIndex(ctx_, begin_, entry.position).offset;
    const int64_t end = entry.is_open_at_end
                            ? (reversed ? -size() - 1 : size())
                            : TraceIndex(ctx_, end_, entry.position).offset;
    const int64_t from =
        std::clamp<int64_t>(FromStart(begin), -reversed, size() - reversed);
    const int64_t to =
        std::clamp<int64_t>(FromStart(end), -reversed, size() - reversed);
    const int64_t length = reversed ? from - to : to - from;
    const int64_t count = length > 0 ? (length - 1) / step + 1 : 0;
    const int64_t first = reversed ? from - (count - 1) * step : from;
    Add({count == 0 ? 0 : first, count, count > 1 ? step : 1,
         reversed && count > 1});
  }

  int64_t FromStart(int64_t index) const {
    return index < 0 ? index + size() : index;
  }

  XlaOp FedStart(int i) const {
    const bool wide = begin_.type() == ElementType::kS64 ||
                      absl::c_any_of(slice_.dims_, [](int64_t dim) {
                        return dim > std::numeric_limits<int32_t>::max();
                      });
    const XlaOp index = ConvertElementType(
        SliceAt(begin_, 0, i), wide ? ElementType::kS64 : ElementType::kS32);
    return Select(Lt(index, IntLike(index, 0)), index + IntLike(index, size()),
                  index);
  }

  const KernelContext& ctx_;
  const XlaOp begin_ = ctx_.Input(1);
  const XlaOp end_ = ctx_.Input(2);
  StridedSlice slice_;
};

absl::StatusOr<StridedSlice> StridedSlice::Of(const KernelContext& ctx,
                                              Dims dims) {
  return Parser(ctx, dims).Parse();
}

bool StridedSlice::is_fed() const {
  return absl::c_any_of(
      axes_, [](const Axis& axis) { return axis.fed_first.valid(); });
}

std::vector<XlaOp> StridedSlice::Starts(XlaBuilder* builder) const {
  ElementType type = ElementType::kS64;
  for (const Axis& axis : axes_) {
    if (axis.fed_first.valid()) type = axis.fed_first.type();
  }
  std::vector<XlaOp> starts;
  for (const Axis& axis : axes_)
    starts.push_back(axis.fed_first.valid()
                         ? axis.fed_first
                         : IntConstant(builder, type, axis.first));
  return starts;
}

DimVector StridedSlice::ReversedDims() const {
  DimVector reversed;
  for (int d = 0; d < axes_.size(); ++d) {
    if (axes_[d].reversed) reversed.push_back(d);
  }
  return reversed;
}

XlaOp StridedSlice::Aligned(XlaOp part) const {
  DimVector counts;
  for (const Axis& axis : axes_) counts.push_back(axis.count);
  return Rev(Reshape(part, counts), ReversedDims());
}

XlaOp StridedSlice::Spread(XlaOp aligned) const {
  PaddingConfig gaps;
  for (const Axis& axis : axes_) gaps.push_back({.interior = axis.step - 1});
  return Pad(aligned, IntLike(aligned, 0), gaps);
}

XlaOp StridedSlice::Read(XlaOp array) const {
  const bool fed = is_fed();
  DimVector starts, limits, steps;
  for (const Axis& axis : axes_) {
    starts.push_back(fed ? 0 : axis.first);
    limits.push_back(starts.back() + axis.extent());
    steps.push_back(axis.step);
  }
  if (fed) array = DynamicSlice(array, Starts(array.builder()), limits);
  return Reshape(Rev(Slice(array, starts, limits, steps), ReversedDims()),
                 result_dims_);
}

XlaOp StridedSlice::Write(XlaOp array, XlaOp part) const {
  const XlaOp aligned = Aligned(part);
  XlaOp window = Spread(aligned);
  const std::vector<XlaOp> starts = Starts(array.builder());
  if (window.dims() != aligned.dims()) {
    const XlaOp selected =
        Spread(Broadcast(ConstantR0(array.builder(), true), aligned.dims()));
    window =
        Select(selected, window, DynamicSlice(array, starts, window.dims()));
  }
  return window.dims() == array.dims()
             ? window
             : DynamicUpdateSlice(array, window, starts);
}

XlaOp StridedSlice::WriteIntoZeros(XlaOp part) const {
  const XlaOp zero = IntLike(part, 0);
  if (is_fed()) {
    return DynamicUpdateSlice(Broadcast(zero, dims_), Spread(Aligned(part)),
                              Starts(part.builder()));
  }
  PaddingConfig padding;
  for (int d = 0; d < axes_.size(); ++d) {
    const Axis& axis = axes_[d];
    padding.push_back(
        {axis.first, dims_[d] - axis.first - axis.extent(), axis.step - 1});
  }
  return Pad(Aligned(part), zero, padding);
}

}  // namespace hlopipe::kernels
