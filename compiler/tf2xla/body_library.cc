#include "compiler/tf2xla/body_library.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/proto_io.h"
#include "compiler/tf2xla/schedule.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/proto/sharding.h"

namespace hlopipe::internal {
namespace {

constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"Assert", Role::kIgnored},
    {"Enter", Role::kEnter},
    {"Exit", Role::kExit},
    {"Identity", Role::kIdentity},
    {"IdentityN", Role::kIdentity},
    {"LoopCond", Role::kLoopCond},
    {"Merge", Role::kMerge},
    {"NextIteration", Role::kNextIteration},
    {"PartitionedCall", Role::kCall},
    {"PrintV2", Role::kIgnored},
    {"RefEnter", Role::kEnter},
    {"RefExit", Role::kExit},
    {"RefMerge", Role::kMerge},
    {"RefNextIteration", Role::kNextIteration},
    {"RefSwitch", Role::kSwitch},
    {"StatefulPartitionedCall", Role::kCall},
    {"StatelessWhile", Role::kWhile},
    {"Switch", Role::kSwitch},
    {"While", Role::kWhile},
    {"XlaWhile", Role::kWhile},
    {"_SwitchN", Role::kSwitch},
    {"_While", Role::kWhile},
};

constexpr std::string_view kShardingAttr = "_XlaSharding";

// As in TensorFlow, that of an XlaSharding op's signature comes first.
std::string_view ShardingAttrOf(const tf::NodeDef& node) {
  constexpr std::string_view kOwn = "sharding";
  const tf::AttrValue* own =
      node.op() == "XlaSharding" ? AttrSlice(node).Find(kOwn) : nullptr;
  return own != nullptr && !own->s().empty() ? kOwn : kShardingAttr;
}

// The depth is bounded by that of a parsed proto.
void Substitute(const AttrSlice& values, AttrValueMap& attrs) {
  for (auto& [name, value] : attrs) {
    if (value.has_placeholder()) {
      if (const tf::AttrValue* given = values.Find(value.placeholder()))
        value = *given;
    } else if (value.has_func()) {
      Substitute(values, *value.mutable_func()->mutable_attr());
    } else if (value.has_list()) {
      for (tf::NameAttrList& func : *value.mutable_list()->mutable_func())
        Substitute(values, *func.mutable_attr());
    }
  }
}

absl::Status CheckAttrs(const tf::NodeDef& node, const tf::OpDef& op) {
  HLOPIPE_RETURN_IF_ERROR(ValidateAttrsAreDeclared(node, op));
  for (const tf::OpDef::AttrDef& attr : op.attr()) {
    HLOPIPE_RETURN_IF_ERROR(ValidateNodeAttr(node, attr));
  }
  return absl::OkStatus();
}

absl::Status ReadSharding(Context& context, std::string_view bytes,
                          BodyNode& node) {
  xla::OpSharding proto;
  if (!proto.ParseFromString(bytes))
    return InvalidArgument("not a serialized OpSharding");
  HLOPIPE_ASSIGN_OR_RETURN(node.sharding, ShardingFromProto(context, proto));
  if (proto.type() != xla::OpSharding::TUPLE) return absl::OkStatus();
  // The tuples among the node's instructions need not hold its outputs.
  node.sharding = {};
  for (const xla::OpSharding& element : proto.tuple_shardings()) {
    HLOPIPE_ASSIGN_OR_RETURN(node.output_shardings.emplace_back(),
                             ShardingFromProto(context, element));
  }
  return absl::OkStatus();
}

absl::Status CheckType(std::string_view what, int number, tf::DataType expected,
                       tf::DataType actual) {
  if (TypesCompatible(expected, actual)) return absl::OkStatus();
  return InvalidArgument(what, " ", number, " is of type ",
                         DataTypeString(actual), ", not ",
                         DataTypeString(expected));
}

}  // namespace

