#include "compiler/tf2xla/cut_graph.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/tf2xla/demand.h"
#include "compiler/tf2xla/feed_flag.h"
#include "compiler/tf2xla/feeds.h"
#include "compiler/tf2xla/kernels/builtin_kernels.h"
#include "compiler/tf2xla/node_index.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

using Site = Demand::Site;
using Output = Demand::Tensor;

// The ops on strings whose result has the shape of an input, and which one.
constexpr std::pair<std::string_view, int> kKeepShape[] = {
    {"AsString", 0},
    {"LookupTableFindV2", 1},
    {"RegexFullMatch", 0},
    {"StaticRegexFullMatch", 0},
    {"StaticRegexReplace", 0},
    {"StringLength", 0},
    {"StringLower", 0},
    {"StringStrip", 0},
    {"StringToHashBucket", 0},
    {"StringToHashBucketFast", 0},
    {"StringToHashBucketStrong", 0},
    {"StringToNumber", 0},
};

bool IsStringInput(const tf::NodeDef& node) {
  const tf::AttrValue* type = AttrSlice(node).Find("dtype");
  return node.op().starts_with("Placeholder") && type != nullptr &&
         type->type() == tf::DT_STRING;
}

bool GivesStrings(const tf::NodeDef& call) {
  const tf::AttrValue* types = AttrSlice(call).Find("Tout");
  return types != nullptr &&
         absl::c_linear_search(types->list().type(), tf::DT_STRING);
}

// What TensorFlow has noted of the output's shape, if anything.
const tf::TensorShapeProto* NotedShape(const Output& output) {
  const AttrSlice attrs(output.def());
  if (const tf::AttrValue* shape = attrs.Find("shape");
      shape != nullptr && IsPlaceholder(output.def()))
    return &shape->shape();
  const tf::AttrValue* shapes = attrs.Find("_output_shapes");
  return shapes != nullptr && output.index < shapes->list().shape_size()
             ? &shapes->list().shape(output.index)
             : nullptr;
}

// The feeds of a config, by the full names of their nodes.
class Feeds {
 public:
  explicit Feeds(const tf::Config& config) {
    for (int i = 0; i < config.feed_size(); ++i) {
      const tf::TensorId& id = config.feed(i).id();
      numbers_[id.node_name()].emplace(id.output_index(), i);
    }
  }

  // The number of the output's feed; for a control edge, of any of the node's.
  std::optional<int> Find(const Output& output) const {
    const auto node = numbers_.find(output.NodeName());
    if (node == numbers_.end()) return std::nullopt;
    const auto feed = output.index == kControlSlot
                          ? node->second.begin()
                          : node->second.find(output.index);
    if (feed == node->second.end()) return std::nullopt;
    return feed->second;
  }

 private:
  absl::flat_hash_map<std::string, absl::btree_map<int64_t, int>> numbers_;
};

// What both the cut and the advice start from.
struct Walk {
  explicit Walk(const OpRegistryInterface& ops) : functions(&ops) {}

  absl::Status Start(const tf::GraphDef& graph) {
    HLOPIPE_ASSIGN_OR_RETURN(nodes, NodeIndex::Make(graph.node()));
    return functions.AddLibrary(graph.library());
  }

  FunctionLibrary functions;
  std::optional<NodeIndex> nodes;
};

// --- Cutting.

struct CutGraph {
  // Null if the graph serves as it is.
  std::shared_ptr<tf::GraphDef> graph;
  tf::Config config;
  // The placeholders of strings that were fed, and that `config` leaves out.
  std::vector<std::string> strings;
};

class Cutter {
 public:
  Cutter(const tf::GraphDef& graph, const FunctionLibrary& functions,
         Demand& demand, CutGraph& cut)
      : graph_(graph),
        functions_(functions),
        demand_(demand),
        cut_(cut),
        feeds_(cut.config) {}

