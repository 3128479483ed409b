#include "compiler/graph/validate.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/proto/tensor.pb.h"
#include "compiler/graph/sorted_keys.h"
#include "compiler/graph/tensor.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/graph/versions.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<tf::NodeDef>;
// For each vertex, those that it depends on.
using Dependencies = std::vector<absl::InlinedVector<int, 2>>;

// A suggestion takes a pass over all names, so only the first errors get one.
constexpr int kMaxProblemsWithSuggestions = 20;

// Vertices that lie on cycles, sorted; each cycle has at least one of them.
absl::btree_set<int> FindCycles(const Dependencies& dependencies) {
  enum class State : char { kNew, kOpen, kDone };
  std::vector<State> states(dependencies.size());
  absl::btree_set<int> found;
  // A vertex, and how many of its dependencies have been followed.
  std::vector<std::pair<int, int>> stack;
  for (int root = 0; root < dependencies.size(); ++root) {
    if (states[root] == State::kNew) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [vertex, followed] = stack.back();
      if (followed == dependencies[vertex].size()) {
        states[vertex] = State::kDone;
        stack.pop_back();
        continue;
      }
      states[vertex] = State::kOpen;
      const int next = dependencies[vertex][followed++];
      if (states[next] == State::kOpen) found.insert(next);
      if (states[next] == State::kNew) stack.emplace_back(next, 0);
    }
  }
  return found;
}

// Whether the shapes and tensors in an attribute can be read.
absl::Status CheckContents(const tf::AttrValue& value,
                           const std::shared_ptr<const void>& owner) {
  absl::Status status;
  const auto check_tensor = [&](const tf::TensorProto& proto) {
    const absl::Status parsed = Tensor::FromProto(proto, owner).status();
    if (!absl::IsUnimplemented(parsed)) status.Update(parsed);
  };
  const auto check_shape = [&](const tf::TensorShapeProto& proto) {
    status.Update(PartialTensorShape::FromProto(proto).status());
  };
  if (value.has_tensor()) check_tensor(value.tensor());
  if (value.has_shape()) check_shape(value.shape());
  absl::c_for_each(value.list().tensor(), check_tensor);
  absl::c_for_each(value.list().shape(), check_shape);
  return status;
}

// Checks the nodes of the graph itself, or those of a function.
class BodyChecker {
 public:
  // `signature` is null for the graph itself.
  BodyChecker(const NodeDefs& nodes, const tf::OpDef* signature,
              const FunctionLibrary& registry,
              std::vector<GraphProblem>& problems)
      : nodes_(nodes),
        signature_(signature),
        registry_(registry),
        problems_(problems),
        dependencies_(nodes.size()) {}

  void CheckNodes() {
    if (signature_ != nullptr) {
      for (const tf::OpDef::ArgDef& arg : signature_->input_arg())
        arguments_.emplace(arg.name(), &arg);
    }
    for (int i = 0; i < nodes_.size(); ++i) {
      if (!indices_.emplace(nodes_[i].name(), i).second)
        Error(nodes_[i], InvalidArgument("another node has the same name"));
    }
    for (int i = 0; i < nodes_.size(); ++i) {
      const tf::OpDef* op = registry_.Find(nodes_[i].op());
      CheckOpAndAttrs(nodes_[i], op);
      CheckInputs(i, op);
    }
    for (int i : FindCycles(dependencies_)) {
      Error(nodes_[i],
            InvalidArgument(
                "it depends on itself, and not through a NextIteration"));
    }
  }

  // After CheckNodes: checks that `name`, which `place` uses, exists.
  void CheckReference(std::string_view place, std::string_view name) {
    // Outside functions, a name without an index means the node itself.
    const bool is_node = signature_ == nullptr && !absl::StrContains(name, ':');
    Report(false, WithContext(is_node ? FindNode(name).status()
                                      : Resolve(name).status(),
                              place));
  }

  void Report(bool is_warning, absl::Status status) {
    if (status.ok()) return;
    if (signature_ != nullptr)
      status = WithContext(status,
                           absl::StrCat("function '", signature_->name(), "'"));
    problems_.push_back({is_warning, std::string(status.message())});
  }

 private:
  // What an input refers to.
  struct Source {
    // -1 for an argument of the function.
    int node = -1;
    // The number of tensors, if known, and the type if that is 1.
    std::optional<int> count = 1;
    tf::DataType type = tf::DT_INVALID;
  };

  void Error(const tf::NodeDef& node, const absl::Status& status) {
    Report(false, WithNodeContext(status, node));
  }
  void Warning(const tf::NodeDef& node, const absl::Status& status) {
    Report(true, WithNodeContext(status, node));
  }
  bool MaySuggest() const {
    return problems_.size() < kMaxProblemsWithSuggestions;
  }

