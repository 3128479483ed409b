// HLO lets the floats of one operation differ in precision where StableHLO does
// not. Such an op works in one type, with conversions around it.

#ifndef HLOPIPE_HLO_STABLEHLO_PRECISION_H_
#define HLOPIPE_HLO_STABLEHLO_PRECISION_H_

#include <optional>

#include "hlo/ir/instruction.h"

namespace hlopipe::stablehlo_internal {

// The type that the op must work in, which holds the values of all its floats;
// nothing if their own types will do.
std::optional<ElementType> CommonPrecision(const Instruction* instruction);

// The shape with that type for each of its floats.
Shape InPrecision(Shape shape, std::optional<ElementType> precision);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_PRECISION_H_
