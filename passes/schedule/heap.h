// Offsets in one block of memory. It hands out the smallest gap that fits, and
// grows only if none does.

#ifndef HLOPIPE_PASSES_SCHEDULE_HEAP_H_
#define HLOPIPE_PASSES_SCHEDULE_HEAP_H_

#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"

namespace hlopipe {

class Heap {
 public:
  explicit Heap(int64_t alignment) : alignment_(alignment) {}

  // The most that it has needed. Past kMaxBufferBytes it is of no more use.
  int64_t size() const { return size_; }
  int64_t Aligned(int64_t bytes) const {
    return (bytes + alignment_ - 1) / alignment_ * alignment_;
  }

  // What Allocate would return.
  int64_t OffsetFor(int64_t bytes) const;
  int64_t Allocate(int64_t bytes);
  void Free(int64_t offset, int64_t bytes);

 private:
  void AddGap(int64_t offset, int64_t length);
  // Returns its length, or 0 if no gap starts there.
  int64_t RemoveGap(int64_t offset);
  // `end` if no gap ends there.
  int64_t StartOfGapEndingAt(int64_t end) const;

  int64_t alignment_;
  int64_t size_ = 0;
  absl::btree_map<int64_t, int64_t> by_offset_;
  absl::btree_set<std::pair<int64_t, int64_t>> by_size_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_SCHEDULE_HEAP_H_
