#include "passes/spmd/propagation/manual_regions.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "passes/spmd/blame.h"
#include "passes/spmd/propagation/adjacency.h"
#include "passes/spmd/propagation/body.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {
namespace {

// A split of rank 0 with the manual axes. Null stands for one that is not
// known.
using Region = const Split*;

// Regions nest, so the deeper of two is that with more manual devices.
int64_t DepthOf(Region region) {
  return region == nullptr ? 0 : SizeOf(region->manual);
}

class Finder {
 public:
  Finder(Graph& graph, Partials& partials)
      : graph_(graph),
        partials_(partials),
        outside_(partials.splits().Replicated(0)),
        users_(graph.values.size(),
               [&](auto add) {
                 for (const auto [from, to] : graph.dependencies) add(from, to);
               }),
        operands_(graph.values.size(),
                  [&](auto add) {
                    for (const auto [from, to] : graph.dependencies)
                      add(to, from);
                  }),
        regions_(graph.values.size()),
        is_fixed_(graph.values.size()) {}

  absl::Status Run() {
    Seed();
    SpreadForwards();
    for (const Graph::Crossing& crossing : graph_.crossings) {
      if (regions_[crossing.outside] == nullptr && crossing.enters)
        regions_[crossing.outside] = outside_;
      if (regions_[crossing.inside] == nullptr)
        regions_[crossing.inside] = AllManual();
    }
    SpreadToUnknown();
    FillCallees();
    SpreadToUnknown();
    ClaimDeviceIds();
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (const absl::Status status = Place(id); !status.ok())
        return Blame(graph_.values[id].owner, status);
    }
    for (const Graph::Crossing& crossing : graph_.crossings) Bar(crossing);
    return absl::OkStatus();
  }

 private:
  Region AllManual() {
    return partials_.splits().Intern(
        {.manual = {
             {1, static_cast<int32_t>(partials_.splits().device_count())}}});
  }

  Region StatedRegion(ValueId id) {
    const Split& split = graph_.values[id].partial->split;
    return partials_.splits().Intern(
        {.manual = split.manual, .order = split.order});
  }

