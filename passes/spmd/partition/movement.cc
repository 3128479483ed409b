// Slices, pads and the like. Along a dimension that is cut, each device fetches
// the elements of its piece of the result.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/halo.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using Kind = Factoring::Kind;

void AllowShifts(Factoring& factoring) { factoring.AllowShifts(); }

// --- Slices.

// Whether to sum what each device has of a short slice, rather than to spread
// it over the devices by halos.
bool IsWorthSumming(int64_t size, SliceDim slice, int64_t devices,
                    bool result_is_cut) {
  const int64_t length = CeilDiv(slice.limit - slice.start, slice.stride);
  const int64_t piece = CeilDiv(length, devices);
  const int64_t most_sent =
      std::min(CeilDiv(CeilDiv(size, devices), slice.stride), length);
  if (piece == 0) return false;
  if (CeilDiv(most_sent, piece) >= kMaxHaloRounds) return true;
  return !result_is_cut && 2 * length < most_sent + piece * devices;
}

// --- Concatenations.

// A stretch of the result that comes from `source`.
struct Segment {
  int64_t from;
  int64_t to;
  int64_t length;
};

// A roll is two slices of one array, and takes one exchange if it reads that
// array itself. Null if operand `index` is no slice that can be skipped so.
const Instruction* SlicedBy(const Step& step, const Plan& plan, size_t index,
                            int64_t dim) {
  const Instruction* slice = step.old->operand(index);
  if (!slice->is(Opcode::kSlice) ||
      slice->attributes() != step.old->attributes() ||
      slice->has_control_edges() || slice->type() != step.old->type() ||
      slice->Get(field::kSlice)[dim].stride != 1)
    return nullptr;
  const Instruction* source = slice->operand(0);
  const bool fits =
      source->shape().dims() ==
          Resized(slice->shape().dims(), dim, source->shape().dim(dim)) &&
      source->type() == slice->type() &&
      Resharder::AreAlike(step.shop.placements.Of(source)[0], plan.result());
  return fits ? source : nullptr;
}

std::vector<Run> RunsOf(absl::Span<const Segment> segments, int64_t piece) {
  std::vector<Run> runs;
  for (Segment rest : segments) {
    while (rest.length > 0) {
      const int64_t to = rest.to % piece;
      const int64_t length = std::min(rest.length, piece - to);
      runs.push_back({rest.to / piece, rest.from, to, length});
      rest = {rest.from + length, rest.to + length, rest.length - length};
    }
  }
  return runs;
}

// --- Reshapes.

// Neighbouring dimensions of the operand and of the result that hold the same
// elements. Each range begins with a dimension that is longer than 1.
struct Group {
  int64_t from;
  int64_t from_end;
  int64_t to;
  int64_t to_end;
};

std::vector<Group> GroupsOf(Dims from, Dims to) {
  std::vector<Group> groups;
  for (int64_t i = 0, j = 0;;) {
    while (i < std::ssize(from) && from[i] == 1) ++i;
    while (j < std::ssize(to) && to[j] == 1) ++j;
    if (i == std::ssize(from)) return groups;
    Group& group = groups.emplace_back(Group{.from = i, .to = j});
    int64_t before = from[i++], after = to[j++];
    while (before != after) {
      if (before < after) {
        before *= from[i++];
      } else {
        after *= to[j++];
      }
    }
    group.from_end = i;
    group.to_end = j;
  }
}

