// The parts of a computation between its `domain`s and the boundaries of its
// manual regions. Each part is placed on devices by itself, so two may not
// share a constant, an iota or a device id.

#ifndef HLOPIPE_PASSES_CLEANUP_REGIONS_H_
#define HLOPIPE_PASSES_CLEANUP_REGIONS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "passes/core/call_graph.h"

namespace hlopipe {

class Regions {
 public:
  Regions(const Computation* computation, const CallGraph& call_graph);

  // Equal for instructions that are connected without crossing a boundary. A
  // boundary itself goes with its users.
  uint32_t Of(const Instruction* instruction) const {
    return parents_.empty() ? 0 : Find(instruction->id());
  }

 private:
  uint32_t Find(uint32_t id) const;

  // Disjoint sets of ids. Empty if there is no boundary.
  mutable absl::flat_hash_map<uint32_t, uint32_t> parents_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CLEANUP_REGIONS_H_
