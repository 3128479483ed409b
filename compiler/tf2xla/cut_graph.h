// Cuts off what cannot be lowered, where the lowering cannot do so by itself.
//
// A feed may name a tensor inside a call, as `caller/node`: a model saved by
// TF2 is one call, so that is the only way to start after its strings. The
// functions on the way are then copied, with an argument for the feed, and
// without what is no longer needed. So are those with a string among their
// results, if only others are fetched.

#ifndef HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_
#define HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/tf2xla/kernel.h"

namespace hlopipe::internal {

struct CutGraph {
  // Null if the graph serves as it is.
  std::shared_ptr<tf::GraphDef> graph;
  tf::Config config;
  // The placeholders of strings that were fed, and that `config` leaves out.
  std::vector<std::string> strings;
};

absl::StatusOr<CutGraph> CutAtFeeds(const tf::GraphDef& graph,
                                    const tf::Config& config,
                                    const OpRegistryInterface& ops,
                                    const KernelRegistry& kernels);

// What would make a graph lower that has strings or ops without kernels: the
// feeds to add, or the fetches to keep. Each line starts with a newline. Empty
// if there is no such advice.
std::string AdviseOnCuts(const tf::GraphDef& graph, const tf::Config& config,
                         const OpRegistryInterface& ops,
                         const KernelRegistry& kernels);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_
