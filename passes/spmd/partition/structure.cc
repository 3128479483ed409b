// Instructions that hand values on, each array by itself.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/ops/control_flow.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

// The splits on the two sides of a manual boundary in which a device holds the
// same elements.
struct Boundary {
  const Split* outside;
  const Split* inside;
};

// The major axes of each dimension `outside` make the smaller array `inside`.
// The others follow the split that is wanted after the boundary, where that
// leaves no padding.
std::optional<Boundary> BoundaryOf(Splits& splits, Piece outside, Piece inside,
                                   bool enters) {
  if (!outside.whole.is_array() || !inside.whole.is_array())
    return Boundary{outside.split, inside.split};
  if (outside.whole.rank() != inside.whole.rank()) return std::nullopt;
  Split outer = *outside.split, inner = *inside.split;
  const bool has_one_order = outer.order == inner.order;
  for (int64_t d = 0; d < outside.whole.rank(); ++d) {
    const int64_t size = inside.whole.dim(d);
    const int64_t count = size == 0 ? 1 : CeilDiv(outside.whole.dim(d), size);
    auto parts = CutAt(outer.dims[d], count);
    if (!parts || (has_one_order && !IsPartOf(parts->first, inner.manual)))
      return std::nullopt;
    Axes& automatic = inner.dims[d];
    if (!enters) automatic = Without(parts->second, inner.manual);
    if (!has_one_order || size % SizeOf(automatic) != 0 ||
        size * count != outside.whole.dim(d))
      automatic.clear();
    outer.dims[d] = Joined(parts->first, automatic);
  }
  // Along a manual axis, the terms of a sum are just the devices' values.
  outer.unreduced =
      Without(outer.unreduced, Without(outer.unreduced, inner.manual));
  inner.unreduced.clear();
  outer.owner = inner.owner = -1;
  return Boundary{splits.Intern(outer), splits.Intern(inner)};
}

// What stands for an annotation, which does no work.
Instruction* PassOn(Step& step, Instruction* value) {
  if (!step.emit.IsPinned(step.old)) return value;
  return step.emit.CopyAs(step.old, {Opcode::kCopy, {}, {value}});
}

Instruction* CrossBoundary(Step& step, bool enters) {
  if (step.old->num_operands() != 1 || step.old->shape().is_tuple() ||
      step.old->operand(0)->shape().is_tuple())
    return step.Fail(InvalidArgument("it must take one array and yield one"));
  const Piece given = step.operand(0).piece(),
              result = {nullptr, step.old->shape(), step.wanted()[0]};
  const Piece outside = enters ? given : result,
              inside = enters ? result : given;
  const std::optional<Boundary> boundary =
      BoundaryOf(step.shop.splits, outside, inside, enters);
  if (!boundary) {
    return step.Fail(InvalidArgument("the manual axes of the sharding ",
                                     step.shop.splits.ToSharding(outside.split),
                                     " do not cut ", outside.whole, " into ",
                                     inside.whole));
  }
  Instruction* const local = step.resharder.Reshard(
      given, enters ? boundary->outside : boundary->inside);
  return step.Finish({enters ? boundary->inside : boundary->outside},
                     PassOn(step, local));
}

}  // namespace

Instruction* PartitionTuple(Step& step) {
  Operands elements;
  Leaves rest = step.wanted();
  for (size_t i = 0; i < step.old->num_operands(); ++i) {
    const Value value = step.operand(i);
    elements.push_back(
        step.resharder.Reshard(value, rest.first(value.splits.size())));
    rest.remove_prefix(value.splits.size());
  }
  return step.Copy(elements, {});
}

Instruction* PartitionGetTupleElement(Step& step) {
  return step.Finish(step.shop.placements.OfElement(step.old),
                     step.Copy(step.spec.operands, {}));
}

// Its callees are partitioned already, and say how they take and give values.
Instruction* PartitionCaller(Step& step) {
  const Instruction* caller = step.old;
  Placements& placements = step.shop.placements;
  Operands operands;
  for (size_t i = 0; i < caller->num_operands(); ++i) {
    const Value value = step.operand(i);
    if (!caller->is(Opcode::kConditional)) {
      operands.push_back(step.resharder.Reshard(
          value, placements.Of(caller->callee()->parameter(i))));
    } else if (i > 0) {
      operands.push_back(step.resharder.Reshard(
          value, placements.Of(caller->callee(i - 1)->parameter(0))));
    } else {
      operands.push_back(step.resharder.Reshard(
          value.piece(), step.shop.splits.Replicated(0)));
    }
  }
  return step.Finish(placements.OfResult(caller->callees().back()),
                     step.Copy(operands, {}));
}

Instruction* PartitionForwarding(Step& step) {
  Operands operands(step.spec.operands.begin(), step.spec.operands.end());
  operands[0] = step.resharder.Reshard(step.operand(0), step.wanted());
  const Shape constraints = step.old->Get(field::kOperandLayoutConstraints);
  return step.Copy(operands, LocalShape(step.old->shape(), step.wanted()),
                   constraints
                       ? step.With(field::kOperandLayoutConstraints,
                                   LocalShape(constraints, step.wanted()))
                       : step.spec.properties);
}

Instruction* PartitionConstraint(Step& step) {
  return PassOn(step, step.resharder.Reshard(step.operand(0), step.wanted()));
}

Instruction* EnterManualRegion(Step& step) {
  return CrossBoundary(step, /*enters=*/true);
}

Instruction* LeaveManualRegion(Step& step) {
  return CrossBoundary(step, /*enters=*/false);
}

}  // namespace hlopipe::spmd::partition
