#include "hlo/base/side_task.h"

#include <unistd.h>

#include <optional>
#include <thread>

#include "gtest/gtest.h"

namespace hlopipe {
namespace {

TEST(SideTask, IsDoneOnceItIsDestroyed) {
  int runs = 0;
  std::optional<SideTask> task([&] { ++runs; });
  task.reset();
  EXPECT_EQ(runs, 1);
}

// The child's new thread takes the place that the task's had in the parent.
TEST(SideTask, AForkedChildDoesNotWaitForIt) {
  std::optional<SideTask> task([] {});
  const auto in_child = [&] {
    alarm(30);
    const std::thread endless(pause);
    task.reset();
    _exit(0);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace hlopipe
