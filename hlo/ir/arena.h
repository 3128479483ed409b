// A bump allocator for objects without destructors. All is freed at once.

#ifndef HLOPIPE_HLO_IR_ARENA_H_
#define HLOPIPE_HLO_IR_ARENA_H_

#include <cstddef>
#include <memory>
#include <vector>

namespace hlopipe {

class SideTask;

class Arena {
 public:
  static constexpr size_t kAlignment = 8;

  Arena();
  Arena(Arena&&) noexcept;
  ~Arena();

  void* Allocate(size_t size) {
    size = (size + kAlignment - 1) & ~(kAlignment - 1);
    if (size > static_cast<size_t>(end_ - next_)) return AllocateBlock(size);
    void* result = next_;
    next_ += size;
    return result;
  }

 private:
  void* AllocateBlock(size_t size);

  char* next_ = nullptr;
  char* end_ = nullptr;
  size_t block_size_ = 4096;
  std::vector<std::unique_ptr<char[]>> blocks_;
  // Has the system supply the pages of the newest block.
  std::unique_ptr<SideTask> populating_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_ARENA_H_
