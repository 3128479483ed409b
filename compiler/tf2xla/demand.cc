#include "compiler/tf2xla/demand.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"

namespace hlopipe::internal {
namespace {

// Each call is walked anew, so a small graph can ask for any number of steps.
constexpr int64_t kMaxSteps = int64_t{1} << 23;

// TensorFlow says that these have state, though they change none.
constexpr std::string_view kReadingOps[] = {
    "LookupTableFindV2", "LookupTableSizeV2", "ReadVariableOp",
    "ResourceGather", "ResourceGatherNd"};
// The lowering does not look at what these are given.
constexpr std::string_view kIgnoringOps[] = {"Assert", "PrintV2"};
// These take strings and give numbers, but not from the strings.
constexpr std::string_view kPassingOps[] = {"IdentityN", "Merge", "Print"};

bool IsPartitionedCall(const tf::NodeDef& node) {
  return node.op() == "PartitionedCall" ||
         node.op() == "StatefulPartitionedCall";
}

tf::DataType TypeAt(const DataTypeVector& types, int i) {
  return i >= 0 && i < types.size() ? BaseType(types[i]) : tf::DT_INVALID;
}

// TensorFlow's way to hash an integer, which has kernels.
bool HashesDigits(const tf::NodeDef& node, const NodeIndex& neighbours) {
  if (node.op() != "StringToHashBucketFast" || node.input().empty())
    return false;
  const std::optional<int> source =
      neighbours.Find(ParseFunctionTensorName(node.input(0)).node);
  if (!source || neighbours[*source].op() != "AsString") return false;
  const AttrSlice attrs(neighbours[*source]);
  return IsInteger(ToElementType(
             GetAttr<tf::DataType>(attrs, "T").value_or(tf::DT_INVALID))) &&
         GetAttr<int64_t>(attrs, "width").value_or(-1) < 0 &&
         GetAttr<std::string_view>(attrs, "fill").value_or("").empty();
}

}  // namespace

bool IsNumeric(tf::DataType type) { return IsArrayType(ToElementType(type)); }

Demand::Demand(const NodeIndex& nodes, const FunctionLibrary& functions,
               const KernelRegistry& kernels)
    : functions_(functions), kernels_(kernels) {
  sites_.push_back({.nodes = &nodes});
}

const Demand::Signature& Demand::SignatureOf(const tf::NodeDef& node) {
  const auto [entry, is_new] = signatures_.try_emplace(&node);
  Signature& signature = entry->second;
  const tf::OpDef* op = is_new ? functions_.Find(node.op()) : nullptr;
  if (op == nullptr) return signature;
  if (InOutTypesForNode(node, *op, &signature.inputs, &signature.outputs)
          .ok() &&
      NameRangesForNode(node, *op, nullptr, &signature.output_ranges).ok())
    signature.op = op;
  steps_ += signature.inputs.size() + signature.outputs.size();
  return signature;
}

Demand::Function& Demand::Index(const tf::FunctionDef& function) {
  const auto [entry, is_new] = indices_.try_emplace(&function);
  Function& index = entry->second;
  if (!is_new) return index;
  if (auto nodes = NodeIndex::Make(function.node_def()); nodes.ok())
    index.nodes = *std::move(nodes);
  for (int i = 0; i < function.signature().input_arg_size(); ++i)
    index.arguments[function.signature().input_arg(i).name()] = i;
  const auto note = [&](std::string_view input) {
    const FunctionTensorId id = ParseFunctionTensorName(input);
    if (!id.output.empty())
      index.references[id.node].emplace(id.output, id.index.value_or(0));
  };
  for (const tf::NodeDef& node : function.node_def())
    absl::c_for_each(node.input(), note);
  for (const auto& [result, input] : function.ret()) note(input);
  return index;
}

// In a function with attributes, an argument may stand for several tensors.
const tf::FunctionDef* Demand::CalleeOf(const tf::NodeDef& node) {
  const tf::AttrValue* named =
      IsPartitionedCall(node) ? AttrSlice(node).Find("f") : nullptr;
  const tf::FunctionDef* callee = functions_.FindFunction(
      named != nullptr ? named->func().name() : node.op());
  return callee != nullptr && callee->signature().attr().empty() &&
                 Index(*callee).nodes
             ? callee
             : nullptr;
}

std::optional<Demand::Tensor> Demand::Resolve(Site& site,
                                              std::string_view input) {
  if (site.function == nullptr || IsControlInput(input)) {
    const TensorId id = ParseTensorName(input);
    const std::optional<int> node = site.nodes->Find(id.node);
    if (!node) return std::nullopt;
    return Tensor{&site, *node, id.index};
  }
  const FunctionTensorId id = ParseFunctionTensorName(input);
  Function& function = Index(*site.function);
  if (id.output.empty()) {
    const auto argument = function.arguments.find(id.node);
    if (argument == function.arguments.end()) return std::nullopt;
    return Tensor{&site, Tensor::kArgument, argument->second};
  }
  const std::optional<int> node = site.nodes->Find(id.node);
  if (!node) return std::nullopt;
  const int index = id.index.value_or(0);
  const NameRangeMap& ranges = SignatureOf((*site.nodes)[*node]).output_ranges;
  if (const auto range = ranges.find(id.output); range != ranges.end()) {
    const auto [begin, end] = range->second;
    if (index >= end - begin) return std::nullopt;
    return Tensor{&site, *node, begin + index};
  }
  // The order of an unknown op's outputs is not known, so the used ones are
  // counted by name.
  const auto& used = function.references[id.node];
  if (used.empty() || used.begin()->first == used.rbegin()->first)
    return Tensor{&site, *node, index};
  return Tensor{&site, *node,
                static_cast<int>(used.find({id.output, index}) - used.begin())};
}

std::optional<Demand::Tensor> Demand::Source(const Tensor& node, int i) {
  Tensor user = node;
  for (int step = 0; step < 4 * kMaxNesting; ++step) {
    if (i >= user.def().input_size()) break;
    const std::optional<Tensor> source =
        Resolve(*user.site, user.def().input(i));
    if (!source || source->index < 0) break;
    if (source->node == Tensor::kArgument) {
      user = {user.site->caller, user.site->call};
      i = source->index;
    } else if (source->def().op() == "Identity") {
      user = *source;
      i = 0;
    } else {
      return source;
    }
  }
  return std::nullopt;
}

tf::DataType Demand::TypeOf(const Tensor& tensor) {
  return TypeAt(SignatureOf(tensor.def()).outputs, tensor.index);
}

bool Demand::BlocksAlone(const tf::NodeDef& node, const NodeIndex& neighbours,
                         int depth) {
  std::vector<std::string_view> callees = FunctionsInAttrs(node);
  if (functions_.FindFunction(node.op()) != nullptr) {
    callees = {node.op()};
  } else if (kernels_.Find(node.op()) == nullptr) {
    return true;
  }
  if (callees.empty()) {
    const Signature& signature = SignatureOf(node);
    return absl::c_linear_search(signature.inputs, tf::DT_STRING) &&
           absl::c_any_of(signature.outputs, IsNumeric) &&
           !absl::c_linear_search(kPassingOps, node.op()) &&
           !HashesDigits(node, neighbours);
  }
  return absl::c_any_of(callees, [&](std::string_view name) {
    const tf::FunctionDef* callee = functions_.FindFunction(name);
    if (callee == nullptr || depth == kMaxNesting) return false;
    Function& index = Index(*callee);
    if (!index.blocks) {
      index.blocks = false;  // For a function that calls itself.
      index.blocks =
          index.nodes &&
          absl::c_any_of(callee->node_def(), [&](const tf::NodeDef& inner) {
            return BlocksAlone(inner, *index.nodes, depth + 1);
          });
    }
    return *index.blocks;
  });
}

bool Demand::Blocks(const Tensor& node) {
  if (CalleeOf(node.def()) != nullptr) return false;
  if (BlocksAlone(node.def(), *node.site->nodes, 0)) return true;
  const DataTypeVector& inputs = SignatureOf(node.def()).inputs;
  for (int i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != tf::DT_RESOURCE && inputs[i] != tf::DT_VARIANT) continue;
    const std::optional<Tensor> source = Source(node, i);
    if (!source || CalleeOf(source->def()) != nullptr) continue;
    const tf::AttrValue* keys = AttrSlice(source->def()).Find("key_dtype");
    if (BlocksAlone(source->def(), *source->site->nodes, 0) ||
        (keys != nullptr && keys->type() == tf::DT_STRING &&
         node.def().op() == "LookupTableSizeV2"))
      return true;
  }
  return false;
}

