#include "hlo/base/cancellation.h"

#include <algorithm>

#include "absl/status/status.h"
#include "hlo/base/out_of_memory.h"

namespace hlopipe {

Cancellation::Cancellation(Clock::duration timeout) {
  const Clock::time_point now = Clock::now();
  deadline_ = now + std::min(timeout, Clock::time_point::max() - now);
}

absl::Status Cancellation::Check() const {
  if (cancelled_.load(std::memory_order_relaxed))
    return absl::CancelledError("the compilation was cancelled");
  if (deadline_ != Clock::time_point::max() && Clock::now() >= deadline_)
    return absl::DeadlineExceededError("the compilation ran out of time");
  return MemoryIsShort() ? OutOfMemory() : absl::OkStatus();
}

}  // namespace hlopipe
