#include "compiler/pjrt/memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/arrays.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::pjrt {

absl::StatusOr<Block::Ptr> Block::Allocate(const std::shared_ptr<Heap>& heap,
                                           size_t bytes) {
  // An empty array has an address too.
  bytes = std::max<size_t>(bytes, 1);
  void* address = nullptr;
  if (heap->is_backends()) {
    HLOPIPE_ASSIGN_OR_RETURN(address,
                             heap->backend->Allocate(heap->device, bytes));
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(HostBytes memory, AllocateOnHost(bytes));
    address = memory.release();
  }
  const int64_t in_use = heap->bytes_in_use += static_cast<int64_t>(bytes);
  for (int64_t peak = heap->peak_bytes; peak < in_use;) {
    if (heap->peak_bytes.compare_exchange_weak(peak, in_use)) break;
  }
  return std::make_shared<Block>(heap, address, bytes);
}

Block::Block(std::shared_ptr<Heap> heap, void* address, size_t bytes,
             std::function<void()> release)
    : heap_(std::move(heap)),
      address_(address),
      bytes_(bytes),
      release_(std::move(release)) {}

Block::~Block() {
  if (is_borrowed()) {
    release_();
    return;
  }
  heap_->bytes_in_use -= static_cast<int64_t>(bytes_);
  if (heap_->is_backends()) {
    heap_->backend->Free(heap_->device, address_, bytes_);
  } else {
    FreeHostBytes()(address_);
  }
}

absl::Status Block::Write(const void* from, size_t bytes) {
  if (bytes == 0) return absl::OkStatus();
  if (heap_->is_backends())
    return heap_->backend->CopyFromHost(from, heap_->device, address_, bytes);
  std::memcpy(address_, from, bytes);
  return absl::OkStatus();
}

absl::Status Block::Read(size_t offset, size_t bytes, void* to) const {
  if (bytes == 0) return absl::OkStatus();
  const char* from = static_cast<const char*>(address_) + offset;
  if (heap_->is_backends())
    return heap_->backend->CopyToHost(heap_->device, from, to, bytes);
  std::memcpy(to, from, bytes);
  return absl::OkStatus();
}

absl::StatusOr<Block::Ptr> Upload(const void* from, Dims strides,
                                  const ArrayForm& form,
                                  const std::shared_ptr<Heap>& heap) {
  const size_t bytes = form.bytes();
  HLOPIPE_ASSIGN_OR_RETURN(Block::Ptr block, Block::Allocate(heap, bytes));
  if (!IsNarrow(form.type) && strides == Dims(form.ByteStrides())) {
    HLOPIPE_RETURN_IF_ERROR(block->Write(from, bytes));
    return block;
  }
  HostBytes staging;
  if (!heap->is_on_host()) {
    HLOPIPE_ASSIGN_OR_RETURN(staging, AllocateOnHost(bytes));
  }
  void* to = staging != nullptr ? staging.get() : block->address();
  Gather(from, strides, form, to);
  ToLiteralBits(form, to);
  if (staging != nullptr) HLOPIPE_RETURN_IF_ERROR(block->Write(to, bytes));
  return block;
}

absl::Status Download(const Block& block, const ArrayForm& form,
                      const ArrayForm& to_form, void* to) {
  if (form.order == to_form.order) {
    HLOPIPE_RETURN_IF_ERROR(block.Read(0, form.bytes(), to));
  } else if (block.heap().is_on_host()) {
    Gather(block.address(), form.ByteStrides(), to_form, to);
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(const HostBytes staging,
                             AllocateOnHost(form.bytes()));
    HLOPIPE_RETURN_IF_ERROR(block.Read(0, form.bytes(), staging.get()));
    Gather(staging.get(), form.ByteStrides(), to_form, to);
  }
  ToForeignBits(to_form, to);
  return absl::OkStatus();
}

absl::StatusOr<Block::Ptr> Transfer(const Block& block, const ArrayForm& form,
                                    const ArrayForm& to_form,
                                    const std::shared_ptr<Heap>& heap) {
  const Heap& source = block.heap();
  const size_t bytes = form.bytes();
  if (form.order == to_form.order && source.is_backends() &&
      heap->is_backends() && source.backend == heap->backend) {
    HLOPIPE_ASSIGN_OR_RETURN(Block::Ptr copy, Block::Allocate(heap, bytes));
    if (bytes > 0) {
      HLOPIPE_RETURN_IF_ERROR(heap->backend->Copy(source.device,
                                                  block.address(), heap->device,
                                                  copy->address(), bytes));
    }
    return copy;
  }
  if (source.is_on_host())
    return Upload(block.address(), form.ByteStrides(), to_form, heap);
  HLOPIPE_ASSIGN_OR_RETURN(const HostBytes staging, AllocateOnHost(bytes));
  HLOPIPE_RETURN_IF_ERROR(block.Read(0, bytes, staging.get()));
  return Upload(staging.get(), form.ByteStrides(), to_form, heap);
}

}  // namespace hlopipe::pjrt
