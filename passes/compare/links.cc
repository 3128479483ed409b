#include "passes/compare/links.h"

#include <cstddef>

namespace hlopipe::internal {
namespace {

constexpr int kMaxDistance = 4;
constexpr size_t kMaxAbove = 16;
constexpr size_t kMaxBelow = 64;

}  // namespace

Links::Links(const FlatGraph& graph, Level level)
    : graph_(graph), source_(graph.size()), uses_(graph.size()) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const FlatNode& node = graph[id];
    const bool is_skipped = node.carried != kNoNode &&
                            (level == kSkeleton || node.role != Role::kGlue);
    source_[id] = is_skipped ? source_[node.carried] : id;
    if (is_skipped || !node.is_live) continue;
    for (size_t slot = 0; slot < node.num_operands(); ++slot)
      uses_[graph[Input(id, slot)].twin].push_back(
          {id, static_cast<int>(slot)});
  }
}

Neighbours Links::Up(NodeId start, Predicate passes) const {
  Neighbours found = {{start, 0, 0}};
  for (size_t i = 0; i < found.size(); ++i) {
    const Neighbour at = found[i];
    const size_t count = graph_[at.node].num_operands();
    if (at.distance == kMaxDistance || found.size() + count > kMaxAbove ||
        !passes(at.node))
      continue;
    for (size_t slot = 0; slot < count; ++slot)
      found.push_back({Input(at.node, slot), 0, at.distance + 1});
  }
  return found;
}

Neighbours Links::Down(NodeId start, Predicate passes) const {
  Neighbours found;
  const auto add_users = [&](NodeId id, int distance) {
    const auto& uses = uses_[graph_[id].twin];
    if (found.size() + uses.size() > kMaxBelow) return;
    for (const Use& use : uses) found.push_back({use.user, use.slot, distance});
  };
  add_users(start, 0);
  for (size_t i = 0; i < found.size(); ++i) {
    const Neighbour at = found[i];
    if (at.distance < kMaxDistance && passes(at.node))
      add_users(at.node, at.distance + 1);
  }
  return found;
}

}  // namespace hlopipe::internal
