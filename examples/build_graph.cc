// Builds a TensorFlow graph under nested scopes, copies a part of it, lowers
// it, and prints the HLO, in which each instruction has the hints of the node
// that it came from.
//
//   ./bazelw run //examples:build_graph

#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"
#include "compiler/graph/attr_scope.h"
#include "compiler/graph/graph.h"
#include "compiler/graph/node_builder.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/graph/transform.h"

namespace hlopipe {
namespace {

absl::StatusOr<Node*> AddInput(std::string_view name, Dims dims, Graph& graph) {
  Node* node;
  HLOPIPE_RETURN_IF_ERROR(NodeBuilder(name, "Placeholder")
                              .Attr("dtype", tf::DT_FLOAT)
                              .Attr("shape", PartialTensorShape(dims))
                              .Finalize(&graph, &node));
  return node;
}

// relu(x * weights + bias), in the scope "first".
absl::Status AddLayer(Node* x, Graph& graph) {
  HLOPIPE_ASSIGN_OR_RETURN(Node * weights, AddInput("weights", {4, 4}, graph));
  HLOPIPE_ASSIGN_OR_RETURN(Node * bias, AddInput("bias", {4}, graph));

  const FrontendAttributeScope layer(&graph,
                                     {{"layer", "dense"}, {"unit", "vector"}});
  Node* product;
  {
    const FrontendAttributeScope unit(&graph, {{"unit", "matrix"}});
    HLOPIPE_RETURN_IF_ERROR(NodeBuilder("first/product", "MatMul")
                                .Input(x)
                                .Input(weights)
                                .Finalize(&graph, &product));
  }
  // Here the unit is "vector" again, for the broadcast of the bias as well.
  Node* sum;
  HLOPIPE_RETURN_IF_ERROR(NodeBuilder("first/sum", "AddV2")
                              .Input(product)
                              .Input(bias)
                              .Finalize(&graph, &sum));

  const FrontendAttributeScope any_unit(&graph, {{"unit", std::nullopt}});
  return NodeBuilder("first/relu", "Relu").Input(sum).Finalize(&graph);
}

// The same layer again, on another device and on the output of the first.
absl::StatusOr<OutputTensor> RepeatLayer(OutputTensor x, Graph& graph) {
  HLOPIPE_ASSIGN_OR_RETURN(const OutputTensor y,
                           graph.LookUpTensor("first/relu"));
  const FrontendAttributeScope device(&graph, {{"device", "1"}});
  HLOPIPE_ASSIGN_OR_RETURN(
      const TransformResult copy,
      CopyWithInputReplacements(graph, NodesInScope(graph, "first"), {{x, y}},
                                &graph,
                                {.src_scope = "first", .dst_scope = "second"}));
  return copy.Transformed(y);
}

absl::StatusOr<std::string> BuildAndLower() {
  const Compiler compiler;
  Graph graph(&compiler.ops());
  HLOPIPE_ASSIGN_OR_RETURN(Node * x, AddInput("x", {8, 4}, graph));
  HLOPIPE_RETURN_IF_ERROR(AddLayer(x, graph));
  HLOPIPE_ASSIGN_OR_RETURN(const OutputTensor y, RepeatLayer({x, 0}, graph));

  LoadOptions options;
  options.graph.fetches = {y.name()};
  HLOPIPE_ASSIGN_OR_RETURN(const auto module, compiler.Lower(graph, options));
  return Print(*module, OutputFormat::kText,
               {.text = {.metadata = false, .layouts = false}});
}

}  // namespace
}  // namespace hlopipe

int main() {
  const absl::StatusOr<std::string> hlo = hlopipe::BuildAndLower();
  if (!hlo.ok()) {
    std::cerr << hlo.status().message() << "\n";
    return 1;
  }
  std::cout << *hlo;
}
