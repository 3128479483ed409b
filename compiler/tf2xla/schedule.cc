#include "compiler/tf2xla/schedule.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/node_order.h"
#include "compiler/tf2xla/sparse_gradient.h"
#include "compiler/tf2xla/units.h"
#include "compiler/tf2xla/zones.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

using Nodes = absl::Span<const int>;

class Nester {
 public:
  // `nodes` are those that may run, in order.
  Nester(const Body& body, const Origins& origins, const Zones& zones,
         Nodes nodes)
      : body_(body),
        origins_(origins),
        zones_(zones),
        summed_rows_(FindSummedRows(body, nodes)),
        num_uses_(body.num_values) {
    for (int id : nodes)
      ForEachUse(id, [&](Endpoint value) { ++num_uses_[body.ValueOf(value)]; });
    const auto note = [&](Endpoint value) {
      if (value.index == 1 && node(value.node).role == Role::kMerge)
        merges_with_index_.insert(value.node);
    };
    for (const BodyNode& user : body.nodes) absl::c_for_each(user.inputs, note);
    absl::c_for_each(body.results, note);
  }

  absl::StatusOr<Block> Nest(int zone, Nodes members) {
    HLOPIPE_ASSIGN_OR_RETURN(const Units units,
                             Units::Group(body_, zones_, zone, members));
    HLOPIPE_ASSIGN_OR_RETURN(const Block steps, MakeSteps(zone, units));
    return Order(units, steps, members);
  }

 private:
  const BodyNode& node(int id) const { return body_.nodes[id]; }

  template <typename... Parts>
  absl::Status Error(int id, const Parts&... parts) const {
    return WithNodeContext(InvalidArgument(parts...), *node(id).def);
  }

  // One for each unit.
  absl::StatusOr<Block> MakeSteps(int zone, const Units& units) {
    Block steps;
    for (const std::vector<int>& nodes : units.nodes()) {
      const int child = zones_.Child(zone, nodes[0]);
      Step& step = steps.emplace_back(nodes[0]);
      if (child == zone) continue;
      HLOPIPE_ASSIGN_OR_RETURN(step, zones_[child].is_frame()
                                         ? MakeFrame(child, nodes)
                                         : MakeBranches(zone, child, nodes));
    }
    return steps;
  }

