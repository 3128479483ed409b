#include "compiler/saved_model/signature.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/sorted_keys.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/saved_model/object_graph.h"
#include "compiler/saved_model/saved_functions.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

constexpr std::string_view kDefaultSignature = "serving_default";

// A signature without outputs does not say which node calls its function.
absl::StatusOr<std::string_view> CallOf(const tf::MetaGraphDef& meta_graph,
                                        std::string_view signature) {
  const internal::ObjectGraph objects(meta_graph.object_graph_def());
  const std::string& function =
      objects[objects.Child(
                  objects.Child(internal::ObjectGraph::kRoot, "signatures"),
                  signature)]
          .bare_concrete_function()
          .concrete_function_name();
  for (const tf::NodeDef& node : meta_graph.graph_def().node()) {
    const tf::AttrValue* callee = AttrSlice(node).Find("f");
    if (callee != nullptr && callee->func().name() == function)
      return node.name();
  }
  return InvalidArgument("the signature '", signature,
                         "' has no outputs; say what to run with --fetch=NAME");
}

absl::StatusOr<tf::TensorId> IdOf(std::string_view key,
                                  const tf::TensorInfo& info) {
  if (!info.has_name())
    return Unimplemented("'", key, "' of the signature is not a dense tensor");
  const TensorId parsed = ParseTensorName(info.name());
  tf::TensorId id;
  id.set_node_name(parsed.node);
  id.set_output_index(parsed.index);
  return id;
}

bool Names(const tf::TensorId& id, const tf::Feed& input) {
  return id.node_name() == input.id().node_name() &&
         id.output_index() == input.id().output_index();
}

// Whether the name is that of a node, or may be that of one inside a call.
bool NamesNode(const tf::GraphDef& graph, std::string_view name) {
  return absl::c_any_of(graph.node(), [&](const tf::NodeDef& node) {
    const size_t length = node.name().size();
    return name.starts_with(node.name()) &&
           (name.size() == length || name[length] == '/');
  });
}

// Gives an input its shape, or feeds another tensor after the inputs.
absl::Status ApplyShape(const tf::Feed& given, const tf::GraphDef& graph,
                        tf::Config& config) {
  auto& inputs = *config.mutable_feed();
  const std::string& name = given.id().node_name();
  auto input = absl::c_find_if(
      inputs, [&](const tf::Feed& feed) { return feed.name() == name; });
  if (input == inputs.end())
    input = absl::c_find_if(
        inputs, [&](const tf::Feed& feed) { return Names(given.id(), feed); });
  if (input == inputs.end() && NamesNode(graph, name)) {
    *config.add_feed() = given;
    return absl::OkStatus();
  }
  if (input == inputs.end()) {
    std::vector<std::string_view> keys;
    for (const tf::Feed& feed : inputs) keys.push_back(feed.name());
    return NotFound("the signature has no input '", name, "', only {",
                    absl::StrJoin(keys, ", "),
                    "}, and the graph has no such node",
                    DidYouMean(name, keys));
  }
  if (given.has_shape()) *input->mutable_shape() = given.shape();
  *input->mutable_dynamic_dimension() = given.dynamic_dimension();
  if (given.type() != tf::DT_INVALID) input->set_type(given.type());
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string_view> SignatureNames(
    const tf::MetaGraphDef& meta_graph) {
  std::vector<std::string_view> names = SortedKeys(meta_graph.signature_def());
  std::erase_if(names, [](std::string_view name) {
    return name.starts_with("__saved_model_");
  });
  return names;
}

absl::StatusOr<std::string_view> ChooseSignature(
    const tf::MetaGraphDef& meta_graph, std::string_view name) {
  std::vector<std::string_view> names = SignatureNames(meta_graph);
  if (name.empty() && names.size() == 1) return names[0];
  std::vector<std::string_view> unusable;
  for (const SavedFunction& function : SavedFunctions(meta_graph)) {
    if (!meta_graph.signature_def().contains(function.name))
      (function.has_one_trace ? names : unusable).push_back(function.name);
  }
  // WithFunctionAsSignature says what is wrong with those.
  if (absl::c_linear_search(unusable, name)) return name;
  if (names.empty() && !unusable.empty()) return unusable[0];
  if (names.empty())
    return NotFound(
        "the model has no signatures; say what to compute with --fetch=NAME");
  if (name.empty()) name = names.size() == 1 ? names[0] : kDefaultSignature;
  if (absl::c_linear_search(names, name)) return name;
  return NotFound("the model has no signature '", name,
                  "'; --signature may be ", absl::StrJoin(names, ", "),
                  DidYouMean(name, names));
}

absl::StatusOr<tf::Config> SignatureConfig(const tf::MetaGraphDef& meta_graph,
                                           std::string_view name,
                                           absl::Span<const tf::Feed> shapes) {
  HLOPIPE_ASSIGN_OR_RETURN(name, ChooseSignature(meta_graph, name));
  if (!meta_graph.signature_def().contains(name))
    return NotFound("'", name, "' is a function, not a signature");
  const tf::SignatureDef* signature = &meta_graph.signature_def().at(name);
  tf::Config config;
  for (const std::string_view key : SortedKeys(signature->inputs())) {
    const tf::TensorInfo& info = signature->inputs().at(key);
    tf::Feed& feed = *config.add_feed();
    HLOPIPE_ASSIGN_OR_RETURN(*feed.mutable_id(), IdOf(key, info));
    feed.set_name(key);
    feed.set_type(BaseType(info.dtype()));
    // Otherwise the graph may know more, and if not, the lowering asks for it.
    if (info.has_tensor_shape() &&
        TensorShape::FromProto(info.tensor_shape()).ok())
      *feed.mutable_shape() = info.tensor_shape();
  }
  for (const std::string_view key : SortedKeys(signature->outputs())) {
    tf::Fetch& fetch = *config.add_fetch();
    HLOPIPE_ASSIGN_OR_RETURN(*fetch.mutable_id(),
                             IdOf(key, signature->outputs().at(key)));
    fetch.set_name(key);
  }
  if (signature->outputs().empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(const std::string_view call,
                             CallOf(meta_graph, name));
    config.add_fetch()->mutable_id()->set_node_name(call);
  }
  for (const tf::Feed& shape : shapes)
    HLOPIPE_RETURN_IF_ERROR(ApplyShape(shape, meta_graph.graph_def(), config));
  return config;
}

}  // namespace hlopipe
