#include "compiler/tf2xla/lower_graph.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/graph/versions.h"
#include "compiler/tf2xla/cut_graph.h"
#include "compiler/tf2xla/feeds.h"
#include "compiler/tf2xla/kernels/builtin_kernels.h"
#include "compiler/tf2xla/lookup_table.h"
#include "compiler/tf2xla/lowering.h"
#include "compiler/tf2xla/node_index.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/eval/evaluator.h"

namespace hlopipe {
namespace internal {
namespace {

// A graph may grow by this factor, and by the options' expansion limit on top.
constexpr int64_t kWorkPerNodeOrEdge = 64;

// Enough to draw a billion random weights; an endless loop stops here.
constexpr int64_t kMaxInitializerWork = int64_t{1} << 36;

int64_t NodesAndEdges(const NodeIndex::NodeDefs& nodes) {
  int64_t size = nodes.size();
  for (const tf::NodeDef& node : nodes) size += node.input_size();
  return size;
}

int64_t WorkLimit(const tf::GraphDef& graph, const LowerOptions& options) {
  int64_t size = NodesAndEdges(graph.node());
  for (const tf::FunctionDef& function : graph.library().function())
    size += NodesAndEdges(function.node_def());
  return options.expansion_limit + kWorkPerNodeOrEdge * size;
}

// Gives the entry computation the parameters and results of a config.
class EntryLowering {
 public:
  EntryLowering(const tf::GraphDef& graph, const NodeIndex& nodes,
                const FunctionLibrary& functions, const LowerOptions& options)
      : graph_(graph),
        nodes_(nodes),
        functions_(functions),
        lowering_(
            functions,
            options.kernels != nullptr ? *options.kernels : BuiltinKernels(),
            options, WorkLimit(graph, options)),
        builder_(lowering_.entry().builder()) {}

  absl::StatusOr<LoweredGraph> Lower(const tf::Config& config) {
    if (config.fetch().empty()) return InvalidArgument("nothing is fetched");
    for (const tf::Feed& feed : config.feed()) {
      HLOPIPE_RETURN_IF_ERROR(In("feed", feed.id().node_name(), AddFeed(feed)));
    }
    for (const tf::Variable& variable : config.variable()) {
      const absl::StatusOr<Resource*> added = AddVariable(variable);
      HLOPIPE_RETURN_IF_ERROR(
          In("variable", variable.node_name(), added.status()));
      variables_.push_back(*added);
    }
    HLOPIPE_RETURN_IF_ERROR(AddFetches(config));
    for (size_t i = 0; i < variables_.size(); ++i) {
      HLOPIPE_RETURN_IF_ERROR(
          In("variable", variables_[i]->name,
             AddUpdate(*variables_[i], config.variable(i).readonly())));
    }
    const XlaOp root = Tuple(&builder_, results_);
    builder_.RemoveUnused(root);
    LoweredGraph lowered;
    if (lowering_.options().min_weight_bytes)
      lowered.weights = ExtractWeights();
    HLOPIPE_ASSIGN_OR_RETURN(lowered.module, builder_.BuildModule(root));
    lowering_.ledger().Close(graph_, *lowered.module);
    lowering_.WarnOfChecksLeftOut();
    return lowered;
  }

  absl::StatusOr<VariableValues> Initialize(
      absl::Span<const std::string_view> targets) {
    lowering_.library().TakeNoFeeds();
    std::vector<TensorId> ids;
    for (const std::string_view target : targets)
      ids.push_back({target, kControlSlot});
    std::vector<int> with_result;
    HLOPIPE_ASSIGN_OR_RETURN(
        const Body* body,
        lowering_.library().ReadGraph(nodes_, {}, ids, with_result));
    Region& entry = lowering_.entry();
    HLOPIPE_RETURN_IF_ERROR(lowering_.Run(*body, {}, {}, entry).status());
    std::vector<std::string_view> names;
    for (Resource& resource : lowering_.resources()) {
      if (!IsArrayType(resource.variable_type) || !entry.HasWritten(resource))
        continue;
      names.push_back(resource.name);
      HLOPIPE_RETURN_IF_ERROR(AddResult({}, entry.Read(resource)));
    }
    const XlaOp root = Tuple(&builder_, results_);
    builder_.RemoveUnused(root);
    HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                             builder_.BuildModule(root));
    HLOPIPE_ASSIGN_OR_RETURN(
        const Literal results,
        EvaluateModule(*module, {}, {.max_work = kMaxInitializerWork}));
    VariableValues values;
    for (size_t i = 0; i < names.size(); ++i)
      values.emplace(names[i], results.elements()[i]);
    for (const auto& [name, resource] : lowering_.memo().tables) {
      if (const auto& both = resource->table->contents)
        values.emplace(name, Literal::Tuple({both->keys, both->values}));
    }
    return values;
  }

