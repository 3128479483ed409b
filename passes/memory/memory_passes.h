// The passes that make a program work in place and fit its memories. See
// docs/memory.md. Each first does what is missing of the steps before it.

#ifndef HLOPIPE_PASSES_MEMORY_MEMORY_PASSES_H_
#define HLOPIPE_PASSES_MEMORY_MEMORY_PASSES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "passes/core/registry.h"

namespace hlopipe {

class Placer;

// `copy-insertion`: lets readers run before what overwrites their operand, and
// copies where they cannot. The module then works in place.
//
//     u = dynamic-update-slice(x, y, i), frontend_attributes={k="v"}
//     ROOT s = add(x, u)
//   =>
//     c = copy(x), frontend_attributes={k="v"}
//     u = dynamic-update-slice(c, y, i), frontend_attributes={k="v"}
//     ROOT s = add(x, u)
absl::Status MakeSafeInPlace(Placer& placer);

// `rematerialization`: computes a value again, with its own hints, where to
// keep it would take the main memory past `limit` bytes. Without a limit, 0, it
// aims for the target's capacity, and leaves it to the next pass to fail.
absl::Status Rematerialize(Placer& placer, int64_t limit);

// `memory-space-assignment`: gives each buffer its `S(n)`. An instruction that
// needs a value elsewhere gets a copy, which has its hints. It fails unless the
// MemoryPlan of the result fits.
absl::Status AssignMemorySpaces(Placer& placer);

// Those three, and the pipeline `place`.
void RegisterMemoryPasses(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_MEMORY_PASSES_H_