// Collects the nodes of one body, from its results backwards.
class BodyLibrary::Reader {
 public:
  using Endpoints = absl::InlinedVector<Endpoint, 3>;

  // `function` is empty for the graph itself.
  Reader(BodyLibrary& library, const NodeIndex& defs, std::string_view function,
         DataTypeVector argument_types, Body& body)
      : library_(library),
        defs_(defs),
        function_(function),
        body_(body),
        node_at_(defs.size(), kUnseen) {
    body.function = function;
    body.num_values = argument_types.size();
    body.nodes.push_back({.output_types = std::move(argument_types)});
  }

  absl::Status AddFeed(TensorId id, int argument) {
    HLOPIPE_ASSIGN_OR_RETURN(const int position, defs_.LookUp(id.node));
    if (fed_[position].emplace(id.index, argument).second)
      return absl::OkStatus();
    return InvalidArgument("'", id.ToString(), "' is fed twice");
  }
  void SetArguments(NameRangeMap ranges) { arguments_ = std::move(ranges); }

  // TensorFlow moves the attributes of a placeholder to the argument that it
  // becomes. If they matter here, a node that passes the argument on gets them.
  // This must come before any other node is needed.
  absl::Status AnnotateArgument(const std::string& name,
                                const AttrValueMap& attrs) {
    if (!attrs.contains(kShardingAttr) &&
        !attrs.contains(kXlaFrontendAttributesAttrName))
      return absl::OkStatus();
    const OpInfo identity = library_.LookUp("IdentityN");
    if (!identity.is_supported()) return absl::OkStatus();
    tf::NodeDef& def = library_.argument_defs_.emplace_back();
    def.set_name(name);
    def.set_op("_Arg");
    *def.mutable_attr() = attrs;
    BodyNode node = {.def = &def,
                     .op = identity.op,
                     .kernel = identity.kernel,
                     .role = identity.role,
                     .first_value = body_.num_values};
    const auto [begin, end] = arguments_.at(name);
    for (int i = begin; i < end; ++i) {
      node.inputs.push_back({Body::kArguments, i});
      node.input_types.push_back(body_.TypeOf(node.inputs.back()));
    }
    node.output_types = node.input_types;
    HLOPIPE_RETURN_IF_ERROR(
        WithNodeContext(library_.ReadAnnotations(node), def));
    body_.num_values += node.output_types.size();
    node_of_argument_.emplace(def.name(), body_.nodes.size());
    body_.nodes.push_back(std::move(node));
    first_unconnected_ = body_.nodes.size();
    return absl::OkStatus();
  }

  // The number that the node has in the body.
  absl::StatusOr<int> Need(int position) {
    if (node_at_[position] != kUnseen) return node_at_[position];
    const tf::NodeDef& def = defs_[position];
    BodyNode node = {.def = &def, .first_value = body_.num_values};
    HLOPIPE_RETURN_IF_ERROR(WithNodeContext(Describe(node), def));
    body_.num_values += node.output_types.size();
    body_.nodes.push_back(std::move(node));
    return node_at_[position] = body_.nodes.size() - 1;
  }

  absl::Status Fetch(TensorId id) {
    HLOPIPE_ASSIGN_OR_RETURN(const int position, defs_.LookUp(id.node));
    if (id.is_control()) return Need(position).status();
    if (id.index == 0 && !fed_.contains(position)) {
      HLOPIPE_ASSIGN_OR_RETURN(const int node, Need(position));
      if (body_.nodes[node].output_types.empty()) return absl::OkStatus();
    }
    HLOPIPE_ASSIGN_OR_RETURN(body_.results.emplace_back(),
                             ResolveInGraph(position, id.index));
    return absl::OkStatus();
  }

