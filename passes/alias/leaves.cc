#include "passes/alias/leaves.h"

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/layout_details.h"

namespace hlopipe {
namespace {

// Shape::Validate bounds the nesting of tuples.
void AppendLeaves(Shape shape, absl::InlinedVector<Shape, 2>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (const Shape element : shape.elements()) AppendLeaves(element, leaves);
}

Shape MapFrom(Shape shape, int64_t& leaf,
              absl::FunctionRef<Shape(Shape, int64_t)> change) {
  if (!shape.is_tuple()) {
    const int64_t own = leaf++;
    return shape.is_array() ? change(shape, own) : shape;
  }
  std::vector<Shape> elements;
  elements.reserve(shape.elements().size());
  for (const Shape element : shape.elements())
    elements.push_back(MapFrom(element, leaf, change));
  return elements == shape.elements() ? shape
                                      : Shape::Tuple(shape.context(), elements);
}

}  // namespace

absl::InlinedVector<Shape, 2> LeavesOf(Shape shape) {
  absl::InlinedVector<Shape, 2> leaves;
  AppendLeaves(shape, leaves);
  return leaves;
}

Shape MapArrays(Shape shape, absl::FunctionRef<Shape(Shape, int64_t)> change) {
  int64_t leaf = 0;
  return MapFrom(shape, leaf, change);
}

Shape InSpace(Shape array, int64_t space) {
  if (SpaceOf(array) == space) return array;
  LayoutDetails details = array.layout_details();
  details.memory_space = space;
  return array.WithLayout({array.minor_to_major(), &details});
}

}  // namespace hlopipe
