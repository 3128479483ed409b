#include "hlo/builder/emitter.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/verify/shape_inference.h"

namespace hlopipe {
namespace {

bool IsIdentity(Dims mapping, int64_t rank) {
  return mapping == Sequence(rank);
}

}  // namespace

Instruction* Emitter::StandIn(const absl::Status& error) {
  ReportError(error);
  return Add({Opcode::kConstant, Shape::Scalar(context_, ElementType::kPred)});
}

Instruction* Emitter::Emit(const InstructionSpec& spec) {
  const absl::StatusOr<Shape> shape = InferShape(context_, spec);
  if (!shape.ok())
    return StandIn(WithContext(shape.status(), Name(spec.opcode)));
  InstructionSpec inferred = spec;
  inferred.shape = *shape;
  if (spec.shape && !spec.shape.has_default_layout() &&
      Compatible(spec.shape, *shape)) {
    if (const absl::Status valid = spec.shape.Validate(); !valid.ok())
      return StandIn(WithContext(valid, Name(spec.opcode)));
    inferred.shape = spec.shape;
  }
  return Add(inferred);
}

Instruction* Emitter::EmitLike(const Instruction* like, Instructions operands,
                               Shape shape) {
  const Opcode opcode = like->opcode();
  // A chosen element type is in the shape, and not in the fields.
  if (!shape && (ChoosesElementType(opcode) || operands.empty() ||
                 opcode == Opcode::kBroadcast || opcode == Opcode::kReshape ||
                 opcode == Opcode::kCustomCall))
    shape = like->shape().WithDefaultLayout();
  return Emit({opcode, shape, operands, like->properties(), like->callees()});
}

Instruction* Emitter::EmitWithDimensions(InstructionSpec spec,
                                         Dims dimensions) {
  spec.properties = Properties::Of(context_, field::kDimensions, dimensions);
  return Emit(spec);
}

Instruction* Emitter::Constant(const Literal& literal) {
  return Emit({Opcode::kConstant,
               literal.GetShape(context_),
               {},
               Properties::Of(context_, field::kLiteral,
                              context_.InternLiteral(literal))});
}

Instruction* Emitter::Splat(const Literal& scalar, Dims dims) {
  return Broadcast(Constant(scalar), dims);
}

Instruction* Emitter::Splat(Shape shape, double value) {
  if (!shape.is_array())
    return StandIn(InvalidArgument("cannot fill ", shape, " with a number"));
  return Splat(Literal::FromDouble(shape.type(), value), shape.dims());
}

Instruction* Emitter::Iota(Shape shape, int64_t dimension) {
  return Emit({Opcode::kIota,
               shape,
               {},
               Properties::Of(context_, field::kIotaDimension, dimension)});
}

Instruction* Emitter::Unary(Opcode opcode, Instruction* operand) {
  return Emit({opcode, {}, {operand}});
}

Instruction* Emitter::Binary(Opcode opcode, Instruction* lhs,
                             Instruction* rhs) {
  return Emit({opcode, {}, {lhs, rhs}});
}

Instruction* Emitter::Compare(Direction direction, Instruction* lhs,
                              Instruction* rhs, ComparisonType type) {
  return Emit({Opcode::kCompare,
               {},
               {lhs, rhs},
               PropertiesBuilder(context_)
                   .Set(field::kDirection, direction)
                   .Set(field::kComparisonType, type)
                   .Build()});
}

Instruction* Emitter::Select(Instruction* predicate, Instruction* on_true,
                             Instruction* on_false) {
  return Emit({Opcode::kSelect, {}, {predicate, on_true, on_false}});
}

Instruction* Emitter::Clamp(Instruction* low, Instruction* operand,
                            Instruction* high) {
  return Emit({Opcode::kClamp, {}, {low, operand, high}});
}

Instruction* Emitter::Convert(Instruction* operand, ElementType type) {
  if (operand->type() == type) return operand;
  return Emit({Opcode::kConvert, Shape::Scalar(context_, type), {operand}});
}

Instruction* Emitter::BitcastConvert(Instruction* operand, ElementType type) {
  if (operand->type() == type) return operand;
  return Emit(
      {Opcode::kBitcastConvert, Shape::Scalar(context_, type), {operand}});
}

Instruction* Emitter::Broadcast(Instruction* operand, Dims dims, Dims mapping) {
  if (operand->shape().dims() == dims && IsIdentity(mapping, dims.size()))
    return operand;
  return EmitWithDimensions(
      {Opcode::kBroadcast, operand->shape().WithDims(dims), {operand}},
      mapping);
}

Instruction* Emitter::Reshape(Instruction* operand, Dims dims) {
  if (operand->shape().dims() == dims) return operand;
  return Emit({Opcode::kReshape, operand->shape().WithDims(dims), {operand}});
}

Instruction* Emitter::Transpose(Instruction* operand, Dims permutation) {
  if (IsIdentity(permutation, operand->shape().rank())) return operand;
  return EmitWithDimensions({Opcode::kTranspose, {}, {operand}}, permutation);
}

Instruction* Emitter::Reverse(Instruction* operand, Dims dimensions) {
  if (dimensions.empty()) return operand;
  return EmitWithDimensions({Opcode::kReverse, {}, {operand}}, dimensions);
}

Instruction* Emitter::Slice(Instruction* operand,
                            absl::Span<const SliceDim> slice) {
  const auto is_whole = [](const SliceDim& dim, int64_t size) {
    return dim == SliceDim{0, size, 1};
  };
  if (absl::c_equal(slice, operand->shape().dims(), is_whole)) return operand;
  return Emit({Opcode::kSlice,
               {},
               {operand},
               Properties::Of(context_, field::kSlice, slice)});
}

Instruction* Emitter::SliceInDim(Instruction* operand, int64_t dimension,
                                 SliceDim slice) {
  if (dimension < 0 || dimension >= operand->shape().rank()) {
    return StandIn(InvalidArgument("slice: ", operand->shape(),
                                   " has no dimension ", dimension));
  }
  absl::InlinedVector<SliceDim, 6> slices;
  for (int64_t size : operand->shape().dims()) slices.push_back({0, size});
  slices[dimension] = slice;
  return Slice(operand, slices);
}

Instruction* Emitter::Pad(Instruction* operand, Instruction* value,
                          absl::Span<const PaddingDim> padding) {
  if (absl::c_count(padding, PaddingDim{}) == operand->shape().rank() &&
      padding.size() == operand->shape().rank())
    return operand;
  return Emit({Opcode::kPad,
               {},
               {operand, value},
               Properties::Of(context_, field::kPadding, padding)});
}

Instruction* Emitter::Concatenate(Instructions operands, int64_t dimension) {
  if (operands.size() == 1 && dimension >= 0 &&
      dimension < operands[0]->shape().rank())
    return operands[0];
  return EmitWithDimensions({Opcode::kConcatenate, {}, operands}, {dimension});
}

Instruction* Emitter::BroadcastSequence(Instruction* operand, Dims dims,
                                        Dims mapping) {
  const Shape shape = operand->shape();
  const DimVector identity = Sequence(dims.size());
  if (mapping.empty() && shape.rank() == dims.size()) mapping = identity;
  const auto misfit = [&] {
    return StandIn(InvalidArgument(
        "cannot broadcast ", shape, " to [", absl::StrJoin(dims, ","),
        "] along dimensions {", absl::StrJoin(mapping, ","), "}"));
  };
  if (mapping.size() != shape.rank()) return misfit();
  DimVector kept_sizes;
  DimVector kept_mapping;
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (mapping[i] < 0 || mapping[i] >= std::ssize(dims)) return misfit();
    if (shape.dim(i) == dims[mapping[i]]) {
      kept_sizes.push_back(shape.dim(i));
      kept_mapping.push_back(mapping[i]);
    } else if (shape.dim(i) != 1) {
      return misfit();
    }
  }
  return Broadcast(Reshape(operand, kept_sizes), dims, kept_mapping);
}

Instruction* Emitter::DynamicSlice(Instruction* operand, Instructions starts,
                                   Dims sizes) {
  absl::InlinedVector<Instruction*, 8> operands = {operand};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return Emit({Opcode::kDynamicSlice,
               {},
               operands,
               Properties::Of(context_, field::kDynamicSliceSizes, sizes)});
}

Instruction* Emitter::DynamicUpdateSlice(Instruction* operand,
                                         Instruction* update,
                                         Instructions starts) {
  absl::InlinedVector<Instruction*, 8> operands = {operand, update};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return Emit({Opcode::kDynamicUpdateSlice, {}, operands});
}

Instruction* Emitter::Reduce(Instruction* operand, Instruction* init,
                             Dims dimensions, Computation* reducer) {
  return EmitWithDimensions(
      {Opcode::kReduce, {}, {operand, init}, {}, {reducer}}, dimensions);
}

Instruction* Emitter::Tuple(Instructions elements) {
  return Emit({Opcode::kTuple, {}, elements});
}

Instruction* Emitter::GetTupleElement(Instruction* tuple, int64_t index) {
  return Emit({Opcode::kGetTupleElement,
               {},
               {tuple},
               Properties::Of(context_, field::kTupleIndex, index)});
}

}  // namespace hlopipe