  // Appends the tensors of a name in a function, which may be several.
  absl::Status ResolveInFunction(std::string_view name, Endpoints& tensors) {
    const FunctionTensorId id = ParseFunctionTensorName(name);
    int node = Body::kArguments;
    std::pair<int, int> range;
    if (const auto argument = arguments_.find(id.node);
        argument != arguments_.end() && id.output.empty()) {
      range = argument->second;
      if (const auto own = node_of_argument_.find(id.node);
          own != node_of_argument_.end()) {
        node = own->second;
        range = {0, body_.nodes[node].output_types.size()};
      }
    } else {
      HLOPIPE_ASSIGN_OR_RETURN(const int position, defs_.LookUp(id.node));
      HLOPIPE_ASSIGN_OR_RETURN(node, Need(position));
      if (body_.nodes[node].op == nullptr) return absl::OkStatus();
      HLOPIPE_ASSIGN_OR_RETURN(range, OutputRange(node, id.output));
    }
    if (id.index) {
      if (*id.index >= range.second - range.first)
        return InvalidArgument("there is no tensor '", name, "'");
      range = {range.first + *id.index, range.first + *id.index + 1};
    }
    HLOPIPE_RETURN_IF_ERROR(library_.budget_.Spend(range.second - range.first));
    for (int i = range.first; i < range.second; ++i)
      tensors.push_back({node, i});
    return absl::OkStatus();
  }

  // Adds all that the nodes so far need, and schedules them.
  absl::Status Finish() {
    for (int node = first_unconnected_; node < body_.nodes.size(); ++node) {
      const tf::NodeDef& def = *body_.nodes[node].def;
      HLOPIPE_RETURN_IF_ERROR(WithNodeContext(Connect(node), def));
    }
    return is_lowerable() ? Schedule(body_) : absl::OkStatus();
  }

  // If not, reading goes on only to find the other unsupported ops.
  bool is_lowerable() const { return library_.unsupported_.empty(); }

 private:
  static constexpr int kUnseen = -1;

  absl::Status Describe(BodyNode& node) {
    const tf::NodeDef& def = *node.def;
    const OpInfo info = library_.LookUp(def.op());
    if (!info.is_supported()) {
      UnsupportedOp& op = library_.unsupported_[def.op()];
      if (op.count++ == 0) op = {def.name(), std::string(function_), 1};
      return absl::OkStatus();
    }
    node.op = info.op;
    node.kernel = info.kernel;
    node.role = info.role;
    HLOPIPE_RETURN_IF_ERROR(CheckAttrs(def, *node.op));
    HLOPIPE_RETURN_IF_ERROR(InOutTypesForNode(def, *node.op, &node.input_types,
                                              &node.output_types));
    HLOPIPE_RETURN_IF_ERROR(library_.budget_.Spend(1 + node.input_types.size() +
                                                   node.output_types.size()));
    HLOPIPE_RETURN_IF_ERROR(library_.ReadAnnotations(node));
    return ReadCallees(node);
  }

