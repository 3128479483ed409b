// Chooses which of the blocks that may lie anywhere go to a fast memory.
//
// A space that is smaller than the main memory is taken to be faster. Blocks
// get it in the order of their making, unless they would idle there for long,
// or leave too little for the copies that instructions need meanwhile.

#ifndef HLOPIPE_PASSES_MEMORY_SPACE_CHOICE_H_
#define HLOPIPE_PASSES_MEMORY_SPACE_CHOICE_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "passes/core/target_memory.h"
#include "passes/memory/space_demands.h"
#include "passes/memory/timeline.h"

namespace hlopipe {

// The number of each block's space. `spaces` has the main memory first.
std::vector<int64_t> ChooseSpaces(const Timeline& timeline,
                                  const SpaceDemands& demands,
                                  absl::Span<const MemorySpace> spaces);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_SPACE_CHOICE_H_
