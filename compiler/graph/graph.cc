#include "compiler/graph/graph.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/proto/tensor.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/versions.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

// Whether data input `index` of `dst` can read `source`.
absl::Status CheckDataEdge(OutputTensor source, const Node& dst, int index) {
  const Node& src = *source.node;
  const tf::DataType type = src.output_type(source.index);
  if (type == tf::DT_INVALID && !src.MayHaveOutput(source.index)) {
    return WithNodeContext(
        InvalidArgument("input ", index, ": node '", src.name(),
                        "' has no output ", source.index),
        dst.def());
  }
  if (dst.op_def() == nullptr) return absl::OkStatus();
  return ValidateInputType(dst.def(), *dst.op_def(), index, src.name(), type);
}

absl::Status CheckEdge(const Edge& edge, Node* src) {
  if (src == nullptr || edge.IsControlEdge()) return absl::OkStatus();
  return CheckDataEdge({src, edge.src_output()}, *edge.dst(), edge.dst_input());
}

// Adds those of the scope's hints whose keys `def` lacks.
absl::Status MergeHints(const tf::AttrValue& scoped, tf::NodeDef* def) {
  HLOPIPE_ASSIGN_OR_RETURN(auto own, GetFrontendAttributesFromNodeDef(*def));
  xla::FrontendAttributes inherited;
  if (!own || !inherited.ParseFromString(scoped.s())) return absl::OkStatus();
  own->mutable_map()->insert(inherited.map().begin(), inherited.map().end());
  return SetFrontendAttributesInNodeDef(*own, def);
}

absl::Status NotInGraph() {
  return InvalidArgument("the node is null or belongs to another graph");
}

}  // namespace

std::string OutputTensor::name() const {
  return index == kControlSlot ? node->name()
                               : absl::StrCat(node->name(), ":", index);
}

AttrSlice Node::attrs() const {
  return op_def_ != nullptr ? AttrSlice(*def_, *op_def_) : AttrSlice(*def_);
}

std::optional<int> Node::num_outputs() const {
  if (op_def_ == nullptr) return std::nullopt;
  const absl::StatusOr<int> count = NumOutputsForNode(*def_, *op_def_);
  return count.ok() ? std::optional(*count) : std::nullopt;
}

tf::DataType Node::input_type(int index) const {
  if (op_def_ == nullptr) return tf::DT_INVALID;
  return InputTypeForNode(*def_, *op_def_, index).value_or(tf::DT_INVALID);
}

tf::DataType Node::output_type(int index) const {
  if (op_def_ == nullptr) return tf::DT_INVALID;
  return OutputTypeForNode(*def_, *op_def_, index).value_or(tf::DT_INVALID);
}

bool Node::MayHaveOutput(int index) const {
  return index >= 0 && index < num_outputs().value_or(kMaxTensorsPerNode);
}

Graph::Graph(const OpRegistryInterface* registry)
    : meta_graph_(google::protobuf::Arena::Create<tf::MetaGraphDef>(&arena_)),
      functions_(registry) {
  // Version 0 would ask for the behaviour of the first releases.
  meta_graph_->mutable_graph_def()->mutable_versions()->set_producer(
      kGraphDefVersion);
}

absl::StatusOr<std::unique_ptr<Graph>> Graph::FromGraphDef(
    const tf::GraphDef& graph_def, const OpRegistryInterface* registry) {
  auto graph = std::make_unique<Graph>(registry);
  *graph->meta_graph_->mutable_graph_def() = graph_def;
  HLOPIPE_RETURN_IF_ERROR(graph->ImportNodes());
  return graph;
}

absl::StatusOr<std::unique_ptr<Graph>> Graph::FromMetaGraphDef(
    const tf::MetaGraphDef& meta_graph, const OpRegistryInterface* registry) {
  auto graph = std::make_unique<Graph>(registry);
  *graph->meta_graph_ = meta_graph;
  HLOPIPE_RETURN_IF_ERROR(graph->ImportNodes());
  return graph;
}

