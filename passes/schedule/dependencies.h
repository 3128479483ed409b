// What any order of a computation's instructions must respect: operands and
// control predecessors come first, and side effects and collectives keep their
// order. Instructions go by their positions in the order that was given.

#ifndef HLOPIPE_PASSES_SCHEDULE_DEPENDENCIES_H_
#define HLOPIPE_PASSES_SCHEDULE_DEPENDENCIES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "passes/core/call_graph.h"

namespace hlopipe {

std::vector<Instruction*> OrderOf(const Computation* computation);

class Dependencies {
 public:
  Dependencies(absl::Span<Instruction* const> order,
               const CallGraph& call_graph);

  size_t PositionOf(const Instruction* instruction) const {
    return positions_.at(instruction->id());
  }
  // Both have an instruction once for each reason.
  absl::Span<const uint32_t> Before(size_t i) const { return before_.Of(i); }
  absl::Span<const uint32_t> After(size_t i) const { return after_.Of(i); }

 private:
  struct Lists {
    absl::Span<const uint32_t> Of(size_t i) const {
      return {all.data() + starts[i], starts[i + 1] - starts[i]};
    }

    std::vector<uint32_t> all;
    std::vector<size_t> starts;
  };

  absl::flat_hash_map<uint32_t, uint32_t> positions_;
  Lists before_;
  Lists after_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_SCHEDULE_DEPENDENCIES_H_
