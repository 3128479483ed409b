#include "compiler/saved_model/object_graph.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace hlopipe::internal {
namespace {

// What TensorFlow calls a variable that was given no name.
constexpr std::string_view kDefaultName = "Variable";

std::string_view PathOf(std::string_view key) {
  return key.substr(0, key.find("/.ATTRIBUTES/"));
}

std::string Unescape(std::string_view path) {
  return absl::StrReplaceAll(path, {{".S", "/"}, {"..", "."}});
}

}  // namespace

ObjectGraph::ObjectGraph(const tf::SavedObjectGraph& objects)
    : objects_(objects) {
  for (int id = 0; id < objects.nodes_size(); ++id) {
    for (const tf::ObjectReference& child : objects.nodes(id).children())
      children_[{id, child.local_name()}] = child.node_id();
  }
  // Keras exports an idle copy of each variable.
  absl::flat_hash_set<int> captured;
  for (const auto& [name, trace] : objects.concrete_functions())
    captured.insert(trace.bound_inputs().begin(), trace.bound_inputs().end());
  for (const int id : captured) {
    if ((*this)[id].has_variable()) ++bearers_[(*this)[id].variable().name()];
  }
}

const tf::SavedObject& ObjectGraph::operator[](std::optional<int> id) const {
  return id && *id >= 0 && *id < objects_.nodes_size()
             ? objects_.nodes(*id)
             : tf::SavedObject::default_instance();
}

std::optional<int> ObjectGraph::Child(std::optional<int> parent,
                                      std::string_view name) const {
  if (!parent) return std::nullopt;
  const auto child = children_.find({*parent, name});
  if (child == children_.end()) return std::nullopt;
  return child->second;
}

std::optional<int> ObjectGraph::Follow(std::string_view path) const {
  std::optional<int> id = kRoot;
  for (const std::string_view name :
       absl::StrSplit(path, '/', absl::SkipEmpty()))
    id = Child(id, Unescape(name));
  return id;
}

std::optional<int> ObjectGraph::OwnerOf(std::string_view key) const {
  // Older optimizers have theirs at VARIABLE/.OPTIMIZER_SLOT/OPTIMIZER/SLOT.
  const auto [path, slot] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(PathOf(key), "/.OPTIMIZER_SLOT/"));
  const std::optional<int> variable = Follow(path);
  if (slot.empty()) return variable;
  const size_t slash = slot.rfind('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const std::string slot_name = Unescape(slot.substr(slash + 1));
  for (const tf::SlotVariableReference& known :
       (*this)[Follow(slot.substr(0, slash))].slot_variables()) {
    if (known.original_variable_node_id() == variable &&
        known.slot_name() == slot_name)
      return known.slot_variable_node_id();
  }
  return std::nullopt;
}

std::string ObjectGraph::VariableName(std::string_view key) const {
  const std::string& name = (*this)[OwnerOf(key)].variable().name();
  const bool is_shared = bearers_.contains(name) && bearers_.at(name) > 1;
  return name == kDefaultName || is_shared ? Unescape(PathOf(key)) : name;
}

}  // namespace hlopipe::internal
