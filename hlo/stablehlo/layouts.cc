#include "hlo/stablehlo/layouts.h"

#include <cstdint>

#include "absl/strings/str_join.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/shape.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

using Change = Shape (*)(const AttributeReader&, Shape, Attr);

Shape ChangeElements(const AttributeReader& errors, Shape tuple, Attr list,
                     Change change) {
  ShapeList elements(tuple.elements().begin(), tuple.elements().end());
  for (size_t i = 0; i < elements.size() && i < list->items.size(); ++i)
    elements[i] = change(errors, elements[i], list->items[i]);
  return Shape::Tuple(tuple.context(), elements);
}

}  // namespace

Shape WithOrder(const AttributeReader& errors, Shape shape, Attr order) {
  if (shape.is_tuple()) return ChangeElements(errors, shape, order, WithOrder);
  if (shape.type() == ElementType::kBuffer)
    return Shape::Buffer(WithOrder(errors, shape.element(0), order));
  if (!shape.is_array()) return shape;
  const DimVector dims = errors.IntsOf(order, "layout");
  if (dims.empty()) return shape;
  if (dims.size() == shape.rank() && IsPermutation(dims))
    return shape.WithLayout({dims, shape.layout().details});
  errors.Refuse("[", absl::StrJoin(dims, ", "), "] is no layout for ", shape);
  return shape;
}

Shape WithTiles(const AttributeReader& errors, Shape shape, Attr tiles) {
  if (shape.is_tuple()) return ChangeElements(errors, shape, tiles, WithTiles);
  if (!shape.is_array()) return shape;
  LayoutDetails details = shape.layout_details();
  for (const Attr tile : tiles->items) {
    const DimVector sizes = errors.IntsOf(tile, "tile");
    if (!sizes.empty()) details.tiles.emplace_back(sizes.begin(), sizes.end());
  }
  const Shape tiled = shape.WithLayout({shape.minor_to_major(), &details});
  if (tiled.Validate().ok()) return tiled;
  errors.Fail(tiled.Validate());
  return shape;
}

Shape InMemorySpace(Shape array, int64_t space) {
  LayoutDetails details = array.layout_details();
  details.memory_space = space;
  return array.WithLayout({array.minor_to_major(), &details});
}

}  // namespace hlopipe::stablehlo_internal
