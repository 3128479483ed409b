// Draws a module in Graphviz's DOT language.
//
//     std::string dot = RenderDot(module, /*color_by=*/"layer");
//
// Each computation is a cluster, and so are its instructions that share a value
// of the key. Long labels are cut short. Whatever a name or a value holds stays
// text. The module need not be verified, and always gives the same bytes.

#ifndef HLOPIPE_HLO_VIEW_DOT_H_
#define HLOPIPE_HLO_VIEW_DOT_H_

#include <string>
#include <string_view>

#include "hlo/ir/module.h"

namespace hlopipe {

// Without a key, it takes the one that most instructions have.
std::string RenderDot(const Module& module, std::string_view color_by = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_DOT_H_