absl::Status Graph::ImportNodes() {
  HLOPIPE_RETURN_IF_ERROR(functions_.AddLibrary(library()));
  auto& defs = *meta_graph_->mutable_graph_def()->mutable_node();
  Reserve(defs.size());
  for (tf::NodeDef& def : defs)
    HLOPIPE_RETURN_IF_ERROR(Adopt(&def, nullptr).status());
  return CheckNoEdgeWaits();
}

absl::StatusOr<tf::GraphDef> Graph::ToGraphDef() const {
  HLOPIPE_RETURN_IF_ERROR(CheckNoEdgeWaits());
  return meta_graph_->graph_def();
}

absl::StatusOr<tf::MetaGraphDef> Graph::ToMetaGraphDef() const {
  HLOPIPE_RETURN_IF_ERROR(CheckNoEdgeWaits());
  return *meta_graph_;
}

absl::Status Graph::CheckNoEdgeWaits() const {
  if (waiting_.empty()) return absl::OkStatus();
  for (const Node* node : nodes_) {
    for (const Edge* edge : node->in_edges_) {
      if (edge->src_ != nullptr) continue;
      return WithNodeContext(
          NotFound("input '", node->def_->input(edge->input_position_),
                   "' names no node"),
          node->def());
    }
  }
  return Internal("an edge of no node waits for its source");
}

Node* Graph::FindNode(std::string_view name) const {
  const auto it = nodes_by_name_.find(name);
  return it != nodes_by_name_.end() ? nodes_[it->id] : nullptr;
}

absl::StatusOr<OutputTensor> Graph::LookUpTensor(std::string_view name) const {
  const TensorId id = ParseTensorName(name);
  const OutputTensor tensor{FindNode(id.node), id.index};
  if (tensor.node == nullptr) {
    std::vector<std::string_view> names;
    for (const Node* node : nodes_) names.push_back(node->name());
    return NotFound("the graph has no node '", id.node, "'",
                    DidYouMean(id.node, names));
  }
  HLOPIPE_RETURN_IF_ERROR(CheckTensor(tensor));
  return tensor;
}

bool Graph::Contains(const Node* node) const {
  return node != nullptr && node->id_ < num_nodes() &&
         nodes_[node->id_] == node;
}

absl::Status Graph::CheckTensor(OutputTensor tensor) const {
  if (!Contains(tensor.node)) return NotInGraph();
  if (tensor.node->MayHaveOutput(tensor.index)) return absl::OkStatus();
  return InvalidArgument("node '", tensor.node->name(), "' has no output ",
                         tensor.index);
}

absl::StatusOr<Node*> Graph::AddNode(const tf::NodeDef& def,
                                     const tf::OpDef* op) {
  auto& defs = *meta_graph_->mutable_graph_def()->mutable_node();
  tf::NodeDef* stored = defs.Add();
  *stored = def;
  const absl::Status scoped = ApplyAttrScopes(stored);
  absl::StatusOr<Node*> node = scoped.ok() ? Adopt(stored, op) : scoped;
  if (!node.ok()) defs.RemoveLast();
  return node;
}

absl::Status Graph::ApplyAttrScopes(tf::NodeDef* def) const {
  HLOPIPE_RETURN_IF_ERROR(WithNodeContext(scope_.status, *def));
  for (const auto& [name, value] : scope_.attrs) {
    if (scope_.merge_hints && name == kXlaFrontendAttributesAttrName) {
      HLOPIPE_RETURN_IF_ERROR(MergeHints(value, def));
    }
    AddNodeAttr(name, value, def);
  }
  return absl::OkStatus();
}

