#include "compiler/api/load_graph.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/graph.h"
#include "compiler/graph/graph_file.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto_io.h"
#include "compiler/saved_model/saved_functions.h"
#include "compiler/saved_model/saved_tables.h"
#include "compiler/saved_model/saved_variables.h"
#include "compiler/saved_model/signature.h"
#include "compiler/tf2xla/config_flags.h"
#include "compiler/tf2xla/lower_graph.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

bool IsExplicit(const GraphLoadOptions& options) {
  return !options.config.empty() || !options.fetches.empty();
}

// The graph of a TF2 model computes nothing of use but through its functions.
bool UsesSignature(const tf::MetaGraphDef& meta_graph,
                   const GraphLoadOptions& options) {
  return !IsExplicit(options) &&
         (!options.signature.empty() || meta_graph.has_object_graph_def() ||
          !SignatureNames(meta_graph).empty());
}

absl::StatusOr<tf::Config> MakeConfig(const tf::MetaGraphDef& meta_graph,
                                      const GraphLoadOptions& options) {
  tf::Config config;
  if (IsExplicit(options) && !options.signature.empty())
    return InvalidArgument(
        "give a signature, or a config or fetches, not both");
  if (!options.config.empty()) {
    HLOPIPE_RETURN_IF_ERROR(
        options.config_contents.empty()
            ? ReadProtoFile(options.config, &config)
            : ParseProto(options.config, options.config_contents, &config));
    HLOPIPE_RETURN_IF_ERROR(
        AmendConfig(options.feeds, options.fetches, config));
    return config;
  }
  for (const std::string& feed : options.feeds) {
    HLOPIPE_ASSIGN_OR_RETURN(*config.add_feed(), ParseFeed(feed));
  }
  if (UsesSignature(meta_graph, options)) {
    const std::vector<tf::Feed> shapes(config.feed().begin(),
                                       config.feed().end());
    return SignatureConfig(meta_graph, options.signature, shapes);
  }
  for (const std::string& fetch : options.fetches)
    *config.add_fetch() = ParseFetch(fetch);
  const OpRegistryInterface* ops = options.lowering.ops;
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::string chosen,
      CompleteConfig(meta_graph.graph_def(), config,
                     ops != nullptr ? *ops : BuiltinOps()));
  if (!chosen.empty() && options.note != nullptr)
    options.note(absl::StrCat("using ", chosen));
  return config;
}

// `owner` keeps `meta_graph` alive. `folder` is empty unless it is a
// SavedModel.
absl::StatusOr<std::unique_ptr<Module>> LowerMetaGraph(
    const tf::MetaGraphDef& meta_graph, std::shared_ptr<const void> owner,
    std::string_view folder, const LoadOptions& load_options) {
  const GraphLoadOptions& options = load_options.graph;
  if (UsesSignature(meta_graph, options)) {
    HLOPIPE_ASSIGN_OR_RETURN(const std::string_view name,
                             ChooseSignature(meta_graph, options.signature));
    if (!meta_graph.signature_def().contains(name)) {
      HLOPIPE_ASSIGN_OR_RETURN(tf::MetaGraphDef copy,
                               WithFunctionAsSignature(meta_graph, name));
      const auto extended =
          std::make_shared<const tf::MetaGraphDef>(std::move(copy));
      LoadOptions chosen = load_options;
      chosen.graph.signature = name;
      return LowerMetaGraph(*extended, extended, folder, chosen);
    }
  }
  HLOPIPE_ASSIGN_OR_RETURN(const tf::Config config,
                           MakeConfig(meta_graph, options));
  LowerOptions lowering = options.lowering;
  lowering.owner = std::move(owner);
  lowering.platform = load_options.platform;
  lowering.audit = load_options.audit;
  lowering.warn = load_options.warn;
  lowering.cancellation = load_options.cancellation;
  // The initializers of variables may use tables, and the other way round.
  std::optional<SavedTables> tables;
  if (lowering.table_contents == nullptr) {
    lowering.table_contents = [&](std::string_view name) {
      return tables->ContentsOf(name);
    };
  }
  if (!folder.empty()) lowering.assets = absl::StrCat(folder, "/assets");
  SavedVariables variables(meta_graph, folder, lowering);
  tables.emplace(meta_graph, folder, variables, lowering);
  if (!folder.empty() && lowering.variable_value == nullptr) {
    lowering.variable_value = [&](std::string_view node) {
      return variables.ValueOf(node);
    };
  }
  if (lowering.variable_name == nullptr) {
    lowering.variable_name = [&](std::string_view node) {
      return variables.NameOf(node);
    };
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      LoweredGraph lowered,
      LowerGraph(meta_graph.graph_def(), config, lowering));
  if (options.weights != nullptr) {
    std::vector<Literal> values;
    for (Weight& weight : lowered.weights)
      values.push_back(std::move(weight.value));
    const size_t first =
        lowered.module->entry()->parameters().size() - values.size();
    options.weights(first, std::move(values));
  }
  if (options.variables != nullptr)
    options.variables(std::move(lowered.variables));
  return std::move(lowered.module);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> LoadGraph(
    const GraphFile& file, const LoadOptions& load_options) {
  return LowerMetaGraph(file.meta_graph(), file.owner(), file.folder(),
                        load_options);
}

absl::StatusOr<std::unique_ptr<Module>> LoadGraph(
    const Graph& graph, const LoadOptions& load_options) {
  // The module shares the tensors of this copy, so the graph may change or go.
  HLOPIPE_ASSIGN_OR_RETURN(tf::MetaGraphDef copy, graph.ToMetaGraphDef());
  const auto owner = std::make_shared<const tf::MetaGraphDef>(std::move(copy));
  return LowerMetaGraph(*owner, owner, /*folder=*/"", load_options);
}

}  // namespace hlopipe
