// Whether a parallel loop is worth its team of threads.
//
// A loop ends when its last thread does. On a busy machine that one may first
// wait milliseconds for a core, in each of thousands of short loops. So a
// thread whose team has lost it time works alone for a while.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_TEAM_RECORD_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_TEAM_RECORD_H_

#include <algorithm>
#include <chrono>

namespace hlopipe::cpu_runtime {

class TeamRecord {
 public:
  using Clock = std::chrono::steady_clock;

  bool IsWorthAsking(Clock::time_point now) const {
    return now >= alone_until_;
  }

  // Of a loop that ended at `now`: how long it would have taken without the
  // team, and how long it took.
  void Note(Clock::duration alone, Clock::duration together,
            Clock::time_point now) {
    credit_ = std::min(credit_ + alone - together, kMostCredit);
    if (credit_ >= -kMostDebt) return;
    alone_until_ = now + std::min(-credit_ * kPausePerLoss, kLongestPause);
    credit_ = {};
  }

 private:
  // What the team has gained excuses a stall now and then.
  static constexpr Clock::duration kMostCredit = std::chrono::milliseconds(5);
  // More than it takes to wake a thread, or to start it.
  static constexpr Clock::duration kMostDebt = std::chrono::milliseconds(1);
  static constexpr Clock::duration kLongestPause =
      std::chrono::milliseconds(50);
  static constexpr int kPausePerLoss = 8;

  Clock::duration credit_ = {};
  Clock::time_point alone_until_;
};

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_TEAM_RECORD_H_