  absl::Status Cut() {
    const auto stop = [&](const Output& output, tf::DataType type,
                          const Output*) {
      const std::optional<int> feed = feeds_.Find(output);
      if (feed && output.site->caller != nullptr && output.index >= 0)
        inner_feeds_.try_emplace(*feed, output, type);
      return feed.has_value();
    };
    for (const tf::Fetch& fetch : cut_.config.fetch()) {
      HLOPIPE_ASSIGN_OR_RETURN(const TensorId id, ToTensorId(fetch.id()));
      HLOPIPE_RETURN_IF_ERROR(demand_.Add(id, stop));
    }
    cut_.graph = std::make_shared<tf::GraphDef>(graph_);
    for (const auto& [feed, use] : inner_feeds_) {
      HLOPIPE_RETURN_IF_ERROR(AddPlaceholder(feed, use.first, use.second));
    }
    for (Site& site : std::views::reverse(demand_.sites())) {
      if (site.function != nullptr) {
        CopyFunction(site);
      } else {
        Edit(site, *cut_.graph->mutable_node());
      }
    }
    RemoveOriginals();
    return absl::OkStatus();
  }

 private:
  using NodeDefs = NodeIndex::NodeDefs;

  // What a feed inside a call is named outside, and inside each function.
  std::string NameAt(const Site& site, int feed) const {
    return site.function != nullptr ? absl::StrCat("hlopipe_feed_", feed)
                                    : cut_.config.feed(feed).id().node_name();
  }

  absl::Status AddPlaceholder(int number, const Output& output,
                              tf::DataType used_as) {
    tf::Feed& feed = *cut_.config.mutable_feed(number);
    tf::DataType type = demand_.TypeOf(output);
    if (type == tf::DT_INVALID) type = used_as;
    if (type == tf::DT_INVALID) type = feed.type();
    if (!IsNumeric(type)) {
      return InvalidArgument("feed '", output.NodeName(),
                             "': inside a call only arrays can be fed");
    }
    if (output.index > 0 && !feed.has_shape()) {
      return InvalidArgument(
          "feed '", output.NodeName(), "': give every size, as in ",
          FeedFlag({output.NodeName(), output.index}, type, {}));
    }
    if (output.index > 0) {
      absl::StrAppend(feed.mutable_id()->mutable_node_name(), ".",
                      output.index);
      feed.mutable_id()->set_output_index(0);
    }
    tf::NodeDef& node = *cut_.graph->add_node();
    node.set_name(feed.id().node_name());
    node.set_op("Placeholder");
    AddNodeAttr("dtype", type, &node);
    if (const auto* shape = NotedShape(output); shape && !feed.has_shape())
      *(*node.mutable_attr())["shape"].mutable_shape() = *shape;
    for (Site* site = output.site; site != nullptr; site = site->caller)
      passed_in_[site].emplace_back(number, type);
    return absl::OkStatus();
  }

  // Gives a name of something to pass on in the place of a tensor that nothing
  // reads.
  static std::string AddStandIn(const Site& site, tf::DataType type,
                                NodeDefs& nodes) {
    tf::NodeDef& node = *nodes.Add();
    node.set_name(absl::StrCat("hlopipe_unused_", nodes.size()));
    node.set_op("FakeParam");
    AddNodeAttr("dtype", type, &node);
    (*node.mutable_attr())["shape"].mutable_shape();
    return node.name() + (site.function != nullptr ? ":output:0" : "");
  }

  // It keeps its hints, for the audit, and what it waits for.
  static void MakeNoOp(tf::NodeDef& node) {
    tf::NodeDef empty;
    empty.set_name(node.name());
    empty.set_op("NoOp");
    for (const std::string& input : node.input()) {
      if (IsControlInput(input)) empty.add_input(input);
    }
    for (const auto& [name, value] : node.attr()) {
      if (name.starts_with('_')) (*empty.mutable_attr())[name] = value;
    }
    node = std::move(empty);
  }

  void Redirect(Site& site, std::string& input) {
    const std::optional<Output> output = demand_.Resolve(site, input);
    if (site.function == nullptr || !output || output->index < 0 ||
        output->node == Output::kArgument)
      return;
    if (const auto feed = feeds_.Find(*output);
        feed && inner_feeds_.contains(*feed))
      input = NameAt(site, *feed);
  }

