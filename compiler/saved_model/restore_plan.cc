#include "compiler/saved_model/restore_plan.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/tensor.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/tf2xla/node_index.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

// How many Identity nodes may stand in a row.
constexpr int kMaxIdentities = 16;

// The graph, or a function that the restore op calls.
struct Body {
  NodeIndex nodes;
  bool is_function = false;
  // The variables of the graph that the function's arguments are.
  absl::flat_hash_map<std::string_view, std::string_view> arguments;
};

// What an input refers to, past any Identity.
struct Source {
  std::string_view name;
  int output = 0;
  const tf::NodeDef* node = nullptr;  // Null for an argument.
};

Source SourceOf(const Body& body, const tf::NodeDef& consumer, int input) {
  const tf::NodeDef* node = &consumer;
  for (int i = 0; i <= kMaxIdentities && input < node->input_size();
       ++i, input = 0) {
    Source source;
    if (body.is_function) {
      const FunctionTensorId id = ParseFunctionTensorName(node->input(input));
      source = {id.node, id.index.value_or(0)};
      if (id.output.empty()) return source;
    } else {
      const TensorId id = ParseTensorName(node->input(input));
      source = {id.node, id.index};
    }
    const std::optional<int> position = body.nodes.Find(source.name);
    if (!position || source.output < 0) break;
    node = source.node = &body.nodes[*position];
    if (node->op() != "Identity") return source;
  }
  return {};
}

// Empty if it is none of the graph's.
std::string_view VariableOf(const Body& body, const tf::NodeDef& node,
                            int input) {
  const Source source = SourceOf(body, node, input);
  if (!body.is_function) return source.name;
  const auto found = body.arguments.find(source.name);
  return found != body.arguments.end() ? found->second : "";
}

class Planner {
 public:
  explicit Planner(const tf::GraphDef& graph) : graph_(graph) {
    for (const tf::FunctionDef& function : graph.library().function())
      unvisited_[function.signature().name()] = &function;
  }

  absl::StatusOr<RestorePlan> Plan(std::string_view restore_op) && {
    HLOPIPE_ASSIGN_OR_RETURN(NodeIndex nodes, NodeIndex::Make(graph_.node()));
    HLOPIPE_ASSIGN_OR_RETURN(const int root,
                             nodes.LookUp(ParseTensorName(restore_op).node));
    HLOPIPE_RETURN_IF_ERROR(VisitAncestors({std::move(nodes)}, root));
    while (!called_.empty()) {
      const Body body = std::move(called_.back());
      called_.pop_back();
      for (int i = 0; i < body.nodes.size(); ++i)
        HLOPIPE_RETURN_IF_ERROR(Visit(body, body.nodes[i]));
    }
    return std::move(plan_);
  }

