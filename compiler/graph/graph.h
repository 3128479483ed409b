// A TensorFlow graph that can be walked and extended. NodeBuilder adds nodes to
// it, and transform.h copies parts of it.
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto graph, Graph::FromGraphDef(graph_def));
//   for (const Edge* edge : graph->FindNode("relu")->out_edges()) ...
//   HLOPIPE_ASSIGN_OR_RETURN(tf::GraphDef edited, graph->ToGraphDef());
//
// Names are unique, and each edge has a valid index and the right type as far
// as signatures tell. Ops, attributes and fields that hlopipe does not know are
// kept as they came. An input may name a node that is added later, which is how
// a loop is closed; until then its edge has no source.
//
// The graph owns its nodes and edges, which keep their addresses. A method that
// fails changes nothing. Const methods are thread-safe.

#ifndef HLOPIPE_COMPILER_GRAPH_GRAPH_H_
#define HLOPIPE_COMPILER_GRAPH_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/attr_value.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/proto/tensor.pb.h"
#include "compiler/graph/tensor_id.h"
#include "google/protobuf/arena.h"

namespace hlopipe {

class Node;

// One output of a node or, with the index kControlSlot, the node itself.
struct OutputTensor {
  Node* node = nullptr;
  int index = 0;

  // "conv:0", or "conv" for the node itself.
  std::string name() const;

  bool operator==(const OutputTensor&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const OutputTensor& tensor) {
    return H::combine(std::move(state), tensor.node, tensor.index);
  }
};

class Edge {
 public:
  // Null while the graph has no node of the name that the input gives.
  Node* src() const { return src_; }
  Node* dst() const { return dst_; }
  // Both are kControlSlot for a control edge.
  int src_output() const { return src_output_; }
  int dst_input() const {
    return IsControlEdge() ? kControlSlot : input_position_;
  }

  bool IsControlEdge() const { return src_output_ == kControlSlot; }
  OutputTensor source() const { return {src_, src_output_}; }

 private:
  friend class Graph;

  Node* src_ = nullptr;
  Node* dst_ = nullptr;
  int src_output_ = 0;
  // In dst's in_edges.
  int input_position_ = 0;
  // In src's out_edges, or among the edges that wait for the same name.
  int output_position_ = 0;
};

class Node {
 public:
  // Dense, in the order of creation.
  int id() const { return id_; }
  const std::string& name() const { return def_->name(); }
  // The name of the op.
  const std::string& type_string() const { return def_->op(); }
  // Its inputs always agree with the edges.
  const tf::NodeDef& def() const { return *def_; }
  // Null if the op is unknown.
  const tf::OpDef* op_def() const { return op_def_; }
  // With the op's defaults.
  AttrSlice attrs() const;

  // Data inputs only.
  int num_inputs() const { return num_inputs_; }
  OutputTensor input(int index) const { return in_edges_[index]->source(); }
  // Nullopt if the op is unknown, or its attributes do not tell.
  std::optional<int> num_outputs() const;
  // DT_INVALID in the same cases, and if there is no such tensor.
  tf::DataType input_type(int index) const;
  tf::DataType output_type(int index) const;
  // False only if there is certainly no such output.
  bool MayHaveOutput(int index) const;

  // The data edges in order, then the control edges.
  absl::Span<const Edge* const> in_edges() const { return in_edges_; }
  // In an arbitrary but reproducible order.
  absl::Span<const Edge* const> out_edges() const { return out_edges_; }

  // These overwrite. They are not for attributes that decide a type or a
  // length.
  template <typename T>
  void SetAttr(std::string_view name, const T& value) {
    (*def_->mutable_attr())[name] = MakeAttrValue(value);
  }
  void ClearAttr(std::string_view name) { def_->mutable_attr()->erase(name); }

 private:
  friend class Graph;

  int id_ = 0;
  int num_inputs_ = 0;
  tf::NodeDef* def_ = nullptr;
  const tf::OpDef* op_def_ = nullptr;
  absl::InlinedVector<Edge*, 2> in_edges_;
  absl::InlinedVector<Edge*, 2> out_edges_;
};

class Graph {
 public:
  // In attr_scope.h.
  class AttrScope;

  // `registry` must outlive the graph.
  explicit Graph(const OpRegistryInterface* registry = &BuiltinOps());
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // Nodes may come in any order.
  static absl::StatusOr<std::unique_ptr<Graph>> FromGraphDef(
      const tf::GraphDef& graph_def,
      const OpRegistryInterface* registry = &BuiltinOps());
  static absl::StatusOr<std::unique_ptr<Graph>> FromMetaGraphDef(
      const tf::MetaGraphDef& meta_graph,
      const OpRegistryInterface* registry = &BuiltinOps());

  // Fail if an input names no node. Only a MetaGraphDef has the collections.
  absl::StatusOr<tf::GraphDef> ToGraphDef() const;
  absl::StatusOr<tf::MetaGraphDef> ToMetaGraphDef() const;

