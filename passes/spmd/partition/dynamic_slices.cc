// Slices and updates at an index that is known only at run time. Each device
// looks at the stretch of its piece that is nearest to that index.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/ir/literal.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;
using Kind = Factoring::Kind;

// Where a stretch of `size` elements meets a device's piece.
struct Meeting {
  int64_t width;
  // These many elements of the piece, from `first` on, hold all of the stretch
  // that the device has. The first of them is element `shift` of the stretch.
  Instruction* first;
  Instruction* shift;
};

Meeting Meet(Step& step, const Piece& piece, int64_t dim, Instruction* start,
             int64_t size) {
  const int64_t length = piece.local->shape().dim(dim);
  const int64_t width = std::min(size, length);
  Instruction* const own =
      step.emit.Binary(kSubtract, start, step.coordinates.StartOf(piece, dim));
  Instruction* const first = ClampIndices(step, own, length - width);
  return {width, first, step.emit.Binary(kSubtract, first, own)};
}

}  // namespace

Instruction* ClampIndices(Step& step, Instruction* indices, int64_t highest) {
  Emitter& emit = step.emit;
  const ElementType type = step.coordinates.index_type();
  // In a type that holds both them and the bound.
  if (BitWidth(indices->type()) < BitWidth(type))
    indices = emit.Convert(indices, type);
  const Dims dims = indices->shape().dims();
  Instruction* const low =
      emit.Splat(Literal::FromInt(indices->type(), 0), dims);
  Instruction* const high =
      emit.Splat(Literal::FromInt(indices->type(), highest), dims);
  return emit.Convert(emit.Clamp(low, indices, high), type);
}

Instruction* TakeOwnPart(Step& step, const Piece& piece, int64_t dim,
                         Instruction* start, int64_t size) {
  Emitter& emit = step.emit;
  const ElementType type = piece.local->type();
  const Meeting meeting = Meet(step, piece, dim, start, size);
  Instruction* const near =
      SliceAt(emit, piece.local, dim, meeting.first, meeting.width);
  // A device that is far away slices nothing but the margins.
  Instruction* const padded =
      PadDim(emit, near, dim, {size, size}, Identity(emit, SumOf(type), type));
  return SliceAt(
      emit, padded, dim,
      emit.Binary(kSubtract, step.coordinates.Index(size), meeting.shift),
      size);
}

Instruction* PartitionDynamicSlice(Step& step) {
  const Shape result = step.old->shape();
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    for (int64_t d = 0; d < result.rank(); ++d) {
      if (factoring.FactorAt({0, d}).kind != Kind::kNoRule) continue;
      factoring.Tie(
          factoring.AxesAt({0, d}).empty() ? Kind::kWhole : Kind::kTerms,
          {{0, d}});
    }
  });
  Operands operands = step.OperandsFor(plan);
  const Shape shape = step.ShapeFor(plan);
  // Afterwards the dimension is taken whole, which clamps its start to 0.
  for (const Factoring::Place place : plan.summed) {
    const Piece piece = {operands[0], step.old->operand(0)->shape(),
                         plan.splits[0]};
    const int64_t d = place.dim, size = result.dim(d);
    operands[0] = TakeOwnPart(
        step, piece, d,
        ClampIndices(step, operands[1 + d], piece.whole.dim(d) - size), size);
  }
  return step.Finish(
      plan, step.Copy(operands, shape,
                      step.With(field::kDynamicSliceSizes, shape.dims())));
}

Instruction* PartitionDynamicUpdateSlice(Step& step) {
  Emitter& emit = step.emit;
  const Shape whole = step.old->shape(), update = step.old->operand(1)->shape();
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    for (int64_t d = 0; d < whole.rank(); ++d) {
      if (update.dim(d) == whole.dim(d)) continue;
      factoring.Tie(Kind::kApart, {{0, d}, factoring.result(0, d)});
      factoring.Tie(Kind::kWhole, {{1, d}});
    }
  });
  Operands operands = step.OperandsFor(plan);
  const Piece piece = {operands[0], whole, plan.splits[0]};
  const auto is_across_devices = [&](int64_t d) {
    return piece.IsCut(d) && update.dim(d) != whole.dim(d);
  };
  if (absl::c_none_of(Sequence(whole.rank()), is_across_devices))
    return step.Finish(plan, step.Copy(operands, step.ShapeFor(plan)));

  // Each device rewrites a stretch, and keeps what the update does not reach.
  const absl::Span<Instruction*> starts = absl::MakeSpan(operands).subspan(2);
  std::vector<std::pair<int64_t, Instruction*>> shifts;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    starts[d] = ClampIndices(step, starts[d], whole.dim(d) - update.dim(d));
    if (!is_across_devices(d)) continue;
    const auto [width, first, shift] =
        Meet(step, piece, d, starts[d], update.dim(d));
    Instruction* const padded = PadDim(emit, operands[1], d, {width, width});
    operands[1] =
        SliceAt(emit, padded, d,
                emit.Binary(kAdd, shift, step.coordinates.Index(width)), width);
    starts[d] = first;
    shifts.emplace_back(d, shift);
  }
  const Dims sizes = operands[1]->shape().dims();
  Instruction* const before = emit.DynamicSlice(piece.local, starts, sizes);
  operands[1] = emit.Convert(operands[1], before->type());
  for (const auto& [d, shift] : shifts) {
    Instruction* const indices = CountFrom(emit, shift, sizes, d);
    Instruction* const zero = step.coordinates.Index(0);
    operands[1] = emit.Select(
        IsWithin(emit, indices, zero, step.coordinates.Index(update.dim(d))),
        operands[1], before);
  }
  return step.Finish(plan, step.Copy(operands, step.ShapeFor(plan)));
}

}  // namespace hlopipe::spmd::partition