 private:
  static absl::Status In(std::string_view kind, std::string_view name,
                         const absl::Status& status) {
    if (status.ok()) return status;
    return WithContext(status, absl::StrCat(kind, " '", name, "'"));
  }

  absl::StatusOr<XlaOp> AddParameter(const tf::NodeDef& node, tf::DataType type,
                                     Dims dims, std::string_view name,
                                     int output = 0,
                                     uint64_t dynamic_mask = 0) {
    if (!IsArrayType(ToElementType(type)))
      return Unimplemented("HLO has no type ", DataTypeString(type));
    BodyNode annotated = {.def = &node};
    HLOPIPE_RETURN_IF_ERROR(lowering_.library().ReadAnnotations(annotated));
    const Annotations annotations = {
        Metadata::Get(builder_.context(),
                      {.op_type = node.op(), .op_name = node.name()}),
        annotated.attributes,
        output < annotated.output_shardings.size()
            ? annotated.output_shardings[output]
            : annotated.sharding};
    lowering_.ledger().Enter({.name = node.name(),
                              .annotations = annotations,
                              .own = annotated.attributes});
    const Shape shape = Shape::Array(builder_.context(), ToElementType(type),
                                     dims, {}, dynamic_mask);
    if (!annotations.sharding.empty() && !annotations.sharding.Suits(shape))
      lowering_.WarnOfUnfitSharding(node.name());
    XlaScopedAnnotationsAssignment scope(&builder_, annotations);
    const XlaOp parameter =
        Parameter(&builder_, num_parameters_++, shape,
                  name.empty() ? std::string_view(node.name()) : name);
    HLOPIPE_RETURN_IF_ERROR(builder_.first_error());
    return parameter;
  }

  absl::Status AddFeed(const tf::Feed& feed) {
    HLOPIPE_ASSIGN_OR_RETURN(const TensorId id, ToTensorId(feed.id()));
    HLOPIPE_ASSIGN_OR_RETURN(const int position, nodes_.LookUp(id.node));
    const tf::NodeDef& node = nodes_[position];
    if (node.op() == "VarHandleOp" && id.index == 0) {
      if (!feed.dynamic_dimension().empty())
        return Unimplemented("a variable cannot have a dynamic size");
      tf::Variable variable;
      variable.set_node_name(node.name());
      variable.set_name(feed.name());
      variable.set_type(feed.type());
      if (feed.has_shape()) *variable.mutable_shape() = feed.shape();
      return AddVariable(variable).status();
    }
    HLOPIPE_ASSIGN_OR_RETURN(const tf::DataType type,
                             FeedType(feed, node, functions_));
    HLOPIPE_ASSIGN_OR_RETURN(const TensorShape shape,
                             FeedShape(feed, node, graph_));
    HLOPIPE_ASSIGN_OR_RETURN(const uint64_t dynamic_mask,
                             FeedDynamicMask(feed, node, graph_));
    feeds_.push_back({id, type});
    HLOPIPE_ASSIGN_OR_RETURN(arguments_.emplace_back(),
                             AddParameter(node, type, shape.dims(), feed.name(),
                                          id.index, dynamic_mask));
    return absl::OkStatus();
  }

  absl::StatusOr<Resource*> AddVariable(const tf::Variable& variable) {
    HLOPIPE_ASSIGN_OR_RETURN(const int position,
                             nodes_.LookUp(variable.node_name()));
    const tf::NodeDef& node = nodes_[position];
    if (node.op() != "VarHandleOp" && node.op() != "VariableV2" &&
        node.op() != "Variable")
      return InvalidArgument("its op is ", node.op(), ", not a variable");
    if (!variable_positions_.insert(position).second)
      return InvalidArgument("it is named twice");
    HLOPIPE_ASSIGN_OR_RETURN(const auto type,
                             GetAttr<tf::DataType>(node, "dtype"));
    if (variable.type() != tf::DT_INVALID && variable.type() != type)
      return InvalidArgument("the graph has the type ", DataTypeString(type));
    HLOPIPE_ASSIGN_OR_RETURN(const TensorShape shape,
                             VariableShape(variable, node));
    HLOPIPE_ASSIGN_OR_RETURN(
        const XlaOp parameter,
        AddParameter(node, type, shape.dims(), variable.name()));
    return &lowering_.AddVariable(node, node.name(), parameter.type(),
                                  parameter);
  }

