// Makes the page of `--emit=html`, with the figures that take a pass's
// analyses: the trips of loops, memory over the schedule, and what a run did.
//
//     std::string page = RenderPage(module, {.color_by = "layer"});
//
// A module that does not verify is drawn without figures.

#ifndef HLOPIPE_PASSES_VIEW_PAGE_H_
#define HLOPIPE_PASSES_VIEW_PAGE_H_

#include <string>

#include "hlo/ir/module.h"

namespace hlopipe {

class RunRecord;  // passes/view/run_record.h

struct PageOptions {
  // The key whose colours the page opens with. If empty, the one that most
  // instructions have.
  std::string color_by;
  // Of the run that made the module, if any.
  const RunRecord* run = nullptr;
};

std::string RenderPage(const Module& module, const PageOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_VIEW_PAGE_H_
