#include "hlo/base/side_task.h"

#include <pthread.h>

#include <csignal>
#include <functional>
#include <utility>

namespace hlopipe {

SideTask::SideTask(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* task) -> void* {
    static_cast<SideTask*>(task)->work_();
    return nullptr;
  };
  // A thread starts with the mask of the one that made it.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  is_running_ = pthread_create(&thread_, nullptr, run, this) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!is_running_) work_();
}

void SideTask::Wait() {
  if (std::exchange(is_running_, false)) pthread_join(thread_, nullptr);
}

}  // namespace hlopipe
