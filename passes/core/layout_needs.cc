#include "passes/core/layout_needs.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "absl/algorithm/container.h"
#include "passes/alias/leaves.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

// In a tuple, an order is for the arrays of its rank.
bool HasOrder(Shape shape, const std::optional<DimVector>& order) {
  return !order || absl::c_all_of(LeavesOf(shape), [&](Shape leaf) {
    return leaf.rank() != std::ssize(*order) || leaf.minor_to_major() == *order;
  });
}

}  // namespace

bool HasLayoutsThatTargetNeeds(const Instruction* instruction,
                               const Target& target) {
  const LayoutNeeds needs = target.layouts().NeedsOf(instruction);
  const size_t count =
      std::min(needs.operands.size(), instruction->num_operands());
  for (size_t i = 0; i < count; ++i) {
    if (!HasOrder(instruction->operand(i)->shape(), needs.operands[i]))
      return false;
  }
  return HasOrder(instruction->shape(), needs.result);
}

}  // namespace hlopipe
