#include "hlo/base/out_of_memory.h"

#include <sys/resource.h>

#include <cstdint>
#include <memory>
#include <tuple>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"

namespace hlopipe {
namespace {

// While it lives the process gets no more pages, but keeps those that it has.
class NoMorePages {
 public:
  NoMorePages() {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit none = {0, before_.rlim_max};
    setrlimit(RLIMIT_AS, &none);
  }
  ~NoMorePages() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_;
};

TEST(OutOfMemoryTest, IsToldFromALimit) {
  EXPECT_TRUE(IsOutOfMemory(WithContext(OutOfMemory(), "pass cse")));
  EXPECT_FALSE(IsOutOfMemory(ResourceExhausted("past the limit")));
}

TEST(OutOfMemoryTest, WorkThatPollsStopsByItself) {
  const Cancellation cancellation;
  const auto work = [&] {
    EXPECT_TRUE(cancellation.Check().ok());
    for (const NoMorePages shortage; !MemoryIsShort();) continue;
    return cancellation.Check();
  };
  EXPECT_TRUE(IsOutOfMemory(GuardMemory(work, [] { ADD_FAILURE(); })));
  EXPECT_TRUE(cancellation.Check().ok());
}

TEST(OutOfMemoryTest, WorkDoesNotStartWithoutMemory) {
  const auto work = [] { return Internal("it started"); };
  absl::Status status;
  {
    const NoMorePages shortage;
    status = GuardMemory(work);
  }
  EXPECT_TRUE(IsOutOfMemory(status)) << status;
}

TEST(OutOfMemoryTest, AFailedAllocationAbandonsTheWork) {
  const auto work = [] {
    std::ignore = std::allocator<int>().allocate(SIZE_MAX);
    return absl::OkStatus();
  };
  bool abandoned = false;
  EXPECT_TRUE(IsOutOfMemory(GuardMemory(work, [&] { abandoned = true; })));
  EXPECT_TRUE(abandoned);
}

}  // namespace
}  // namespace hlopipe
