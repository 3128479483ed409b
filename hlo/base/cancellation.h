// Stops a compilation from another thread, or when its time is up.
//
//     Cancellation cancellation(std::chrono::seconds(30));
//     compiler.Run(module, "default", {.cancellation = &cancellation});
//     ...
//     cancellation.Cancel();  // Elsewhere.
//
// The work then ends soon, with the status Cancelled or DeadlineExceeded. One
// Cancellation may serve many compilations, and must outlive them. Thread-safe.

#ifndef HLOPIPE_HLO_BASE_CANCELLATION_H_
#define HLOPIPE_HLO_BASE_CANCELLATION_H_

#include <atomic>
#include <chrono>

#include "absl/status/status.h"

namespace hlopipe {

class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  // Without a deadline.
  Cancellation() = default;
  explicit Cancellation(Clock::time_point deadline) : deadline_(deadline) {}
  // With a deadline, `timeout` from now.
  explicit Cancellation(Clock::duration timeout);

  // Stops the work, and cannot be undone. A signal handler may call it too.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  // OK while the work may go on. If there is a deadline it reads the clock.
  absl::Status Check() const;

 private:
  Clock::time_point deadline_ = Clock::time_point::max();
  std::atomic<bool> cancelled_ = false;
};

// `cancellation->Check()`, or OK if `cancellation` is null.
inline absl::Status CheckCancellation(const Cancellation* cancellation) {
  return cancellation == nullptr ? absl::OkStatus() : cancellation->Check();
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_CANCELLATION_H_