  void CheckOpAndAttrs(const tf::NodeDef& node, const tf::OpDef* op) {
    if (op == nullptr) {
      Warning(node, MaySuggest() ? registry_.LookUp(node.op()).status()
                                 : NotFound("unknown op '", node.op(), "'"));
    } else {
      Warning(node, ValidateAttrsAreDeclared(node, *op));
      for (const tf::OpDef::AttrDef& attr : op->attr())
        Error(node, ValidateNodeAttr(node, attr));
    }
    const AttrSlice attrs(node);
    for (std::string_view name : SortedKeys(node.attr()))
      Error(node,
            attrs.AttrError(name, CheckContents(*attrs.Find(name), borrowed_)));
    Error(node, GetFrontendAttributesFromNodeDef(attrs).status());
    for (std::string_view name : FunctionsInAttrs(node)) {
      // SymbolicGradient may name an op.
      if (registry_.Find(name) != nullptr) continue;
      Error(node, MaySuggest()
                      ? registry_.LookUpFunction(name).status()
                      : NotFound("the graph has no function '", name, "'"));
    }
  }

  void CheckInputs(int index, const tf::OpDef* op) {
    const tf::NodeDef& node = nodes_[index];
    Error(node, signature_ == nullptr ? ValidateExternalNodeDefSyntax(node)
                                      : CountDataInputs(node).status());
    // The number of tensors so far, while it is known.
    std::optional<int64_t> given = 0;
    for (const std::string& input : node.input()) {
      const absl::StatusOr<Source> resolved = Resolve(input);
      if (!resolved.ok())
        Error(node, WithContext(resolved.status(),
                                absl::StrCat("input '", input, "'")));
      const Source source = resolved.value_or(Source());
      if (source.node >= 0 &&
          !nodes_[source.node].op().ends_with("NextIteration"))
        dependencies_[index].push_back(source.node);
      if (IsControlInput(input) || !given || op == nullptr) continue;
      Error(node, ValidateInputType(node, *op, *given, input, source.type));
      given =
          source.count ? std::optional(*given + *source.count) : std::nullopt;
    }
    if (op == nullptr || !given) return;
    // If that is not known, an attribute has been reported or is a placeholder.
    if (const auto expected = NumInputsForNode(node, *op);
        expected.ok() && *expected != *given) {
      Error(node, InvalidArgument("expected ", *expected, " inputs, but got ",
                                  *given));
    }
  }

  absl::StatusOr<int> FindNode(std::string_view name) const {
    if (const auto it = indices_.find(name); it != indices_.end())
      return it->second;
    return NotFound("there is no node '", name, "'",
                    MaySuggest() ? DidYouMean(name, SortedKeys(indices_)) : "");
  }

  absl::StatusOr<Source> Resolve(std::string_view input) const {
    if (signature_ != nullptr)
      return ResolveInFunction(ParseFunctionTensorName(input));
    const TensorId id = ParseTensorName(input);
    HLOPIPE_ASSIGN_OR_RETURN(const int node, FindNode(id.node));
    const tf::OpDef* op = registry_.Find(nodes_[node].op());
    if (id.is_control() || op == nullptr) return Source{node};
    const absl::StatusOr<int> count = NumOutputsForNode(nodes_[node], *op);
    return count.ok() ? Select(node, *op, {0, *count}, id.index) : Source{node};
  }

  absl::StatusOr<Source> ResolveInFunction(const FunctionTensorId& id) const {
    if (const auto it = arguments_.find(id.node);
        it != arguments_.end() && id.output.empty()) {
      const tf::OpDef::ArgDef& arg = *it->second;
      const bool is_list = !id.index && !(arg.number_attr().empty() &&
                                          arg.type_list_attr().empty());
      return is_list ? Source{.count = std::nullopt}
                     : Source{.type = arg.type()};
    }
    HLOPIPE_ASSIGN_OR_RETURN(const int node, FindNode(id.node));
    if (id.is_control) return Source{node};
    if (id.output.empty())
      return InvalidArgument(
          "in a function, a node's tensor is written node:output:index");
    const tf::OpDef* op = registry_.Find(nodes_[node].op());
    NameRangeMap outputs;
    if (op == nullptr ||
        !NameRangesForNode(nodes_[node], *op, nullptr, &outputs).ok()) {
      return Source{node, id.index ? std::optional(1) : std::nullopt};
    }
    const auto it = outputs.find(id.output);
    if (it == outputs.end())
      return NotFound("node '", id.node, "' has no output '", id.output, "'");
    const int count = it->second.second - it->second.first;
    if (!id.index && count != 1) return Source{node, count};
    return Select(node, *op, it->second, id.index.value_or(0));
  }

