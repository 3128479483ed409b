#include "compiler/saved_model/saved_functions.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/saved_model/object_graph.h"
#include "compiler/saved_model/restore_plan.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

using internal::ObjectGraph;

// The names, in the graph's library, of the object's traces.
std::vector<std::string> TracesOf(const tf::SavedObject& object) {
  if (object.has_bare_concrete_function())
    return {object.bare_concrete_function().concrete_function_name()};
  const auto& names = object.function().concrete_functions();
  return {names.begin(), names.end()};
}

// The nodes of what the trace takes after its own arguments. Nothing tells
// which node a table has, so `graph` gets a call of the function that makes it,
// by its shared name.
absl::StatusOr<std::vector<std::string>> CapturedNodes(
    const tf::MetaGraphDef& meta_graph, const ObjectGraph& objects,
    const tf::SavedConcreteFunction& trace, tf::GraphDef& graph) {
  HLOPIPE_ASSIGN_OR_RETURN(const internal::RestorePlan plan,
                           internal::PlanRestore(meta_graph));
  absl::flat_hash_map<int, std::string_view> variables;
  for (const tf::NodeDef& node : meta_graph.graph_def().node()) {
    const auto tensor = plan.find(node.name());
    if (tensor == plan.end()) continue;
    if (const std::optional<int> id = objects.OwnerOf(tensor->second.name))
      variables.emplace(*id, node.name());
  }
  std::vector<std::string> nodes;
  for (const int id : trace.bound_inputs()) {
    const std::vector<std::string> makers =
        TracesOf(objects[objects.Child(id, "_create_resource")]);
    if (objects[id].has_constant()) {
      nodes.push_back(objects[id].constant().operation());
    } else if (variables.contains(id)) {
      nodes.emplace_back(variables[id]);
    } else if (makers.size() == 1) {
      tf::NodeDef& call = *graph.add_node();
      call.set_name(absl::StrCat("hlopipe_resource_", nodes.size()));
      call.set_op(makers[0]);
      nodes.push_back(call.name());
    } else {
      return Unimplemented(
          "it captures something other than variables, constants and tables; "
          "save it among the model's signatures");
    }
  }
  return nodes;
}

absl::Status AddCall(const tf::FunctionDef& function,
                     const std::vector<std::string>& captured,
                     std::string_view name, tf::MetaGraphDef& meta_graph) {
  const tf::OpDef& op = function.signature();
  const int arguments = op.input_arg_size() - std::ssize(captured);
  if (arguments < 0) return InvalidArgument("it captures more than it takes");
  const tf::AttrValue* shapes =
      AttrSlice(&function.attr()).Find("_input_shapes");
  tf::SignatureDef& signature = (*meta_graph.mutable_signature_def())[name];
  tf::GraphDef& graph = *meta_graph.mutable_graph_def();
  tf::NodeDef call;
  call.set_name(absl::StrCat(name, "_call"));
  call.set_op(op.name());
  for (int i = 0; i < arguments; ++i) {
    const tf::OpDef::ArgDef& argument = op.input_arg(i);
    tf::NodeDef& placeholder = *graph.add_node();
    placeholder.set_name(absl::StrCat(call.name(), "_", argument.name()));
    placeholder.set_op("Placeholder");
    AddNodeAttr("dtype", argument.type(), &placeholder);
    if (shapes != nullptr && i < shapes->list().shape_size())
      AddNodeAttr("shape", shapes->list().shape(i), &placeholder);
    (*signature.mutable_inputs())[argument.name()].set_name(placeholder.name());
    call.add_input(placeholder.name());
  }
  for (const std::string& node : captured) call.add_input(node);
  // A node without outputs is fetched for its effects.
  for (int i = 0; i == 0 || i < op.output_arg_size(); ++i) {
    (*signature.mutable_outputs())[absl::StrFormat("output_%010d", i)].set_name(
        absl::StrCat(call.name(), ":", i));
  }
  *graph.add_node() = call;
  return absl::OkStatus();
}

absl::Status AddSignature(const tf::MetaGraphDef& original,
                          std::string_view name, tf::MetaGraphDef& copy) {
  const ObjectGraph objects(original.object_graph_def());
  const std::vector<std::string> traces =
      TracesOf(objects[objects.Child(ObjectGraph::kRoot, name)]);
  if (traces.size() != 1) {
    return InvalidArgument("it has ", traces.size(),
                           " traces; give it an input_signature, or save one "
                           "of them among the model's signatures");
  }
  const auto& described = original.object_graph_def().concrete_functions();
  const auto& functions = original.graph_def().library().function();
  const auto function = absl::c_find_if(functions, [&](const auto& candidate) {
    return candidate.signature().name() == traces[0];
  });
  if (function == functions.end() || !described.contains(traces[0]))
    return NotFound("the model lacks its trace '", traces[0], "'");
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<std::string> captured,
      CapturedNodes(original, objects, described.at(traces[0]),
                    *copy.mutable_graph_def()));
  return AddCall(*function, captured, name, copy);
}

}  // namespace

std::vector<SavedFunction> SavedFunctions(const tf::MetaGraphDef& meta_graph) {
  const ObjectGraph objects(meta_graph.object_graph_def());
  std::vector<SavedFunction> functions;
  for (const tf::ObjectReference& child :
       objects[ObjectGraph::kRoot].children()) {
    const size_t traces = TracesOf(objects[child.node_id()]).size();
    if (traces > 0) functions.push_back({child.local_name(), traces == 1});
  }
  std::ranges::sort(functions, {}, &SavedFunction::name);
  return functions;
}

absl::StatusOr<tf::MetaGraphDef> WithFunctionAsSignature(
    const tf::MetaGraphDef& meta_graph, std::string_view name) {
  tf::MetaGraphDef copy = meta_graph;
  HLOPIPE_RETURN_IF_ERROR(WithContext(AddSignature(meta_graph, name, copy),
                                      absl::StrCat("function '", name, "'")));
  return copy;
}

}  // namespace hlopipe
