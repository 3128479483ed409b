#include "compiler/tf2xla/config_flags.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/tf2xla/feeds.h"
#include "compiler/tf2xla/node_index.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

using internal::NodeIndex;

constexpr size_t kMaxDefaultFetches = 1 << 16;

bool ParseSizes(std::string_view text, tf::Feed& feed) {
  tf::TensorShapeProto& shape = *feed.mutable_shape();
  if (text == "scalar") return true;
  for (std::string_view part : absl::StrSplit(text, 'x')) {
    if (absl::ConsumePrefix(&part, "<="))
      feed.add_dynamic_dimension(shape.dim_size());
    int64_t size;
    if (!absl::SimpleAtoi(part, &size) || size < 0) return false;
    shape.add_dim()->set_size(size);
  }
  return true;
}

void SetId(TensorId id, tf::TensorId& proto) {
  proto.set_node_name(id.node);
  proto.set_output_index(id.index);
}

// What TensorFlow leaves unconsumed without meaning it as a result.
bool IsLeftover(const tf::NodeDef& node, const NodeIndex& nodes) {
  if (node.input().empty() || node.op() == "Const") return true;
  if (node.op() != "Identity") return node.op() == "Switch";
  const auto source = nodes.Find(ParseTensorName(node.input(0)).node);
  return source && nodes[*source].op() == "Switch";
}

absl::StatusOr<std::vector<TensorId>> UnconsumedOutputs(
    const NodeIndex& nodes, const OpRegistryInterface& ops) {
  absl::flat_hash_set<std::string_view> consumed;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& input : nodes[i].input())
      consumed.insert(ParseTensorName(input).node);
  }
  std::vector<TensorId> outputs;
  for (int i = 0; i < nodes.size(); ++i) {
    const tf::NodeDef& node = nodes[i];
    if (consumed.contains(node.name()) || IsLeftover(node, nodes)) continue;
    const tf::OpDef* op = ops.Find(node.op());
    DataTypeVector inputs;
    DataTypeVector types;
    // The lowering will say what is wrong with it.
    if (op == nullptr || !InOutTypesForNode(node, *op, &inputs, &types).ok())
      types = {tf::DT_FLOAT};
    for (int k = 0; k < types.size(); ++k) {
      if (!IsRefType(types[k]) && IsArrayType(ToElementType(types[k])))
        outputs.push_back({node.name(), k});
    }
    if (outputs.size() > kMaxDefaultFetches) break;
  }
  if (outputs.empty() || outputs.size() > kMaxDefaultFetches) {
    return InvalidArgument(
        outputs.empty() ? "no output is" : "too many outputs are",
        " left unconsumed; say what to compute with --fetch=NAME");
  }
  return outputs;
}

// By position. A name that is wrong is left for the lowering to report.
std::vector<bool> NeededNodes(const NodeIndex& nodes,
                              const tf::Config& config) {
  absl::flat_hash_set<TensorId> fed;
  for (const tf::Feed& feed : config.feed()) {
    fed.insert(
        {feed.id().node_name(), static_cast<int>(feed.id().output_index())});
    fed.insert({feed.id().node_name(), kControlSlot});
  }
  std::vector<bool> needed(nodes.size());
  std::vector<int> pending;
  const auto need = [&](TensorId id) {
    const std::optional<int> position = nodes.Find(id.node);
    if (!position || needed[*position] || fed.contains(id)) return;
    needed[*position] = true;
    pending.push_back(*position);
  };
  for (const tf::Fetch& fetch : config.fetch())
    need({fetch.id().node_name(), static_cast<int>(fetch.id().output_index())});
  while (!pending.empty()) {
    const tf::NodeDef& node = nodes[pending.back()];
    pending.pop_back();
    for (const std::string& input : node.input()) need(ParseTensorName(input));
  }
  return needed;
}

}  // namespace

absl::StatusOr<tf::Feed> ParseFeed(std::string_view text) {
  const std::vector<std::string_view> all = absl::StrSplit(text, ':');
  absl::Span<const std::string_view> parts = absl::MakeSpan(all).subspan(1);
  tf::Feed feed;
  feed.mutable_id()->set_node_name(all[0]);
  if (int index; !parts.empty() && absl::SimpleAtoi(parts[0], &index) &&
                 (parts.size() > 1 || index == 0)) {
    feed.mutable_id()->set_output_index(index);
    parts.remove_prefix(1);
  }
  if (const auto type =
          parts.empty() ? std::nullopt : DataTypeFromString(parts[0])) {
    feed.set_type(*type);
    parts.remove_prefix(1);
  }
  if (parts.empty() || (parts.size() == 1 && ParseSizes(parts[0], feed)))
    return feed;
  return InvalidArgument("the feed '", text,
                         "' is not NAME[:OUTPUT][:TYPE][:SIZES], as in "
                         "image:1x224x224x3, rows:<=64x128 or step:scalar");
}

tf::Fetch ParseFetch(std::string_view text) {
  tf::Fetch fetch;
  SetId(ParseTensorName(text), *fetch.mutable_id());
  return fetch;
}

absl::Status AmendConfig(absl::Span<const std::string> feeds,
                         absl::Span<const std::string> fetches,
                         tf::Config& config) {
  for (const std::string& text : feeds) {
    HLOPIPE_ASSIGN_OR_RETURN(const tf::Feed given, ParseFeed(text));
    const auto known =
        absl::c_find_if(*config.mutable_feed(), [&](const tf::Feed& feed) {
          return feed.id().node_name() == given.id().node_name() &&
                 feed.id().output_index() == given.id().output_index();
        });
    tf::Feed& feed =
        known != config.mutable_feed()->end() ? *known : *config.add_feed();
    if (given.has_shape()) feed.clear_shape();
    feed.MergeFrom(given);
  }
  if (!fetches.empty()) config.clear_fetch();
  for (const std::string& text : fetches)
    *config.add_fetch() = ParseFetch(text);
  return absl::OkStatus();
}

absl::StatusOr<std::string> CompleteConfig(const tf::GraphDef& graph,
                                           tf::Config& config,
                                           const OpRegistryInterface& ops) {
  HLOPIPE_ASSIGN_OR_RETURN(const NodeIndex nodes,
                           NodeIndex::Make(graph.node()));
  std::vector<TensorId> fetches;
  if (config.fetch().empty()) {
    FunctionLibrary functions(&ops);
    HLOPIPE_RETURN_IF_ERROR(functions.AddLibrary(graph.library()));
    HLOPIPE_ASSIGN_OR_RETURN(fetches, UnconsumedOutputs(nodes, functions));
  }
  for (const TensorId id : fetches)
    SetId(id, *config.add_fetch()->mutable_id());

  std::vector<std::string> flags;
  const std::vector<bool> needed = NeededNodes(nodes, config);
  for (int i = 0; i < nodes.size(); ++i) {
    if (!needed[i] || !internal::IsPlaceholder(nodes[i])) continue;
    SetId({nodes[i].name()}, *config.add_feed()->mutable_id());
    flags.push_back(absl::StrCat("--feed=", nodes[i].name()));
  }
  for (const TensorId id : fetches)
    flags.push_back(absl::StrCat("--fetch=", id.ToString()));
  return absl::StrJoin(flags, " ");
}

}  // namespace hlopipe
