#include "compiler/graph/summarize.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "hlo/io/json.h"

namespace hlopipe {
namespace {

using Entry = GraphSummary::TensorEntry;
using Counts = absl::btree_map<std::string, int>;

bool IsFeed(const tf::NodeDef& node) {
  return node.op().starts_with("Placeholder") || node.op() == "_Arg";
}

// Graphs are strewn with unused constants, loop exits, and the nodes that come
// with a variable.
bool IsLikelyFetch(const tf::NodeDef& node, const tf::OpDef* op) {
  constexpr std::string_view kLeftovers[] = {
      "Assign",         "Const",       "Exit",
      "ReadVariableOp", "VarHandleOp", "VarIsInitializedOp",
      "Variable",       "VariableV2"};
  if (IsFeed(node) || absl::c_linear_search(kLeftovers, node.op()))
    return false;
  return op == nullptr || NumOutputsForNode(node, *op).value_or(1) > 0;
}

Entry DescribeNode(const tf::NodeDef& node, const tf::OpDef* op) {
  Entry entry{.name = node.name(), .role = node.op()};
  if (op != nullptr) {
    if (const auto type = OutputTypeForNode(node, *op, 0); type.ok())
      entry.type = DataTypeString(*type);
  }
  const AttrSlice attrs(node);
  if (const tf::AttrValue* shape = attrs.Find("shape");
      shape != nullptr && IsFeed(node)) {
    entry.shape = ShapeProtoString(shape->shape());
  } else if (const tf::AttrValue* shapes = attrs.Find("_output_shapes");
             shapes != nullptr && shapes->list().shape_size() > 0) {
    entry.shape = ShapeProtoString(shapes->list().shape(0));
  }
  return entry;
}

std::vector<Entry> DescribeTensors(
    const google::protobuf::Map<std::string, tf::TensorInfo>& tensors) {
  std::vector<Entry> entries;
  for (const auto& [key, info] : tensors) {
    entries.push_back({info.name(), key, DataTypeString(info.dtype()),
                       ShapeProtoString(info.tensor_shape())});
  }
  absl::c_sort(entries,
               [](const Entry& a, const Entry& b) { return a.role < b.role; });
  return entries;
}

void Count(const tf::NodeDef& node, GraphSummary& summary) {
  ++summary.ops[node.op()];
  const auto hints =
      GetFrontendAttributesFromNodeDef(node).value_or(std::nullopt);
  if (!hints) return;
  for (const auto& [key, value] : hints->map()) ++summary.tags[key][value];
}

// Names come from the input, and must not move the cursor.
std::string Printable(std::string_view text) {
  return absl::Utf8SafeCEscape(text);
}

void AppendEntries(std::string_view title, absl::Span<const Entry> entries,
                   std::string& text) {
  if (!entries.empty()) absl::StrAppend(&text, title, ":\n");
  for (const Entry& entry : entries) {
    absl::StrAppend(&text, "  ", Printable(entry.name), " (",
                    Printable(entry.role), ")",
                    entry.type.empty() && entry.shape.empty() ? "" : " ",
                    entry.type, entry.shape, "\n");
  }
}

// The most frequent first.
void AppendCounts(std::string_view title, const Counts& counts,
                  std::string& text) {
  if (!counts.empty()) absl::StrAppend(&text, title, ":\n");
  std::vector<std::pair<std::string_view, int>> sorted(counts.begin(),
                                                       counts.end());
  absl::c_stable_sort(
      sorted, [](const auto& a, const auto& b) { return a.second > b.second; });
  for (const auto& [name, count] : sorted)
    absl::StrAppendFormat(&text, "%7d %s\n", count, Printable(name));
}

Json ToJson(int count) { return count; }

Json ToJson(absl::Span<const Entry> entries, std::string_view role) {
  return Json::Array(entries, [&](const Entry& entry) {
    return Json::Object({{"name", entry.name},
                         {role, entry.role},
                         {"type", Json::StringOrNullIfEmpty(entry.type)},
                         {"shape", Json::StringOrNullIfEmpty(entry.shape)}});
  });
}

Json ToJson(const GraphSummary::Signature& signature) {
  return Json::Object({{"inputs", ToJson(signature.inputs, "key")},
                       {"outputs", ToJson(signature.outputs, "key")}});
}

template <typename Value>
Json ToJson(const absl::btree_map<std::string, Value>& map) {
  std::vector<Json::Member> members;
  for (const auto& [key, value] : map) members.push_back({key, ToJson(value)});
  return Json::Object(absl::MakeSpan(members));
}

}  // namespace

GraphSummary SummarizeGraph(const tf::MetaGraphDef& meta_graph) {
  const tf::GraphDef& graph = meta_graph.graph_def();
  GraphSummary summary{.num_nodes = graph.node_size()};
  FunctionLibrary registry;
  for (const tf::FunctionDef& function : graph.library().function()) {
    // Of two functions with one name, the first will do.
    registry.AddFunction(function).IgnoreError();
    summary.functions[function.signature().name()] = function.node_def_size();
    for (const tf::NodeDef& node : function.node_def()) Count(node, summary);
  }
  absl::flat_hash_set<std::string_view> consumed;
  for (const tf::NodeDef& node : graph.node()) {
    for (const std::string& input : node.input())
      consumed.insert(ParseTensorName(input).node);
  }
  for (const tf::NodeDef& node : graph.node()) {
    Count(node, summary);
    const tf::OpDef* op = registry.Find(node.op());
    if (IsFeed(node)) summary.feeds.push_back(DescribeNode(node, op));
    if (!consumed.contains(node.name()) && IsLikelyFetch(node, op))
      summary.fetches.push_back(DescribeNode(node, op));
  }
  for (const auto& [name, signature] : meta_graph.signature_def()) {
    // TensorFlow's own, such as "__saved_model_init_op", are not for calling.
    if (name.starts_with("__")) continue;
    summary.signatures[name] = {DescribeTensors(signature.inputs()),
                                DescribeTensors(signature.outputs())};
  }
  return summary;
}

std::string SummaryToText(const GraphSummary& summary) {
  std::string text = absl::StrCat("Nodes: ", summary.num_nodes, "\n");
  for (const auto& [name, signature] : summary.signatures) {
    AppendEntries(absl::StrCat("Inputs of ", Printable(name)), signature.inputs,
                  text);
    AppendEntries(absl::StrCat("Outputs of ", Printable(name)),
                  signature.outputs, text);
  }
  AppendEntries("Likely feeds", summary.feeds, text);
  AppendEntries("Likely fetches", summary.fetches, text);
  AppendCounts("Nodes by op", summary.ops, text);
  Counts tags;
  for (const auto& [key, values] : summary.tags) {
    for (const auto& [value, count] : values)
      tags[absl::StrCat(key, "=", value)] = count;
  }
  AppendCounts("Nodes by tag", tags, text);
  AppendCounts("Nodes by function", summary.functions, text);
  return text;
}

std::string SummaryToJson(const GraphSummary& summary) {
  const Json json = Json::Object({{"nodes", summary.num_nodes},
                                  {"feeds", ToJson(summary.feeds, "op")},
                                  {"fetches", ToJson(summary.fetches, "op")},
                                  {"signatures", ToJson(summary.signatures)},
                                  {"ops", ToJson(summary.ops)},
                                  {"tags", ToJson(summary.tags)},
                                  {"functions", ToJson(summary.functions)}});
  return json.ToIndentedString();
}

}  // namespace hlopipe