  void EditCall(const Site& site, int position, const Site& inner,
                NodeDefs& nodes) {
    const auto& arguments = inner.function->signature().input_arg();
    std::vector<std::string> data;
    std::vector<std::string> controls;
    for (const std::string& input : nodes[position].input())
      (IsControlInput(input) ? controls : data).push_back(input);
    for (int i = 0; i < data.size() && i < arguments.size(); ++i) {
      if (!inner.needed_arguments.contains(i))
        data[i] = AddStandIn(site, arguments[i].type(), nodes);
    }
    tf::NodeDef& call = nodes[position];
    const bool is_op = call.op() == inner.function->signature().name();
    for (const auto& [feed, type] : passed_in_[&inner]) {
      data.push_back(NameAt(site, feed));
      if (!is_op) (*call.mutable_attr())["Tin"].mutable_list()->add_type(type);
    }
    call.mutable_input()->Assign(data.begin(), data.end());
    call.mutable_input()->Add(controls.begin(), controls.end());
    *(is_op ? call.mutable_op()
            : (*call.mutable_attr())["f"].mutable_func()->mutable_name()) =
        copies_[&inner];
  }

  void Edit(Site& site, NodeDefs& nodes) {
    for (const int position : site.needed) {
      for (std::string& input : *nodes[position].mutable_input())
        Redirect(site, input);
    }
    for (const int position : site.waited_for) {
      // The lowering itself knows the feeds of the graph's own nodes.
      const bool is_fed = site.function == nullptr &&
                          feeds_.Find({&site, position, kControlSlot});
      if (!site.needed.contains(position) && !is_fed) MakeNoOp(nodes[position]);
    }
    for (const auto& [position, inner] : site.callees)
      EditCall(site, position, *inner, nodes);
  }

  void CopyFunction(Site& site) {
    tf::FunctionDef& copy = *cut_.graph->mutable_library()->add_function();
    copy = *site.function;
    tf::OpDef& signature = *copy.mutable_signature();
    std::string& name = *signature.mutable_name();
    absl::StrAppend(&name, "_cut", copies_.size());
    while (functions_.Find(name) != nullptr) name += '_';
    copies_[&site] = name;
    Edit(site, *copy.mutable_node_def());
    for (const auto& [feed, type] : passed_in_[&site]) {
      tf::OpDef::ArgDef& argument = *signature.add_input_arg();
      argument.set_name(NameAt(site, feed));
      argument.set_type(type);
    }
    for (int i = 0; i < signature.output_arg_size(); ++i) {
      const tf::OpDef::ArgDef& result = signature.output_arg(i);
      std::string& tensor = (*copy.mutable_ret())[result.name()];
      if (site.needed_results.contains(i)) {
        Redirect(site, tensor);
      } else {
        tensor = AddStandIn(site, result.type(), *copy.mutable_node_def());
      }
    }
  }

  // The audit would call the hints of a function dead that only its copy
  // serves for. Callers come first, so each frees its callees.
  void RemoveOriginals() {
    absl::flat_hash_map<std::string, int> uses;
    const auto count = [&](const NodeDefs& nodes, int change) {
      for (const tf::NodeDef& node : nodes) {
        uses[node.op()] += change;
        for (const std::string_view name : FunctionsInAttrs(node))
          uses[name] += change;
      }
    };
    auto& library = *cut_.graph->mutable_library()->mutable_function();
    count(cut_.graph->node(), 1);
    for (const tf::FunctionDef& function : library)
      count(function.node_def(), 1);
    absl::flat_hash_set<std::string_view> unused;
    for (const Site& site : demand_.sites() | std::views::drop(1)) {
      const std::string& name = site.function->signature().name();
      if (uses[name] == 0 && unused.insert(name).second)
        count(site.function->node_def(), -1);
    }
    library.erase(
        std::remove_if(library.begin(), library.end(),
                       [&](const tf::FunctionDef& function) {
                         return unused.contains(function.signature().name());
                       }),
        library.end());
  }

  const tf::GraphDef& graph_;
  const FunctionLibrary& functions_;
  Demand& demand_;
  CutGraph& cut_;
  const Feeds feeds_;
  // By their numbers, the feeds inside calls, with the type that they are used
  // as.
  absl::btree_map<int, std::pair<Output, tf::DataType>> inner_feeds_;
  // For each site, those of them that are in it or in what it calls.
  absl::flat_hash_map<const Site*, std::vector<std::pair<int, tf::DataType>>>
      passed_in_;
  absl::flat_hash_map<const Site*, std::string> copies_;
};

