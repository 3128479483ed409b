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

std::string_view OpName(const FlatNode& node) {
  return node.instruction->metadata().fields().op_name;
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

void AlignOrigins(FlatGraph& before, FlatGraph& after) {
  Names known;
  // The op_name of `before` that each origin stands for.
  absl::flat_hash_map<uint64_t, std::string_view> names = {{0, {}}};
  for (const FlatNode& node : before.nodes) {
    if (const auto [entry, is_new] = names.try_emplace(node.origin); is_new)
      known.insert(entry->second = OpName(node));
  }
  const std::string_view old_function = OwnFunction(before, after);
  const std::string_view new_function = OwnFunction(after, before);
  const auto old_name = [&](std::string_view name) {
    if (!new_function.empty() && name.starts_with(new_function)) {
      const auto renamed = known.find(
          absl::StrCat(old_function, name.substr(new_function.size())));
      if (renamed != known.end()) return *renamed;
    }
    return KnownSuffix(name, known);
  };
  Names aligned;
  for (const FlatNode& node : after.nodes) {
    if (const auto [entry, is_new] = names.try_emplace(node.origin); is_new)
      aligned.insert(entry->second = old_name(OpName(node)));
  }
  if (aligned.empty()) return;
  for (FlatGraph* graph : {&before, &after}) {
    for (FlatNode& node : graph->nodes) {
      const std::string_view name = names[node.origin];
      if (aligned.contains(name)) node.origin = absl::HashOf(name);
    }
  }
}

}  // namespace hlopipe::internal
