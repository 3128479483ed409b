#include "passes/spmd/partition/arrays.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"

namespace hlopipe::spmd::partition {

DimVector Resized(Dims dims, int64_t dim, int64_t size) {
  DimVector resized(dims.begin(), dims.end());
  resized[dim] = size;
  return resized;
}

bool HasZero(ElementType type) { return type != ElementType::kF8E8M0FNU; }

Opcode SumOf(ElementType type) {
  if (!HasZero(type)) return Opcode::kMaximum;
  return type == ElementType::kPred ? Opcode::kOr : Opcode::kAdd;
}

Instruction* Identity(Emitter& emit, Opcode opcode, ElementType type) {
  return emit.Constant(*IdentityElement(opcode, type));
}

Instruction* Zero(Emitter& emit, ElementType type) {
  return emit.Constant(Literal::FromInt(type, 0));
}

Instruction* PadDim(Emitter& emit, Instruction* array, int64_t dim,
                    PaddingDim padding, Instruction* fill) {
  if (padding == PaddingDim{}) return array;
  if (padding.low <= 0 && padding.high <= 0 && padding.interior == 0)
    return emit.SliceInDim(
        array, dim, {-padding.low, array->shape().dim(dim) + padding.high});
  absl::InlinedVector<PaddingDim, 6> all(array->shape().rank());
  all[dim] = padding;
  return emit.Pad(array,
                  fill != nullptr ? emit.Convert(fill, array->type())
                                  : Zero(emit, array->type()),
                  all);
}

Instruction* Resize(Emitter& emit, Instruction* array, int64_t dim,
                    int64_t size) {
  return PadDim(emit, array, dim, {.high = size - array->shape().dim(dim)});
}

Instruction* SliceAt(Emitter& emit, Instruction* array, int64_t dim,
                     Instruction* start, int64_t size) {
  const Shape shape = array->shape();
  if (size == shape.dim(dim)) return array;
  if (const Literal* known = start->literal()) {
    const int64_t first =
        std::clamp<int64_t>(known->GetInt(), 0, shape.dim(dim) - size);
    return emit.SliceInDim(array, dim, {first, first + size});
  }
  absl::InlinedVector<Instruction*, 6> starts(shape.rank(),
                                              Zero(emit, start->type()));
  starts[dim] = start;
  return emit.DynamicSlice(array, starts, Resized(shape.dims(), dim, size));
}

Instruction* CountFrom(Emitter& emit, Instruction* first, Dims dims,
                       int64_t dim) {
  return WithScalar(emit, Opcode::kAdd,
                    emit.Iota(first->shape().WithDims(dims), dim), first);
}

Instruction* WithScalar(Emitter& emit, Opcode opcode, Instruction* array,
                        Instruction* scalar) {
  return emit.Binary(opcode, array,
                     emit.Broadcast(scalar, array->shape().dims()));
}

Instruction* CompareWith(Emitter& emit, Direction direction, Instruction* array,
                         Instruction* scalar) {
  return emit.Compare(direction, array,
                      emit.Broadcast(scalar, array->shape().dims()));
}

Instruction* IsWithin(Emitter& emit, Instruction* array, Instruction* low,
                      Instruction* high) {
  Instruction* const above = CompareWith(emit, Direction::kGe, array, low);
  return emit.Binary(Opcode::kAnd, above,
                     CompareWith(emit, Direction::kLt, array, high));
}

Instruction* KeepWhere(Emitter& emit, Instruction* keep, Instruction* array,
                       Instruction* fill) {
  const Dims dims = array->shape().dims();
  if (keep->shape().is_scalar()) keep = emit.Broadcast(keep, dims);
  return emit.Select(keep, array,
                     emit.Broadcast(emit.Convert(fill, array->type()), dims));
}

}  // namespace hlopipe::spmd::partition
