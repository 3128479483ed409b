#include "passes/compare/markers.h"

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "passes/compare/finding.h"
#include "passes/compare/flat_graph.h"
#include "passes/compare/operations.h"

namespace hlopipe::internal {
namespace {

// What two markers must share in one round. The strictest come first.
struct Round {
  bool value = false;
  bool origin = false;
  bool hints = false;
};
constexpr Round kRounds[] = {{.value = true, .origin = true, .hints = true},
                             {.value = true, .hints = true},
                             {.origin = true, .hints = true},
                             {.value = true, .origin = true},
                             {.origin = true},
                             {.value = true}};

// `value` is the earlier node that it marks. Zero if it is not for this round.
uint64_t KeyOf(const FlatNode& marker, NodeId value, Round round) {
  if ((round.value && value == kNoNode) || (round.origin && marker.origin == 0))
    return 0;
  return absl::HashOf(marker.kind, round.value ? value : kNoNode,
                      round.origin ? marker.origin : 0,
                      round.hints ? marker.own : AttributeSet());
}

std::vector<NodeId> MarkersOf(const FlatGraph& graph) {
  std::vector<NodeId> markers;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].is_live && IsMarker(graph[id].instruction))
      markers.push_back(id);
  }
  return markers;
}

}  // namespace

void PairMarkers(Matching& matching, const Links& before, const Links& after) {
  const std::vector<NodeId> earlier = MarkersOf(matching.before);
  const std::vector<NodeId> later = MarkersOf(matching.after);
  for (const Round round : kRounds) {
    // The first of each is at the back.
    absl::flat_hash_map<uint64_t, std::vector<NodeId>> open;
    for (auto id = earlier.rbegin(); id != earlier.rend(); ++id) {
      if (matching.has_heir(*id)) continue;
      open[KeyOf(matching.before[*id], before.Input(*id, 0), round)].push_back(
          *id);
    }
    open.erase(0);
    for (const NodeId id : later) {
      if (matching.has_source(id)) continue;
      const auto alike = open.find(KeyOf(
          matching.after[id], matching.source(after.Input(id, 0)), round));
      if (alike == open.end() || alike->second.empty()) continue;
      matching.Add({alike->second.back(), id,
                    round.origin ? MatchBasis::kOrigin : MatchBasis::kStructure,
                    /*certain=*/round.value && round.origin});
      alike->second.pop_back();
    }
  }
}

}  // namespace hlopipe::internal
