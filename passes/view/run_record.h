// Watches a run for its page. Besides the history of each instruction, it keeps
// the lines that each pass changed, before and after.
//
//     RunRecord record(*module, /*target=*/nullptr);
//     const RunOptions options = {.instrumentation = {&record}};
//     HLOPIPE_RETURN_IF_ERROR(pipeline.Run(*module, options).status());
//     std::string page = RenderPage(*module, {.run = &record});
//
// The module and the target must outlive it.

#ifndef HLOPIPE_PASSES_VIEW_RUN_RECORD_H_
#define HLOPIPE_PASSES_VIEW_RUN_RECORD_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/module.h"
#include "hlo/view/facts.h"
#include "passes/check/history.h"
#include "passes/core/options.h"

namespace hlopipe {

class RunRecord : public History {
 public:
  RunRecord(const Module& module, const Target* target)
      : History(module), target_(target) {}

  absl::Status BeforePass(std::string_view pass, const Module& module) override;
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override;

  // In the order in which they ran, without those that changed nothing.
  absl::Span<const PassChanges> passes() const { return passes_; }
  // Of the module now, with all that the run has shown of its loops.
  CostBreakdown CostOf(const Module& module) const;

 private:
  // Brings the record up to date, and returns the lines that changed, in the
  // order of the text. One that is gone stays behind what was before it.
  std::vector<PassChanges::Line> Update(const Module& module);

  struct Line {
    const Instruction* instruction = nullptr;
    const Instruction* next = nullptr;
    std::string text;
  };

  const Target* target_;
  // As the last pass left them.
  std::vector<Line> lines_;  // By instruction id.
  Cost cost_;
  TripCounts trips_;

  std::vector<PassChanges> passes_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_VIEW_RUN_RECORD_H_
