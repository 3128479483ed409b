// Batch normalization over a batch that is cut. Its sums go through
// all-reduces.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/ir/literal.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

class BatchNorm {
 public:
  BatchNorm(Step& step, const Plan& plan)
      : step_(step),
        emit_(step.emit),
        split_(plan.splits[0]),
        whole_(step.old->operand(0)->shape()),
        feature_(step.old->Get(field::kFeatureIndex)),
        batch_dims_(OtherDims(whole_.rank(), {feature_})),
        batch_{.order = split_->order},
        operands_(step.OperandsFor(plan)) {
    for (const int64_t dim : batch_dims_)
      batch_.axes = Joined(batch_.axes, split_->dims[dim]);
  }

  Instruction* Partition(Shape shape) {
    if (batch_.axes.empty()) return step_.Copy(operands_, shape);
    for (Instruction*& operand : operands_)
      operand = emit_.Convert(operand, WorkingType());
    const Operands results =
        step_.old->is(kBatchNormTraining) ? Training() : Gradient();
    Operands converted;
    for (Instruction* result : results) {
      converted.push_back(
          emit_.Convert(result, shape.element(converted.size()).type()));
    }
    return emit_.Tuple(converted);
  }

 private:
  ElementType WorkingType() const {
    return BitWidth(whole_.type()) < 32 ? ElementType::kF32 : whole_.type();
  }

  // For each feature, over the whole batch.
  Instruction* Sum(Instruction* array) {
    Instruction* const zero = Zero(emit_, array->type());
    for (const int64_t dim : batch_dims_)
      array = step_.coordinates.Mask({array, whole_, split_}, dim, zero);
    Instruction* const own =
        emit_.Reduce(array, zero, batch_dims_,
                     step_.collectives.Reducer(kAdd, zero->type()));
    return step_.collectives.AllReduce(own, batch_, kAdd);
  }
  Instruction* PerElement(Instruction* sum) {
    const int64_t count = whole_.element_count() / whole_.dim(feature_);
    return emit_.Binary(kDivide, sum,
                        emit_.Splat(sum->shape(), static_cast<double>(count)));
  }
  // `opcode` of an array and a value for each feature.
  Instruction* Apply(Opcode opcode, Instruction* array, Instruction* values) {
    return emit_.Binary(
        opcode, array,
        emit_.Broadcast(values, array->shape().dims(), {feature_}));
  }
  Instruction* InverseDeviation(Instruction* variance) {
    const double epsilon = step_.old->Get(field::kEpsilon);
    return emit_.Unary(
        kRsqrt,
        emit_.Binary(kAdd, variance, emit_.Splat(variance->shape(), epsilon)));
  }

  // Of the input, the scale and the offset.
  Operands Training() {
    Instruction* const mean = PerElement(Sum(operands_[0]));
    Instruction* const centered = Apply(kSubtract, operands_[0], mean);
    Instruction* const variance =
        PerElement(Sum(emit_.Binary(kMultiply, centered, centered)));
    Instruction* const scaled = Apply(
        kMultiply, centered,
        emit_.Binary(kMultiply, operands_[1], InverseDeviation(variance)));
    return {Apply(kAdd, scaled, operands_[2]), mean, variance};
  }

  // Of the input, the scale, the mean, the variance and the result's gradient.
  Operands Gradient() {
    Instruction* const gradient = operands_[4];
    Instruction* const inverse = InverseDeviation(operands_[3]);
    Instruction* const normal =
        Apply(kMultiply, Apply(kSubtract, operands_[0], operands_[2]), inverse);
    Instruction* const of_offset = Sum(gradient);
    Instruction* const of_scale =
        Sum(emit_.Binary(kMultiply, gradient, normal));
    Instruction* rest = Apply(kSubtract, gradient, PerElement(of_offset));
    rest = emit_.Binary(kSubtract, rest,
                        Apply(kMultiply, normal, PerElement(of_scale)));
    return {
        Apply(kMultiply, rest, emit_.Binary(kMultiply, operands_[1], inverse)),
        of_scale, of_offset};
  }

  Step& step_;
  Emitter& emit_;
  const Split* const split_;
  const Shape whole_;
  const int64_t feature_;
  const DimVector batch_dims_;
  Line batch_;
  Operands operands_;
};

}  // namespace

Instruction* PartitionBatchNorm(Step& step) {
  const bool is_pinned = step.emit.IsPinned(step.old);
  const Plan& plan = step.Choose(
      [&](Factoring& factoring) {
        if (!is_pinned)
          factoring.Change(Factoring::Kind::kNoRule, Factoring::Kind::kApart);
      },
      is_pinned);
  return step.Finish(plan,
                     BatchNorm(step, plan).Partition(step.ShapeFor(plan)));
}

}  // namespace hlopipe::spmd::partition