  // Tensor `index` of a range of the outputs of `node`.
  absl::StatusOr<Source> Select(int node, const tf::OpDef& op,
                                std::pair<int, int> range, int index) const {
    if (index >= range.second - range.first)
      return InvalidArgument("node '", nodes_[node].name(), "' has no output ",
                             index);
    return Source{node, 1,
                  OutputTypeForNode(nodes_[node], op, range.first + index)
                      .value_or(tf::DT_INVALID)};
  }

  const NodeDefs& nodes_;
  const tf::OpDef* signature_;
  const FunctionLibrary& registry_;
  std::vector<GraphProblem>& problems_;
  // Owns nothing: it keeps tensors, which do not outlive a check, from copying.
  const std::shared_ptr<const void> borrowed_{std::shared_ptr<void>(), this};
  absl::flat_hash_map<std::string_view, int> indices_;
  absl::flat_hash_map<std::string_view, const tf::OpDef::ArgDef*> arguments_;
  Dependencies dependencies_;
};

void CheckFunction(const tf::FunctionDef& function,
                   const FunctionLibrary& registry,
                   std::vector<GraphProblem>& problems) {
  BodyChecker checker(function.node_def(), &function.signature(), registry,
                      problems);
  checker.CheckNodes();
  for (const tf::OpDef::ArgDef& result : function.signature().output_arg()) {
    const std::string place = absl::StrCat("result '", result.name(), "'");
    if (const auto it = function.ret().find(result.name());
        it != function.ret().end()) {
      checker.CheckReference(place, it->second);
    } else {
      checker.Report(false, InvalidArgument(place, " has no value"));
    }
  }
  for (std::string_view name : SortedKeys(function.control_ret())) {
    checker.CheckReference(absl::StrCat("control result '", name, "'"),
                           absl::StrCat("^", function.control_ret().at(name)));
  }
}

void CheckRecursion(const tf::FunctionDefLibrary& library,
                    std::vector<GraphProblem>& problems) {
  absl::flat_hash_map<std::string_view, int> indices;
  for (int i = 0; i < library.function_size(); ++i)
    indices.emplace(library.function(i).signature().name(), i);
  Dependencies calls(library.function_size());
  for (int i = 0; i < library.function_size(); ++i) {
    for (const tf::NodeDef& node : library.function(i).node_def()) {
      std::vector<std::string_view> callees = FunctionsInAttrs(node);
      callees.push_back(node.op());
      for (std::string_view callee : callees) {
        if (const auto it = indices.find(callee); it != indices.end())
          calls[i].push_back(it->second);
      }
    }
  }
  for (int i : FindCycles(calls)) {
    problems.push_back(
        {true,
         absl::StrCat("function '", library.function(i).signature().name(),
                      "': it is recursive, so it cannot be lowered")});
  }
}

void CheckMetaGraphReferences(const tf::MetaGraphDef& meta_graph,
                              BodyChecker& checker) {
  for (std::string_view name : SortedKeys(meta_graph.signature_def())) {
    const tf::SignatureDef& signature = meta_graph.signature_def().at(name);
    for (const auto* tensors : {&signature.inputs(), &signature.outputs()}) {
      for (std::string_view key : SortedKeys(*tensors)) {
        const tf::TensorInfo& info = tensors->at(key);
        if (info.has_name())
          checker.CheckReference(
              absl::StrCat("signature '", name, "', key '", key, "'"),
              info.name());
      }
    }
  }
  for (std::string_view name : SortedKeys(meta_graph.collection_def())) {
    const std::string place = absl::StrCat("collection '", name, "'");
    for (const std::string& member :
         meta_graph.collection_def().at(name).node_list().value())
      checker.CheckReference(place, member);
  }
}

std::vector<GraphProblem> Validate(const tf::GraphDef& graph,
                                   const tf::MetaGraphDef& meta_graph,
                                   const OpRegistryInterface& ops) {
  std::vector<GraphProblem> problems;
  FunctionLibrary registry(&ops);
  BodyChecker checker(graph.node(), nullptr, registry, problems);
  checker.Report(false, CheckVersions(graph));
  for (const tf::FunctionDef& function : graph.library().function())
    checker.Report(false, registry.AddFunction(function));
  checker.CheckNodes();
  CheckMetaGraphReferences(meta_graph, checker);
  for (const tf::FunctionDef& function : graph.library().function())
    CheckFunction(function, registry, problems);
  CheckRecursion(graph.library(), problems);
  return problems;
}

}  // namespace

std::vector<GraphProblem> ValidateGraph(const tf::GraphDef& graph,
                                        const OpRegistryInterface& registry) {
  return Validate(graph, tf::MetaGraphDef(), registry);
}

std::vector<GraphProblem> ValidateGraph(const tf::MetaGraphDef& meta_graph,
                                        const OpRegistryInterface& registry) {
  return Validate(meta_graph.graph_def(), meta_graph, registry);
}

}  // namespace hlopipe
