#include "passes/view/page.h"

#include <string>
#include <vector>

#include "hlo/cost/cost.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/verify/verifier.h"
#include "hlo/view/facts.h"
#include "hlo/view/html.h"
#include "passes/view/figures.h"
#include "passes/view/run_record.h"

namespace hlopipe {

std::string RenderPage(const Module& module, const PageOptions& options) {
  const RunRecord* const run = options.run;
  HtmlOptions html = {.color_by = options.color_by};
  if (run != nullptr) {
    html.passes = run->passes();
    html.history = [run](const Instruction* instruction) {
      return run->StepsOf(instruction, "%");
    };
  }
  if (module.entry() == nullptr || !VerifyModule(module).ok())
    return RenderHtml(module, html);
  const CostBreakdown costs =
      run == nullptr ? CostOfAllTrips(module, nullptr) : run->CostOf(module);
  const std::vector<MemoryUse> memory = MemoryOverTime(module);
  html.costs = &costs;
  html.memory = memory;
  return RenderHtml(module, html);
}

}  // namespace hlopipe