  absl::Status ReadCallees(BodyNode& node) {
    if (node.kernel == nullptr) {
      HLOPIPE_ASSIGN_OR_RETURN(
          node.callee, library_.Function(node.def->op(), node.def->attr()));
      return absl::OkStatus();
    }
    for (const tf::OpDef::AttrDef& attr : node.op->attr()) {
      if (attr.type() != "func" && attr.type() != "list(func)") continue;
      const tf::AttrValue* value = AttrSlice(*node.def).Find(attr.name());
      if (value == nullptr) continue;
      for (const tf::NameAttrList& func : value->list().func()) {
        HLOPIPE_RETURN_IF_ERROR(
            library_.Function(func.name(), func.attr()).status());
      }
      if (!value->has_func()) continue;
      HLOPIPE_ASSIGN_OR_RETURN(
          const Body* callee,
          library_.Function(value->func().name(), value->func().attr()));
      if (attr.name() != "cond") node.callee = callee;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::pair<int, int>> OutputRange(int id,
                                                  std::string_view output) {
    const BodyNode& node = body_.nodes[id];
    if (node.op->output_arg_size() == 1 &&
        node.op->output_arg(0).name() == output)
      return std::pair<int, int>(0, node.output_types.size());
    const auto [ranges, is_new] = output_ranges_.try_emplace(id);
    if (is_new) {
      HLOPIPE_RETURN_IF_ERROR(
          NameRangesForNode(*node.def, *node.op, nullptr, &ranges->second));
    }
    const auto range = ranges->second.find(output);
    if (range != ranges->second.end()) return range->second;
    return InvalidArgument("node '", node.def->name(), "' has no output '",
                           output, "'");
  }

  absl::StatusOr<Endpoint> ResolveInGraph(int position, int index) {
    if (const auto fed = fed_.find(position); fed != fed_.end()) {
      if (const auto feed = fed->second.find(index); feed != fed->second.end())
        return Endpoint{Body::kArguments, feed->second};
    }
    HLOPIPE_ASSIGN_OR_RETURN(const int id, Need(position));
    const BodyNode& node = body_.nodes[id];
    if (node.op == nullptr || (index >= 0 && index < node.output_types.size()))
      return Endpoint{id, index};
    return InvalidArgument("node '", node.def->name(), "' has no output ",
                           index, "; it has ", node.output_types.size());
  }

  absl::Status AddInput(std::string_view name, Endpoints& inputs) {
    if (!function_.empty()) return ResolveInFunction(name, inputs);
    const TensorId id = ParseTensorName(name);
    HLOPIPE_ASSIGN_OR_RETURN(const int position, defs_.LookUp(id.node));
    HLOPIPE_ASSIGN_OR_RETURN(inputs.emplace_back(),
                             ResolveInGraph(position, id.index));
    return absl::OkStatus();
  }

  absl::Status AddControl(std::string_view name, int user) {
    if (arguments_.contains(name)) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const int position, defs_.LookUp(name));
    if (fed_.contains(position)) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const int source, Need(position));
    body_.nodes[user].controls.push_back(source);
    return absl::OkStatus();
  }

  absl::Status Connect(int id) {
    const bool ignores_inputs = body_.nodes[id].role == Role::kIgnored;
    Endpoints inputs;
    for (const std::string_view name : body_.nodes[id].def->input()) {
      if (IsControlInput(name)) {
        HLOPIPE_RETURN_IF_ERROR(AddControl(name.substr(1), id));
      } else if (!ignores_inputs) {
        HLOPIPE_RETURN_IF_ERROR(AddInput(name, inputs));
      }
    }
    if (ignores_inputs || !is_lowerable()) return absl::OkStatus();
    BodyNode& node = body_.nodes[id];
    if (inputs.size() != node.input_types.size()) {
      return InvalidArgument("expected ", node.input_types.size(),
                             " inputs, but got ", inputs.size());
    }
    for (int i = 0; i < inputs.size(); ++i) {
      HLOPIPE_RETURN_IF_ERROR(
          CheckType("input", i, node.input_types[i], body_.TypeOf(inputs[i])));
    }
    node.inputs = std::move(inputs);
    return absl::OkStatus();
  }

  BodyLibrary& library_;
  const NodeIndex& defs_;
  const std::string_view function_;
  Body& body_;
  std::vector<int> node_at_;  // By position in `defs_`.
  // By position and output, the argument that takes its place.
  absl::flat_hash_map<int, absl::flat_hash_map<int, int>> fed_;
  NameRangeMap arguments_;
  absl::flat_hash_map<std::string_view, int> node_of_argument_;
  int first_unconnected_ = Body::kArguments + 1;
  absl::flat_hash_map<int, NameRangeMap> output_ranges_;
};

BodyLibrary::OpInfo BodyLibrary::LookUp(std::string_view op) {
  const auto [entry, is_new] = ops_.try_emplace(op);
  OpInfo& info = entry->second;
  if (!is_new) return info;
  info.op = functions_.Find(op);
  if (functions_.FindFunction(op) != nullptr) {
    info.role = Role::kCall;
    return info;
  }
  info.kernel = kernels_.Find(op);
  for (const auto& [name, role] : kRoles) {
    if (name == op && info.kernel != nullptr &&
        info.kernel->for_arrays == nullptr)
      info.role = role;
  }
  return info;
}

