#include "passes/layout/moves.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Both sides number the elements as the operand does in row-major order. A walk
// through memory is then a nest of loops, each `count` steps of `stride`.
struct Loop {
  bool operator==(const Loop&) const = default;

  int64_t stride;
  int64_t count;
};
using Loops = absl::InlinedVector<Loop, 6>;

// One for each dimension of that side.
Loops LoopsOfDims(const Instruction* move, Side side) {
  const Dims from = move->operand(0)->shape().dims();
  const Dims dims = side == Side::kOperand ? from : move->shape().dims();
  const DimVector strides =
      side == Side::kResult && move->is(kTranspose)
          ? Pick(RowMajorStrides(from), move->dimensions())
          : RowMajorStrides(dims);
  Loops loops;
  for (size_t i = 0; i < dims.size(); ++i)
    loops.push_back({strides[i], dims[i]});
  return loops;
}

// The fewest loops that make the walk, the innermost first. So equal walks have
// equal lists.
Loops Walk(const Loops& dims, Dims minor_to_major) {
  Loops walk;
  for (const int64_t dim : minor_to_major) {
    const Loop loop = dims[dim];
    if (loop.count == 1) continue;
    if (!walk.empty() &&
        walk.back().stride * walk.back().count == loop.stride) {
      walk.back().count *= loop.count;
    } else {
      walk.push_back(loop);
    }
  }
  return walk;
}

}  // namespace

bool MayBecomeBitcast(const Instruction* instruction) {
  if (!instruction->is(kReshape) && !instruction->is(kTranspose) &&
      !instruction->is(kCopy))
    return false;
  const Shape from = instruction->operand(0)->shape();
  const Shape to = instruction->shape();
  return to.element_count() > 0 && from.element_count() == to.element_count() &&
         from.type() == to.type() && !from.is_dynamic() && !to.is_dynamic() &&
         from.layout().details == to.layout().details && !to.is_tiled() &&
         !instruction->properties().Has(Field::kUnknownFields);
}

bool MovesNoBytes(const Instruction* instruction) {
  if (!MayBecomeBitcast(instruction)) return false;
  const Shape from = instruction->operand(0)->shape();
  const Shape to = instruction->shape();
  if (instruction->is(kReshape) && from.has_default_layout() &&
      to.has_default_layout())
    return true;
  return Walk(LoopsOfDims(instruction, Side::kOperand),
              from.minor_to_major()) ==
         Walk(LoopsOfDims(instruction, Side::kResult), to.minor_to_major());
}

std::optional<DimVector> OrderThatMovesNoBytes(const Instruction* move,
                                               Side side, Dims other_order) {
  const Side other = side == Side::kOperand ? Side::kResult : Side::kOperand;
  const Loops walk = Walk(LoopsOfDims(move, other), other_order);
  const Loops dims = LoopsOfDims(move, side);
  const auto place_in_walk = [&](int64_t dim) {
    const int64_t stride = dims[dim].stride;
    const auto holds = [&](Loop loop) {
      return loop.stride <= stride && stride < loop.stride * loop.count;
    };
    return std::pair(absl::c_find_if(walk, holds) - walk.begin(), stride);
  };
  // Dimensions of size 1 stay where the row-major order has them.
  DimVector order = Sequence(dims.size()), sorted;
  absl::c_reverse(order);
  for (const int64_t dim : order) {
    if (dims[dim].count > 1) sorted.push_back(dim);
  }
  absl::c_sort(sorted, [&](int64_t a, int64_t b) {
    return place_in_walk(a) < place_in_walk(b);
  });
  const int64_t* next = sorted.data();
  for (int64_t& dim : order) {
    if (dims[dim].count > 1) dim = *next++;
  }
  if (Walk(dims, order) != walk) return std::nullopt;
  return order;
}

bool ChangesOnlyOrder(const Instruction* copy) {
  const Shape from = copy->operand(0)->shape(), to = copy->shape();
  return from != to && to.is_array() && Compatible(from, to) &&
         from.layout().details == to.layout().details;
}

}  // namespace hlopipe
