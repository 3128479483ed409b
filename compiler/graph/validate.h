// Finds everything that is wrong with the structure of a graph: versions,
// names, inputs, types, attributes, constants, hints, cycles, functions,
// signatures and collections. Shapes are not inferred; the lowering does that.
//
//   for (const GraphProblem& problem : ValidateGraph(file.meta_graph())) ...

#ifndef HLOPIPE_COMPILER_GRAPH_VALIDATE_H_
#define HLOPIPE_COMPILER_GRAPH_VALIDATE_H_

#include <string>
#include <vector>

#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"

namespace hlopipe {

struct GraphProblem {
  // An op or attribute that the registry lacks, or a function that calls
  // itself: TensorFlow may well run the graph.
  bool is_warning = false;
  // Begins with the place: "function 'f': node 'sum' (AddV2): ".
  std::string message;
};

// In a reproducible order.
std::vector<GraphProblem> ValidateGraph(
    const tf::GraphDef& graph,
    const OpRegistryInterface& registry = BuiltinOps());
std::vector<GraphProblem> ValidateGraph(
    const tf::MetaGraphDef& meta_graph,
    const OpRegistryInterface& registry = BuiltinOps());

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_VALIDATE_H_
