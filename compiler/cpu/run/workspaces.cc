#include "compiler/cpu/run/workspaces.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <utility>

namespace hlopipe::cpu_internal {

Workspaces::Block Workspaces::Take(int64_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end()) {
      auto node = idle_.extract(fit);
      return {node.key(), std::move(node.mapped())};
    }
    // The new one takes the place of one that is too small.
    if (!idle_.empty()) idle_.erase(std::prev(idle_.end()));
  }
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes >= kHugePage ? kHugePage : 64,
                rounded = (bytes / alignment + 1) * alignment;
  Block block = {bytes};
  block.memory.reset(std::aligned_alloc(alignment, rounded));
  if (block.memory != nullptr && alignment == kHugePage)
    madvise(block.memory.get(), rounded, MADV_HUGEPAGE);
  return block;
}

void Workspaces::Return(Block block) {
  if (block.memory == nullptr) return;
  const std::lock_guard lock(mutex_);
  idle_.emplace(block.bytes, std::move(block.memory));
}

void Workspaces::Forget(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  idle_.erase(bytes);
}

}  // namespace hlopipe::cpu_internal
