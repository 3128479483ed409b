// The memories of a device, and blocks in them.

#ifndef HLOPIPE_COMPILER_PJRT_MEMORY_H_
#define HLOPIPE_COMPILER_PJRT_MEMORY_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/arrays.h"
#include "compiler/pjrt/backend.h"

namespace hlopipe::pjrt {

// Each device has those that JAX expects. The kit itself provides the host's.
enum class MemoryKind : uint8_t { kDevice, kPinnedHost, kUnpinnedHost };
inline constexpr std::array<std::string_view, 3> kMemoryKindNames = {
    "device", "pinned_host", "unpinned_host"};

inline std::string_view Name(MemoryKind kind) {
  return kMemoryKindNames[static_cast<size_t>(kind)];
}

// One memory of one device. Its blocks share it, and may outlive their client.
struct Heap {
  bool is_backends() const { return kind == MemoryKind::kDevice; }
  bool is_on_host() const {
    return !is_backends() || backend->description().has_host_memory;
  }

  std::shared_ptr<Backend> backend;
  int device = 0;
  MemoryKind kind = MemoryKind::kDevice;
  std::atomic<int64_t> bytes_in_use = 0;
  std::atomic<int64_t> peak_bytes = 0;
};

class Block {
 public:
  using Ptr = std::shared_ptr<Block>;

  static absl::StatusOr<Ptr> Allocate(const std::shared_ptr<Heap>& heap,
                                      size_t bytes);
  // With `release` the memory is another's, and is never written.
  Block(std::shared_ptr<Heap> heap, void* address, size_t bytes,
        std::function<void()> release = nullptr);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  void* address() const { return address_; }
  const Heap& heap() const { return *heap_; }
  bool is_borrowed() const { return release_ != nullptr; }

  absl::Status Write(const void* from, size_t bytes);
  absl::Status Read(size_t offset, size_t bytes, void* to) const;

 private:
  std::shared_ptr<Heap> heap_;
  void* address_;
  size_t bytes_;
  std::function<void()> release_;
};

// A block with the host's array, whose elements are `strides` bytes apart and
// have their foreign bits.
absl::StatusOr<Block::Ptr> Upload(const void* from, Dims strides,
                                  const ArrayForm& form,
                                  const std::shared_ptr<Heap>& heap);
// The inverse. The two forms differ at most in their order.
absl::Status Download(const Block& block, const ArrayForm& form,
                      const ArrayForm& to_form, void* to);
// A copy in any heap and any order.
absl::StatusOr<Block::Ptr> Transfer(const Block& block, const ArrayForm& form,
                                    const ArrayForm& to_form,
                                    const std::shared_ptr<Heap>& heap);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_MEMORY_H_
