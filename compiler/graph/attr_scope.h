// Gives attributes or hints to each node that is created while a scope lives.
//
//   FrontendAttributeScope layer(&graph, {{"layer", "1"}, {"unit", "mxu"}});
//   ...  // layer=1, unit=mxu
//   {
//     FrontendAttributeScope inner(&graph,
//                                  {{"layer", "2"}, {"unit", std::nullopt}});
//     ...  // layer=2
//   }
//
// A node's own value wins over a scope's, and an inner scope's over an outer
// one's. Nullopt lifts an outer value, if there is one. Leaving a scope
// restores exactly what was there; scopes must end in the reverse order of
// their start, and before their graph does.

#ifndef HLOPIPE_COMPILER_GRAPH_ATTR_SCOPE_H_
#define HLOPIPE_COMPILER_GRAPH_ATTR_SCOPE_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

class Graph::AttrScope {
 public:
  using Values =
      std::vector<std::pair<std::string, std::optional<tf::AttrValue>>>;

  [[nodiscard]] AttrScope(Graph* graph, const Values& values);
  ~AttrScope();
  AttrScope(const AttrScope&) = delete;
  AttrScope& operator=(const AttrScope&) = delete;

 private:
  Graph* graph_;
  ScopeState outer_;
};

// The same, key by key inside `_XlaFrontendAttributes`. If a key is invalid,
// creating a node in the scope fails.
class FrontendAttributeScope {
 public:
  using Values =
      std::vector<std::pair<std::string, std::optional<std::string>>>;

  [[nodiscard]] FrontendAttributeScope(Graph* graph, const Values& values);

 private:
  Graph::AttrScope scope_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_ATTR_SCOPE_H_
