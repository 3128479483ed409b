#include "compiler/saved_model/init_plan.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/tensor_id.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

constexpr std::string_view kVariableOps[] = {"VarHandleOp", "Variable",
                                             "VariableV2"};
// Given a variable, these give it on, and those only look at it.
constexpr std::string_view kForwardingOps[] = {
    "Enter", "Identity", "RefEnter", "RefIdentity", "RefSwitch", "Switch"};
constexpr std::string_view kReadingOps[] = {
    "IsVariableInitialized", "ReadVariableOp",     "ResourceGather",
    "ResourceGatherNd",      "VarIsInitializedOp", "VariableShape"};
// Their users may decide, by a control edge, whether a write runs.
constexpr std::string_view kSwitchOps[] = {"RefSwitch", "Switch", "_SwitchN"};
constexpr std::string_view kMergeOps[] = {"ControlTrigger", "Merge",
                                          "RefMerge"};

// TensorFlow notes on a call which of its resources the function only reads.
bool OnlyReads(const tf::NodeDef& node, int input) {
  const tf::AttrValue* inputs =
      AttrSlice(node).Find("_read_only_resource_inputs");
  return absl::c_linear_search(kReadingOps, node.op()) ||
         (inputs != nullptr &&
          absl::c_linear_search(inputs->list().i(), input));
}

// Whether the op gets the variable itself at that input, and not its value.
bool TakesReference(const tf::OpDef* op, int input) {
  return op == nullptr ||
         (input < op->input_arg_size() && op->input_arg(input).is_ref());
}

}  // namespace

// The order is that of TensorFlow's loader.
absl::StatusOr<std::string_view> InitOp(const tf::MetaGraphDef& meta_graph) {
  constexpr std::string_view kKey = "__saved_model_init_op";
  if (const auto signature = meta_graph.signature_def().find(kKey);
      signature != meta_graph.signature_def().end()) {
    const auto& outputs = signature->second.outputs();
    if (outputs.contains(kKey)) return outputs.at(kKey).name();
    return InvalidArgument("the signature '", kKey, "' names no op");
  }
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto collection = meta_graph.collection_def().find(key);
    if (collection == meta_graph.collection_def().end()) continue;
    const auto& names = collection->second.node_list().value();
    if (names.size() == 1) return names[0];
    return InvalidArgument("the collection '", key, "' has ", names.size(),
                           " ops, not one");
  }
  return "";
}

InitPlan::InitPlan(NodeIndex nodes)
    : nodes_(std::move(nodes)),
      is_target_(nodes_.size()),
      consumers_(nodes_.size()) {}

absl::StatusOr<InitPlan> InitPlan::Make(const tf::MetaGraphDef& meta_graph,
                                        const OpRegistryInterface& ops) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::string_view init_op, InitOp(meta_graph));
  const tf::GraphDef& graph = init_op.empty() ? tf::GraphDef::default_instance()
                                              : meta_graph.graph_def();
  HLOPIPE_ASSIGN_OR_RETURN(NodeIndex nodes, NodeIndex::Make(graph.node()));
  InitPlan plan(std::move(nodes));
  if (init_op.empty()) return plan;
  HLOPIPE_ASSIGN_OR_RETURN(const int root,
                           plan.nodes_.LookUp(ParseTensorName(init_op).node));
  plan.FindTargets(root);
  plan.needed_ = plan.FindConsumers(root);
  for (const int node : plan.needed_) {
    if (absl::c_linear_search(kVariableOps, plan.nodes_[node].op()))
      plan.FindWriters(node, ops);
  }
  return plan;
}

// The members of the group, and of the groups in it.
void InitPlan::FindTargets(int root) {
  absl::flat_hash_set<int> seen = {root};
  std::vector<int> pending = {root};
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    is_target_[node] = nodes_[node].op() != "NoOp";
    if (is_target_[node]) continue;
    for (const std::string& input : nodes_[node].input()) {
      const std::optional<int> member =
          nodes_.Find(ParseTensorName(input).node);
      if (member && seen.insert(*member).second) pending.push_back(*member);
    }
  }
}

