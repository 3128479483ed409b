// Makes a web page for exploring a module: its graph beside its text.
//
//     std::string page = RenderHtml(module, {.color_by = "layer"});
//
// The page is one file and needs no network. Large constants are elided.
// Whatever a name or a value holds stays text. The module need not be verified,
// and always gives the same bytes.

#ifndef HLOPIPE_HLO_VIEW_HTML_H_
#define HLOPIPE_HLO_VIEW_HTML_H_

#include <functional>
#include <string>
#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct HtmlOptions {
  // The key whose colours the page opens with. If empty, the one that most
  // instructions have.
  std::string color_by;
  // What passes did to an instruction, oldest first: History::StepsOf. If null,
  // the page shows no history.
  std::function<std::vector<std::string>(const Instruction*)> history;
};

std::string RenderHtml(const Module& module, const HtmlOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_HTML_H_