// If only its major dimensions are cut, the pieces of a group are ranges of its
// elements on both sides. They differ where the map has no factor for them.
void AllowShiftedRanges(Factoring& factoring, const Group& group) {
  const Factoring::Place from = {0, group.from},
                         to = factoring.result(0, group.to);
  const int64_t devices = SizeOf(factoring.AxesAt(from));
  const int64_t size = factoring.arrays[0].shape.dim(group.from),
                new_size = factoring.arrays[1].shape.dim(group.to);
  if (size == new_size || std::gcd(size, new_size) % devices == 0 ||
      new_size < devices)
    return;
  for (int64_t d = group.from + 1; d < group.from_end; ++d) {
    if (!factoring.AxesAt({0, d}).empty()) return;
  }
  for (int64_t d = group.from + 1; d < group.from_end; ++d)
    factoring.Tie(Kind::kWhole, {{0, d}});
  for (int64_t d = group.to + 1; d < group.to_end; ++d)
    factoring.Tie(Kind::kWhole, {factoring.result(0, d)});
  factoring.Tie(Kind::kApart, {to, from});
  factoring.factors.back().has_halo = true;
}

int64_t ProductOf(Dims dims, int64_t first, int64_t end) {
  return CheckedElementCount(dims.subspan(first, end - first));
}

}  // namespace

Instruction* PartitionSlice(Step& step) {
  const auto given = step.old->Get(field::kSlice);
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    for (int64_t d = 0; d < std::ssize(given); ++d) {
      const Factoring::Place from = {0, d}, to = factoring.result(0, d);
      const int64_t devices = SizeOf(factoring.AxesAt(from));
      if (factoring.FactorAt(from).kind == Kind::kShifted && devices > 1 &&
          IsWorthSumming(factoring.arrays[0].shape.dim(d), given[d], devices,
                         !factoring.AxesAt(to).empty())) {
        factoring.Tie(Kind::kTerms, {from});
        factoring.Tie(Kind::kWhole, {to});
      }
    }
    factoring.AllowShifts();
  });
  Piece piece = step.PieceFor(plan, 0);
  const Shape shape = step.ShapeFor(plan);
  absl::InlinedVector<SliceDim, 6> slice(given.begin(), given.end());
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const Line line = LineOf(plan.result(), d);
    if (line.axes.empty() && !piece.IsCut(d)) continue;
    const auto [start, limit, stride] = given[d];
    if (step.old->shape().dim(d) == piece.whole.dim(d)) {
      slice[d] = {0, shape.dim(d)};
      continue;
    }
    const int64_t span = (shape.dim(d) - 1) * stride + 1;
    if (line.axes.empty()) {
      piece.local =
          TakeOwnPart(step, piece, d, step.coordinates.Index(start), span);
    } else {
      Strip strip = Strip::Of(piece, d, line);
      strip.size = limit;
      piece.local = FetchStretch(step, strip,
                                 {start, shape.dim(d) * stride, span}, nullptr);
    }
    slice[d] = {0, span, stride};
  }
  return step.Finish(
      plan, step.Copy({piece.local}, shape, step.With(field::kSlice, slice)));
}

Instruction* PartitionPad(Step& step) {
  const Plan& plan = step.Choose(AllowShifts);
  Piece piece = step.PieceFor(plan, 0);
  Instruction* const fill = step.PieceFor(plan, 1).local;
  const Shape shape = step.ShapeFor(plan);
  const auto given = step.old->Get(field::kPadding);
  absl::InlinedVector<PaddingDim, 6> padding(given.begin(), given.end());
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const Line line = LineOf(plan.result(), d);
    if (line.axes.empty() || given[d] == PaddingDim{}) continue;
    piece.local = FetchStretch(
        step, Strip::Of(piece, d, line),
        {-given[d].low, shape.dim(d), shape.dim(d), given[d].interior + 1},
        fill, &padding[d]);
  }
  return step.Finish(plan, step.Copy({piece.local, fill}, shape,
                                     step.With(field::kPadding, padding)));
}

// Reversed pieces in reverse order have their padding in front.
Instruction* PartitionReverse(Step& step) {
  const Plan& plan = step.Choose(AllowShifts);
  Piece piece = step.PieceFor(plan, 0);
  const Shape shape = step.ShapeFor(plan);
  piece.local = step.Copy({piece.local}, shape);
  for (const int64_t d : step.old->dimensions()) {
    Strip strip = Strip::Of(piece, d, LineOf(plan.result(), d));
    if (strip.line.axes.empty()) continue;
    if (strip.is_cut) {
      strip.is_mirrored = true;
      strip.size = shape.dim(d) * strip.line.size();
    }
    piece.local = FetchStretch(
        step, strip,
        {strip.size - piece.whole.dim(d), shape.dim(d), shape.dim(d)}, nullptr);
  }
  return step.Finish(plan, piece.local);
}

