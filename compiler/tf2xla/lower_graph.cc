#include "compiler/tf2xla/lower_graph.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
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
#include "compiler/tf2xla/variable_nodes.h"
#include "compiler/tf2xla/variable_plan.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/eval/evaluator.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace internal {
namespace {

// A graph may grow by this factor, and by the options' expansion limit on top.
constexpr int64_t kWorkPerNodeOrEdge = 64;

// Enough to draw a billion random weights; an endless loop stops here.
constexpr int64_t kMaxInitializerWork = int64_t{1} << 36;

// How often a graph is lowered in search of the variables that it writes. Steps
// take two attempts, or three if a written variable decides on further writes.
constexpr int kMaxAttempts = 32;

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

  Lowering& lowering() { return lowering_; }
  // The variables that are parameters, as Lower lists them.
  absl::Span<const VariablePlan::Variable> exposed() const { return exposed_; }
  bool writes_exposed_variables() const { return writes_exposed_variables_; }

  // The variables come without their values.
  absl::StatusOr<LoweredGraph> Lower(const tf::Config& config,
                                     VariablePlan& plan) {
    if (config.fetch().empty()) return InvalidArgument("nothing is fetched");
    for (const tf::Feed& feed : config.feed()) {
      HLOPIPE_RETURN_IF_ERROR(
          In("feed", feed.id().node_name(), AddFeed(feed, plan)));
    }
    for (const tf::Variable& variable : config.variable()) {
      HLOPIPE_RETURN_IF_ERROR(In("variable", variable.node_name(),
                                 AddRequestedVariable(variable, plan)));
    }
    HLOPIPE_RETURN_IF_ERROR(AddFetches(config, plan));
    LoweredGraph lowered;
    for (VariableParameter& variable : variables_) {
      HLOPIPE_RETURN_IF_ERROR(
          In("variable", variable.resource->name, AddUpdate(variable)));
      lowered.variables.push_back(variable.listed);
    }
    const XlaOp root = Tuple(&builder_, results_);
    builder_.RemoveUnused(root);
    if (lowering_.options().min_weight_bytes)
      lowered.weights = ExtractWeights();
    HLOPIPE_ASSIGN_OR_RETURN(lowered.module, builder_.BuildModule(root));
    lowered.module->mutable_config().aliases = std::move(aliases_);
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
  struct VariableParameter {
    GraphVariable listed;
    Resource* resource;
    bool is_readonly;
  };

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
    // The audit finds a node's hints by the node's name.
    const bool has_own_name =
        IsVariableOp(node.op()) && annotated.attributes.empty();
    const Annotations annotations = {
        Metadata::Get(builder_.context(),
                      {.op_type = node.op(),
                       .op_name = has_own_name && !name.empty()
                                      ? name
                                      : std::string_view(node.name())}),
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

  absl::Status AddFeed(const tf::Feed& feed, const VariablePlan& plan) {
    HLOPIPE_ASSIGN_OR_RETURN(const TensorId id, ToTensorId(feed.id()));
    HLOPIPE_ASSIGN_OR_RETURN(const int position, nodes_.LookUp(id.node));
    const tf::NodeDef& node = nodes_[position];
    if (IsVariableOp(node.op()) && id.index == 0) {
      if (!feed.dynamic_dimension().empty())
        return Unimplemented("a variable cannot have a dynamic size");
      tf::Variable variable;
      variable.set_node_name(node.name());
      variable.set_name(feed.name());
      variable.set_type(BaseType(feed.type()));
      if (feed.has_shape()) *variable.mutable_shape() = feed.shape();
      return AddRequestedVariable(variable, plan);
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

  absl::Status AddRequestedVariable(const tf::Variable& variable,
                                    const VariablePlan& plan) {
    HLOPIPE_ASSIGN_OR_RETURN(const int position,
                             nodes_.LookUp(variable.node_name()));
    const tf::NodeDef& node = nodes_[position];
    if (!IsVariableOp(node.op()))
      return InvalidArgument("its op is ", node.op(), ", not a variable");
    if (!variable_positions_.insert(position).second)
      return InvalidArgument("it is named twice");
    HLOPIPE_ASSIGN_OR_RETURN(const auto type,
                             GetAttr<tf::DataType>(node, "dtype"));
    if (variable.type() != tf::DT_INVALID && variable.type() != type)
      return InvalidArgument("the graph has the type ", DataTypeString(type));
    HLOPIPE_ASSIGN_OR_RETURN(const TensorShape shape,
                             VariableShape(variable, node));
    return AddVariable(
        {&node,
         variable.name().empty() ? plan.NameOf(node) : variable.name(),
         {shape.dims().begin(), shape.dims().end()}},
        /*is_requested=*/true, variable.readonly());
  }

  absl::Status AddVariable(VariablePlan::Variable variable,
                           bool is_requested = false,
                           bool is_readonly = false) {
    const tf::NodeDef& node = *variable.node;
    HLOPIPE_ASSIGN_OR_RETURN(const auto type,
                             GetAttr<tf::DataType>(node, "dtype"));
    const int64_t number = num_parameters_;
    HLOPIPE_ASSIGN_OR_RETURN(
        const XlaOp parameter,
        AddParameter(node, type, variable.dims, variable.name));
    variables_.push_back(
        {{.name = variable.name,
          .parameter = number,
          .is_requested = is_requested},
         &lowering_.AddVariable(node, node.name(), parameter.type(), parameter),
         is_readonly});
    exposed_.push_back(std::move(variable));
    return absl::OkStatus();
  }

  absl::Status AddFetches(const tf::Config& config, VariablePlan& plan) {
    std::vector<TensorId> ids;
    for (const tf::Fetch& fetch : config.fetch()) {
      HLOPIPE_ASSIGN_OR_RETURN(ids.emplace_back(), ToTensorId(fetch.id()));
    }
    std::vector<int> with_result;
    HLOPIPE_ASSIGN_OR_RETURN(
        const Body* body,
        lowering_.library().ReadGraph(nodes_, feeds_, ids, with_result));
    for (const VariablePlan::Variable& variable :
         plan.Choose(*body, exposed_,
                     /*keeps_effects=*/with_result.size() < ids.size())) {
      HLOPIPE_RETURN_IF_ERROR(
          In("variable", variable.name, AddVariable(variable)));
    }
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

  absl::Status AddUpdate(VariableParameter& variable) {
    Region& entry = lowering_.entry();
    const bool is_written = entry.HasWritten(*variable.resource);
    if (is_written && variable.is_readonly)
      return InvalidArgument("it is read-only, but is written");
    writes_exposed_variables_ |= is_written;
    const bool returns_all =
        lowering_.options().exposed_variables == ExposedVariables::kAll;
    if (!is_written && (!returns_all || variable.is_readonly))
      return absl::OkStatus();
    const int64_t result = std::ssize(results_);
    variable.listed.result = result;
    HLOPIPE_RETURN_IF_ERROR(AddResult({}, entry.Read(*variable.resource)));
    // An assignment may change the shape.
    if (results_.back().shape() ==
        std::get<XlaOp>(variable.resource->initial).shape())
      aliases_.push_back({{result}, variable.listed.parameter});
    return absl::OkStatus();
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
  // These two have the same variables.
  std::vector<VariableParameter> variables_;
  std::vector<VariablePlan::Variable> exposed_;
  bool writes_exposed_variables_ = false;
  std::vector<InputOutputAlias> aliases_;
  absl::flat_hash_set<int> variable_positions_;
  std::vector<XlaOp> results_;
};

// What one attempt tells the caller. Only the last attempt is heard.
class Reports {
 public:
  explicit Reports(const LowerOptions& options)
      : options_(options),
        audit_(options.audit != nullptr && options.audit->keeps_events()) {}

  void Divert(LowerOptions& attempt) {
    attempt.audit = &audit_;
    attempt.warn = [this](std::string_view message) {
      warnings_.emplace_back(message);
    };
  }

  void Deliver() const {
    for (const AuditEvent& event : audit_.events())
      options_.audit->Record(event);
    if (options_.warn != nullptr) absl::c_for_each(warnings_, options_.warn);
  }

 private:
  const LowerOptions& options_;
  Audit audit_;
  std::vector<std::string> warnings_;
};

absl::StatusOr<LoweredGraph> LowerUntilPlanStands(
    const tf::GraphDef& graph, const NodeIndex& nodes,
    const FunctionLibrary& functions, const tf::Config& config,
    const LowerOptions& options) {
  VariablePlan plan(graph, nodes, options);
  LowerOptions attempt = options;
  attempt.variable_value = [&](std::string_view node) {
    return plan.StoredValue(node);
  };
  absl::Status without_values;
  for (int i = 0; i < kMaxAttempts; ++i) {
    Reports reports(options);
    reports.Divert(attempt);
    EntryLowering entry(graph, nodes, functions, attempt);
    absl::StatusOr<LoweredGraph> lowered = entry.Lower(config, plan);
    if (!plan.assumes_values()) without_values = lowered.status();
    if (plan.Revise(entry.lowering(), lowered.ok())) continue;
    reports.Deliver();
    HLOPIPE_RETURN_IF_ERROR(lowered.status());
    // Initializers may stand in for a checkpoint in training, but a model that
    // only reads its variables needs the trained ones.
    if (plan.assumes_values() && !entry.writes_exposed_variables())
      return without_values;
    HLOPIPE_ASSIGN_OR_RETURN(auto values, plan.StartValues(entry.exposed()));
    for (size_t k = 0; k < values.size(); ++k)
      lowered->variables[k].value = std::move(values[k]);
    return lowered;
  }
  return ResourceExhausted("more than ", kMaxAttempts,
                           " variables in a row decide whether the next is "
                           "written; add --variables=all");
}

// What `use` makes of the graph's nodes and functions.
template <typename T>
absl::StatusOr<T> WithGraph(const tf::GraphDef& graph,
                            const LowerOptions& options,
                            absl::FunctionRef<absl::StatusOr<T>(
                                const NodeIndex&, const FunctionLibrary&)>
                                use) {
  HLOPIPE_RETURN_IF_ERROR(CheckVersions(graph));
  FunctionLibrary functions(options.ops != nullptr ? options.ops
                                                   : &BuiltinOps());
  HLOPIPE_RETURN_IF_ERROR(functions.AddLibrary(graph.library()));
  HLOPIPE_ASSIGN_OR_RETURN(const auto nodes, NodeIndex::Make(graph.node()));
  return use(nodes, functions);
}

}  // namespace
}  // namespace internal

absl::StatusOr<LoweredGraph> LowerGraph(const tf::GraphDef& graph,
                                        const tf::Config& config,
                                        const LowerOptions& options) {
  return internal::LowerAfterCut(
      graph, config, options,
      [](const auto& graph, const auto& config, const auto& options) {
        return internal::WithGraph<LoweredGraph>(
            graph, options, [&](const auto& nodes, const auto& functions) {
              return internal::LowerUntilPlanStands(graph, nodes, functions,
                                                    config, options);
            });
      });
}

absl::StatusOr<VariableValues> RunInitializers(
    const tf::GraphDef& graph, absl::Span<const std::string_view> targets,
    const LowerOptions& options) {
  return internal::WithGraph<VariableValues>(
      graph, options, [&](const auto& nodes, const auto& functions) {
        return internal::EntryLowering(graph, nodes, functions, options)
            .Initialize(targets);
      });
}

}  // namespace hlopipe
