#include "compiler/saved_model/saved_tables.h"

#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/saved_model/init_plan.h"
#include "compiler/saved_model/restore_plan.h"
#include "compiler/tf2xla/lower_graph.h"
#include "compiler/tf2xla/node_index.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

using internal::NodeIndex;
using Names = absl::flat_hash_set<std::string_view>;

bool FillsTable(std::string_view op) {
  return op.starts_with("InitializeTable") ||
         op.starts_with("LookupTableImport") ||
         op.starts_with("LookupTableInsert");
}

// The functions that fill a table, themselves or through others.
Names FillingFunctions(const tf::FunctionDefLibrary& library) {
  absl::flat_hash_map<std::string_view, std::vector<std::string_view>> callers;
  std::vector<std::string_view> pending;
  for (const tf::FunctionDef& function : library.function()) {
    const std::string_view name = function.signature().name();
    for (const tf::NodeDef& node : function.node_def()) {
      if (FillsTable(node.op())) pending.push_back(name);
      callers[node.op()].push_back(name);
      for (const std::string_view callee : FunctionsInAttrs(node))
        callers[callee].push_back(name);
    }
  }
  Names found;
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (found.insert(name).second)
      absl::c_copy(callers[name], std::back_inserter(pending));
  }
  return found;
}

// The positions of `nodes`, and of all that they need.
std::vector<int> WithAncestors(const NodeIndex& index, std::vector<int> nodes) {
  absl::flat_hash_set<int> seen(nodes.begin(), nodes.end());
  for (int next = 0; next < nodes.size(); ++next) {
    for (const std::string& input : index[nodes[next]].input()) {
      const std::optional<int> source = index.Find(ParseTensorName(input).node);
      if (source && seen.insert(*source).second) nodes.push_back(*source);
    }
  }
  return nodes;
}

// By the node that TensorFlow's loader feeds with its path, an asset's name.
absl::flat_hash_map<std::string, std::string> AssetsByNode(
    const tf::MetaGraphDef& meta_graph) {
  absl::flat_hash_map<std::string, std::string> assets;
  const auto add = [&](const tf::AssetFileDef& asset) {
    assets[ParseTensorName(asset.tensor_info().name()).node] = asset.filename();
  };
  absl::c_for_each(meta_graph.asset_file_def(), add);
  const auto collection =
      meta_graph.collection_def().find("saved_model_assets");
  if (collection == meta_graph.collection_def().end()) return assets;
  for (const auto& packed : collection->second.any_list().value()) {
    if (tf::AssetFileDef asset; asset.ParseFromString(packed.value()))
      add(asset);
  }
  return assets;
}

// Makes constants of the nodes that give the path of an asset. TF2 passes each
// path through a variable of strings, which could not be lowered.
void FillInAssets(const tf::MetaGraphDef& meta_graph, tf::GraphDef& graph) {
  auto assets = AssetsByNode(meta_graph);
  const auto source = [](const tf::NodeDef& node, int i) {
    return i < node.input_size() ? ParseTensorName(node.input(i)).node : "";
  };
  absl::flat_hash_map<std::string, std::string> in_variables;
  for (const tf::NodeDef& node : meta_graph.graph_def().node()) {
    const auto asset = assets.find(source(node, 1));
    if (node.op() == "AssignVariableOp" && asset != assets.end())
      in_variables[source(node, 0)] = asset->second;
  }
  for (tf::NodeDef& node : *graph.mutable_node()) {
    if (const auto read = in_variables.find(source(node, 0));
        node.op() == "ReadVariableOp" && read != in_variables.end())
      assets[node.name()] = read->second;
    const auto asset = assets.find(node.name());
    const bool assigns = node.op() == "AssignVariableOp" &&
                         in_variables.contains(source(node, 0));
    if (asset == assets.end() && !assigns) continue;
    node.clear_input();
    node.clear_attr();
    node.set_op(assigns ? "NoOp" : "Const");
    if (assigns) continue;
    AddNodeAttr("dtype", tf::DT_STRING, &node);
    tf::TensorProto& path = *(*node.mutable_attr())["value"].mutable_tensor();
    path.set_dtype(tf::DT_STRING);
    path.add_string_val(asset->second);
  }
}

bool IsRestored(const NodeIndex& index, const tf::NodeDef& node) {
  return absl::c_any_of(node.input(), [&](std::string_view input) {
    const std::optional<int> source = index.Find(ParseTensorName(input).node);
    return source && index[*source].op().starts_with("Restore");
  });
}

// The name that the lowering has for the table that the node creates, if any.
std::optional<std::string_view> TableName(const tf::NodeDef& node) {
  if (!HasNodeAttr(node, "key_dtype")) return std::nullopt;
  const tf::AttrValue* shared = AttrSlice(node).Find("shared_name");
  return shared != nullptr && !shared->s().empty() ? shared->s() : node.name();
}

}  // namespace

