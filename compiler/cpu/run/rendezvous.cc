#include "compiler/cpu/run/rendezvous.h"

#include <cstdint>
#include <mutex>
#include <string_view>

#include "absl/container/btree_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"

namespace hlopipe::cpu_internal {
namespace {

// With less than this from all members, the last to come does all the work.
// That is sooner done than the others are woken twice.
constexpr int64_t kLeastSharedBytes = 1 << 18;

}  // namespace

absl::Status Rendezvous::Meet(const Collective& collective, int64_t device,
                              Collective::Arrays arrays) {
  const Collective::Seat seat = collective.SeatOf(device);
  const int64_t size = std::ssize(seat.group);
  std::unique_lock lock(mutex_);
  Meeting& meeting = meetings_[seat.group];
  if (meeting.awaited == nullptr) meeting.awaited = &collective;
  if (!collective.IsLike(*meeting.awaited))
    Fail(InvalidArgument(collective.name(), ": device ", device,
                         " has come to it while another of its group is at ",
                         meeting.awaited->name()));
  if (!failure_.ok()) return failure_;
  meeting.members.resize(size);
  meeting.members[seat.rank] = arrays;
  const int64_t round = meeting.round;
  const auto is_over = [&] { return meeting.round != round; };

  if (++meeting.present < size) {
    StopRunning();
    // Once all have come, its arrays are in use whatever happens elsewhere.
    meeting.changed.wait(lock, [&] {
      return is_over() || meeting.working > 0 ||
             (!failure_.ok() && meeting.present < size);
    });
    if (is_over()) return absl::OkStatus();
    if (meeting.working == 0) return failure_;
  } else {
    running_ += size - 1;
    meeting.awaited = nullptr;
    if (collective.bytes() < kLeastSharedBytes / size) {
      lock.unlock();
      for (int64_t rank = 0; rank < size; ++rank)
        collective.Work({seat.group, rank}, meeting.members);
      lock.lock();
      Close(meeting);
      return absl::OkStatus();
    }
    meeting.working = size;
    meeting.changed.notify_all();
  }
  lock.unlock();
  collective.Work(seat, meeting.members);
  lock.lock();
  if (--meeting.working == 0) Close(meeting);
  meeting.changed.wait(lock, is_over);
  return absl::OkStatus();
}

void Rendezvous::Finish(const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  if (!status.ok()) Fail(status);
  StopRunning();
}

absl::Status Rendezvous::status() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Rendezvous::Close(Meeting& meeting) {
  meeting.present = 0;
  ++meeting.round;
  meeting.changed.notify_all();
}

void Rendezvous::StopRunning() {
  if (--running_ > 0 || !failure_.ok()) return;
  absl::btree_set<std::string_view> names;
  for (const auto& [group, meeting] : meetings_) {
    if (meeting.awaited != nullptr) names.insert(meeting.awaited->name());
  }
  if (names.empty()) return;
  Fail(InvalidArgument(*names.begin(),
                       ": devices would wait for ever for the rest of their "
                       "group, at ",
                       absl::StrJoin(names, ", ")));
}

void Rendezvous::Fail(const absl::Status& error) {
  failure_.Update(error);
  for (auto& [group, meeting] : meetings_) meeting.changed.notify_all();
}

}  // namespace hlopipe::cpu_internal