// A node without state may still decide, by a control edge, whether a branch of
// TF1 runs. So it counts as having an effect, unless it could not be lowered.
bool Demand::HasEffect(const Tensor& node) {
  if (absl::c_linear_search(kReadingOps, node.def().op())) return false;
  const tf::OpDef* op = SignatureOf(node.def()).op;
  return op == nullptr || op->is_stateful() || !Blocks(node);
}

void Demand::Follow(Site& site, std::string_view input, tf::DataType type,
                    const std::optional<Tensor>& user) {
  ++steps_;
  if (const std::optional<Tensor> tensor = Resolve(site, input))
    pending_.push_back({*tensor, type, user});
}

void Demand::WaitFor(const Tensor& node) {
  if (!node.site->waited_for.insert(node.node).second) return;
  for (const std::string& input : node.def().input()) {
    if (IsControlInput(input)) Follow(*node.site, input, tf::DT_INVALID, node);
  }
}

Demand::Site* Demand::Need(const Tensor& node,
                           const std::optional<Tensor>& user) {
  Site& site = *node.site;
  if (!site.needed.insert(node.node).second) {
    const auto callee = site.callees.find(node.node);
    return callee != site.callees.end() ? callee->second : nullptr;
  }
  const tf::NodeDef& def = node.def();
  const tf::FunctionDef* callee =
      site.depth < kMaxNesting ? CalleeOf(def) : nullptr;
  const bool takes_all =
      callee == nullptr && !absl::c_linear_search(kIgnoringOps, def.op());
  for (int i = 0; i < def.input_size(); ++i) {
    if (!takes_all && !IsControlInput(def.input(i))) continue;
    Follow(site, def.input(i), TypeAt(SignatureOf(def).inputs, i),
           def.op() == "Identity" ? user : node);
  }
  if (callee == nullptr) return nullptr;

  Site& inner =
      sites_.emplace_back(Site{.nodes = &*Index(*callee).nodes,
                               .function = callee,
                               .caller = &site,
                               .call = node.node,
                               .prefix = absl::StrCat(node.NodeName(), "/"),
                               .depth = site.depth + 1});
  steps_ += inner.nodes->size() + inner.prefix.size() / 16;
  // As for the lowering, what has state runs even if no result needs it.
  for (int i = 0; i < inner.nodes->size(); ++i) {
    const tf::OpDef* op = SignatureOf((*inner.nodes)[i]).op;
    if (op != nullptr && op->is_stateful())
      pending_.push_back({{&inner, i, kControlSlot}, tf::DT_INVALID, node});
  }
  for (const std::string& output : callee->signature().control_output()) {
    const auto name = callee->control_ret().find(output);
    if (name != callee->control_ret().end())
      Follow(inner, absl::StrCat("^", name->second), tf::DT_INVALID, node);
  }
  return site.callees[node.node] = &inner;
}

