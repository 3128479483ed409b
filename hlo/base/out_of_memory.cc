// The one file that is built with exceptions.

#include "hlo/base/out_of_memory.h"

#include <sys/mman.h>

#include <chrono>
#include <cstddef>
#include <new>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlopipe {
namespace {

// The margin and the reserve are each at most an eighth of what is free.
constexpr size_t kShares = 8;
constexpr size_t kLargestMargin = size_t{64} << 20;
constexpr size_t kSmallestMargin = size_t{256} << 10;
constexpr std::chrono::milliseconds kTimeBetweenProbes(1);

// Maps pages that are never touched: they count against every limit, but cost
// nothing. Null if the system refuses.
void* Map(size_t bytes) {
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

bool IsFree(size_t bytes) {
  void* const pages = Map(bytes);
  return pages != nullptr && munmap(pages, bytes) == 0;
}

class Watch;
thread_local Watch* watch_of_thread = nullptr;

// Holds the reserve, and watches the margin.
class Watch {
 public:
  using Clock = std::chrono::steady_clock;

  Watch() {
    while (margin_ >= kSmallestMargin && !IsFree(kShares * margin_))
      margin_ /= 2;
    if (margin_ >= kSmallestMargin) reserve_ = Map(margin_);
    watch_of_thread = this;
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    ReleaseReserve();
    watch_of_thread = nullptr;
  }

  // Whether the margin has been used up. Once true, it stays so.
  bool IsShort() {
    if (const Clock::time_point now = Clock::now(); now >= next_probe_) {
      next_probe_ = now + kTimeBetweenProbes;
      if (!IsFree(margin_)) ReleaseReserve();
    }
    return reserve_ == nullptr;
  }

  void ReleaseReserve() {
    if (reserve_ != nullptr) munmap(std::exchange(reserve_, nullptr), margin_);
  }

 private:
  size_t margin_ = kLargestMargin;
  void* reserve_ = nullptr;
  Clock::time_point next_probe_ = Clock::now() + kTimeBetweenProbes;
};

}  // namespace

absl::Status OutOfMemory() {
  absl::Status status(absl::StatusCode::kResourceExhausted, "");
  // A status without a message needs no memory, so it stands if this fails.
  CompletesInMemory(
      [&] { status = absl::ResourceExhaustedError(kOutOfMemoryMessage); });
  return status;
}

bool IsOutOfMemory(const absl::Status& status) {
  return absl::IsResourceExhausted(status) &&
         (status.message().empty() ||
          status.message().ends_with(kOutOfMemoryMessage));
}

absl::Status GuardMemory(absl::FunctionRef<absl::Status()> work,
                         absl::FunctionRef<void()> abandon) {
  std::optional<Watch> watch;
  if (watch_of_thread == nullptr && std::get_new_handler() == nullptr)
    watch.emplace();
  // Tables that are built on first use must not be left half built.
  if (MemoryIsShort()) return OutOfMemory();
  absl::Status status;
  if (CompletesInMemory([&] { status = work(); })) return status;
  if (watch_of_thread != nullptr) watch_of_thread->ReleaseReserve();
  abandon();
  return OutOfMemory();
}

bool CompletesInMemory(absl::FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool MemoryIsShort() {
  return watch_of_thread != nullptr && watch_of_thread->IsShort();
}

}  // namespace hlopipe