  int num_nodes() const { return nodes_.size(); }
  // Indexed by id. Adding a node invalidates the span.
  absl::Span<Node* const> nodes() const { return nodes_; }
  // Null if there is none.
  Node* FindNode(std::string_view name) const;
  // Takes "conv" or "conv:1". NotFound suggests the nearest name.
  absl::StatusOr<OutputTensor> LookUpTensor(std::string_view name) const;
  bool Contains(const Node* node) const;
  // Whether `tensor` is a data output of one of this graph's nodes.
  absl::Status CheckTensor(OutputTensor tensor) const;

  // Adds a node, with the attributes of the open scopes, and connects it by
  // name. A copy of `op` is its signature if the registry has none.
  absl::StatusOr<Node*> AddNode(const tf::NodeDef& def,
                                const tf::OpDef* op = nullptr);
  // Gives `def` the attributes of the open scopes, as AddNode does.
  absl::Status ApplyAttrScopes(tf::NodeDef* def) const;
  // Makes room for so many nodes in all.
  void Reserve(int num_nodes) { nodes_by_name_.reserve(num_nodes); }
  // Undoes the AddNode calls after the first `num_nodes`. Collections stay.
  void Truncate(int num_nodes);

  // Does nothing if the edge exists.
  absl::Status AddControlEdge(Node* src, Node* dst);
  // Makes data input `dst_input` of `dst` read `source`.
  absl::Status UpdateEdge(OutputTensor source, Node* dst, int dst_input);

  const tf::VersionDef& versions() const {
    return meta_graph_->graph_def().versions();
  }
  // The registry with the graph's functions over it.
  const FunctionLibrary& functions() const { return functions_; }
  const tf::FunctionDefLibrary& library() const {
    return meta_graph_->graph_def().library();
  }
  // Does nothing if an equal function exists. `gradient` names the function
  // that is its gradient, if any.
  absl::Status AddFunction(const tf::FunctionDef& function,
                           std::string_view gradient = "");

  // A collection holds either nodes and tensors, or values of one other kind.
  absl::Status AddToCollection(std::string_view name, Node* node);
  absl::Status AddToCollection(std::string_view name, OutputTensor tensor);
  absl::Status AddToCollection(std::string_view name,
                               const tf::CollectionDef& members);
  // The only error that the last of these can have.
  absl::Status CheckCollectionTakes(std::string_view name,
                                    const tf::CollectionDef& members) const;
  // The nodes and tensors of a collection; none if it does not exist.
  absl::StatusOr<std::vector<OutputTensor>> GetCollection(
      std::string_view name) const;
  // Sorted.
  std::vector<std::string> CollectionNames() const;
  // Null if there is none.
  const tf::CollectionDef* FindCollection(std::string_view name) const;

 private:
  friend class FrontendAttributeScope;

  // What the open scopes give to a new node.
  struct ScopeState {
    absl::btree_map<std::string, tf::AttrValue> attrs;
    // Whether the hints among `attrs` go key by key beneath the node's own.
    bool merge_hints = false;
    // A constructor cannot fail, so a scope's error waits for a node.
    absl::Status status;
  };

  // An entry has a third of the size of a name and a pointer, and the table
  // grows without reading any name. In a large graph, that saves cache misses.
  struct NameEntry {
    uint32_t hash;
    int id;
  };
  struct NameHash {
    using is_transparent = void;
    static uint32_t Short(std::string_view name) { return absl::HashOf(name); }
    size_t operator()(NameEntry entry) const {
      return absl::HashOf(entry.hash);
    }
    size_t operator()(std::string_view name) const {
      return absl::HashOf(Short(name));
    }
  };
  struct NameEq {
    using is_transparent = void;
    bool operator()(NameEntry a, NameEntry b) const { return a.id == b.id; }
    bool operator()(NameEntry entry, std::string_view name) const {
      return (*nodes)[entry.id]->name() == name;
    }
    const std::vector<Node*>* nodes;
  };

  absl::Status ImportNodes();
  // Makes a Node of `def`, which is a part of `meta_graph_`.
  absl::StatusOr<Node*> Adopt(tf::NodeDef* def, const tf::OpDef* op);
  absl::Status ConnectInputs(Node& node);
  absl::Status ConnectWaitingEdges(Node& node);
  void RemoveLastNode();
  Edge* NewInEdge(Node& dst, int src_output);
  static std::string_view SourceName(const Edge& edge);
  // With a null `src`, the edge waits.
  void Attach(Edge* edge, Node* src);
  void Detach(Edge* edge);
  absl::Status CheckNoEdgeWaits() const;

  google::protobuf::Arena arena_;
  // Holds the NodeDefs, functions and collections, and all that passes through.
  tf::MetaGraphDef* meta_graph_;
  FunctionLibrary functions_;
  absl::flat_hash_map<std::string, const tf::OpDef*> unregistered_ops_;

  std::deque<Node> node_storage_;
  std::deque<Edge> edge_storage_;
  std::vector<Node*> nodes_;
  absl::flat_hash_set<NameEntry, NameHash, NameEq> nodes_by_name_{
      0, NameHash(), NameEq{&nodes_}};
  // Edges without a source, by the name that they wait for.
  absl::flat_hash_map<std::string, absl::InlinedVector<Edge*, 2>> waiting_;
  ScopeState scope_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_GRAPH_H_
