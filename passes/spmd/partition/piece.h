// A value of the whole module, as the devices have it.
//
// Where a dimension is not divided evenly, the last pieces end in *padding*.
// That may hold anything, so whatever sums over it masks it first.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_PIECE_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_PIECE_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// One split for each array or token of a shape, depth first.
using Leaves = absl::Span<const Split* const>;

// The devices that differ along some axes. Each has a coordinate among them.
struct Line {
  int64_t size() const { return SizeOf(axes); }

  Axes axes;
  int32_t order = 0;  // See Split::order.
};

inline Line LineOf(const Split* split, int64_t dim) {
  return {split->dims[dim], split->order};
}

// An array or a token.
struct Piece {
  bool IsCut(int64_t dim) const { return !split->dims[dim].empty(); }
  bool HasPadding(int64_t dim) const {
    return whole.dim(dim) % SizeOf(split->dims[dim]) != 0;
  }

  Instruction* local;
  Shape whole;
  const Split* split;
};

// The same for a value that may be a tuple.
struct Value {
  Piece piece() const { return {local, whole, splits[0]}; }

  Instruction* local;
  Shape whole;
  Leaves splits;
};

// Both round towards an infinity, whatever the sign of `a`. `b` is positive.
inline int64_t FloorDiv(int64_t a, int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}
inline int64_t CeilDiv(int64_t a, int64_t b) { return -FloorDiv(-a, b); }

// Whether any of its dimensions is cut.
inline bool IsCut(const Split& split) {
  for (const Axes& axes : split.dims) {
    if (!axes.empty()) return true;
  }
  return false;
}

// `major` and then `minor`.
inline Axes Joined(AxisSpan major, AxisSpan minor) {
  Axes axes;
  for (const Axis axis : major) Append(axes, axis);
  for (const Axis axis : minor) Append(axes, axis);
  return axes;
}

// Of six devices, a half of one mesh is no part of the halves of another,
// though it overlaps them.
inline bool IsPartOf(AxisSpan part, AxisSpan set) {
  return AsSet(Joined(Without(set, part), part)) == AsSet(set);
}

// The axes of `count` devices that are not among `used`, as a set.
inline Axes OtherAxes(int64_t count, AxisSpan used) {
  if (count == 1) return {};
  return Without({Axis{1, static_cast<int32_t>(count)}}, used);
}

inline int64_t PieceSize(Shape whole, const Split& split, int64_t dim) {
  return CeilDiv(whole.dim(dim), SizeOf(split.dims[dim]));
}

// What one device holds of `array`, in bytes. Costs are counted in this.
inline double PieceBytes(Shape array, const Split& split) {
  double bytes = ByteWidth(array.type());
  for (int64_t d = 0; d < array.rank(); ++d)
    bytes *= static_cast<double>(PieceSize(array, split, d));
  return array.is_dynamic() ? 0 : bytes;
}

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_PIECE_H_
