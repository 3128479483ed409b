#include "passes/spmd/partition/collectives.h"

#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "hlo/ir/devices.h"
#include "hlo/ir/module.h"
#include "passes/spmd/partition/arrays.h"

namespace hlopipe::spmd::partition {

PropertiesBuilder Collectives::NewChannel() {
  PropertiesBuilder properties(rewriter_.context());
  properties.Set(field::kChannelId, next_channel_++);
  return properties;
}

// A global id is replica * num_partitions + partition.
ReplicaGroups Collectives::InEachReplica(ReplicaGroups groups) const {
  const int64_t replicas = rewriter_.module().config().replica_count;
  if (replicas == 1) return groups;
  if (groups.form() == ReplicaGroups::Form::kIota) {
    DimVector dims = {replicas}, permutation = {0};
    for (const int64_t size : groups.iota().iota_dims()) dims.push_back(size);
    for (const int64_t dim : groups.iota().iota_permutation())
      permutation.push_back(dim + 1);
    const auto devices = DeviceList::Iota(dims, permutation);
    const auto all = devices.ok()
                         ? ReplicaGroups::Iota(rewriter_.context(),
                                               replicas * groups.group_count(),
                                               groups.group_size(0), *devices)
                         : devices.status();
    rewriter_.ReportError(all.status());
    return all.value_or(groups);
  }
  ReplicaGroups::Lists lists;
  for (int64_t replica = 0; replica < replicas; ++replica) {
    for (const std::vector<int64_t>& group : groups.lists()) {
      for (int64_t& id : lists.emplace_back(group))
        id += replica * splits_.device_count();
    }
  }
  return *ReplicaGroups::Of(rewriter_.context(), std::move(lists));
}

PropertiesBuilder Collectives::WithGlobalGroups(const Line& line) {
  ReplicaGroups& groups = global_groups_[{line.axes, line.order}];
  if (groups.empty())
    groups = InEachReplica(splits_.GroupsAlong(line.axes, line.order));
  PropertiesBuilder properties = NewChannel();
  properties.Set(field::kReplicaGroups, groups)
      .Set(field::kUseGlobalDeviceIds, true);
  return properties;
}

Computation* Collectives::Reducer(Opcode combine, ElementType type) {
  const Instruction* root = rewriter_.root();
  Computation*& reducer =
      reducers_[{combine, type, root->attributes(),
                 root->parent()->execution_thread().data()}];
  if (reducer == nullptr) {
    const Shape scalar = Shape::Scalar(rewriter_.context(), type);
    reducer = rewriter_.NewComputation(
        Name(combine), {scalar, scalar}, [&](Instructions terms) {
          return rewriter_.Binary(combine, terms[0], terms[1]);
        });
  }
  return reducer;
}

Instruction* Collectives::AllGather(Instruction* array, int64_t dim,
                                    const Line& line) {
  const Shape shape = array->shape();
  return rewriter_.Emit(
      {Opcode::kAllGather,
       shape.WithDims(Resized(shape.dims(), dim, shape.dim(dim) * line.size())),
       {array},
       WithGlobalGroups(line).Set(field::kDimensions, {dim}).Build()});
}

// With a channel, its groups are of partitions.
Instruction* Collectives::AllToAll(Instruction* array, int64_t dim,
                                   const Line& line) {
  return rewriter_.Emit({Opcode::kAllToAll,
                         {},
                         {array},
                         NewChannel()
                             .Set(field::kReplicaGroups,
                                  splits_.GroupsAlong(line.axes, line.order))
                             .Set(field::kDimensions, {dim})
                             .Build()});
}

Instruction* Collectives::AllReduce(Instruction* array, const Line& line,
                                    Opcode combine) {
  return rewriter_.Emit({Opcode::kAllReduce,
                         {},
                         {array},
                         WithGlobalGroups(line).Build(),
                         {Reducer(combine, array->type())}});
}

Instruction* Collectives::ReduceScatter(Instruction* array, int64_t dim,
                                        const Line& line, Opcode combine) {
  const Shape shape = array->shape();
  return rewriter_.Emit(
      {Opcode::kReduceScatter,
       shape.WithDims(Resized(shape.dims(), dim, shape.dim(dim) / line.size())),
       {array},
       WithGlobalGroups(line).Set(field::kDimensions, {dim}).Build(),
       {Reducer(combine, array->type())}});
}

Instruction* Collectives::Permute(Instruction* array, Dims pairs) {
  return rewriter_.Emit(
      {Opcode::kCollectivePermute,
       {},
       {array},
       NewChannel().Set(field::kSourceTargetPairs, pairs).Build()});
}

Instruction* Collectives::PermuteAlong(Instruction* array, const Line& line,
                                       Dims targets) {
  const ReplicaGroups groups = splits_.GroupsAlong(line.axes, line.order);
  std::vector<int64_t> pairs;
  for (int64_t group = 0; group < groups.group_count(); ++group) {
    for (int64_t source = 0; source < std::ssize(targets); ++source) {
      if (targets[source] < 0) continue;
      pairs.push_back(groups.Member(group, source));
      pairs.push_back(groups.Member(group, targets[source]));
    }
  }
  return Permute(array, pairs);
}

}  // namespace hlopipe::spmd::partition
