#include "passes/compare/origins.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hlopipe::internal {
namespace {

using Names = absl::flat_hash_set<std::string_view>;

// A lane has none, since the metadata may be that of any other.
std::string_view OpName(const FlatNode& node) {
  return node.lane >= 0 ? "" : node.instruction->metadata().fields().op_name;
}

// The longest run of last components of `name` that is known; else `name`.
std::string_view KnownSuffix(std::string_view name, const Names& known) {
  constexpr int kMaxScopes = 64;
  std::string_view rest = name;
  for (int i = 0; i < kMaxScopes; ++i) {
    if (known.contains(rest)) return rest;
    const size_t slash = rest.find('/');
    if (slash == std::string_view::npos) break;
    rest.remove_prefix(slash + 1);
  }
  return name;
}

// "jit(f)/" of "jit(f)/layer/sin"; empty if the first scope is no function's.
std::string_view FunctionScope(std::string_view name) {
  const std::string_view scope = name.substr(0, name.find('/') + 1);
  return absl::StrContains(scope, "jit(") ? scope : "";
}

// The function scope that most op_names start with, unless `other` has it too.
std::string_view OwnFunction(const FlatGraph& graph, const FlatGraph& other) {
  absl::flat_hash_map<std::string_view, size_t> counts;
  std::string_view most;
  size_t highest = 0;
  for (const FlatNode& node : graph.nodes) {
    const std::string_view scope = FunctionScope(OpName(node));
    if (scope.empty() || ++counts[scope] <= highest) continue;
    most = scope;
    ++highest;
  }
  const bool is_shared = absl::c_any_of(other.nodes, [&](const FlatNode& node) {
    return OpName(node).starts_with(most);
  });
  return is_shared ? "" : most;
}

}  // namespace

void AssignOrigins(FlatGraph& before, FlatGraph& after) {
  Names known;
  absl::flat_hash_set<uint64_t> known_places;
  for (const FlatNode& node : before.nodes) {
    known.insert(OpName(node));
    known_places.insert(absl::HashOf(OpName(node), node.place));
  }
  known.erase("");
  const std::string_view old_function = OwnFunction(before, after);
  const std::string_view new_function = OwnFunction(after, before);
  absl::flat_hash_map<std::string_view, std::string_view> old_names;
  const auto old_name = [&](std::string_view name) {
    const auto [entry, is_new] = old_names.try_emplace(name);
    if (!is_new) return entry->second;
    if (!new_function.empty() && name.starts_with(new_function)) {
      const auto renamed = known.find(
          absl::StrCat(old_function, name.substr(new_function.size())));
      if (renamed != known.end()) return entry->second = *renamed;
    }
    return entry->second = KnownSuffix(name, known);
  };
  Names moved;
  for (const FlatNode& node : after.nodes) {
    const std::string_view name = old_name(OpName(node));
    if (!known_places.contains(absl::HashOf(name, node.place)))
      moved.insert(name);
  }
  const auto assign = [&](FlatNode& node, std::string_view name) {
    if (!name.empty())
      node.origin = absl::HashOf(name, moved.contains(name) ? 0 : node.place);
  };
  for (FlatNode& node : before.nodes) assign(node, OpName(node));
  for (FlatNode& node : after.nodes) assign(node, old_name(OpName(node)));
}

}  // namespace hlopipe::internal
