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

}  // namespace

Instruction* PartitionByMap(Step& step) {
  const bool has_tuples = absl::c_any_of(
      step.old->operands(),
      [](const Instruction* operand) { return operand->shape().is_tuple(); });
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    if (has_tuples)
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

}  // namespace hlopipe::spmd::partition
