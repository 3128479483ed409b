// Work for a second core, while the caller goes on.
//
//     SideTask task([&] { Format(second_half); });
//     Format(first_half);
//     task.Wait();
//
// The work gets no signals. It must not let an allocation fail; see
// CompletesInMemory.

#ifndef HLOPIPE_HLO_BASE_SIDE_TASK_H_
#define HLOPIPE_HLO_BASE_SIDE_TASK_H_

#include <pthread.h>

#include <functional>

namespace hlopipe {

class SideTask {
 public:
  // If no thread can be started, it does the work at once.
  explicit SideTask(std::function<void()> work);
  SideTask(const SideTask&) = delete;
  SideTask& operator=(const SideTask&) = delete;
  ~SideTask() { Wait(); }

  void Wait();

 private:
  std::function<void()> work_;
  // Not std::thread, which has no way to fail but an exception.
  pthread_t thread_ = {};
  bool is_running_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_SIDE_TASK_H_
