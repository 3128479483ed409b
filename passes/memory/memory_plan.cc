#include "passes/memory/memory_plan.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/status_macros.h"
#include "passes/alias/leaves.h"
#include "passes/memory/packing.h"
#include "passes/memory/timeline.h"

namespace hlopipe {

absl::StatusOr<MemoryPlan> MemoryPlan::Of(const Module& module,
                                          const Target* target) {
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<MemorySpace> spaces, SpacesOf(target));
  HLOPIPE_ASSIGN_OR_RETURN(Timeline timeline, Timeline::Of(module));
  // A layout may name a space that the target does not describe.
  absl::flat_hash_set<int64_t> numbers;
  for (const MemorySpace& space : spaces) numbers.insert(space.number);
  for (const Block& block : timeline.blocks()) {
    const int64_t number = SpaceOf(block.shape);
    if (number != 0 && numbers.insert(number).second)
      spaces.push_back({.name = absl::StrCat("S(", number, ")"),
                        .number = number,
                        .alignment = spaces[0].alignment});
  }
  MemoryPlan plan;
  plan.offsets_.resize(timeline.blocks().size());
  for (const MemorySpace& space : spaces) {
    const Packing packing =
        Pack(timeline, space, absl::MakeSpan(plan.offsets_));
    HLOPIPE_RETURN_IF_ERROR(CheckFits(timeline, space, packing));
    plan.spaces_.push_back({space, packing.bytes, packing.peak});
  }
  plan.timeline_ = std::make_shared<const Timeline>(std::move(timeline));
  return plan;
}

std::vector<Allocation> MemoryPlan::AllocationsOf(
    const Instruction* value) const {
  std::vector<Allocation> allocations;
  for (const int32_t i : timeline_->BlocksOf(value)) {
    const Block& block = timeline_->blocks()[i];
    allocations.push_back({SpaceOf(block.shape), offsets_[i], block.bytes});
  }
  return allocations;
}

}  // namespace hlopipe
