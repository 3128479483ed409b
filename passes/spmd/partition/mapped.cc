// The same instruction on pieces of its operands.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/literal.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

// A custom call repeats the shapes of its operands, with their layouts.
Properties WithLocalConstraints(const Step& step, Leaves splits) {
  const Shape constraints = step.old->Get(field::kOperandLayoutConstraints);
  if (!constraints) return step.spec.properties;
  return step.With(field::kOperandLayoutConstraints,
                   LocalShape(constraints, splits));
}

// The instruction becomes a constant scalar.
Instruction* Answer(Step& step, int64_t value) {
  Context& context = step.emit.context();
  const Literal* literal =
      context.InternLiteral(Literal::FromInt(step.old->type(), value));
  const Split scope = step.Scope();
  return step.Finish(
      {step.shop.splits.Intern({.manual = scope.manual, .order = scope.order})},
      step.emit.CopyAs(step.old,
                       {Opcode::kConstant,
                        step.old->shape(),
                        {},
                        Properties::Of(context, field::kLiteral, literal)}));
}

}  // namespace

bool CanSumTerms(const Instruction* instruction) {
  const auto has_zero = [](const Instruction* value) {
    return HasZero(value->type());
  };
  // The blocks of a scaled dot are cut evenly, so its scales need no mask.
  return has_zero(instruction) &&
         (instruction->is(Opcode::kScaledDot) ||
          absl::c_all_of(instruction->operands(), has_zero));
}

Instruction* PartitionByMap(Step& step) {
  const bool has_tuples = absl::c_any_of(
      step.old->operands(),
      [](const Instruction* operand) { return operand->shape().is_tuple(); });
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    if (has_tuples || !CanSumTerms(step.old))
      factoring.Change(Factoring::Kind::kTerms, Factoring::Kind::kNoRule);
  });
  Operands operands = step.OperandsFor(plan);
  for (size_t i = 0; !plan.summed.empty() && i < operands.size(); ++i) {
    operands[i] = step.Masked(plan, i, operands[i], [&] {
      return Zero(step.emit, operands[i]->type());
    });
  }
  return step.Finish(plan, step.Copy(operands, step.ShapeFor(plan),
                                     WithLocalConstraints(step, plan.splits)));
}

// Unless its elements are all the same, each device slices the whole.
Instruction* PartitionConstant(Step& step) {
  const Literal* literal = step.old->literal();
  const bool is_splat =
      literal != nullptr && !literal->is_tuple() && literal->is_splat();
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    if (is_splat) factoring.AllowShifts();
  });
  const Shape shape = step.ShapeFor(plan);
  if (!plan.cuts_anything) return step.Finish(plan, step.Copy({}, shape));
  const Literal* piece =
      step.emit.context().InternLiteral(literal->Splat(shape.dims()));
  return step.Finish(plan,
                     step.Copy({}, shape, step.With(field::kLiteral, piece)));
}

Instruction* PartitionIota(Step& step) {
  const Plan& plan =
      step.Choose([](Factoring& factoring) { factoring.AllowShifts(); });
  const int64_t dim = step.old->Get(field::kIotaDimension);
  const Shape shape = step.ShapeFor(plan);
  Piece piece = {nullptr, step.old->shape(), plan.result()};
  if (!piece.IsCut(dim)) return step.Finish(plan, step.Copy({}, shape));
  // A float would round both the offset and the sum.
  Instruction* const counts =
      step.Copy({}, shape.WithElementType(step.coordinates.index_type()));
  piece.local = WithScalar(step.emit, Opcode::kAdd, counts,
                           step.coordinates.StartOf(piece, dim));
  return step.Finish(plan, step.emit.Convert(piece.local, shape.type()));
}

// Outside manual regions, the whole module is one partition.
Instruction* PartitionPartitionId(Step& step) {
  return step.shop.placements.MayBeManual(step.old) ? PartitionByMap(step)
                                                    : Answer(step, 0);
}

// An array with dynamic sizes is never cut.
Instruction* PartitionDimensionSize(Step& step) {
  const Piece array = step.operand(0).piece();
  return IsCut(*array.split)
             ? Answer(step, array.whole.dim(step.old->dimensions()[0]))
             : PartitionByMap(step);
}

}  // namespace hlopipe::spmd::partition
