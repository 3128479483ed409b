// The orders of dimensions in memory that a chip's operations need.
//
//     // The matrix unit reads its second operand by columns.
//     target.layouts().Require(Opcode::kDot, [](const Instruction*) {
//       return LayoutNeeds{.operands = {std::nullopt, DimVector{0, 1}}};
//     });

#ifndef HLOPIPE_PASSES_CORE_TARGET_LAYOUTS_H_
#define HLOPIPE_PASSES_CORE_TARGET_LAYOUTS_H_

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// Orders are from minor to major, as in HLO text. Where there is none, and for
// operands past the end of the list, any will do.
struct LayoutNeeds {
  std::vector<std::optional<DimVector>> operands;
  std::optional<DimVector> result;
};

class TargetLayouts {
 public:
  using Needs = std::function<LayoutNeeds(const Instruction*)>;

  // It takes the place of an earlier function for that opcode.
  void Require(Opcode opcode, Needs needs) {
    needs_[opcode] = std::move(needs);
  }
  LayoutNeeds NeedsOf(const Instruction* instruction) const {
    const auto found = needs_.find(instruction->opcode());
    return found == needs_.end() ? LayoutNeeds() : found->second(instruction);
  }

 private:
  absl::flat_hash_map<Opcode, Needs> needs_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TARGET_LAYOUTS_H_