absl::Status BodyLibrary::ReadAnnotations(BodyNode& node) {
  const AttrSlice attrs(*node.def);
  if (const std::string_view name = ShardingAttrOf(*node.def);
      HasNodeAttr(attrs, name)) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto sharding,
                             GetAttr<std::string_view>(attrs, name));
    HLOPIPE_RETURN_IF_ERROR(
        attrs.AttrError(name, ReadSharding(context_, sharding, node)));
  }
  const tf::AttrValue* bytes = attrs.Find(kXlaFrontendAttributesAttrName);
  if (bytes == nullptr) return absl::OkStatus();
  if (const auto known = hints_.find(bytes->s());
      known != hints_.end() && bytes->has_s()) {
    node.attributes = known->second;
    return absl::OkStatus();
  }
  HLOPIPE_ASSIGN_OR_RETURN(const auto hints,
                           GetFrontendAttributesFromNodeDef(attrs));
  const std::vector<AttributeSet::Entry> entries(hints->map().begin(),
                                                 hints->map().end());
  node.attributes = hints_[bytes->s()] = AttributeSet::Get(context_, entries);
  return absl::OkStatus();
}

absl::Status BodyLibrary::UnsupportedOpsError() const {
  const std::vector<std::string_view> known = kernels_.Ops();
  std::string message = absl::StrCat(
      takes_feeds_ ? "the fetches need " : "it needs ", unsupported_.size(),
      unsupported_.size() == 1 ? " op" : " ops", " that cannot be lowered:");
  for (const auto& [name, op] : unsupported_) {
    absl::StrAppend(&message, "\n  ", name, ": node '", op.node, "'");
    if (!op.function.empty())
      absl::StrAppend(&message, " of function '", op.function, "'");
    if (op.count > 1) absl::StrAppend(&message, " and ", op.count - 1, " more");
    if (functions_.Find(name) == nullptr)
      absl::StrAppend(&message, DidYouMean(name, known));
  }
  return Unimplemented(message);
}

