// Cuts off what cannot be lowered, where the lowering cannot do so by itself.
//
// A feed may name a tensor inside a call, as `caller/node`: a model saved by
// TF2 is one call, so that is the only way to start after its strings. The
// functions on the way are then copied, with an argument for the feed, and
// without what is no longer needed. So are those with a string among their
// results, if only others are fetched.

#ifndef HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_
#define HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/lower_graph.h"
#include "compiler/tf2xla/lower_options.h"

namespace hlopipe::internal {

using GraphLowerer = absl::FunctionRef<absl::StatusOr<LoweredGraph>(
    const tf::GraphDef&, const tf::Config&, const LowerOptions&)>;

// Calls `lower` with what is left of the graph, and without the feeds that are
// placeholders of strings. If strings or ops without kernels make that fail,
// the error also says which feeds to add, or which fetches to keep.
absl::StatusOr<LoweredGraph> LowerAfterCut(const tf::GraphDef& graph,
                                           const tf::Config& config,
                                           const LowerOptions& options,
                                           GraphLowerer lower);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_CUT_GRAPH_H_