// --- Advising.

class Adviser {
 public:
  Adviser(const Walk& walk, const tf::Config& config,
          const KernelRegistry& kernels)
      : config_(config),
        feeds_(config),
        cut_(*walk.nodes, walk.functions, kernels),
        whole_(*walk.nodes, walk.functions, kernels) {}

  absl::StatusOr<std::string> Advise() {
    std::vector<std::string> strings;
    std::vector<std::string> kept;
    for (const tf::Fetch& fetch : config_.fetch()) {
      HLOPIPE_ASSIGN_OR_RETURN(const TensorId id, ToTensorId(fetch.id()));
      const auto output = cut_.Resolve(cut_.sites().front(), id.ToString());
      if (output && cut_.TypeOf(*output) == tf::DT_STRING) {
        strings.push_back(id.ToString());
        continue;
      }
      kept.push_back(absl::StrCat("--fetch=", id.ToString()));
      HLOPIPE_RETURN_IF_ERROR(FindStringInputs(id));
      HLOPIPE_RETURN_IF_ERROR(FindFeeds(id));
    }
    std::string advice = string_inputs_;
    if (!strings.empty() && !kept.empty()) {
      absl::StrAppend(
          &advice, "\nHLO has no strings, so instead of '",
          absl::StrJoin(strings, "', '"),
          "' fetch only the other results: ", absl::StrJoin(kept, " "));
    }
    for (const std::string& node : with_effects_)
      feeds_suffice_ &= advised_.contains(node);
    if (!flags_.empty() && feeds_suffice_) {
      absl::StrAppend(
          &advice, "\nto start after what cannot be lowered, add ",
          absl::StrJoin(flags_, " "),
          guesses_sizes_
              ? " (with your own sizes where the graph leaves them open)"
              : "");
    }
    return advice;
  }

 private:
  bool IsFed(const Output& output) const {
    return !IsStringInput(output.def()) && feeds_.Find(output);
  }

  absl::Status FindStringInputs(TensorId fetch) {
    return whole_.Add(
        fetch, [&](const Output& output, tf::DataType, const Output* user) {
          if (IsStringInput(output.def()) && user != nullptr &&
              seen_.insert(output.NodeName()).second) {
            absl::StrAppend(&string_inputs_, "\nHLO has no strings, but node '",
                            user->NodeName(), "' (", user->def().op(),
                            ") needs the input '", output.NodeName(), "'");
          }
          return IsFed(output);
        });
  }

  // The feeds are the numbers that come out of a node that blocks.
  absl::Status FindFeeds(TensorId fetch) {
    return cut_.Add(
        fetch, [&](const Output& output, tf::DataType used_as, const Output*) {
          if (IsFed(output)) return true;
          if (!cut_.Blocks(output)) return false;
          if (output.index == kControlSlot) {
            if (cut_.HasEffect(output))
              with_effects_.push_back(output.NodeName());
            return true;
          }
          tf::DataType type = cut_.TypeOf(output);
          if (type == tf::DT_INVALID) type = used_as;
          feeds_suffice_ &= type == tf::DT_INVALID || IsNumeric(type);
          const std::string name = output.NodeName();
          const TensorId id = {name, output.index};
          advised_.insert(name);
          if (!seen_.insert(id.ToString()).second) return true;
          const PartialTensorShape shape = ShapeOf(output);
          guesses_sizes_ |= !shape.IsFullyDefined();
          flags_.push_back(FeedFlag(id, type, shape));
          return true;
        });
  }

  // The best that is known, of the output or of what has the same shape.
  PartialTensorShape ShapeOf(Output output) {
    PartialTensorShape best;
    for (int step = 0; step < 16; ++step) {
      const std::optional<int> feed = feeds_.Find(output);
      const tf::TensorShapeProto* proto =
          feed && config_.feed(*feed).has_shape() ? &config_.feed(*feed).shape()
                                                  : NotedShape(output);
      if (proto != nullptr) {
        const auto shape = PartialTensorShape::FromProto(*proto).value_or(
            PartialTensorShape());
        if (shape.IsFullyDefined()) return shape;
        if (best.unknown_rank()) best = shape;
      }
      const auto* row = absl::c_find_if(kKeepShape, [&](const auto& op) {
        return op.first == output.def().op();
      });
      if (row == std::end(kKeepShape)) break;
      const std::optional<Output> source = cut_.Source(output, row->second);
      if (!source) break;
      output = *source;
    }
    return best;
  }