absl::StatusOr<const Body*> BodyLibrary::ReadGraph(
    const NodeIndex& nodes, absl::Span<const Feed> feeds,
    absl::Span<const TensorId> fetches, std::vector<int>& with_result) {
  DataTypeVector types;
  for (const Feed& feed : feeds) types.push_back(feed.type);
  Reader reader(*this, nodes, "", std::move(types), graph_);
  for (int i = 0; i < feeds.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(reader.AddFeed(feeds[i].id, i));
  for (int i = 0; i < fetches.size(); ++i) {
    const TensorId fetch = fetches[i];
    if (absl::Status status = reader.Fetch(fetch); !status.ok())
      return WithContext(status,
                         absl::StrCat("fetch '", fetch.ToString(), "'"));
    if (graph_.results.size() > with_result.size()) with_result.push_back(i);
  }
  HLOPIPE_RETURN_IF_ERROR(reader.Finish());
  if (!reader.is_lowerable()) return UnsupportedOpsError();
  return &graph_;
}

absl::Status BodyLibrary::ReadFunction(const tf::FunctionDef& function,
                                       const tf::NodeDef& call, Body& body) {
  const tf::OpDef& signature = function.signature();
  DataTypeVector argument_types;
  DataTypeVector result_types;
  NameRangeMap arguments;
  HLOPIPE_RETURN_IF_ERROR(
      InOutTypesForNode(call, signature, &argument_types, &result_types));
  HLOPIPE_RETURN_IF_ERROR(
      budget_.Spend(function.node_def_size() + argument_types.size()));
  HLOPIPE_RETURN_IF_ERROR(
      NameRangesForNode(call, signature, &arguments, nullptr));
  HLOPIPE_ASSIGN_OR_RETURN(const NodeIndex defs,
                           NodeIndex::Make(function.node_def()));
  Reader reader(*this, defs, signature.name(), std::move(argument_types), body);
  reader.SetArguments(std::move(arguments));
  for (int i = 0; i < signature.input_arg_size(); ++i) {
    const auto attrs = function.arg_attr().find(i);
    if (attrs == function.arg_attr().end()) continue;
    HLOPIPE_RETURN_IF_ERROR(reader.AnnotateArgument(
        signature.input_arg(i).name(), attrs->second.attr()));
  }

  // As in TensorFlow, what has state runs even if no result needs it.
  for (int i = 0; i < defs.size(); ++i) {
    const tf::OpDef* op = LookUp(defs[i].op()).op;
    if (op != nullptr && op->is_stateful())
      HLOPIPE_RETURN_IF_ERROR(reader.Need(i).status());
  }
  for (const std::string& output : signature.control_output()) {
    const auto node = function.control_ret().find(output);
    if (node == function.control_ret().end()) continue;
    HLOPIPE_ASSIGN_OR_RETURN(const int position, defs.LookUp(node->second));
    HLOPIPE_RETURN_IF_ERROR(reader.Need(position).status());
  }
  Reader::Endpoints results;
  for (const tf::OpDef::ArgDef& output : signature.output_arg()) {
    const auto tensor = function.ret().find(output.name());
    if (tensor == function.ret().end())
      return InvalidArgument("the result '", output.name(), "' is missing");
    HLOPIPE_RETURN_IF_ERROR(reader.ResolveInFunction(tensor->second, results));
  }
  body.results.assign(results.begin(), results.end());
  HLOPIPE_RETURN_IF_ERROR(reader.Finish());
  if (!reader.is_lowerable()) return absl::OkStatus();
  for (BodyNode& node : body.nodes) node.is_of_graph = signature.attr().empty();
  if (results.size() != result_types.size()) {
    return InvalidArgument("expected ", result_types.size(),
                           " results, but got ", results.size());
  }
  for (int i = 0; i < results.size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckType("result", i, result_types[i], body.TypeOf(results[i])));
  }
  return absl::OkStatus();
}

absl::StatusOr<const Body*> BodyLibrary::Function(std::string_view name,
                                                  const AttrValueMap& attrs) {
  HLOPIPE_ASSIGN_OR_RETURN(const tf::FunctionDef* function,
                           functions_.LookUpFunction(name));
  if (name.empty()) return InvalidArgument("a function has no name");
  const tf::OpDef& signature = function->signature();
  tf::NodeDef call;
  call.set_name(name);
  call.set_op(name);
  for (const tf::OpDef::AttrDef& attr : signature.attr()) {
    if (const auto value = attrs.find(attr.name()); value != attrs.end())
      AddNodeAttr(attr.name(), value->second, &call);
  }
  const auto [entry, is_new] =
      bodies_.try_emplace(SerializeDeterministically(call));
  std::unique_ptr<Body>& known = entry->second;
  if (known != nullptr) return known.get();
  if (!is_new) return InvalidArgument("function '", name, "' is recursive");
  if (depth_ == kMaxNesting)
    return ResourceExhausted("calls are more than ", kMaxNesting, " deep");

  if (!signature.attr().empty()) {
    tf::FunctionDef& instance = instances_.emplace_back(*function);
    for (tf::NodeDef& node : *instance.mutable_node_def())
      Substitute(AttrSlice(call, signature), *node.mutable_attr());
    function = &instance;
    HLOPIPE_RETURN_IF_ERROR(budget_.Spend(instance.ByteSizeLong() / 64));
  }
  auto body = std::make_unique<Body>();
  ++depth_;
  const absl::Status status = ReadFunction(*function, call, *body);
  --depth_;
  if (!status.ok())
    return WithContext(status, absl::StrCat("function '", name, "'"));
  known = std::move(body);
  return known.get();
}

}  // namespace hlopipe::internal
