// Work for a second core, while the caller goes on.
//
//     const SideTask task([=] { Prefetch(block); });
//
// Destroying the task waits for it. The work gets no signals, and must not
// allocate.

#ifndef HLOPIPE_HLO_BASE_SIDE_TASK_H_
#define HLOPIPE_HLO_BASE_SIDE_TASK_H_

#include <pthread.h>
#include <sys/types.h>

#include <functional>

namespace hlopipe {

class SideTask {
 public:
  // Without another core or thread, it does the work at once.
  explicit SideTask(std::function<void()> work);
  SideTask(const SideTask&) = delete;
  SideTask& operator=(const SideTask&) = delete;
  ~SideTask();

 private:
  std::function<void()> work_;
  // Not std::thread, which has no way to fail but an exception.
  pthread_t thread_ = {};
  // The process that has the thread, if any. A forked child does not have it.
  pid_t process_ = 0;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_SIDE_TASK_H_
