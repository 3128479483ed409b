// Where devices meet. A *call* is one device's part in an instruction. It goes
// to the meeting of its group, or to one meeting for each pair that the device
// is in, and gets its value once those have taken place. Calls with the same
// kind, channel and devices meet in the order in which they were made.

#ifndef HLOPIPE_HLO_EVAL_NETWORK_H_
#define HLOPIPE_HLO_EVAL_NETWORK_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/manual_regions.h"
#include "hlo/eval/operation.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe::eval_internal {

class Network {
 public:
  using Receiver = std::function<void(Literal value)>;

  Network(DeviceGrid grid, const ManualRegions& regions)
      : grid_(grid), regions_(regions) {}

  static bool Carries(const Instruction* instruction);

  // `receiver` is called now or during a later Post. For a send or a recv it
  // gets the value of the `-done`.
  absl::Status Post(const Instruction* instruction, int64_t device,
                    Values operands, Receiver receiver, Runtime& runtime);

  int64_t open_calls() const { return open_calls_; }
  // For when no device can go on: says who waits for whom, if any does.
  absl::Status CheckAllHaveMet() const;

 private:
  struct Call;
  // A device's place in a meeting.
  struct Seat {
    size_t party;  // An index into `parties_`.
    size_t position;
    size_t turn;  // How many pairs before this one it has that position in.
  };
  using Seats = std::vector<absl::InlinedVector<Seat, 1>>;  // By device.
  struct Arrival {
    std::shared_ptr<Call> call;
    size_t turn = 0;
  };
  struct Meeting {
    std::vector<Arrival> arrivals;  // By position.
    size_t missing;
  };
  // The meetings of one kind, channel and party that have yet to take place.
  struct Queue {
    std::deque<Meeting> meetings;
    size_t held = 0;              // How many have left it.
    std::vector<size_t> arrived;  // How often, by position.
  };
  using QueueKey = std::tuple<size_t, Opcode, int64_t>;

  absl::StatusOr<const Seats*> SeatsOf(const Instruction* instruction,
                                       Budget& budget);
  absl::StatusOr<Seats> Seating(const Instruction* instruction,
                                const ReplicaGroups::Lists& groups);
  absl::Status Arrive(const std::shared_ptr<Call>& call, Seat seat,
                      Runtime& runtime);
  absl::Status HoldForGroup(const Meeting& meeting, Runtime& runtime);
  absl::Status HoldForPair(const Meeting& meeting, Runtime& runtime);
  // One less meeting is left to a call that has pairs.
  absl::Status Advance(Call& call, Runtime& runtime);
  void Answer(Call& call, Literal value);

  const DeviceGrid grid_;
  const ManualRegions& regions_;
  // A party is the devices of a meeting, in their order.
  std::vector<std::vector<int64_t>> parties_;
  absl::flat_hash_map<std::vector<int64_t>, size_t> party_numbers_;
  // Instructions share their seats, since each takes room for every device.
  absl::node_hash_map<std::pair<bool, ReplicaGroups::Lists>, Seats> seatings_;
  absl::flat_hash_map<uint32_t, const Seats*> seats_;  // By instruction.
  absl::btree_map<QueueKey, Queue> queues_;
  int64_t open_calls_ = 0;
};

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_NETWORK_H_