  const tf::Config& config_;
  const Feeds feeds_;
  // With the advised feeds, and without.
  Demand cut_;
  Demand whole_;
  absl::flat_hash_set<std::string> seen_;
  std::string string_inputs_;
  std::vector<std::string> flags_;
  // A node that blocks and has an effect is left out only if it is fed.
  std::vector<std::string> with_effects_;
  absl::flat_hash_set<std::string> advised_;
  bool guesses_sizes_ = false;
  bool feeds_suffice_ = true;
};

absl::StatusOr<CutGraph> CutAtFeeds(const tf::GraphDef& graph,
                                    const tf::Config& config,
                                    const OpRegistryInterface& ops,
                                    const KernelRegistry& kernels) {
  absl::flat_hash_map<std::string_view, const tf::NodeDef*> named;
  for (const tf::Feed& feed : config.feed()) named[feed.id().node_name()];
  for (const tf::Fetch& fetch : config.fetch()) named[fetch.id().node_name()];
  for (const tf::NodeDef& node : graph.node()) {
    if (const auto entry = named.find(node.name()); entry != named.end())
      entry->second = &node;
  }

  CutGraph cut = {.config = config};
  cut.config.clear_feed();
  bool reaches_into_calls = false;
  for (const tf::Feed& feed : config.feed()) {
    const tf::NodeDef* node = named[feed.id().node_name()];
    reaches_into_calls |= node == nullptr;
    if (node != nullptr && IsStringInput(*node)) {
      cut.strings.push_back(node->name());
    } else {
      *cut.config.add_feed() = feed;
    }
  }
  for (const tf::Fetch& fetch : config.fetch()) {
    const tf::NodeDef* node = named[fetch.id().node_name()];
    reaches_into_calls |= node != nullptr && GivesStrings(*node);
  }
  if (!reaches_into_calls) return cut;

  Walk walk(ops);
  HLOPIPE_RETURN_IF_ERROR(walk.Start(graph));
  Demand demand(*walk.nodes, walk.functions, kernels);
  HLOPIPE_RETURN_IF_ERROR(Cutter(graph, walk.functions, demand, cut).Cut());
  return cut;
}

// Each line starts with a newline.
std::string AdviseOnCuts(const tf::GraphDef& graph, const tf::Config& config,
                         const OpRegistryInterface& ops,
                         const KernelRegistry& kernels) {
  Walk walk(ops);
  if (!walk.Start(graph).ok()) return "";
  return Adviser(walk, config, kernels).Advise().value_or("");
}

}  // namespace

absl::StatusOr<LoweredGraph> LowerAfterCut(const tf::GraphDef& graph,
                                           const tf::Config& config,
                                           const LowerOptions& options,
                                           GraphLowerer lower) {
  const OpRegistryInterface& ops =
      options.ops != nullptr ? *options.ops : BuiltinOps();
  const KernelRegistry& kernels =
      options.kernels != nullptr ? *options.kernels : BuiltinKernels();
  HLOPIPE_ASSIGN_OR_RETURN(const CutGraph cut,
                           CutAtFeeds(graph, config, ops, kernels));
  LowerOptions for_cut = options;
  if (cut.graph != nullptr) for_cut.owner = cut.graph;
  absl::StatusOr<LoweredGraph> lowered =
      lower(cut.graph != nullptr ? *cut.graph : graph, cut.config, for_cut);
  if (lowered.ok() && !cut.strings.empty() && options.warn != nullptr) {
    options.warn(absl::StrCat("nothing needs the strings of '",
                              absl::StrJoin(cut.strings, "', '"),
                              "', so the module has no parameter for them"));
  }
  const absl::Status& status = lowered.status();
  if (!absl::IsUnimplemented(status)) return lowered;
  return MakeError(status.code(), status.message(),
                   AdviseOnCuts(graph, config, ops, kernels));
}

}  // namespace hlopipe::internal