 private:
  absl::Status VisitAncestors(const Body& body, int root) {
    std::vector<bool> seen(body.nodes.size());
    std::vector<int> pending = {root};
    seen[root] = true;
    while (!pending.empty()) {
      const tf::NodeDef& node = body.nodes[pending.back()];
      pending.pop_back();
      HLOPIPE_RETURN_IF_ERROR(Visit(body, node));
      for (const std::string& input : node.input()) {
        const std::optional<int> position =
            body.nodes.Find(ParseTensorName(input).node);
        if (!position || seen[*position]) continue;
        seen[*position] = true;
        pending.push_back(*position);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Visit(const Body& body, const tf::NodeDef& node) {
    if (node.op() == "LookupTableImportV2") {
      for (int i = 0; i < std::ssize(kTableParts); ++i) {
        HLOPIPE_RETURN_IF_ERROR(WithNodeContext(
            VisitAssignment(body, node, i + 1, kTableParts[i]), node));
      }
    }
    const bool assigns =
        node.op() == "Assign" || node.op() == "AssignVariableOp";
    return WithNodeContext(
        assigns ? VisitAssignment(body, node) : VisitCall(body, node), node);
  }

  absl::Status VisitAssignment(const Body& body, const tf::NodeDef& node,
                               int input = 1, std::string_view suffix = "") {
    const std::string_view variable = VariableOf(body, node, 0);
    const Source value = SourceOf(body, node, input);
    if (variable.empty() || value.node == nullptr ||
        value.node->op() != "RestoreV2")
      return absl::OkStatus();
    RestoredTensor& tensor = plan_[absl::StrCat(variable, suffix)];
    HLOPIPE_ASSIGN_OR_RETURN(
        tensor.name,
        StringAt(SourceOf(body, *value.node, 1).node, value.output));
    HLOPIPE_ASSIGN_OR_RETURN(
        tensor.box,
        StringAt(SourceOf(body, *value.node, 2).node, value.output));
    return absl::OkStatus();
  }

  // Does nothing for a node that is no call.
  absl::Status VisitCall(const Body& body, const tf::NodeDef& node) {
    const tf::AttrValue* callee = AttrSlice(node).Find("f");
    const auto found = unvisited_.extract(
        callee != nullptr ? callee->func().name() : node.op());
    if (found.empty()) return absl::OkStatus();
    const tf::FunctionDef& function = *found.mapped();
    HLOPIPE_ASSIGN_OR_RETURN(NodeIndex nodes,
                             NodeIndex::Make(function.node_def()));
    Body inner{std::move(nodes), /*is_function=*/true};
    for (int i = 0; i < function.signature().input_arg_size(); ++i)
      inner.arguments[function.signature().input_arg(i).name()] =
          VariableOf(body, node, i);
    called_.push_back(std::move(inner));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string_view> StringAt(const tf::NodeDef* constant,
                                            int index) {
    if (constant == nullptr || constant->op() != "Const")
      return Unimplemented(
          "the names of the restored tensors are not constant");
    Tensor& tensor = constants_[constant];
    if (tensor.dtype() == tf::DT_INVALID)
      HLOPIPE_RETURN_IF_ERROR(GetNodeAttr(*constant, "value", &tensor));
    if (tensor.dtype() != tf::DT_STRING ||
        index >= tensor.shape().num_elements())
      return InvalidArgument("'", constant->name(), "' has no string ", index);
    return tensor.strings()[std::min<int64_t>(index, tensor.num_stored() - 1)];
  }

  const tf::GraphDef& graph_;
  absl::flat_hash_map<std::string_view, const tf::FunctionDef*> unvisited_;
  std::vector<Body> called_;
  absl::flat_hash_map<const tf::NodeDef*, Tensor> constants_;
  RestorePlan plan_;
};

// For a variable of Keras 3, the restore op assigns only a copy, whose
// initializer reads the node that functions use. TF2's loader, which goes by
// objects and not by the graph, restores that variable all the same.
absl::Status AddOriginalsOfCopies(const tf::GraphDef& graph,
                                  RestorePlan& plan) {
  HLOPIPE_ASSIGN_OR_RETURN(NodeIndex nodes, NodeIndex::Make(graph.node()));
  const Body body = {std::move(nodes)};
  for (const tf::NodeDef& node : graph.node()) {
    if (node.op() != "AssignVariableOp") continue;
    const auto copy = plan.find(VariableOf(body, node, 0));
    const tf::NodeDef* read = SourceOf(body, node, 1).node;
    if (copy == plan.end() || read == nullptr || read->op() != "ReadVariableOp")
      continue;
    RestoredTensor tensor = copy->second;
    plan.try_emplace(VariableOf(body, *read, 0), std::move(tensor));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RestorePlan> PlanRestore(const tf::MetaGraphDef& meta_graph) {
  const std::string& restore_op = meta_graph.saver_def().restore_op_name();
  if (restore_op.empty()) return RestorePlan();
  const tf::GraphDef& graph = meta_graph.graph_def();
  HLOPIPE_ASSIGN_OR_RETURN(RestorePlan plan, Planner(graph).Plan(restore_op));
  if (meta_graph.has_object_graph_def())
    HLOPIPE_RETURN_IF_ERROR(AddOriginalsOfCopies(graph, plan));
  return plan;
}

}  // namespace hlopipe::internal