  // The steps that the nodes in `roots` need.
  absl::StatusOr<Block> Order(const Units& units, const Block& steps,
                              Nodes roots) const {
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<int> order, units.Order(roots));
    Block block;
    for (int unit : order) {
      const int* id = std::get_if<int>(&steps[unit]);
      if (id == nullptr || !BackEdge(body_, node(*id)))
        block.push_back(steps[unit]);
    }
    return block;
  }

  // Calls `use` with each value that the lowering of the node reads.
  void ForEachUse(int id, absl::FunctionRef<void(Endpoint)> use) const {
    absl::c_for_each(node(id).inputs, use);
    if (node(id).role == Role::kExit) use(origins_.Of(node(id).inputs[0]));
    for (int zone = zones_.Home(id); zones_[zone].depth > 0;
         zone = zones_[zone].parent) {
      if (!zones_[zone].is_frame()) use(zones_[zone].selector);
    }
  }

  // The values of the nodes in `inside` that others than `members` use.
  std::vector<Endpoint> Exports(Nodes inside, Nodes members) {
    const auto count = [&](int change) {
      for (int id : members) {
        ForEachUse(id, [&](Endpoint value) {
          num_uses_[body_.ValueOf(value)] += change;
        });
      }
    };
    count(-1);
    std::vector<Endpoint> exports;
    for (int id : inside) {
      for (int i = 0; i < node(id).output_types.size(); ++i) {
        if (num_uses_[body_.ValueOf({id, i})] > 0) exports.push_back({id, i});
      }
    }
    count(1);
    return exports;
  }

  absl::StatusOr<Step> MakeBranches(int outer, int child, Nodes members) {
    const Zone& zone = zones_[child];
    auto branches = std::make_shared<SwitchedBranches>();
    std::vector<std::vector<int>> inside(zone.num_branches);
    for (int id : members) {
      if (!zones_.Leaves(id, outer)) {
        inside[zones_.Child(outer, id) - zone.first].push_back(id);
        continue;
      }
      SwitchedBranches::Merge merge = {
          id,
          {},
          merges_with_index_.contains(id),
          MergesSparseGradient(node(id)) && summed_rows_[id]};
      merge.inputs.resize(zone.num_branches);
      for (int i = 0; i < node(id).inputs.size(); ++i) {
        const int source = zones_.Of(node(id).inputs[i]);
        if (source != Zone::kDead) merge.inputs[source - zone.first] = i;
      }
      branches->merges.push_back(std::move(merge));
    }
    for (int b = 0; b < zone.num_branches; ++b) {
      HLOPIPE_ASSIGN_OR_RETURN(branches->blocks.emplace_back(),
                               Nest(zone.first + b, inside[b]));
      branches->exports.push_back(inside[b].empty()
                                      ? std::vector<Endpoint>()
                                      : Exports(inside[b], members));
    }
    branches->selector = zone.selector;
    branches->anchor =
        branches->merges.empty() ? zone.opener : branches->merges[0].node;
    return branches;
  }

  absl::Status AddVariable(int zone, int merge, Frame& frame) const {
    const int back = *BackEdge(body_, node(merge));
    const Endpoint next = node(merge).inputs[back];
    if (zones_.Home(next.node) != zone)
      return Error(merge, "its NextIteration is not in the same loop");
    frame.variables.push_back({merge, node(merge).inputs[1 - back], next,
                               origins_.IsInvariant(merge)});
    return absl::OkStatus();
  }

  absl::Status AddExit(int zone, int exit, Frame& frame) const {
    const Endpoint source = origins_.Of(node(exit).inputs[0]);
    const bool is_variable = zones_.Home(source.node) == zone &&
                             source.index == 0 &&
                             BackEdge(body_, node(source.node));
    if (!is_variable && zones_[zones_.Of(source)].depth >= zones_[zone].depth)
      return Error(exit, "its input is not a variable of the loop");
    frame.exits.push_back({exit, source});
    return absl::OkStatus();
  }

  absl::StatusOr<Step> MakeFrame(int zone, Nodes members) {
    auto frame = std::make_shared<Frame>();
    std::vector<int> inside;
    std::vector<int> loop_conds;
    std::vector<int> next_iterations;
    for (int id : members) {
      const bool is_own = zones_.Home(id) == zone;
      if (is_own && node(id).role == Role::kExit) {
        HLOPIPE_RETURN_IF_ERROR(AddExit(zone, id, *frame));
        continue;
      }
      inside.push_back(id);
      if (is_own && node(id).role == Role::kLoopCond) loop_conds.push_back(id);
      if (is_own && BackEdge(body_, node(id))) {
        HLOPIPE_RETURN_IF_ERROR(AddVariable(zone, id, *frame));
        next_iterations.push_back(frame->variables.back().next.node);
      }
    }
    if (loop_conds.size() != 1) {
      return Error(zones_[zone].opener, "its loop has ", loop_conds.size(),
                   " LoopCond nodes, not one");
    }
    frame->loop_cond = loop_conds[0];
    HLOPIPE_ASSIGN_OR_RETURN(const Units units,
                             Units::Group(body_, zones_, zone, inside));
    HLOPIPE_ASSIGN_OR_RETURN(const Block steps, MakeSteps(zone, units));
    HLOPIPE_ASSIGN_OR_RETURN(frame->condition, Order(units, steps, loop_conds));
    HLOPIPE_ASSIGN_OR_RETURN(frame->body, Order(units, steps, next_iterations));
    return frame;
  }

  const Body& body_;
  const Origins& origins_;
  const Zones& zones_;
  const std::vector<bool> summed_rows_;  // By node.
  absl::flat_hash_set<int> merges_with_index_;
  std::vector<int> num_uses_;  // By value.
};

bool IsTf1ControlFlow(const BodyNode& node) {
  return node.role >= Role::kSwitch;
}

}  // namespace

absl::Status Schedule(Body& body) {
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<int> order, OrderNodes(body));
  const Origins origins(body, order);
  for (const Endpoint result : body.results) {
    const Endpoint origin = origins.Of(result);
    body.forwarded.emplace_back();
    if (origin.node == Body::kArguments) body.forwarded.back() = origin.index;
  }
  if (absl::c_none_of(body.nodes, IsTf1ControlFlow)) {
    body.block.assign(order.begin(), order.end());
    return absl::OkStatus();
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Zones zones,
                           Zones::Find(body, origins, order));
  std::erase_if(order, [&](int id) { return zones.Home(id) == Zone::kDead; });
  for (int id : order) {
    if (body.nodes[id].role == Role::kMerge)
      body.nodes[id].live_input = zones.LiveInput(id);
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      body.block, Nester(body, origins, zones, order).Nest(Zone::kTop, order));
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
