#include "hlo/ir/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>

#include "hlo/base/side_task.h"

namespace hlopipe {
namespace {

// Passes jump all over a large module, and small pages then cost many misses
// in address translation. To have the system clear new pages takes a third as
// long as to read a module into them, so another core does that meanwhile.
std::unique_ptr<SideTask> PopulateWithHugePages(void* block, size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  constexpr int kPopulateForWriting = 23;  // Older headers lack its name.
  if (std::align(kHugePage, kHugePage, block, size) == nullptr) return nullptr;
  madvise(block, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return std::make_unique<SideTask>(
      [=] { madvise(block, size, kPopulateForWriting); });
}

}  // namespace

Arena::Arena() = default;
Arena::Arena(Arena&&) noexcept = default;
Arena::~Arena() = default;

void* Arena::AllocateBlock(size_t size) {
  constexpr size_t kLargestBlock = size_t{6} << 20;
  const bool on_its_own = size > block_size_ / 4;
  blocks_.push_back(
      std::make_unique_for_overwrite<char[]>(on_its_own ? size : block_size_));
  char* block = blocks_.back().get();
  if (!on_its_own) {
    populating_ = PopulateWithHugePages(block, block_size_);
    next_ = block + size;
    end_ = block + block_size_;
  }
  // Slowly once blocks are large, so that little of the last one is wasted.
  const size_t growth =
      block_size_ < kLargestBlock / 6 ? block_size_ : block_size_ / 4;
  block_size_ = std::min(block_size_ + growth, kLargestBlock);
  return block;
}

}  // namespace hlopipe
