#include "tests/random/random_mesh.h"

#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/devices.h"

namespace hlopipe {

RandomMesh::RandomMesh(Context& context, uint64_t seed)
    : context_(context), random_(~seed) {
  const DimVector meshes[] = {{2},    {3},    {2, 2},    {5},      {2, 3},
                              {3, 2}, {7},    {2, 4},    {4, 2},   {4},
                              {8},    {2, 2}, {2, 2, 2}, {2, 2, 2}};
  axes_ = meshes[Below(std::ssize(meshes))];
}

DimVector RandomMesh::Shuffled(Dims values) {
  DimVector shuffled(values.begin(), values.end());
  for (int64_t i = 1; i < std::ssize(values); ++i)
    std::swap(shuffled[i], shuffled[Below(i + 1)]);
  return shuffled;
}

DimVector RandomMesh::AnyRoles(int64_t axes, int64_t rank) {
  DimVector roles(axes);
  for (int64_t& role : roles)
    role = rank == 0 || OneIn(4) ? int64_t{kCopies} : Below(rank);
  return roles;
}

Sharding RandomMesh::Tiled(Dims axes, Dims roles, Dims order, int64_t rank,
                           bool listed) {
  DimVector grid, permutation;
  const auto size_of = [&](int64_t role) {
    int64_t size = 1;
    for (const int64_t axis : order) {
      if (roles[axis] != role) continue;
      size *= axes[axis];
      permutation.push_back(axis);
    }
    return size;
  };
  for (int64_t dim = 0; dim < rank; ++dim) grid.push_back(size_of(dim));
  const bool is_cut = !permutation.empty();
  std::vector<Sharding::Kind> subgroups;
  for (const auto& [role, kind] :
       {std::pair(kManual, Sharding::Kind::kManual),
        std::pair(kUnreduced, Sharding::Kind::kUnreduced),
        std::pair(kCopies, Sharding::Kind::kReplicated)}) {
    if (const int64_t size = size_of(role); size > 1) {
      grid.push_back(size);
      subgroups.push_back(kind);
    }
  }
  if (!is_cut && subgroups.size() == 1)
    return *Sharding::OfKind(context_, subgroups[0]);
  const DeviceList devices =
      listed ? *DeviceList::Of(Shuffled(Sequence(CheckedElementCount(axes))))
             : *DeviceList::Iota(axes, permutation);
  return subgroups == std::vector{Sharding::Kind::kReplicated}
             ? *Sharding::PartlyReplicated(context_, grid, devices)
             : *Sharding::Tiled(context_, grid, devices, subgroups);
}

void RandomMesh::AddLeaves(Shape shape, std::vector<Sharding>& leaves) {
  for (const Shape element : shape.elements()) AddLeaves(element, leaves);
  if (!shape.is_tuple()) leaves.push_back(AnySharding(shape));
}

Sharding RandomMesh::AnySharding(Shape shape) {
  if (shape.is_tuple()) {
    std::vector<Sharding> leaves;
    AddLeaves(shape, leaves);
    return leaves.empty() ? Sharding() : *Sharding::Tuple(context_, leaves);
  }
  if (OneIn(25))
    return *Sharding::Maximal(context_, Below(CheckedElementCount(axes_)));
  const DimVector axes = OneIn(12) ? Shuffled(axes_) : axes_;
  DimVector roles = AnyRoles(std::ssize(axes), shape.rank());
  if (OneIn(25) && shape.type() != ElementType::kPred)
    roles[Below(std::ssize(roles))] = kUnreduced;
  const DimVector order = Shuffled(Sequence(std::ssize(axes)));
  return Tiled(axes, roles, order, shape.rank(), /*listed=*/OneIn(20));
}

void RandomMesh::Shard(Module& module) {
  module.mutable_config().num_partitions = CheckedElementCount(axes_);
  const int64_t rarity = 1 + Below(3);
  std::vector<Computation*> pending = {module.entry()};
  for (size_t i = 0; i < pending.size(); ++i) {
    for (Instruction* instruction : pending[i]->instructions()) {
      for (Computation* callee : instruction->callees()) {
        if (CallsOnArrays(instruction->opcode()) &&
            !absl::c_linear_search(pending, callee))
          pending.push_back(callee);
      }
      const bool is_input = i == 0 && instruction->is(Opcode::kParameter);
      if (!instruction->sharding().empty() || !(is_input || OneIn(rarity)))
        continue;
      // Neighbours that agree take other paths than those that do not.
      const Instruction* first = instruction->num_operands() > 0
                                     ? instruction->operand(0)
                                     : instruction;
      const bool follows =
          OneIn(2) && instruction->shape().is_array() &&
          first->sharding().kind() == Sharding::Kind::kTiled &&
          !first->sharding().Involves(Sharding::Kind::kManual) &&
          !first->sharding().Involves(Sharding::Kind::kUnreduced) &&
          first->sharding().Suits(instruction->shape());
      module.SetAnnotations(
          instruction,
          {instruction->metadata(), instruction->attributes(),
           follows ? first->sharding() : AnySharding(instruction->shape())});
    }
  }
}

ReplicaGroups RandomMesh::ManualGroups() {
  const int64_t others = CheckedElementCount(axes_) / axes_[0];
  return *ReplicaGroups::Iota(context_, others, axes_[0],
                              *DeviceList::Iota({axes_[0], others}, {1, 0}));
}

Sharding RandomMesh::Inside(int64_t rank) {
  DimVector roles = AnyRoles(std::ssize(axes_), rank);
  roles[0] = kManual;
  return Tiled(axes_, roles, Sequence(std::ssize(axes_)), rank, false);
}

Sharding RandomMesh::Outside(int64_t rank, int64_t dim) {
  DimVector roles = AnyRoles(std::ssize(axes_), rank);
  roles[0] = dim;
  return Tiled(axes_, roles, Sequence(std::ssize(axes_)), rank, false);
}

}  // namespace hlopipe
