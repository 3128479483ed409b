// The dimension map covers the batch and whole windows. Here a dimension that
// is indexed by single elements can be cut too: each device shifts the indices
// to its own piece, and ignores those that miss it.

#include "hlo/ops/gather_scatter.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;
using Kind = Factoring::Kind;

// The dimensions of the operand of which an index picks one element.
DimVector PickedDims(GatherScatterView view) {
  const DimVector windows = view.WindowSizes();
  const GatherScatterRoles roles = view.roles();
  DimVector picked;
  for (const int64_t dim : roles.indexed) {
    if (windows[dim] == 1 && view.operand_shape().dim(dim) > 1)
      picked.push_back(dim);
  }
  return picked;
}

// Replaces each entry of the index vectors. `change` gets the dimension of the
// operand for which they are, and must return them in one type.
Instruction* MapEntries(
    Emitter& emit, const GatherScatterRoles& roles, Instruction* indices,
    absl::FunctionRef<Instruction*(int64_t, Instruction*)> change) {
  if (roles.indexed.size() == 1) return change(roles.indexed[0], indices);
  Operands entries;
  for (int64_t i = 0; i < std::ssize(roles.indexed); ++i) {
    entries.push_back(
        change(roles.indexed[i],
               emit.SliceInDim(indices, roles.index_vector, {i, i + 1})));
  }
  return emit.Concatenate(entries, roles.index_vector);
}

// Whether the indices stay as they are, padding included, so that what the
// instruction promises of them still holds.
bool KeepsPromises(const Piece& indices, bool shifts) {
  return !shifts &&
         absl::c_none_of(Sequence(indices.whole.rank()),
                         [&](int64_t dim) { return indices.HasPadding(dim); });
}

}  // namespace

Instruction* PartitionGather(Step& step) {
  Emitter& emit = step.emit;
  const GatherScatterView view(step.old);
  const GatherScatterRoles roles = view.roles();
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    for (const int64_t dim : PickedDims(view))
      factoring.Tie(Kind::kTerms, {{0, dim}});
  });
  const Piece operand = step.PieceFor(plan, 0);
  Piece indices = step.PieceFor(plan, 1);
  const Shape shape = step.ShapeFor(plan), local = operand.local->shape();
  const Dims windows = step.old->Get(field::kSliceSizes);
  DimVector sizes(windows.begin(), windows.end());
  for (const int64_t dim : roles.spanned)
    sizes[dim] = std::min(sizes[dim], local.dim(dim));
  PropertiesBuilder properties(emit.context(), step.spec.properties);
  properties.Set(field::kSliceSizes, sizes);
  if (!KeepsPromises(indices, !plan.summed.empty()))
    properties.Clear(Field::kIndicesAreSorted);

  Instruction* is_own = nullptr;
  const auto shift = [&](int64_t dim, Instruction* entries) {
    entries =
        ClampIndices(step, entries, operand.whole.dim(dim) - windows[dim]);
    if (!operand.IsCut(dim) || windows[dim] == operand.whole.dim(dim))
      return entries;
    entries = WithScalar(emit, kSubtract, entries,
                         step.coordinates.StartOf(operand, dim));
    Instruction* const zero = step.coordinates.Index(0);
    Instruction* const hits =
        IsWithin(emit, entries, zero, step.coordinates.Index(local.dim(dim)));
    is_own = is_own == nullptr ? hits : emit.Binary(kAnd, is_own, hits);
    return entries;
  };
  if (!plan.summed.empty())
    indices.local = MapEntries(emit, roles, indices.local, shift);
  Instruction* result =
      step.Copy({operand.local, indices.local}, shape, properties.Build());
  if (is_own != nullptr) {
    is_own =
        emit.Broadcast(emit.Reshape(is_own, Pick(shape.dims(), roles.batch)),
                       shape.dims(), roles.batch);
    result = KeepWhere(emit, is_own, result,
                       Identity(emit, SumOf(result->type()), result->type()));
  }
  return step.Finish(plan, result);
}

Instruction* PartitionScatter(Step& step) {
  Emitter& emit = step.emit;
  const GatherScatterView view(step.old);
  const GatherScatterRoles roles = view.roles();
  const size_t count = view.operands().size();
  const DimVector picked = PickedDims(view);
  const std::optional<Opcode> combine = SimpleReducerOf(step.old);
  const Plan& plan = step.Choose(
      [&](Factoring& factoring) {
        if (!combine) factoring.Change(Kind::kTerms, Kind::kNoRule);
        for (const int64_t dim : picked)
          factoring.FactorAt({0, dim}).kind = Kind::kApart;
      },
      combine.has_value());
  Operands operands = step.OperandsFor(plan);
  const Piece operand = {operands[0], view.operand_shape(), plan.splits[0]},
              indices = {operands[count], view.indices()->shape(),
                         plan.splits[count]};
  const auto is_shifted = [&](int64_t dim) {
    return operand.IsCut(dim) && absl::c_linear_search(picked, dim);
  };
  const bool shifts = absl::c_any_of(picked, is_shifted);
  PropertiesBuilder properties(emit.context(), step.spec.properties);
  if (!KeepsPromises(indices, shifts))
    properties.Clear(Field::kIndicesAreSorted).Clear(Field::kUniqueIndices);

  // An index that is out of range stays so, or lands in the padding.
  const auto shift = [&](int64_t dim, Instruction* entries) {
    const ElementType type = BitWidth(entries->type()) > 32
                                 ? ElementType::kS64
                                 : step.coordinates.index_type();
    entries = emit.Convert(entries, type);
    if (!is_shifted(dim)) return entries;
    return WithScalar(
        emit, kSubtract, entries,
        emit.Convert(step.coordinates.StartOf(operand, dim), type));
  };
  if (shifts) operands[count] = MapEntries(emit, roles, indices.local, shift);
  if (plan.terms.axes.empty()) {
    return step.Finish(
        plan, step.Copy(operands, step.ShapeFor(plan), properties.Build()));
  }

  // The operand counts on the first device only.
  const auto identity = [&] {
    return Identity(emit, *combine, step.old->type());
  };
  Instruction* const is_first = step.coordinates.IsFirst(plan.terms);
  operands[0] = KeepWhere(emit, is_first, operands[0], identity());
  operands[2] = step.Masked(plan, 2, operands[2], identity);
  Instruction* const terms =
      step.Copy(operands, step.ShapeFor(plan), properties.Build());
  return step.resharder.Combine({terms, step.old->shape(), plan.result()},
                                *combine, step.wanted()[0]);
}

}  // namespace hlopipe::spmd::partition