  void Seed() {
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      const Value& value = graph_.values[id];
      is_fixed_[id] = !value.partial->split.manual.empty();
      if (is_fixed_[id] || value.is_in_signature)
        regions_[id] = StatedRegion(id);
    }
    for (const Graph::Crossing& crossing : graph_.crossings) {
      const ValueId result =
          crossing.enters ? crossing.inside : crossing.outside;
      is_fixed_[result] = true;
      regions_[result] = StatedRegion(result);
    }
  }

  std::vector<ValueId> KnownValues() const {
    std::vector<ValueId> known;
    for (ValueId id = 0; id < regions_.size(); ++id) {
      if (regions_[id] != nullptr) known.push_back(id);
    }
    return known;
  }

  // A value is in the deepest region of its operands.
  void SpreadForwards() {
    std::vector<ValueId> pending = KnownValues();
    for (size_t i = 0; i < pending.size(); ++i) {
      const Region region = regions_[pending[i]];
      for (const ValueId user : users_[pending[i]]) {
        if (is_fixed_[user] || DepthOf(regions_[user]) >= DepthOf(region))
          continue;
        regions_[user] = region;
        pending.push_back(user);
      }
    }
  }

  // What is made of constants is in the shallowest region of its users, and
  // what has no users either follows its operands.
  void SpreadToUnknown() {
    std::vector<ValueId> pending = KnownValues();
    for (const ValueId id : pending) is_fixed_[id] = true;
    for (size_t i = 0; i < pending.size(); ++i) {
      const Region region = regions_[pending[i]];
      for (const ValueId operand : operands_[pending[i]]) {
        if (is_fixed_[operand] ||
            (regions_[operand] != nullptr &&
             DepthOf(regions_[operand]) <= DepthOf(region)))
          continue;
        regions_[operand] = region;
        pending.push_back(operand);
      }
    }
    for (const ValueId id : pending) is_fixed_[id] = true;
    SpreadForwards();
  }

  // What has met no other value, such as a loop's counter, is in the shallowest
  // region that its computation takes or returns.
  void FillCallees() {
    std::vector<Region> around(graph_.instances.size(), outside_);
    for (size_t i = 1; i < graph_.instances.size(); ++i) {
      const Instance& instance = graph_.instances[i];
      Region found = nullptr;
      const auto note = [&](uint32_t node) {
        for (const ValueId id : graph_.ValuesOf(instance, node)) {
          if (regions_[id] != nullptr && !graph_.values[id].shape.is_token() &&
              (found == nullptr || DepthOf(regions_[id]) < DepthOf(found)))
            found = regions_[id];
        }
      };
      const size_t count = instance.body->computation()->parameters().size();
      for (uint32_t parameter = 0; parameter < count; ++parameter)
        note(parameter);
      note(instance.body->root());
      around[i] = found != nullptr ? found : around[instance.parent];
    }
    for (const uint32_t i : graph_.instances_in_post_order) {
      if (around[i] == outside_) continue;
      const Instance& instance = graph_.instances[i];
      for (uint32_t node = 0; node < instance.body->size(); ++node) {
        for (const ValueId id : graph_.ValuesOf(instance, node)) {
          if (regions_[id] == nullptr) regions_[id] = around[i];
        }
      }
    }
  }

  // One that has met no other value chooses among effects, such as which device
  // prints. Only inside a region does that mean anything.
  void ClaimDeviceIds() {
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      const Instruction* owner = graph_.values[id].owner;
      if (regions_[id] == nullptr && owner != nullptr &&
          owner->is(Opcode::kPartitionId))
        regions_[id] = AllManual();
    }
    SpreadToUnknown();
  }

  absl::Status Place(ValueId id) {
    const Region region = regions_[id];
    Value& value = graph_.values[id];
    const Split& split = value.partial->split;
    if (DepthOf(region) <= 1 || !split.manual.empty() || split.owner >= 0)
      return absl::OkStatus();
    if (value.is_in_signature && value.statement != nullptr &&
        value.shape.is_array())
      return InvalidArgument(
          "it is computed from a manual value that has not left its region");
    Axes named = split.NamedAxes();
    if (value.statement != nullptr) {
      for (const Statement::Deferred& dim : value.statement->deferred)
        named.insert(named.end(), dim.axes.begin(), dim.axes.end());
    }
    if (!named.empty() && (split.order != region->order ||
                           !AreIndependent(named, region->manual)))
      return InvalidArgument(
          "its sharding splits it along an axis that is manual here");
    Partial partial = *value.partial;
    partial.split.manual = region->manual;
    partial.split.order = region->order;
    value.partial = partials_.Intern(std::move(partial));
    return absl::OkStatus();
  }

  // More of the manual axes outside would change the shape inside.
  void Bar(const Graph::Crossing& crossing) {
    const Split& inside = graph_.values[crossing.inside].partial->split;
    Value& outside = graph_.values[crossing.outside];
    Partial partial = *outside.partial;
    if (partial.Taken().empty()) partial.split.order = inside.order;
    partial.barred.insert(partial.barred.end(), inside.manual.begin(),
                          inside.manual.end());
    outside.partial = partials_.Intern(std::move(partial));
  }

  Graph& graph_;
  Partials& partials_;
  const Region outside_;
  const Adjacency users_;
  const Adjacency operands_;
  std::vector<Region> regions_;  // By value.
  std::vector<bool> is_fixed_;
};

absl::Status CheckShapes(const Value& outside, const Value& inside) {
  const Split& whole = outside.partial->split;
  const Split local = LocalSplit(whole, inside.partial->split);
  for (int64_t dim = 0; dim < outside.shape.rank(); ++dim) {
    const int64_t parts = SizeOf(whole.dims[dim]) / SizeOf(local.dims[dim]);
    const int64_t size = outside.shape.dim(dim);
    if (size != kUnboundedSize &&
        (size + parts - 1) / parts != inside.shape.dim(dim))
      return InvalidArgument("the manual axes cut dimension ", dim, " of ",
                             outside.shape, " in ", parts,
                             ", which does not give ", inside.shape);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FindManualRegions(Graph& graph, Partials& partials) {
  if (!graph.has_manual_regions) return absl::OkStatus();
  return Finder(graph, partials).Run();
}

absl::Status SettleCrossings(Graph& graph, Partials& partials) {
  for (const Graph::Crossing& crossing : graph.crossings) {
    const Value& outside = graph.values[crossing.outside];
    Value& inside = graph.values[crossing.inside];
    if (const absl::Status status = CheckShapes(outside, inside); !status.ok())
      return Blame(crossing.boundary, status);
    if (crossing.enters)
      inside.partial = partials.Intern(
          {LocalSplit(outside.partial->split, inside.partial->split)});
  }
  return absl::OkStatus();
}

Split LocalSplit(const Split& outside, const Split& inside) {
  Split local = {.manual = inside.manual, .order = inside.order};
  for (const Axes& axes : outside.dims)
    local.dims.push_back(Without(axes, inside.manual));
  return local;
}

}  // namespace hlopipe::spmd