std::vector<int> InitPlan::FindConsumers(int root) {
  std::vector<int> needed = {root};
  for (int next = 0; next < needed.size(); ++next) {
    const int node = needed[next];
    for (int i = 0; i < nodes_[node].input_size(); ++i) {
      const TensorId id = ParseTensorName(nodes_[node].input(i));
      const std::optional<int> source = nodes_.Find(id.node);
      if (!source) continue;
      if (consumers_[*source].empty() && *source != root)
        needed.push_back(*source);
      consumers_[*source].push_back({node, id.is_control() ? kControlSlot : i});
    }
  }
  return needed;
}

void InitPlan::FindWriters(int variable, const OpRegistryInterface& ops) {
  const bool is_resource = nodes_[variable].op() == "VarHandleOp";
  absl::flat_hash_set<int> seen = {variable};
  std::vector<int> handles = {variable};
  while (!handles.empty()) {
    const int handle = handles.back();
    handles.pop_back();
    for (const auto [node, input] : consumers_[handle]) {
      const std::string_view op = nodes_[node].op();
      if (input == kControlSlot || OnlyReads(nodes_[node], input) ||
          !(is_resource || TakesReference(ops.Find(op), input)))
        continue;
      if (!absl::c_linear_search(kForwardingOps, op)) {
        writers_[nodes_[variable].name()].push_back(node);
      } else if (seen.insert(node).second) {
        handles.push_back(node);
      }
    }
  }
}

std::vector<bool> InitPlan::BearingOnVariables() const {
  std::vector<bool> bears(nodes_.size());
  std::vector<int> found;
  const auto add = [&](int node) {
    if (!bears[node]) found.push_back(node);
    bears[node] = true;
  };
  const auto add_users = [&](int node) {
    for (const Consumer& consumer : consumers_[node]) {
      if (consumer.input != kControlSlot) add(consumer.node);
    }
  };
  for (const auto& [variable, writers] : writers_)
    absl::c_for_each(writers, add);
  // A writer may give the variable on to the next.
  for (int next = 0; next < found.size(); ++next) add_users(found[next]);
  for (const int node : needed_) {
    if (absl::c_linear_search(kSwitchOps, nodes_[node].op())) add_users(node);
    if (absl::c_linear_search(kMergeOps, nodes_[node].op())) add(node);
  }
  for (int next = 0; next < found.size(); ++next) {
    for (const std::string& input : nodes_[found[next]].input()) {
      const TensorId id = ParseTensorName(input);
      const std::optional<int> source = nodes_.Find(id.node);
      if (source && !id.is_control()) add(*source);
    }
  }
  return bears;
}

tf::GraphDef InitPlan::WritesAlone() const {
  const std::vector<bool> bears = BearingOnVariables();
  tf::GraphDef graph;
  for (const int node : needed_) {
    tf::NodeDef& copy = *graph.add_node();
    if (bears[node]) {
      copy = nodes_[node];
      continue;
    }
    copy.set_name(nodes_[node].name());
    copy.set_op("NoOp");
    for (const std::string& input : nodes_[node].input())
      copy.add_input(absl::StrCat("^", ParseTensorName(input).node));
  }
  return graph;
}

std::vector<std::string_view> InitPlan::TargetsAfter(
    std::vector<int> pending) const {
  absl::btree_set<int> reached(pending.begin(), pending.end());
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    // What comes after a target need not run for that to have its effect.
    if (is_target_[node]) continue;
    for (const Consumer& consumer : consumers_[node]) {
      if (reached.insert(consumer.node).second)
        pending.push_back(consumer.node);
    }
  }
  std::vector<std::string_view> names;
  for (const int node : reached) {
    if (is_target_[node]) names.push_back(nodes_[node].name());
  }
  return names;
}

std::vector<std::string_view> InitPlan::TargetsFor(
    std::string_view variable) const {
  return TargetsAfter(writers_.at(variable));
}

std::vector<std::string_view> InitPlan::AllTargets() const {
  std::vector<int> all;
  for (const auto& [variable, writers] : writers_)
    all.insert(all.end(), writers.begin(), writers.end());
  return TargetsAfter(std::move(all));
}

}  // namespace hlopipe::internal
