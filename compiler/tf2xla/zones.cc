#include "compiler/tf2xla/zones.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/tensor.h"
#include "compiler/tf2xla/sparse_gradient.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

std::string_view FrameName(const BodyNode& enter) {
  return AttrSlice(*enter.def).Find("frame_name")->s();
}

void AppendInputs(const Body& body, const BodyNode& node,
                  std::vector<int>& sources) {
  const std::optional<int> back = BackEdge(body, node);
  sources.insert(sources.end(), node.controls.begin(), node.controls.end());
  for (int i = 0; i < node.inputs.size(); ++i) {
    if (i != back) sources.push_back(node.inputs[i].node);
  }
}

// The NextIteration of the variable that an Exit gives.
std::optional<int> NextIterationOf(const Body& body, const BodyNode& exit) {
  const BodyNode& gate = body.nodes[exit.inputs[0].node];
  if (gate.role != Role::kSwitch) return std::nullopt;
  const BodyNode& merge = body.nodes[gate.inputs[0].node];
  const std::optional<int> back = BackEdge(body, merge);
  if (!back) return std::nullopt;
  return merge.inputs[*back].node;
}

}  // namespace

absl::StatusOr<std::vector<int>> OrderNodes(const Body& body) {
  // Past the nodes, each frame has a vertex between its Enters and their
  // inputs.
  const int num_nodes = body.nodes.size();
  absl::flat_hash_map<std::string_view, int> frame_named;
  std::vector<std::vector<int>> enters;
  std::vector<int> roots;
  for (int id = 1; id < num_nodes; ++id) {
    roots.push_back(id);
    if (body.nodes[id].role != Role::kEnter) continue;
    const auto [frame, is_new] =
        frame_named.try_emplace(FrameName(body.nodes[id]), enters.size());
    if (is_new) enters.emplace_back();
    enters[frame->second].push_back(id);
  }
  const auto dependencies = [&](int vertex, std::vector<int>& sources) {
    if (vertex >= num_nodes) {
      for (int enter : enters[vertex - num_nodes])
        AppendInputs(body, body.nodes[enter], sources);
      return;
    }
    const BodyNode& node = body.nodes[vertex];
    if (node.role == Role::kEnter) {
      sources.push_back(num_nodes + frame_named.at(FrameName(node)));
      return;
    }
    AppendInputs(body, node, sources);
    if (node.role != Role::kExit) return;
    if (const std::optional<int> next = NextIterationOf(body, node))
      sources.push_back(*next);
  };
  const auto is_no_node = [&](int vertex) {
    return vertex == Body::kArguments || vertex >= num_nodes;
  };
  HLOPIPE_ASSIGN_OR_RETURN(
      std::vector<int> order,
      PostOrder(num_nodes + enters.size(), roots, dependencies,
                [&](absl::Span<const int> cycle) {
                  std::vector<int> nodes(cycle.begin(), cycle.end());
                  std::erase_if(nodes, is_no_node);
                  if (nodes.empty()) nodes = enters[cycle[0] - num_nodes];
                  return CycleError(body, nodes);
                }));
  std::erase_if(order, is_no_node);
  return order;
}

Zones::Zones(const Body& body, const Origins& origins)
    : body_(&body),
      origins_(&origins),
      zones_(Zone::kDead + 1),
      home_(body.nodes.size()),
      after_(body.nodes.size()),
      of_value_(body.num_values) {}

absl::StatusOr<Zones> Zones::Find(const Body& body, const Origins& origins,
                                  absl::Span<const int> order) {
  Zones zones(body, origins);
  for (int node : order) {
    if (body.nodes[node].role == Role::kEnter)
      zones.enters_[FrameName(body.nodes[node])].push_back(node);
  }
  for (int node : order) {
    HLOPIPE_RETURN_IF_ERROR(
        WithNodeContext(zones.Place(node), *body.nodes[node].def));
  }
  return zones;
}

void Zones::SetOutputs(int id, int zone) {
  const BodyNode& node = body_->nodes[id];
  std::fill_n(of_value_.begin() + node.first_value, node.output_types.size(),
              zone);
  after_[id] = zone;
}

int Zones::Ancestor(int zone, int depth) const {
  while (zones_[zone].depth > depth) zone = zones_[zone].parent;
  return zone;
}

int Zones::LiveInput(int merge) const {
  const BodyNode& node = body_->nodes[merge];
  for (int i = 0; i < node.inputs.size(); ++i) {
    if (Of(node.inputs[i]) == home_[merge]) return i;
  }
  return 0;
}

bool Zones::IsLoopSwitch(const BodyNode& node) const {
  return node.role == Role::kSwitch &&
         body_->nodes[origins_->Of(node.inputs[1]).node].role ==
             Role::kLoopCond;
}

