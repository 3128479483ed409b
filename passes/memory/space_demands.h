// Which memory spaces the blocks of a program are asked to be in, by hints, by
// the target's operations and by the world outside.

#ifndef HLOPIPE_PASSES_MEMORY_SPACE_DEMANDS_H_
#define HLOPIPE_PASSES_MEMORY_SPACE_DEMANDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "passes/core/target_memory.h"
#include "passes/memory/timeline.h"

namespace hlopipe {

class Target;

// Spaces go by their numbers.
inline constexpr int64_t kAnySpace = -1;

// An instruction wants one of its arrays in a space.
struct Demand {
  Instruction* instruction;
  std::optional<size_t> operand;  // None for its result.
  int64_t leaf;
  int64_t space;
  int32_t block;
  int64_t bytes;
};

struct SpaceDemands {
  // `spaces` are the target's, which may be null. Fails on a hint or a need
  // that names no space.
  static absl::StatusOr<SpaceDemands> Of(const Timeline& timeline,
                                         const Target* target,
                                         absl::Span<const MemorySpace> spaces);

  // By block: the space that it must be in all its life, or kAnySpace.
  std::vector<int64_t> fixed;
  // Those that would fix a block that is fixed elsewhere already.
  std::vector<Demand> conflicts;
  // Those that a copy can meet, which lives only while the instruction runs. In
  // the order of the steps, and there the operands first.
  std::vector<Demand> needs;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_SPACE_DEMANDS_H_
