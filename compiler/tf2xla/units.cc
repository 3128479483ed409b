#include "compiler/tf2xla/units.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/node_order.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

using Nodes = absl::Span<const int>;

class DisjointSets {
 public:
  explicit DisjointSets(int size) : parent_(size) { absl::c_iota(parent_, 0); }

  int Find(int x) {
    while (parent_[x] != x) x = parent_[x] = parent_[parent_[x]];
    return x;
  }
  void Unite(int a, int b) { parent_[Find(a)] = Find(b); }

  // For each element, one of its set that stands for them all.
  std::vector<int> Labels() {
    for (int x = 0; x < parent_.size(); ++x) parent_[x] = Find(x);
    return parent_;
  }

 private:
  std::vector<int> parent_;
};

// The sets of members that are in one loop inside `zone`, however deep.
DisjointSets Loops(const Zones& zones, int zone, Nodes members) {
  DisjointSets sets(members.size());
  absl::flat_hash_map<int, int> first_in_frame;
  for (int i = 0; i < members.size(); ++i) {
    std::optional<int> outermost;
    for (int inner = zones.Home(members[i]); inner != zone;
         inner = zones[inner].parent) {
      if (zones[inner].is_frame()) outermost = inner;
    }
    if (outermost)
      sets.Unite(i, first_in_frame.try_emplace(*outermost, i).first->second);
  }
  return sets;
}

// Unites the members that an edge connects inside the branches of one selector,
// if they are of one stage.
std::vector<int> TieBranches(const Body& body, const Zones& zones, int zone,
                             Nodes members, absl::Span<const int> stages,
                             DisjointSets sets) {
  absl::flat_hash_map<int, int> position;
  std::vector<int> construct(members.size());
  for (int i = 0; i < members.size(); ++i) {
    const int child = zones.Child(zone, members[i]);
    if (child == zone) continue;
    position[members[i]] = i;
    construct[i] = zones[child].first;
  }
  for (int i = 0; i < members.size(); ++i) {
    const auto tie = [&](int source) {
      const auto other = position.find(source);
      // What a Merge or an Exit gives has left the construct.
      if (other != position.end() && !zones.Leaves(source, zone) &&
          construct[other->second] == construct[i] &&
          stages[other->second] == stages[i])
        sets.Unite(i, other->second);
    };
    const BodyNode& node = body.nodes[members[i]];
    for (const Endpoint input : node.inputs) tie(input.node);
    absl::c_for_each(node.controls, tie);
  }
  return sets.Labels();
}

}  // namespace

Units::Units(const Body& body, const Zones& zones, Nodes members,
             absl::Span<const int> labels)
    : body_(&body), zones_(&zones) {
  absl::flat_hash_map<int, int> unit_of_label;
  for (int i = 0; i < members.size(); ++i) {
    const auto [unit, is_new] =
        unit_of_label.try_emplace(labels[i], nodes_.size());
    if (is_new) nodes_.emplace_back();
    nodes_[unit->second].push_back(members[i]);
    unit_of_node_[members[i]] = unit->second;
  }
}

absl::StatusOr<Units> Units::Group(const Body& body, const Zones& zones,
                                   int zone, Nodes members) {
  DisjointSets loops = Loops(zones, zone, members);
  std::vector<int> stages(members.size());
  const auto tied = [&] {
    return Units(body, zones, members,
                 TieBranches(body, zones, zone, members, stages, loops));
  };
  if (Units whole = tied(); whole.Order(members).ok()) return whole;
  HLOPIPE_ASSIGN_OR_RETURN(
      stages,
      Units(body, zones, members, loops.Labels()).MergesAhead(zone, members));
  return tied();
}

void Units::AppendNeeded(int unit, std::vector<int>& sources) const {
  const auto add = [&](int source) {
    const auto other = unit_of_node_.find(source);
    if (other != unit_of_node_.end() && other->second != unit)
      sources.push_back(other->second);
  };
  for (int id : nodes_[unit]) {
    const BodyNode& node = body_->nodes[id];
    absl::c_for_each(node.controls, add);
    // A loop gives these their values; it needs neither the back edge nor, in
    // the body, the predicate.
    const std::optional<int> skipped =
        zones_->IsLoopSwitch(node) ? 1 : BackEdge(*body_, node);
    for (int i = 0; i < node.inputs.size(); ++i) {
      if (i != skipped) add(node.inputs[i].node);
    }
  }
}

absl::StatusOr<std::vector<int>> Units::Order(Nodes roots) const {
  std::vector<int> root_units;
  for (int root : roots) root_units.push_back(unit_of_node_.at(root));
  return PostOrder(
      nodes_.size(), root_units,
      [&](int unit, std::vector<int>& sources) { AppendNeeded(unit, sources); },
      [&](Nodes ring) {
        std::vector<int> nodes;
        for (int unit : ring) nodes.push_back(nodes_[unit].back());
        return CycleError(*body_, nodes);
      });
}

// Counting from the end puts each node into the last conditional that can have
// it, so what only a gradient needs is not passed on from the forward pass.
absl::StatusOr<std::vector<int>> Units::MergesAhead(int zone,
                                                    Nodes members) const {
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<int> order, Order(members));
  absl::c_reverse(order);
  std::vector<int> of_unit(nodes_.size());
  std::vector<int> sources;
  for (int unit : order) {
    const int node = nodes_[unit][0];
    // A Merge that ends no branches may still have an input in one.
    const bool merges = zones_->JoinsBranches(node)
                            ? zones_->Leaves(node, zone)
                            : body_->nodes[node].role == Role::kMerge &&
                                  zones_->Home(node) == zone;
    if (merges) ++of_unit[unit];
    sources.clear();
    AppendNeeded(unit, sources);
    for (int source : sources)
      of_unit[source] = std::max(of_unit[source], of_unit[unit]);
  }
  std::vector<int> of_member;
  for (int node : members) of_member.push_back(of_unit[unit_of_node_.at(node)]);
  return of_member;
}

}  // namespace hlopipe::internal