void Demand::Visit(const Use& use, Stop stop) {
  const auto& [tensor, type, user] = use;
  Site& site = *tensor.site;
  if (tensor.node == Tensor::kArgument) {
    const tf::NodeDef& call = (*site.caller->nodes)[site.call];
    if (site.needed_arguments.insert(tensor.index).second &&
        tensor.index < call.input_size()) {
      Follow(*site.caller, call.input(tensor.index),
             site.function->signature().input_arg(tensor.index).type(), user);
    }
    return;
  }
  const bool is_control = tensor.index == kControlSlot;
  if (stop(tensor, type, user ? &*user : nullptr) ||
      (is_control && user && !HasEffect(tensor))) {
    if (is_control) WaitFor(tensor);
    return;
  }
  Site* inner = Need(tensor, user);
  if (inner == nullptr || is_control) return;
  const auto& results = inner->function->signature().output_arg();
  if (tensor.index >= results.size() ||
      !inner->needed_results.insert(tensor.index).second)
    return;
  const auto result = inner->function->ret().find(results[tensor.index].name());
  if (result != inner->function->ret().end())
    Follow(*inner, result->second, results[tensor.index].type(), user);
}

absl::Status Demand::Add(TensorId fetch, Stop stop) {
  Follow(sites_.front(), fetch.ToString(), tf::DT_INVALID, std::nullopt);
  for (; !pending_.empty(); pending_.pop_front()) {
    if (steps_ > kMaxSteps)
      return ResourceExhausted("the graph has too many calls to follow");
    Visit(pending_.front(), stop);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