absl::StatusOr<Node*> Graph::Adopt(tf::NodeDef* def, const tf::OpDef* op) {
  HLOPIPE_ASSIGN_OR_RETURN(const int num_inputs, CountDataInputs(*def));
  if (FindNode(def->name()) != nullptr)
    return WithNodeContext(InvalidArgument("another node has the same name"),
                           *def);
  const tf::OpDef* registered = functions_.Find(def->op());
  Node& node = node_storage_.emplace_back();
  node.id_ = num_nodes();
  node.num_inputs_ = num_inputs;
  node.def_ = def;
  node.op_def_ = registered != nullptr ? registered : op;
  nodes_.push_back(&node);
  nodes_by_name_.insert({NameHash::Short(node.name()), node.id_});

  absl::Status status = ConnectInputs(node);
  if (status.ok()) status = ConnectWaitingEdges(node);
  if (!status.ok()) {
    RemoveLastNode();
    return status;
  }
  if (registered == nullptr && op != nullptr) {
    const tf::OpDef*& copy = unregistered_ops_[def->op()];
    if (copy == nullptr)
      copy = google::protobuf::Arena::Create<tf::OpDef>(&arena_, *op);
    node.op_def_ = copy;
  }
  return &node;
}

absl::Status Graph::ConnectInputs(Node& node) {
  for (const std::string& input : node.def_->input()) {
    const TensorId id = ParseTensorName(input);
    Edge* edge = NewInEdge(node, id.index);
    Attach(edge, FindNode(id.node));
    HLOPIPE_RETURN_IF_ERROR(CheckEdge(*edge, edge->src_));
  }
  return absl::OkStatus();
}

absl::Status Graph::ConnectWaitingEdges(Node& node) {
  const auto it = waiting_.find(node.name());
  if (it == waiting_.end()) return absl::OkStatus();
  for (const Edge* edge : it->second)
    HLOPIPE_RETURN_IF_ERROR(CheckEdge(*edge, &node));
  for (Edge* edge : it->second) Attach(edge, &node);
  waiting_.erase(it);
  return absl::OkStatus();
}

void Graph::Truncate(int num_nodes) {
  while (this->num_nodes() > std::max(num_nodes, 0)) {
    RemoveLastNode();
    meta_graph_->mutable_graph_def()->mutable_node()->RemoveLast();
  }
}

void Graph::RemoveLastNode() {
  Node& node = *nodes_.back();
  for (Edge* edge : node.in_edges_) Detach(edge);
  for (Edge* edge : node.out_edges_) Attach(edge, nullptr);
  nodes_by_name_.erase(node.name());
  nodes_.pop_back();
  node_storage_.pop_back();
}

Edge* Graph::NewInEdge(Node& dst, int src_output) {
  Edge* edge = &edge_storage_.emplace_back();
  edge->dst_ = &dst;
  edge->src_output_ = src_output;
  edge->input_position_ = dst.in_edges_.size();
  dst.in_edges_.push_back(edge);
  return edge;
}

std::string_view Graph::SourceName(const Edge& edge) {
  return ParseTensorName(edge.dst_->def_->input(edge.input_position_)).node;
}

void Graph::Attach(Edge* edge, Node* src) {
  auto& siblings =
      src != nullptr ? src->out_edges_ : waiting_[SourceName(*edge)];
  edge->src_ = src;
  edge->output_position_ = siblings.size();
  siblings.push_back(edge);
}

void Graph::Detach(Edge* edge) {
  auto& siblings = edge->src_ != nullptr ? edge->src_->out_edges_
                                         : waiting_[SourceName(*edge)];
  siblings.back()->output_position_ = edge->output_position_;
  siblings[edge->output_position_] = siblings.back();
  siblings.pop_back();
  if (edge->src_ == nullptr && siblings.empty())
    waiting_.erase(SourceName(*edge));
}

absl::Status Graph::AddControlEdge(Node* src, Node* dst) {
  if (!Contains(src) || !Contains(dst)) return NotInGraph();
  // The shorter list, so that joining many nodes to one is linear.
  const auto edges =
      std::min(src->out_edges(), dst->in_edges(),
               [](auto a, auto b) { return a.size() < b.size(); });
  const bool exists = absl::c_any_of(edges, [&](const Edge* edge) {
    return edge->IsControlEdge() && edge->src_ == src && edge->dst_ == dst;
  });
  if (!exists) {
    dst->def_->add_input(TensorId{src->name(), kControlSlot}.ToString());
    Attach(NewInEdge(*dst, kControlSlot), src);
  }
  return absl::OkStatus();
}

