#include "passes/schedule/heap.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "passes/schedule/liveness.h"

namespace hlopipe {

int64_t Heap::OffsetFor(int64_t bytes) const {
  if (bytes == 0) return 0;
  const auto fit = by_size_.lower_bound({Aligned(bytes), 0});
  return fit != by_size_.end() ? fit->second : StartOfGapEndingAt(size_);
}

int64_t Heap::Allocate(int64_t bytes) {
  if (bytes == 0) return 0;
  const int64_t offset = OffsetFor(bytes);
  const int64_t end = offset + Aligned(bytes);
  const int64_t gap_end = offset + RemoveGap(offset);
  if (gap_end > end) AddGap(end, gap_end - end);
  size_ = std::clamp(end, size_, kMaxBufferBytes + 1);
  return offset;
}

void Heap::Free(int64_t offset, int64_t bytes) {
  if (bytes == 0) return;
  int64_t end = offset + Aligned(bytes);
  end += RemoveGap(end);
  const int64_t start = StartOfGapEndingAt(offset);
  if (start < offset) RemoveGap(start);
  AddGap(start, end - start);
}

void Heap::AddGap(int64_t offset, int64_t length) {
  by_offset_[offset] = length;
  by_size_.emplace(length, offset);
}

int64_t Heap::RemoveGap(int64_t offset) {
  const auto gap = by_offset_.find(offset);
  if (gap == by_offset_.end()) return 0;
  const int64_t length = gap->second;
  by_offset_.erase(gap);
  by_size_.erase({length, offset});
  return length;
}

int64_t Heap::StartOfGapEndingAt(int64_t end) const {
  const auto after = by_offset_.lower_bound(end);
  if (after == by_offset_.begin()) return end;
  const auto [offset, length] = *std::prev(after);
  return offset + length == end ? offset : end;
}

}  // namespace hlopipe
