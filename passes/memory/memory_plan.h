// Where each array of a program lies: its memory space, offset and size.
//
//     HLOPIPE_RETURN_IF_ERROR(Run(module, "place", options));
//     HLOPIPE_ASSIGN_OR_RETURN(auto plan, MemoryPlan::Of(module, &chip));
//     const Allocation sum = plan.AllocationsOf(add)[0];
//
// Each space is one range of addresses from 0, which holds parameters, results
// and constants too. Work is done in place: an update has the allocation of its
// operand, the state of a loop one for all iterations, and a parameter of a
// callee that of its argument. So control flow moves no data, and neither do
// tuples, their elements and bitcasts. See docs/memory.md.
//
// A plan is a value, and may be read by several threads. It describes the
// module as it was, so make it after the last pass.

#ifndef HLOPIPE_PASSES_MEMORY_MEMORY_PLAN_H_
#define HLOPIPE_PASSES_MEMORY_MEMORY_PLAN_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/module.h"
#include "passes/core/target_memory.h"

namespace hlopipe {

class Target;
class Timeline;

struct Allocation {
  bool operator==(const Allocation&) const = default;

  int64_t space = 0;  // The n of `S(n)`.
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct SpaceUsage {
  MemorySpace space;
  int64_t bytes = 0;  // All its allocations end by here.
  int64_t peak = 0;   // The most that are alive at once.
};

class MemoryPlan {
 public:
  // `copy-insertion` must have run, as it does in `place`. Fails if a space is
  // too small. `target` may be null.
  static absl::StatusOr<MemoryPlan> Of(const Module& module,
                                       const Target* target);

  // One for each array or token of its value, through nested tuples. None for
  // an instruction in a fusion, a reducer or the like.
  std::vector<Allocation> AllocationsOf(const Instruction* value) const;

  // The main memory first.
  absl::Span<const SpaceUsage> spaces() const { return spaces_; }

 private:
  MemoryPlan() = default;

  std::shared_ptr<const Timeline> timeline_;
  std::vector<int64_t> offsets_;  // By block.
  std::vector<SpaceUsage> spaces_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_MEMORY_PLAN_H_
