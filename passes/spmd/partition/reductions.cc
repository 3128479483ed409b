// Each device reduces its piece, and then the devices combine what they have.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/reduction.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

// Whether combining a value with itself gives that value.
bool IsIdempotent(Opcode opcode) {
  return opcode == kMaximum || opcode == kMinimum || opcode == kAnd ||
         opcode == kOr;
}

// Finishes a result for which the rule has combined the terms.
Instruction* FinishCombined(Step& step, const Plan& plan, Instruction* local) {
  std::vector<const Split*> splits;
  for (const Split* split : plan.results())
    splits.push_back(step.Combined(plan, split));
  return step.Finish(splits, local);
}

// By an all-reduce or a reduce-scatter.
Instruction* ReduceSimply(Step& step, const Plan& plan, Opcode combine) {
  Emitter& emit = step.emit;
  const Operands operands = step.OperandsFor(plan);
  const Shape shape = step.ShapeFor(plan);
  Instruction* const identity = Identity(emit, combine, shape.type());
  Instruction* initial = operands[1];
  if (!IsIdempotent(combine) && !IsIdentityOf(combine, step.old->operand(1)))
    initial = KeepWhere(emit, step.coordinates.IsFirst(plan.terms), initial,
                        identity);
  Instruction* const input =
      step.Masked(plan, 0, operands[0], [&] { return identity; });
  return step.resharder.Combine(
      {step.Copy({input, initial}, shape), step.old->shape(), plan.result()},
      combine, step.wanted()[0]);
}

// With any reducer, for which HLO asks that the initial values change nothing.
// The terms are gathered along a new dimension, and reduced again.
Instruction* ReduceTwice(Step& step, const Plan& plan) {
  Emitter& emit = step.emit;
  Operands operands = step.OperandsFor(plan);
  const size_t count = operands.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    operands[i] =
        step.Masked(plan, i, operands[i], [&] { return operands[count + i]; });
  }
  Instruction* const terms = step.Copy(operands, step.ShapeFor(plan));
  for (size_t i = 0; i < count; ++i) {
    Instruction* const term =
        count == 1 ? terms : emit.GetTupleElement(terms, i);
    DimVector dims(term->shape().dims().begin(), term->shape().dims().end());
    dims.insert(dims.begin(), 1);
    operands[i] =
        step.collectives.AllGather(emit.Reshape(term, dims), 0, plan.terms);
  }
  return FinishCombined(
      step, plan,
      emit.Emit({kReduce,
                 {},
                 operands,
                 Properties::Of(emit.context(), field::kDimensions, {0}),
                 step.spec.callees}));
}

// What comes last in a top-k, whose floats are in total order: a NaN with all
// its bits set, or all but the sign.
Literal LastInOrder(ElementType type, bool largest) {
  if (!IsFloat(type))
    return largest ? Literal::Lowest(type) : Literal::Highest(type);
  std::string bytes(ByteWidth(type), '\xff');
  if (!largest) bytes.back() = '\x7f';
  return Literal::FromBytes(type, {}, bytes);
}

Computation* TopKOrder(Rewriter& emit, Shape value, Shape index, bool largest) {
  return emit.NewComputation(
      "top", {value, value, index, index}, [&](Instructions pairs) {
        return emit.Compare(largest ? Direction::kGt : Direction::kLt, pairs[0],
                            pairs[1],
                            IsFloat(value.type()) ? ComparisonType::kTotalOrder
                                                  : ComparisonType::kDefault);
      });
}

}  // namespace

std::optional<Opcode> SimpleReducerOf(const Instruction* instruction) {
  const Computation* reducer = instruction->callees().back();
  const ElementType type = instruction->type();
  const auto has_type = [&](const Instruction* value) {
    return value->type() == type;
  };
  std::optional<Opcode> opcode = ReducerOpcode(reducer);
  // Backends have no all-reduce for an exclusive or.
  if (!opcode || *opcode == kXor || !IdentityElement(*opcode, type) ||
      !has_type(instruction->operand(0)) ||
      !has_type(instruction->operands().back()) || !has_type(reducer->root()) ||
      !absl::c_all_of(reducer->parameters(), has_type))
    return std::nullopt;
  return *opcode == kAdd ? SumOf(type) : *opcode;
}

Instruction* PartitionReduce(Step& step) {
  const std::optional<Opcode> combine = SimpleReducerOf(step.old);
  const Plan& plan = step.Choose(
      [&](Factoring& factoring) { factoring.gathers_terms = !combine; },
      combine.has_value());
  if (plan.terms.axes.empty()) {
    return step.Finish(plan,
                       step.Copy(step.OperandsFor(plan), step.ShapeFor(plan)));
  }
  return combine ? ReduceSimply(step, plan, *combine) : ReduceTwice(step, plan);
}

// The best of all are among the best of each device. A stable sort keeps the
// lower index first.
Instruction* PartitionTopK(Step& step) {
  Rewriter& emit = step.emit;
  const Shape whole = step.old->operand(0)->shape();
  const int64_t last = whole.rank() - 1, k = step.old->Get(field::kK);
  const bool largest = step.old->Get(field::kLargest);
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    // Narrow floats have no such NaN as padding needs.
    if (IsFloat(whole.type()) && BitWidth(whole.type()) < 16) return;
    factoring.FactorAt({0, last}).kind = Factoring::Kind::kTerms;
    factoring.gathers_terms = true;
  });
  const Piece piece = step.PieceFor(plan, 0);
  if (plan.terms.axes.empty())
    return step.Finish(plan, step.Copy({piece.local}, step.ShapeFor(plan)));

  Instruction* const masked = step.Masked(plan, 0, piece.local, [&] {
    return emit.Constant(LastInOrder(whole.type(), largest));
  });
  PropertiesBuilder own(emit.context(), step.spec.properties);
  own.Set(field::kK, std::min(k, masked->shape().dim(last)))
      .Set(field::kTopKIsStable, true);
  Instruction* const best = step.Copy({masked}, {}, own.Build());
  Instruction* values = emit.GetTupleElement(best, 0);
  Instruction* indices = emit.GetTupleElement(best, 1);
  indices = WithScalar(
      emit, kAdd, indices,
      emit.Convert(step.coordinates.StartOf(piece, last), indices->type()));
  values = step.collectives.AllGather(values, last, plan.terms);
  indices = step.collectives.AllGather(indices, last, plan.terms);
  Instruction* const sorted =
      emit.Emit({kSort,
                 {},
                 {values, indices},
                 PropertiesBuilder(emit.context())
                     .Set(field::kDimensions, {last})
                     .Set(field::kIsStable, true)
                     .Build(),
                 {TopKOrder(emit, values->shape().WithDims({}),
                            indices->shape().WithDims({}), largest)}});
  return FinishCombined(
      step, plan,
      emit.Tuple({Resize(emit, emit.GetTupleElement(sorted, 0), last, k),
                  Resize(emit, emit.GetTupleElement(sorted, 1), last, k)}));
}

}  // namespace hlopipe::spmd::partition
