// The threads on which devices run. They sleep between runs, and there are as
// many as were ever needed at once.

#ifndef HLOPIPE_COMPILER_CPU_RUN_DEVICE_THREADS_H_
#define HLOPIPE_COMPILER_CPU_RUN_DEVICE_THREADS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlopipe::cpu_internal {

class DeviceThreads {
 public:
  DeviceThreads();
  ~DeviceThreads();

  // Calls `body` for all devices at once, the first on this thread, and waits
  // for them. If it cannot have the threads, it calls none. `body` may call
  // this too, as may any number of threads.
  absl::Status Run(int64_t devices, absl::FunctionRef<void(int64_t)> body);

 private:
  class Thread;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Thread>> idle_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_DEVICE_THREADS_H_
