// Sets and removes hints on the nodes of a graph and of its functions.
//
//   const TagOptions options = {.match = "^dense/", .set = {{"unit", "mxu"}}};
//   HLOPIPE_ASSIGN_OR_RETURN(int count, TagNodes(options, &graph_def));

#ifndef HLOPIPE_COMPILER_GRAPH_TAG_H_
#define HLOPIPE_COMPILER_GRAPH_TAG_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

struct TagOptions {
  // An RE2 expression, to be found anywhere in a node's name.
  std::string match;
  // If not empty, only nodes of this op.
  std::string op;
  // Replaces the values of these keys, and leaves the node's other hints.
  std::vector<std::pair<std::string, std::string>> set;
  std::vector<std::string> unset;
};

// Whether the expression and the keys are valid, and no key is set and unset.
absl::Status ValidateTagOptions(const TagOptions& options);

// Returns the number of nodes that match. If the hints of one cannot be read,
// those before it have been changed.
absl::StatusOr<int> TagNodes(const TagOptions& options, tf::GraphDef* graph);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_TAG_H_