absl::StatusOr<int> Zones::Inner(int a, int b) const {
  if (a == Zone::kDead || b == Zone::kDead) return Zone::kDead;
  if (zones_[a].depth < zones_[b].depth) std::swap(a, b);
  if (Ancestor(a, zones_[b].depth) == b) return a;
  return InvalidArgument(
      "its inputs come from different branches or loops, those of '",
      body_->nodes[zones_[a].opener].def->name(), "' and '",
      body_->nodes[zones_[b].opener].def->name(), "'");
}

absl::StatusOr<int> Zones::ZoneOfInputs(const BodyNode& node) const {
  int zone = Zone::kTop;
  for (const Endpoint input : node.inputs) {
    HLOPIPE_ASSIGN_OR_RETURN(zone, Inner(zone, Of(input)));
  }
  for (const int control : node.controls) {
    HLOPIPE_ASSIGN_OR_RETURN(zone, Inner(zone, after_[control]));
  }
  return zone;
}

absl::StatusOr<int> Zones::AddZones(int parent, int opener, int num_branches,
                                    Endpoint selector) {
  const int depth = zones_[parent].depth + 1;
  if (depth > kMaxNesting) {
    return ResourceExhausted("branches and loops are more than ", kMaxNesting,
                             " deep");
  }
  const int first = zones_.size();
  zones_.insert(zones_.end(), std::max(num_branches, 1),
                {parent, depth, first, num_branches, selector, opener});
  return first;
}

// The gradient of a Merge that is itself a gradient finds the branch as
// `Equal(merge:1, input)`.
std::optional<Zones::IndexTest> Zones::AsIndexTest(Endpoint selector) const {
  const BodyNode& test = body_->nodes[selector.node];
  if (test.def == nullptr || test.def->op() != "Equal" ||
      test.inputs.size() != 2)
    return std::nullopt;
  const Endpoint index = origins_->Of(test.inputs[0]);
  const BodyNode& merge = body_->nodes[index.node];
  const tf::NodeDef* constant =
      body_->nodes[origins_->Of(test.inputs[1]).node].def;
  Tensor input;
  if (merge.role != Role::kMerge || index.index != 1 ||
      BackEdge(*body_, merge) || constant == nullptr ||
      constant->op() != "Const" ||
      !GetNodeAttr(*constant, "value", &input).ok() ||
      input.dtype() != tf::DT_INT32 || !input.shape().dims().empty() ||
      input.Get<uint32_t>(0) >= merge.inputs.size())
    return std::nullopt;
  return IndexTest{index.node, input.Get<int32_t>(0)};
}

std::optional<int> Zones::EnclosingBranch(int zone, Endpoint selector,
                                          int num_branches) const {
  for (; zone != Zone::kTop; zone = zones_[zone].parent) {
    const Zone& outer = zones_[zone];
    if (outer.num_branches == num_branches && outer.selector == selector)
      return zone - outer.first;
  }
  return std::nullopt;
}

absl::Status Zones::PlaceSwitch(int id, int zone) {
  const BodyNode& node = body_->nodes[id];
  const int count = node.output_types.size();
  Endpoint selector = origins_->Of(node.inputs[1]);
  int flip = 0;  // 1 if each of two outputs leads into the other's branch.
  std::optional<int> only_output;
  if (const std::optional<IndexTest> test = AsIndexTest(selector)) {
    const auto& inputs = body_->nodes[test->merge].inputs;
    const int tested = Of(inputs[test->input]);
    if (tested == Zone::kDead) {
      only_output = 0;
    } else if (!JoinsBranches(test->merge)) {
      only_output = test->input == LiveInput(test->merge);
    } else if (zones_[tested].num_branches == count) {
      selector = zones_[tested].selector;
      flip = tested == zones_[tested].first;
    }
  }
  if (const std::optional<int> branch = EnclosingBranch(zone, selector, count);
      branch && !only_output)
    only_output = *branch ^ flip;
  if (only_output) {
    for (int i = 0; i < count; ++i)
      of_value_[node.first_value + i] = i == only_output ? zone : Zone::kDead;
    return absl::OkStatus();
  }
  const auto [known, is_new] =
      branches_.try_emplace({zone, body_->ValueOf(selector), count});
  if (is_new) {
    HLOPIPE_ASSIGN_OR_RETURN(known->second,
                             AddZones(zone, id, count, selector));
  }
  for (int i = 0; i < count; ++i)
    of_value_[node.first_value + i] = known->second + (i ^ flip);
  return absl::OkStatus();
}

