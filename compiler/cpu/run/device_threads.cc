#include "compiler/cpu/run/device_threads.h"

#include <pthread.h>

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"

namespace hlopipe::cpu_internal {

// Not std::thread, which has no way to fail but an exception.
class DeviceThreads::Thread {
 public:
  // Null if the system refuses.
  static std::unique_ptr<Thread> Make() {
    auto thread = std::make_unique<Thread>();
    const auto serve = [](void* self) -> void* {
      static_cast<Thread*>(self)->Serve();
      return nullptr;
    };
    pthread_t handle;
    if (pthread_create(&handle, nullptr, serve, thread.get()) != 0)
      return nullptr;
    thread->handle_ = handle;
    return thread;
  }

  ~Thread() {
    if (!handle_) return;
    Change([&] { ends_ = true; });
    pthread_join(*handle_, nullptr);
  }

  void Start(absl::FunctionRef<void(int64_t)> body, int64_t device) {
    Change([&] { task_.emplace(body, device); });
  }
  void Wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !task_; });
  }

 private:
  void Change(absl::FunctionRef<void()> change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    changed_.notify_one();
  }

  void Serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return task_ || ends_; });
      if (!task_) return;
      const auto [body, device] = *task_;
      lock.unlock();
      body(device);
      Change([&] { task_.reset(); });
    }
  }

  std::optional<pthread_t> handle_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::pair<absl::FunctionRef<void(int64_t)>, int64_t>> task_;
  bool ends_ = false;
};

DeviceThreads::DeviceThreads() = default;
DeviceThreads::~DeviceThreads() = default;

absl::Status DeviceThreads::Run(int64_t devices,
                                absl::FunctionRef<void(int64_t)> body) {
  std::vector<std::unique_ptr<Thread>> threads(devices - 1);
  std::unique_lock lock(mutex_);
  for (std::unique_ptr<Thread>& thread : threads) {
    if (idle_.empty()) idle_.push_back(Thread::Make());
    thread = std::move(idle_.back());
    idle_.pop_back();
    if (thread == nullptr)
      return ResourceExhausted("the system gives no threads for ", devices,
                               " devices");
  }
  lock.unlock();
  for (int64_t device = 1; device < devices; ++device)
    threads[device - 1]->Start(body, device);
  body(0);
  for (const std::unique_ptr<Thread>& thread : threads) thread->Wait();
  lock.lock();
  for (; !threads.empty(); threads.pop_back())
    idle_.push_back(std::move(threads.back()));
  return absl::OkStatus();
}

}  // namespace hlopipe::cpu_internal
