// Makes a web page for exploring a module: an overview, its graph and its text.
//
//     std::string page = RenderHtml(module, {.color_by = "layer"});
//
// RenderPage, in passes/view/page.h, fills in the other options.
//
// The page is one file and needs no network. Large constants are elided.
// Whatever a name or a value holds stays text. The module need not be verified,
// and always gives the same bytes.

#ifndef HLOPIPE_HLO_VIEW_HTML_H_
#define HLOPIPE_HLO_VIEW_HTML_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/view/facts.h"

namespace hlopipe {

// The page does without what is null or empty.
struct HtmlOptions {
  // The key whose colours the page opens with. If empty, the one that most
  // instructions have.
  std::string color_by;
  const CostBreakdown* costs = nullptr;
  absl::Span<const MemoryUse> memory;
  absl::Span<const PassChanges> passes;
  // What those passes did to an instruction, oldest first. A name with a % in
  // front becomes a link.
  std::function<std::vector<std::string>(const Instruction*)> history;
};

std::string RenderHtml(const Module& module, const HtmlOptions& options = {});

// An instruction as the page shows it, with ROOT if it is one.
std::string LineOnPage(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_HTML_H_