absl::Status Zones::PlaceEnter(int id) {
  const std::string_view name = FrameName(body_->nodes[id]);
  const auto [frame, is_new] = frames_.try_emplace(name);
  if (is_new) {
    int parent = Zone::kTop;
    for (int enter : enters_.at(name)) {
      HLOPIPE_ASSIGN_OR_RETURN(const int zone,
                               ZoneOfInputs(body_->nodes[enter]));
      HLOPIPE_ASSIGN_OR_RETURN(parent, Inner(parent, zone));
    }
    frame->second = Zone::kDead;
    if (parent != Zone::kDead) {
      HLOPIPE_ASSIGN_OR_RETURN(frame->second, AddZones(parent, id, 0, {}));
    }
  }
  const int zone = frame->second;
  SetOutputs(id, zone);
  home_[id] = zone == Zone::kDead ? zone : zones_[zone].parent;
  return absl::OkStatus();
}

// Such is a constant from outside the branches. So is the shape of a sparse
// gradient, which TensorFlow may make outside, and which is the same in all.
std::optional<int> Zones::ZoneOfEarlyInput(const BodyNode& merge) const {
  std::vector<Endpoint> live(merge.inputs.begin(), merge.inputs.end());
  std::erase_if(live, [&](Endpoint input) { return Of(input) == Zone::kDead; });
  const Endpoint outermost = *std::ranges::min_element(
      live, {}, [&](Endpoint input) { return zones_[Of(input)].depth; });
  const int zone = Of(outermost);
  const tf::NodeDef* source = body_->nodes[outermost.node].def;
  const bool is_early = MergesSparseGradient(merge) ||
                        (source != nullptr && source->op() == "Const");
  const auto is_inside = [&](Endpoint input) {
    return Ancestor(Of(input), zones_[zone].depth) == zone;
  };
  return is_early && absl::c_all_of(live, is_inside) ? std::optional(zone)
                                                     : std::nullopt;
}

absl::Status Zones::PlaceMerge(int id) {
  const BodyNode& node = body_->nodes[id];
  if (const std::optional<int> back = BackEdge(*body_, node)) {
    const Endpoint initial = node.inputs[1 - *back];
    if (body_->nodes[initial.node].role != Role::kEnter)
      return InvalidArgument("the Merge of a loop needs an Enter as its input");
    SetOutputs(id, home_[id] = Of(initial));
    return absl::OkStatus();
  }
  std::vector<int> live;
  for (const Endpoint input : node.inputs) {
    if (Of(input) != Zone::kDead) live.push_back(Of(input));
  }
  const int first = home_[id] = live.empty() ? Zone::kDead : live[0];
  SetOutputs(id, first);
  const absl::flat_hash_set<int> seen(live.begin(), live.end());
  // All inputs are there, so the first is as good as any.
  if (seen.size() <= 1) return absl::OkStatus();
  const auto is_sibling = [&](int zone) {
    return zones_[zone].first == zones_[first].first;
  };
  if (seen.size() != live.size() || !absl::c_all_of(seen, is_sibling)) {
    if (const std::optional<int> early = ZoneOfEarlyInput(node)) {
      SetOutputs(id, home_[id] = *early);
      return absl::OkStatus();
    }
    return Unimplemented(
        "its inputs are not each from another branch of one predicate");
  }
  SetOutputs(id, zones_[first].parent);
  return absl::OkStatus();
}

// A ControlTrigger runs whichever branches are taken, so only loops hold it.
absl::Status Zones::PlaceTrigger(int id) {
  int zone = Zone::kTop;
  for (const int control : body_->nodes[id].controls) {
    int frame = after_[control];
    if (frame == Zone::kDead) continue;
    while (frame != Zone::kTop && !zones_[frame].is_frame())
      frame = zones_[frame].parent;
    HLOPIPE_ASSIGN_OR_RETURN(zone, Inner(zone, frame));
  }
  SetOutputs(id, home_[id] = zone);
  return absl::OkStatus();
}

absl::Status Zones::Place(int id) {
  const BodyNode& node = body_->nodes[id];
  if (node.def->op() == "ControlTrigger") return PlaceTrigger(id);
  if (node.role == Role::kEnter) return PlaceEnter(id);
  if (node.role == Role::kMerge) return PlaceMerge(id);
  HLOPIPE_ASSIGN_OR_RETURN(const int zone, ZoneOfInputs(node));
  SetOutputs(id, home_[id] = zone);
  if (zone == Zone::kDead) return absl::OkStatus();
  if (node.role == Role::kSwitch && !IsLoopSwitch(node))
    return PlaceSwitch(id, zone);
  if (node.role == Role::kExit || node.role == Role::kLoopCond) {
    if (!zones_[zone].is_frame()) return InvalidArgument("it is not in a loop");
    if (node.role == Role::kExit) SetOutputs(id, zones_[zone].parent);
  }
  // A pivot, which only marks the branch for constants, stays with its Switch:
  // branches that share one are not tied together by it.
  if (node.role == Role::kIdentity && node.controls.empty() &&
      node.inputs.size() == 1 &&
      body_->nodes[node.inputs[0].node].role == Role::kSwitch)
    home_[id] = home_[node.inputs[0].node];
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