  absl::Status AddFetches(const tf::Config& config) {
    std::vector<TensorId> ids;
    for (const tf::Fetch& fetch : config.fetch()) {
      HLOPIPE_ASSIGN_OR_RETURN(ids.emplace_back(), ToTensorId(fetch.id()));
    }
    std::vector<int> with_result;
    HLOPIPE_ASSIGN_OR_RETURN(
        const Body* body,
        lowering_.library().ReadGraph(nodes_, feeds_, ids, with_result));
    HLOPIPE_ASSIGN_OR_RETURN(
        const Values values,
        lowering_.Run(*body, arguments_, {}, lowering_.entry()));
    for (size_t i = 0; i < values.size(); ++i) {
      const tf::Fetch& fetch = config.fetch(with_result[i]);
      HLOPIPE_RETURN_IF_ERROR(
          In("fetch", fetch.id().node_name(), AddResult(fetch, values[i])));
    }
    return absl::OkStatus();
  }

  absl::Status AddResult(const tf::Fetch& fetch, const Value& value) {
    const auto* array = std::get_if<XlaOp>(&value);
    if (array == nullptr)
      return Unimplemented("it is ", Describe(value), ", not an array");
    if (fetch.type() != tf::DT_INVALID && !HasType(value, fetch.type())) {
      return InvalidArgument("it is ", array->shape(), ", not of type ",
                             DataTypeString(fetch.type()));
    }
    if (fetch.has_shape()) {
      HLOPIPE_ASSIGN_OR_RETURN(const auto shape,
                               PartialTensorShape::FromProto(fetch.shape()));
      if (!shape.IsCompatibleWith(array->dims())) {
        return InvalidArgument("it is ", array->shape(), ", not of shape ",
                               shape.ToString());
      }
    }
    results_.push_back(lowering_.entry().Capture(*array));
    return builder_.first_error();
  }

  absl::Status AddUpdate(Resource& variable, bool readonly) {
    if (!lowering_.entry().HasWritten(variable)) return absl::OkStatus();
    if (readonly) return InvalidArgument("it is read-only, but is written");
    return AddResult({}, lowering_.entry().Read(variable));
  }

  // Only now is it known which constants are needed at run time.
  std::vector<Weight> ExtractWeights() {
    std::vector<Weight> weights;
    for (Instruction* constant : builder_.computation()->instructions()) {
      const Literal* literal = constant->literal();
      if (literal == nullptr || !lowering_.IsWeight(*literal)) continue;
      const std::string_view name = constant->metadata().fields().op_name;
      XlaScopedAnnotationsAssignment scope(&builder_, constant->annotations());
      Instruction* parameter =
          Parameter(&builder_, num_parameters_++, constant->shape(), name)
              .instruction();
      builder_.module().Move(parameter, constant);
      builder_.module().ReplaceAllUses(constant, parameter);
      builder_.module().Erase(constant);
      weights.push_back({std::string(name), *literal});
    }
    return weights;
  }

  const tf::GraphDef& graph_;
  const NodeIndex& nodes_;
  const FunctionLibrary& functions_;
  Lowering lowering_;
  XlaBuilder& builder_;
  int64_t num_parameters_ = 0;
  std::vector<BodyLibrary::Feed> feeds_;
  Values arguments_;
  std::vector<Resource*> variables_;
  absl::flat_hash_set<int> variable_positions_;
  std::vector<XlaOp> results_;
};

// What `use` makes of an EntryLowering of the graph.
template <typename T>
absl::StatusOr<T> WithEntryLowering(
    const tf::GraphDef& graph, const LowerOptions& options,
    absl::FunctionRef<absl::StatusOr<T>(EntryLowering&)> use) {
  HLOPIPE_RETURN_IF_ERROR(CheckVersions(graph));
  FunctionLibrary functions(options.ops != nullptr ? options.ops
                                                   : &BuiltinOps());
  HLOPIPE_RETURN_IF_ERROR(functions.AddLibrary(graph.library()));
  HLOPIPE_ASSIGN_OR_RETURN(const auto nodes, NodeIndex::Make(graph.node()));
  EntryLowering lowering(graph, nodes, functions, options);
  return use(lowering);
}

}  // namespace
}  // namespace internal

absl::StatusOr<LoweredGraph> LowerGraph(const tf::GraphDef& graph,
                                        const tf::Config& config,
                                        const LowerOptions& options) {
  return internal::LowerAfterCut(
      graph, config, options,
      [](const auto& graph, const auto& config, const auto& options) {
        return internal::WithEntryLowering<LoweredGraph>(
            graph, options,
            [&](auto& lowering) { return lowering.Lower(config); });
      });
}

absl::StatusOr<VariableValues> RunInitializers(
    const tf::GraphDef& graph, absl::Span<const std::string_view> targets,
    const LowerOptions& options) {
  return internal::WithEntryLowering<VariableValues>(
      graph, options,
      [&](auto& lowering) { return lowering.Initialize(targets); });
}

}  // namespace hlopipe
