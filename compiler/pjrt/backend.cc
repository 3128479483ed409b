#include "compiler/pjrt/backend.h"

#include <cstddef>
#include <cstring>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/arrays.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::pjrt {

absl::StatusOr<void*> Backend::Allocate(int /*device*/, size_t bytes) {
  HLOPIPE_ASSIGN_OR_RETURN(HostBytes memory, AllocateOnHost(bytes));
  return memory.release();
}

void Backend::Free(int /*device*/, void* address, size_t /*bytes*/) {
  FreeHostBytes()(address);
}

absl::Status Backend::CopyFromHost(const void* from, int /*device*/, void* to,
                                   size_t bytes) {
  std::memcpy(to, from, bytes);
  return absl::OkStatus();
}

absl::Status Backend::CopyToHost(int /*device*/, const void* from, void* to,
                                 size_t bytes) {
  std::memcpy(to, from, bytes);
  return absl::OkStatus();
}

absl::Status Backend::Copy(int /*from_device*/, const void* from,
                           int /*to_device*/, void* to, size_t bytes) {
  std::memcpy(to, from, bytes);
  return absl::OkStatus();
}

}  // namespace hlopipe::pjrt
