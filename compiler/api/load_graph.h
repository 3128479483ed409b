// The part of LoadModule that lowers TensorFlow graphs.

#ifndef HLOPIPE_COMPILER_API_LOAD_GRAPH_H_
#define HLOPIPE_COMPILER_API_LOAD_GRAPH_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/api/load_options.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class Graph;
class GraphFile;

absl::StatusOr<std::unique_ptr<Module>> LoadGraph(
    const GraphFile& file, const LoadOptions& load_options);
absl::StatusOr<std::unique_ptr<Module>> LoadGraph(
    const Graph& graph, const LoadOptions& load_options);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_LOAD_GRAPH_H_
