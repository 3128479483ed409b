// Copies a part of a graph into the same graph or another, under a new scope.
//
//   // A second tower that reads `other_image` where the first reads `image`.
//   HLOPIPE_ASSIGN_OR_RETURN(
//       TransformResult tower,
//       CopyWithInputReplacements(
//           graph, NodesInScope(graph, "tower0"), {{image, other_image}},
//           &graph, {.src_scope = "tower0", .dst_scope = "tower1"}));
//   OutputTensor other_logits = tower.Transformed(logits);
//
// The nodes may come in any order and form cycles. A copied loop gets a frame
// of its own, unless it reads from inside the original and so is an addition to
// it. Functions that the copies call go along to another graph. Copies are new
// nodes, so open attribute scopes apply to them.
//
// An error names the node, and leaves the destination's nodes and collections
// as they were. Time is linear in the size of the graphs.

#ifndef HLOPIPE_COMPILER_GRAPH_TRANSFORM_H_
#define HLOPIPE_COMPILER_GRAPH_TRANSFORM_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/graph.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/transform_context.h"
#include "compiler/graph/transform_handlers.h"

namespace hlopipe {

// Maps originals and copies both ways; null for a node that is neither.
class TransformResult {
 public:
  // In the same order.
  absl::Span<Node* const> originals() const { return originals_; }
  absl::Span<Node* const> copies() const { return copies_; }

  Node* Transformed(const Node* original) const;
  Node* Original(const Node* copy) const;
  OutputTensor Transformed(OutputTensor original) const {
    return {Transformed(original.node), original.index};
  }
  OutputTensor Original(OutputTensor copy) const {
    return {Original(copy.node), copy.index};
  }

 private:
  friend class Transformer;

  std::vector<Node*> originals_;
  std::vector<Node*> copies_;
  // By the id of an original or of a copy: its index in the above, or -1.
  std::vector<int> original_positions_;
  std::vector<int> copy_positions_;
};

// A copy with steps that can be replaced; see transform_handlers.h.
class Transformer {
 public:
  // Finishes `copy`, which is the original with its new name and inputs.
  std::function<absl::Status(TransformContext&, const Node& original,
                             tf::NodeDef* copy)>
      op_handler = CopyOp;
  // For a control edge from a node that is not copied: the node of the
  // destination to wait for instead, or null for none.
  std::function<absl::StatusOr<Node*>(TransformContext&, const Edge&)>
      control_input_handler = KeepControlInputIfPossible;
  // For a tensor that is neither copied nor replaced: the tensor of the
  // destination to read instead. Called once, with the first edge from it.
  std::function<absl::StatusOr<OutputTensor>(TransformContext&, const Edge&)>
      outside_input_handler = KeepInputIfPossible;
  // For each collection of the source: what to add to which of the destination.
  std::function<absl::StatusOr<NamedCollection>(
      TransformContext&, std::string_view name, const tf::CollectionDef&)>
      collection_handler = CopyCollection;

  absl::StatusOr<TransformResult> Transform(
      const Graph& source, absl::Span<Node* const> nodes,
      const InputReplacements& replacements, Graph* destination,
      const CopyOptions& options) const;

 private:
  absl::Status CopyAll(TransformContext& context,
                       TransformResult& result) const;
  absl::StatusOr<Node*> CopyNode(TransformContext& context,
                                 const Node& original, tf::NodeDef& copy) const;
  // Empty for a control input that is dropped.
  absl::StatusOr<std::string> MapInput(TransformContext& context,
                                       const Edge& edge) const;
  absl::Status CopyCollections(TransformContext& context) const;
};

// The nodes whose names are in `scope`, in the order of their ids.
std::vector<Node*> NodesInScope(const Graph& graph, std::string_view scope);

// The Transformer with its own handlers.
absl::StatusOr<TransformResult> Copy(const Graph& source,
                                     absl::Span<Node* const> nodes,
                                     Graph* destination,
                                     const CopyOptions& options = {});
absl::StatusOr<TransformResult> CopyWithInputReplacements(
    const Graph& source, absl::Span<Node* const> nodes,
    const InputReplacements& replacements, Graph* destination,
    const CopyOptions& options = {});

// Returns the tensors that `targets` would be if the keys of `replacements`
// were their values. Copies only the nodes between the two, but a loop as a
// whole. It is an error if no target depends on any replaced tensor.
absl::StatusOr<std::vector<OutputTensor>> GraphReplace(
    Graph* graph, absl::Span<const OutputTensor> targets,
    const InputReplacements& replacements, const CopyOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_TRANSFORM_H_