SavedTables::SavedTables(const tf::MetaGraphDef& meta_graph,
                         std::string_view folder, SavedVariables& variables,
                         const LowerOptions& options)
    : meta_graph_(meta_graph),
      folder_(folder),
      variables_(variables),
      options_(options) {}

absl::Status SavedTables::Plan() {
  const tf::GraphDef& whole = meta_graph_.graph_def();
  HLOPIPE_ASSIGN_OR_RETURN(const NodeIndex index,
                           NodeIndex::Make(whole.node()));
  HLOPIPE_ASSIGN_OR_RETURN(const std::string_view init_op,
                           internal::InitOp(meta_graph_));
  std::vector<int> candidates;
  Names functions;
  if (!init_op.empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(const int root,
                             index.LookUp(ParseTensorName(init_op).node));
    candidates = WithAncestors(index, {root});
    functions = FillingFunctions(whole.library());
  }
  for (int i = 0; i < index.size(); ++i) {
    if (const auto table = TableName(index[i]))
      nodes_[*table] = index[i].name();
    // What a graph inserts or restores only on demand is no initializer.
    if (init_op.empty() && !index[i].op().starts_with("LookupTableInsert") &&
        !IsRestored(index, index[i]))
      candidates.push_back(i);
  }
  std::erase_if(candidates, [&](int i) {
    const auto fills = [&](std::string_view name) {
      return functions.contains(name);
    };
    return !FillsTable(index[i].op()) && !fills(index[i].op()) &&
           absl::c_none_of(FunctionsInAttrs(index[i]), fills);
  });
  for (const int i : candidates) {
    for (const std::string& input : index[i].input()) {
      const std::optional<int> source = index.Find(ParseTensorName(input).node);
      if (const auto table = source ? TableName(index[*source]) : std::nullopt)
        takers_[*table].push_back(initializers_.size());
    }
    initializers_.push_back({index[i].name()});
  }
  graph_ = std::make_shared<tf::GraphDef>();
  for (const int i : WithAncestors(index, candidates))
    *graph_->add_node() = index[i];
  *graph_->mutable_versions() = whole.versions();
  *graph_->mutable_library() = whole.library();
  FillInAssets(meta_graph_, *graph_);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Literal>> SavedTables::Restored(
    std::string_view name) {
  const auto node = nodes_.find(name);
  if (folder_.empty() || node == nodes_.end()) return std::nullopt;
  std::vector<Literal> parts;
  for (const std::string_view part : internal::kTableParts) {
    HLOPIPE_ASSIGN_OR_RETURN(
        std::optional<Literal> tensor,
        variables_.Restored(absl::StrCat(node->second, part)));
    if (!tensor) return std::nullopt;
    parts.push_back(*std::move(tensor));
  }
  return Literal::Tuple(std::move(parts));
}

absl::Status SavedTables::Run(Initializer& initializer) {
  if (initializer.outcome) return *initializer.outcome;
  LowerOptions options = {.owner = graph_,
                          .ops = options_.ops,
                          .kernels = options_.kernels,
                          .expansion_limit = options_.expansion_limit,
                          .cancellation = options_.cancellation};
  options.table_contents = [&](std::string_view name) {
    return Restored(name);
  };
  if (!folder_.empty()) {
    options.assets = absl::StrCat(folder_, "/assets");
    options.variable_value = [&](std::string_view node) {
      return variables_.Restored(node);
    };
  }
  const absl::StatusOr<VariableValues> values =
      RunInitializers(*graph_, {initializer.node}, options);
  if (!values.ok()) {
    return initializer.outcome.emplace(
        WithContext(values.status(), "its initializer"));
  }
  for (const auto& [name, value] : *values) {
    if (value.is_tuple()) contents_.try_emplace(name, value);
  }
  return initializer.outcome.emplace();
}

absl::StatusOr<std::optional<Literal>> SavedTables::ContentsOf(
    std::string_view name) {
  if (graph_ == nullptr) HLOPIPE_RETURN_IF_ERROR(Plan());
  for (const int taker :
       takers_.contains(name) ? takers_.at(name) : std::vector<int>()) {
    HLOPIPE_RETURN_IF_ERROR(Run(initializers_[taker]));
  }
  if (!contents_.contains(name)) {
    HLOPIPE_ASSIGN_OR_RETURN(std::optional<Literal> restored, Restored(name));
    if (restored) return restored;
  }
  // A table that a function creates may be filled by any initializer.
  absl::Status first_failure;
  for (Initializer& initializer : initializers_) {
    if (contents_.contains(name)) break;
    first_failure.Update(Run(initializer));
  }
  if (const auto found = contents_.find(name); found != contents_.end())
    return found->second;
  if (!nodes_.contains(name)) HLOPIPE_RETURN_IF_ERROR(first_failure);
  return std::nullopt;
}

}  // namespace hlopipe
