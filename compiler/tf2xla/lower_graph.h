// Lowers a TensorFlow graph to HLO.
//
//     HLOPIPE_ASSIGN_OR_RETURN(GraphFile file, GraphFile::Read("model.pb"));
//     tf::Config config;
//     HLOPIPE_RETURN_IF_ERROR(ReadProtoFile("config.pbtxt", &config));
//     HLOPIPE_ASSIGN_OR_RETURN(
//         LoweredGraph lowered,
//         LowerGraph(file.graph_def(), config, {.owner = file.owner()}));
//
// The parameters are the feeds, the config's variables, the other variables
// that LowerOptions::exposed_variables asks for, sorted by name, and then the
// weights (see below). The result is a tuple of the fetches, and then of the
// new values of variables, in the order of their parameters, which they alias.
// Only what the fetches need is lowered.
//
// Errors name the node. Safe to call from several threads.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOWER_GRAPH_H_
#define HLOPIPE_COMPILER_TF2XLA_LOWER_GRAPH_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/lower_options.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace tf {
class Config;
class GraphDef;
}  // namespace tf

// A constant that became a parameter.
struct Weight {
  std::string name;  // The Const node's.
  Literal value;
};

struct LoweredGraph {
  std::unique_ptr<Module> module;
  std::vector<GraphVariable> variables;
  // For the last parameters, in order; see LowerOptions::min_weight_bytes.
  std::vector<Weight> weights;
};

absl::StatusOr<LoweredGraph> LowerGraph(const tf::GraphDef& graph,
                                        const tf::Config& config,
                                        const LowerOptions& options = {});

// Runs the nodes named `targets` now, without feeds, and gives the values of
// the variables that they write, by the names of those. A table that they fill
// is among them too, as for LowerOptions::table_contents.
using VariableValues = absl::flat_hash_map<std::string, Literal>;
absl::StatusOr<VariableValues> RunInitializers(
    const tf::GraphDef& graph, absl::Span<const std::string_view> targets,
    const LowerOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_TF2XLA_LOWER_GRAPH_H_