Instruction* PartitionConcatenate(Step& step) {
  // Along a cut, nothing of the instruction itself is left.
  const bool is_pinned = step.emit.IsPinned(step.old);
  const int64_t dim = step.old->dimensions()[0];
  const Plan& plan = step.Choose(
      [&](Factoring& factoring) {
        if (!is_pinned) factoring.AllowShifts();
      },
      is_pinned);
  const Shape shape = step.ShapeFor(plan);
  const Line line = LineOf(plan.result(), dim);
  if (line.axes.empty())
    return step.Finish(plan, step.Copy(step.OperandsFor(plan), shape));

  std::vector<std::pair<Piece, std::vector<Segment>>> sources;
  absl::flat_hash_map<const Instruction*, size_t> known;
  int64_t to = 0;
  for (size_t i = 0; i < step.old->num_operands(); ++i) {
    const Instruction* operand = step.old->operand(i);
    const Instruction* sliced = SlicedBy(step, plan, i, dim);
    const auto [entry, is_new] =
        known.try_emplace(sliced != nullptr ? sliced : operand, sources.size());
    if (is_new) {
      sources.emplace_back().first = sliced != nullptr
                                         ? step.shop.ValueOf(sliced).piece()
                                         : step.PieceFor(plan, i);
    }
    const int64_t length = operand->shape().dim(dim);
    sources[entry->second].second.push_back(
        {sliced != nullptr ? operand->Get(field::kSlice)[dim].start : 0, to,
         length});
    to += length;
  }
  Instruction* result = nullptr;
  for (auto& [piece, segments] : sources) {
    piece.local = step.emit.Convert(piece.local, shape.type());
    result = Assemble(step, Strip::Of(piece, dim, line),
                      RunsOf(segments, shape.dim(dim)), shape.dim(dim), result);
  }
  return step.Finish(plan, result);
}

Instruction* PartitionReshape(Step& step) {
  const Shape from = step.old->operand(0)->shape(), to = step.old->shape();
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    if (to.is_empty_array() || to.is_dynamic() || from.is_dynamic()) return;
    for (const Group& group : GroupsOf(from.dims(), to.dims()))
      AllowShiftedRanges(factoring, group);
  });
  Instruction* local = step.PieceFor(plan, 0).local;
  const Shape shape = step.ShapeFor(plan);
  const auto is_even = [](Shape whole, const Split* split) {
    for (int64_t d = 0; d < whole.rank(); ++d) {
      if (Piece{nullptr, whole, split}.HasPadding(d)) return false;
    }
    return true;
  };
  if (!is_even(from, plan.splits[0]) || !is_even(to, plan.result())) {
    // With one dimension for each group.
    const std::vector<Group> groups = GroupsOf(from.dims(), to.dims());
    DimVector flat;
    for (const Group& group : groups)
      flat.push_back(
          ProductOf(local->shape().dims(), group.from, group.from_end));
    for (int64_t g = 0; g < std::ssize(groups); ++g) {
      const Group& group = groups[g];
      const int64_t length = ProductOf(shape.dims(), group.to, group.to_end);
      if (length == flat[g]) continue;
      local = FetchStretch(step,
                           {step.emit.Reshape(local, flat), g,
                            ProductOf(to.dims(), group.to, group.to_end),
                            LineOf(plan.result(), group.to), true},
                           {0, length, length}, nullptr);
      flat[g] = length;
    }
  }
  return step.Finish(plan, step.Copy({local}, shape));
}

}  // namespace hlopipe::spmd::partition
