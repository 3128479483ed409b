// What a collective moves between the arrays of devices that have met. They all
// share one memory, so each simply reads what it needs of the others'.

#ifndef HLOPIPE_COMPILER_CPU_RUN_COLLECTIVE_H_
#define HLOPIPE_COMPILER_CPU_RUN_COLLECTIVE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/cpu/codegen/run_context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe::cpu_internal {

// It does not refer to its module.
class Collective {
 public:
  // The arrays of one device: those of the operands, and then of the result.
  using Arrays = void* const*;

  struct Seat {
    absl::Span<const int64_t> group;
    int64_t rank;
  };

  // `combiners` has one for each array that it reduces.
  static absl::StatusOr<Collective> Of(const Instruction* instruction,
                                       DeviceGrid grid,
                                       absl::Span<const Combiner> combiners);

  const std::string& name() const { return name_; }
  // Of what one device sends.
  int64_t bytes() const;
  Seat SeatOf(int64_t device) const {
    return {groups_[places_[device].group], places_[device].rank};
  }
  // Whether devices at the two may meet.
  bool IsLike(const Collective& other) const;

  // One member's part of the work. The parts may be done in any order or at
  // once, and no result is complete before all are.
  void Work(Seat seat, absl::Span<const Arrays> members) const;

 private:
  // An operand is `rows` runs of bytes, which end at the collective's
  // dimension.
  struct Array {
    bool operator==(const Array&) const = default;

    int64_t bytes;
    int64_t rows;
    ElementType type;
  };
  struct Place {
    int64_t group = -1;
    int64_t rank = 0;
    int64_t source = -1;  // For a permute or a broadcast: the sender's rank.
  };

  absl::Status Describe(const Instruction* instruction);
  absl::Status SeatDevices(const Instruction* instruction, DeviceGrid grid);
  absl::Status CheckResults(const Instruction* instruction,
                            int64_t group_size) const;
  void AllReduce(size_t i, int64_t rank,
                 absl::Span<const Arrays> members) const;
  void ExchangeRuns(size_t i, int64_t rank,
                    absl::Span<const Arrays> members) const;
  void ExchangeRagged(int64_t rank, absl::Span<const Arrays> members) const;
  char* Result(Arrays arrays, size_t i) const {
    return static_cast<char*>(arrays[operands_.size() + i]);
  }

  std::string name_;
  Opcode kind_ = Opcode::kUnknown;
  bool has_dimension_ = false;
  std::vector<Array> operands_;  // Without tokens.
  size_t sent_ = 0;              // The first so many are.
  std::vector<Combiner> combiners_;
  std::vector<std::vector<int64_t>> groups_;
  std::vector<Place> places_;  // By device.
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_COLLECTIVE_H_
