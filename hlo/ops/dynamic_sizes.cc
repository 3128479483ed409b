#include "hlo/ops/dynamic_sizes.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using enum Opcode;
using Place = SharedSize::Place;

// A window that is written into an array may be smaller than that, even where
// the two have the same bound.
bool IsWrittenWindow(const Instruction* instruction, Place place) {
  if (instruction->is(kDynamicUpdateSlice)) return place.array == 1;
  return instruction->is(kScatter) &&
         place.array > instruction->num_operands() / 2 &&
         absl::c_linear_search(instruction->Get(field::kUpdateWindowDims),
                               place.dim);
}

// Whether it counts the rows or the columns of a square matrix, or the
// equations that those stand for.
bool IsOrderOfMatrix(const Instruction* instruction, Place place) {
  if (!instruction->is(kCholesky) && !instruction->is(kTriangularSolve))
    return false;
  const int64_t rows = instruction->shape().rank() - 2;
  if (place.array == 0) return place.dim >= rows;
  return place.dim == (instruction->Get(field::kLeftSide) ? rows : rows + 1);
}

// The places of a factor are not always of one size, nor all that are.
std::vector<SharedSize> Regroup(const Instruction* instruction,
                                std::vector<SharedSize> of_factors) {
  std::vector<SharedSize> all;
  SharedSize order = {FactorKind::kNeedsReplication};
  for (SharedSize& shared : of_factors) {
    if (shared.operands.empty()) continue;
    if (IsOrderOfMatrix(instruction, shared.operands[0])) {
      absl::c_copy(shared.operands, std::back_inserter(order.operands));
      absl::c_copy(shared.results, std::back_inserter(order.results));
      continue;
    }
    if (shared.kind == FactorKind::kPermutation) {
      shared.results.clear();
      if (!instruction->is(kReduceWindow)) {
        for (const Place place : shared.operands)
          all.push_back({shared.kind, {place}});
        continue;
      }
    }
    const auto windows = absl::c_stable_partition(
        shared.operands,
        [&](Place place) { return !IsWrittenWindow(instruction, place); });
    if (windows != shared.operands.end()) {
      all.push_back(
          {FactorKind::kNeedsReplication, {windows, shared.operands.end()}});
      shared.operands.erase(windows, shared.operands.end());
    }
    if (!shared.operands.empty()) all.push_back(std::move(shared));
  }
  if (!order.operands.empty()) all.push_back(std::move(order));
  return all;
}

bool Calls(const InstructionSpec& spec, std::string_view target) {
  return spec.opcode == kCustomCall && !spec.operands.empty() &&
         spec.properties.Get(field::kCustomCallTarget) == target;
}

bool IsSize(Shape shape) {
  return shape.is_scalar() && shape.type() == ElementType::kS32;
}

bool HaveSameBounds(Shape a, Shape b) {
  return a.is_array() && a.type() == b.type() && a.dims() == b.dims() &&
         !absl::c_linear_search(a.dims(), kUnboundedSize);
}

}  // namespace

Shape AtBounds(Shape shape) {
  if (!shape.is_dynamic()) return shape;
  if (shape.is_array())
    return Shape::Array(shape.context(), shape.type(), shape.dims(),
                        shape.layout());
  if (!shape.is_tuple()) return shape;
  std::vector<Shape> elements;
  for (const Shape element : shape.elements())
    elements.push_back(AtBounds(element));
  return Shape::Tuple(shape.context(), elements);
}

Shape DynamicWhereEitherIs(Shape a, Shape b) {
  if (a == b || !b.is_dynamic()) return a;
  if (a.is_array()) {
    DimVector dims(a.dims().begin(), a.dims().end());
    for (int64_t d = 0; d < a.rank(); ++d) {
      if (!a.is_dynamic_dim(d)) dims[d] = b.dim(d);
    }
    return Shape::Array(a.context(), a.type(), dims, a.layout(),
                        a.dynamic_mask() | b.dynamic_mask());
  }
  if (!a.is_tuple()) return a;
  std::vector<Shape> elements;
  for (const Shape element : a.elements())
    elements.push_back(
        DynamicWhereEitherIs(element, b.element(elements.size())));
  return Shape::Tuple(a.context(), elements);
}

std::optional<std::vector<SharedSize>> SharedSizes(
    const Instruction* instruction) {
  const DimensionMap map = DimensionMap::Of(instruction);
  if (map.is_opaque()) return std::nullopt;
  std::vector<SharedSize> of_factors;
  for (const DimensionMap::Factor& factor : map.factors())
    of_factors.push_back({factor.kind});
  const auto collect = [&](absl::Span<const DimensionMap::Array> arrays,
                           auto places) {
    for (size_t array = 0; array < arrays.size(); ++array) {
      for (int64_t dim = 0; dim < std::ssize(arrays[array].dims); ++dim) {
        const DimensionMap::FactorList& factors = arrays[array].dims[dim];
        if (factors.size() == 1)
          (of_factors[factors[0]].*places).push_back({array, dim});
      }
    }
  };
  collect(map.operands(), &SharedSize::operands);
  collect(map.results(), &SharedSize::results);
  return Regroup(instruction, std::move(of_factors));
}

bool IsPadToStatic(const InstructionSpec& spec) {
  if (!Calls(spec, kPadToStaticTarget) || spec.operands.size() != 1)
    return false;
  const Shape array = spec.operands[0]->shape();
  const absl::Span<const Shape> parts = spec.shape.elements();
  return std::ssize(parts) == 1 + array.rank() &&
         HaveSameBounds(array, parts[0]) &&
         absl::c_all_of(parts.subspan(1), IsSize);
}

bool IsSliceToDynamic(const InstructionSpec& spec) {
  return Calls(spec, kSliceToDynamicTarget) &&
         std::ssize(spec.operands) == 1 + spec.shape.rank() &&
         HaveSameBounds(spec.shape, spec.operands[0]->shape()) &&
         absl::c_all_of(spec.operands.subspan(1), [](const Instruction* size) {
           return IsSize(size->shape());
         });
}

}  // namespace hlopipe
