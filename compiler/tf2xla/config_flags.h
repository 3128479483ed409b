// Makes a tf2xla Config of what a user types, and of what the graph suggests.
//
//     tf::Config config;
//     HLOPIPE_ASSIGN_OR_RETURN(*config.add_feed(), ParseFeed("image:1x28x28"));
//     HLOPIPE_ASSIGN_OR_RETURN(auto flags, CompleteConfig(graph, config));

#ifndef HLOPIPE_COMPILER_TF2XLA_CONFIG_FLAGS_H_
#define HLOPIPE_COMPILER_TF2XLA_CONFIG_FLAGS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

// `NAME[:OUTPUT][:TYPE][:SIZES]`, as in `x`, `x:8x3`, `split:1:float:8` and
// `step:scalar`. A lone number is a size, except that 0 is the output. A size
// after `<=` is the bound of a dynamic one: `rows:<=64x128`.
absl::StatusOr<tf::Feed> ParseFeed(std::string_view text);
// `NAME[:OUTPUT]`
tf::Fetch ParseFetch(std::string_view text);

// Without fetches, fetches the outputs of the nodes that nothing consumes. Then
// feeds the placeholders that the fetches still need, in the graph's order.
// Gives what it added as flags: "--feed=x --fetch=y", or "".
absl::StatusOr<std::string> CompleteConfig(
    const tf::GraphDef& graph, tf::Config& config,
    const OpRegistryInterface& ops = BuiltinOps());

// Lets flags follow the advice of an error where there is a config. A feed
// gives the config's feed of that tensor its type and sizes, or comes after the
// others. Any fetches take the place of the config's.
absl::Status AmendConfig(absl::Span<const std::string> feeds,
                         absl::Span<const std::string> fetches,
                         tf::Config& config);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_TF2XLA_CONFIG_FLAGS_H_
