// The versions in a GraphDef or a checkpoint, which say who may read it.

#ifndef HLOPIPE_COMPILER_GRAPH_VERSIONS_H_
#define HLOPIPE_COMPILER_GRAPH_VERSIONS_H_

#include <string_view>

#include "absl/status/status.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

// That of TensorFlow 2.19, whose signatures we have.
inline constexpr int kGraphDefVersion = 2129;

// Whether a Placeholder's empty shape means an unknown one, as it did at first.
inline bool LacksScalarPlaceholders(const tf::VersionDef& versions) {
  return versions.producer() < 22;
}

// Fails if `versions` rule out a reader of version `consumer`. `what` names the
// data: "the graph".
absl::Status CheckVersions(std::string_view what,
                           const tf::VersionDef& versions, int consumer);

inline absl::Status CheckVersions(const tf::GraphDef& graph) {
  return CheckVersions("the graph", graph.versions(), kGraphDefVersion);
}

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_VERSIONS_H_
