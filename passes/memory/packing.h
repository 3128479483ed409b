// Gives the blocks of a Timeline their offsets, space by space.

#ifndef HLOPIPE_PASSES_MEMORY_PACKING_H_
#define HLOPIPE_PASSES_MEMORY_PACKING_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "passes/core/target_memory.h"
#include "passes/memory/timeline.h"

namespace hlopipe {

class Target;

// The target's spaces, the main memory first. If the target is null or says
// nothing of that, it is called `main`, and has no limit.
absl::StatusOr<std::vector<MemorySpace>> SpacesOf(const Target* target);

struct Packing {
  int64_t bytes = 0;  // Up to the end of the highest block.
  int64_t peak = 0;   // The most that are alive at once, with their padding.
  int64_t peak_time = 0;  // The first such step.
};

// Of the blocks whose layouts say that they are in `space`. If `offsets` is not
// empty, it gets theirs.
Packing Pack(const Timeline& timeline, const MemorySpace& space,
             absl::Span<int64_t> offsets = {});

// OK if it fits. The error shows the peak, and the largest values alive then.
absl::Status CheckFits(const Timeline& timeline, const MemorySpace& space,
                       const Packing& packing);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_PACKING_H_
