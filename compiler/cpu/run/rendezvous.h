// Where the devices of one run wait for one another. They sleep, and never
// spin.
//
// Those of a group meet in the order in which they come to its collectives.
// Nobody waits for ever: the first failure ends every wait, and it is a failure
// if all devices that have not finished are waiting.

#ifndef HLOPIPE_COMPILER_CPU_RUN_RENDEZVOUS_H_
#define HLOPIPE_COMPILER_CPU_RUN_RENDEZVOUS_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "compiler/cpu/run/collective.h"

namespace hlopipe::cpu_internal {

class Rendezvous {
 public:
  explicit Rendezvous(int64_t devices) : running_(devices) {}

  // Returns when the device has its results and nobody needs its arrays any
  // more, or else with the run's failure.
  absl::Status Meet(const Collective& collective, int64_t device,
                    Collective::Arrays arrays);
  // Each device calls it once, last.
  void Finish(const absl::Status& status);

  // The first failure.
  absl::Status status() const;

 private:
  struct Meeting {
    // The first to come; null if nobody waits for the others.
    const Collective* awaited = nullptr;
    std::vector<Collective::Arrays> members;
    int64_t present = 0;
    // Those that have yet to finish their own part of the work.
    int64_t working = 0;
    int64_t round = 0;
    std::condition_variable changed;
  };

  static void Close(Meeting& meeting);
  void StopRunning();
  void Fail(const absl::Status& error);

  mutable std::mutex mutex_;
  // Devices that neither have finished nor wait for one to come.
  int64_t running_;
  absl::Status failure_;
  absl::node_hash_map<absl::Span<const int64_t>, Meeting> meetings_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_RENDEZVOUS_H_
