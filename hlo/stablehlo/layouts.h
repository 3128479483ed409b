// Reads the layouts that custom calls, infeeds and `main` have as attributes.
// For a tuple each of these takes an array, with an item for each element.

#ifndef HLOPIPE_HLO_STABLEHLO_LAYOUTS_H_
#define HLOPIPE_HLO_STABLEHLO_LAYOUTS_H_

#include <cstdint>

#include "hlo/ir/shape.h"
#include "hlo/stablehlo/attribute_reader.h"

namespace hlopipe::stablehlo_internal {

// `order` lists the dimensions from minor to major. Errors go to `errors`.
Shape WithOrder(const AttributeReader& errors, Shape shape, Attr order);
// `tiles` is an array of lists of sizes.
Shape WithTiles(const AttributeReader& errors, Shape shape, Attr tiles);

Shape InMemorySpace(Shape array, int64_t space);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_LAYOUTS_H_
