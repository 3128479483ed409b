#include "hlo/base/side_task.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <utility>

namespace hlopipe {

SideTask::SideTask(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* task) -> void* {
    static_cast<SideTask*>(task)->work_();
    return nullptr;
  };
  // A scheduler tends to start a thread on the core of the one that made it,
  // and to move it only after longer than most tasks take.
  cpu_set_t other_cores = {};
  sched_getaffinity(0, sizeof(other_cores), &other_cores);
  if (const int own = sched_getcpu(); own >= 0) CPU_CLR(own, &other_cores);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setaffinity_np(&attributes, sizeof(other_cores), &other_cores);
  // A thread starts with the mask of the one that made it.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (CPU_COUNT(&other_cores) > 0 &&
      pthread_create(&thread_, &attributes, run, this) == 0)
    process_ = getpid();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  if (process_ == 0) work_();
}

SideTask::~SideTask() {
  if (process_ == getpid()) pthread_join(thread_, nullptr);
}

}  // namespace hlopipe