absl::Status Graph::UpdateEdge(OutputTensor source, Node* dst, int dst_input) {
  if (!Contains(source.node) || !Contains(dst)) return NotInGraph();
  if (dst_input < 0 || dst_input >= dst->num_inputs_) {
    return WithNodeContext(InvalidArgument("there is no input ", dst_input),
                           dst->def());
  }
  HLOPIPE_RETURN_IF_ERROR(CheckDataEdge(source, *dst, dst_input));
  Edge* edge = dst->in_edges_[dst_input];
  Detach(edge);
  dst->def_->set_input(dst_input,
                       TensorId{source.node->name(), source.index}.ToString());
  edge->src_output_ = source.index;
  Attach(edge, source.node);
  return absl::OkStatus();
}

absl::Status Graph::AddFunction(const tf::FunctionDef& function,
                                std::string_view gradient) {
  const std::string& name = function.signature().name();
  // With a name that is taken, this only compares.
  if (functions_.Find(name) != nullptr) return functions_.AddFunction(function);
  tf::FunctionDefLibrary& library =
      *meta_graph_->mutable_graph_def()->mutable_library();
  if (!gradient.empty()) {
    tf::GradientDef& entry = *library.add_gradient();
    entry.set_function_name(name);
    entry.set_gradient_func(gradient);
  }
  return functions_.AddFunction(*library.add_function() = function);
}

absl::Status Graph::AddToCollection(std::string_view name, Node* node) {
  return AddToCollection(name, OutputTensor{node, kControlSlot});
}

absl::Status Graph::AddToCollection(std::string_view name,
                                    OutputTensor tensor) {
  if (tensor.index != kControlSlot || !Contains(tensor.node))
    HLOPIPE_RETURN_IF_ERROR(CheckTensor(tensor));
  tf::CollectionDef members;
  members.mutable_node_list()->add_value(tensor.name());
  return AddToCollection(name, members);
}

absl::Status Graph::AddToCollection(std::string_view name,
                                    const tf::CollectionDef& members) {
  HLOPIPE_RETURN_IF_ERROR(CheckCollectionTakes(name, members));
  (*meta_graph_->mutable_collection_def())[name].MergeFrom(members);
  return absl::OkStatus();
}

absl::Status Graph::CheckCollectionTakes(
    std::string_view name, const tf::CollectionDef& members) const {
  const tf::CollectionDef* existing = FindCollection(name);
  if (existing == nullptr ||
      existing->kind_case() == tf::CollectionDef::KIND_NOT_SET ||
      existing->kind_case() == members.kind_case()) {
    return absl::OkStatus();
  }
  return InvalidArgument("collection '", name,
                         "' holds values of another kind");
}

absl::StatusOr<std::vector<OutputTensor>> Graph::GetCollection(
    std::string_view name) const {
  std::vector<OutputTensor> members;
  const tf::CollectionDef* collection = FindCollection(name);
  if (collection == nullptr ||
      collection->kind_case() == tf::CollectionDef::KIND_NOT_SET)
    return members;
  if (!collection->has_node_list())
    return InvalidArgument("collection '", name,
                           "' does not hold nodes and tensors");
  for (const std::string& member : collection->node_list().value()) {
    if (Node* node = FindNode(member)) {
      members.push_back({node, kControlSlot});
      continue;
    }
    const absl::StatusOr<OutputTensor> tensor = LookUpTensor(member);
    if (!tensor.ok())
      return WithContext(tensor.status(),
                         absl::StrCat("collection '", name, "'"));
    members.push_back(*tensor);
  }
  return members;
}

std::vector<std::string> Graph::CollectionNames() const {
  std::vector<std::string> names;
  for (const auto& [name, members] : meta_graph_->collection_def())
    names.push_back(name);
  absl::c_sort(names);
  return names;
}

const tf::CollectionDef* Graph::FindCollection(std::string_view name) const {
  const auto it = meta_graph_->collection_def().find(name);
  return it != meta_graph_->collection_def().end() ? &it->second : nullptr;
}

}  // namespace hlopipe
