#include "passes/spmd/partition/coordinates.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/literal.h"
#include "passes/spmd/partition/arrays.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

struct Progression {
  int64_t first = 0;
  int64_t step = 0;
};

std::optional<Progression> AsProgression(Dims table) {
  Progression found;
  int64_t seen = 0, last = 0;
  for (int64_t i = 0; i < std::ssize(table); ++i) {
    if (table[i] == Coordinates::kAny) continue;
    if (seen == 1) found.step = (table[i] - table[last]) / (i - last);
    if (seen < 2) {
      if (seen++ == 0) last = i;
      found.first = table[last] - found.step * last;
    }
    if (table[i] != found.first + found.step * i) return std::nullopt;
  }
  return found;
}

}  // namespace

Instruction* Coordinates::Index(int64_t value) {
  return rewriter_.Constant(Literal::FromInt(index_type_, value));
}

Instruction*& Coordinates::Known(const Line& line) {
  const Instruction* root = rewriter_.root();
  return known_[{root->parent(), root->attributes(), line.axes, line.order}];
}

Instruction* Coordinates::Entry(Dims table, Instruction* index) {
  Literal entries = Literal::Uninitialized(index_type_, {std::ssize(table)});
  for (int64_t i = 0; i < std::ssize(table); ++i)
    entries.SetInt(i, table[i] == kAny ? 0 : table[i]);
  return rewriter_.Reshape(
      rewriter_.DynamicSlice(rewriter_.Constant(entries), {index}, {1}), {});
}

Instruction* Coordinates::Place(int32_t order) {
  if (Instruction* known = Known({{}, order})) return known;
  Instruction* place = nullptr;
  if (order == 0) {
    place = rewriter_.Convert(rewriter_.Emit({kPartitionId}), index_type_);
  } else {
    const DeviceList& devices = splits_.DevicesOf(order);
    std::vector<int64_t> places(devices.size());
    for (int64_t i = 0; i < devices.size(); ++i) places[devices[i]] = i;
    place = Entry(places, Place(0));
  }
  return Known({{}, order}) = place;
}

Instruction* Coordinates::Digits(const Line& line) {
  Instruction* coordinate = nullptr;
  for (const Axis axis : line.axes) {
    Instruction* digit = Place(line.order);
    if (axis.stride > 1)
      digit = rewriter_.Binary(kDivide, digit, Index(axis.stride));
    if (int64_t{axis.stride} * axis.size < splits_.device_count())
      digit = rewriter_.Binary(kRemainder, digit, Index(axis.size));
    if (coordinate != nullptr) {
      digit = rewriter_.Binary(
          kAdd, rewriter_.Binary(kMultiply, coordinate, Index(axis.size)),
          digit);
    }
    coordinate = digit;
  }
  return coordinate;
}

Instruction* Coordinates::Along(const Line& line) {
  if (line.axes.empty()) return Index(0);
  if (Instruction* known = Known(line)) return known;
  Instruction* const coordinate = Digits(line);
  return Known(line) = coordinate;
}

Instruction* Coordinates::Offset(const Line& line, int64_t step,
                                 int64_t first) {
  if (step == 0 || line.axes.empty()) return Index(first);
  Instruction* offset = Along(line);
  if (step != 1) offset = rewriter_.Binary(kMultiply, offset, Index(step));
  return first == 0 ? offset : rewriter_.Binary(kAdd, offset, Index(first));
}

Instruction* Coordinates::Lookup(const Line& line, Dims table) {
  const std::optional<Progression> straight = AsProgression(table);
  return straight ? Offset(line, straight->step, straight->first)
                  : Entry(table, Along(line));
}

Instruction* Coordinates::IsFirst(const Line& line) {
  Instruction* const coordinate = Along(line);
  return rewriter_.Compare(Direction::kEq, coordinate, Index(0));
}

Instruction* Coordinates::IsDevice(int64_t device) {
  Instruction* const id = Place(0);
  return rewriter_.Compare(Direction::kEq, id, Index(device));
}

Instruction* Coordinates::StartOf(const Piece& piece, int64_t dim) {
  const Line line = LineOf(piece.split, dim);
  return Offset(line, CeilDiv(piece.whole.dim(dim), line.size()));
}

Instruction* Coordinates::Mask(const Piece& piece, int64_t dim,
                               Instruction* fill) {
  if (!piece.HasPadding(dim)) return piece.local;
  Instruction* const indices = CountFrom(rewriter_, StartOf(piece, dim),
                                         piece.local->shape().dims(), dim);
  return KeepWhere(rewriter_,
                   CompareWith(rewriter_, Direction::kLt, indices,
                               Index(piece.whole.dim(dim))),
                   piece.local, fill);
}

}  // namespace hlopipe::spmd::partition
