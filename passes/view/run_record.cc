#include "passes/view/run_record.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/view/facts.h"
#include "hlo/view/html.h"
#include "passes/view/figures.h"

namespace hlopipe {

absl::Status RunRecord::BeforePass(std::string_view /*pass*/,
                                   const Module& module) {
  if (lines_.empty()) Update(module);
  return absl::OkStatus();
}

absl::Status RunRecord::AfterPass(std::string_view pass, const Module& module,
                                  bool changed) {
  if (!changed) return absl::OkStatus();
  const Cost before = cost_;
  std::vector<PassChanges::Line> lines = Update(module);
  passes_.push_back({std::string(pass), before, cost_, std::move(lines)});
  return absl::OkStatus();
}

CostBreakdown RunRecord::CostOf(const Module& module) const {
  return CostOfAllTrips(module, target_, trips_);
}

std::vector<PassChanges::Line> RunRecord::Update(const Module& module) {
  CostBreakdown costs = CostOf(module);
  cost_ = costs.total;
  trips_ = std::move(costs.trips);

  std::vector<PassChanges::Line> changes;
  lines_.resize(module.instruction_id_limit());
  const auto set_text = [&](const Instruction* instruction,
                            const std::string& text) {
    std::string& known = lines_[instruction->id()].text;
    if (known == text) return;
    changes.push_back({instruction->id(),
                       std::string(instruction->parent()->name()),
                       std::exchange(known, text), text});
  };
  const auto drop_erased_from = [&](const Instruction* each) {
    while (each != nullptr && each->is_erased()) {
      set_text(each, "");
      each = std::exchange(lines_[each->id()], {}).next;
    }
  };
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      set_text(instruction, LineOnPage(instruction));
      Line& line = lines_[instruction->id()];
      line.instruction = instruction;
      drop_erased_from(std::exchange(line.next, instruction->next()));
    }
  }
  // Those at the start of a computation, and whole computations.
  for (const Line& line : lines_) drop_erased_from(line.instruction);
  return changes;
}

}  // namespace hlopipe
