// How sizes that are known only at run time pass through an instruction. The
// evaluator and `dynamic-padder` both follow it; see docs/dynamic-shapes.md.

#ifndef HLOPIPE_HLO_OPS_DYNAMIC_SIZES_H_
#define HLOPIPE_HLO_OPS_DYNAMIC_SIZES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/dimension_map.h"

namespace hlopipe {

// The static shape with the same layouts. An unbounded dimension stays so.
Shape AtBounds(Shape shape);
// Of two shapes that match: `a`, dynamic also where `b` is.
Shape DynamicWhereEitherIs(Shape a, Shape b);

// Dimensions that have one size at run time: the smallest that any of the
// operands among them has. So a static array may meet a dynamic one.
struct SharedSize {
  // The array is counted as in DimensionMap::operands() or results().
  struct Place {
    size_t array;
    int64_t dim;
  };

  FactorKind kind;
  absl::InlinedVector<Place, 3> operands;
  // None where the operation changes the size, as a pad does.
  absl::InlinedVector<Place, 1> results;
};

// Each dimension of an operand is in one of them, unless it is made of several
// factors. Nothing if the instruction's DimensionMap is opaque.
std::optional<std::vector<SharedSize>> SharedSizes(
    const Instruction* instruction);

// XLA's custom calls between an array with dynamic sizes, and the same array at
// its bounds together with an s32 size for each dimension.
//
//     p = (f32[8,3], s32[], s32[]) custom-call(x)  // PadToStatic
//     x = f32[<=8,3] custom-call(data, n, three)   // SliceToDynamic
inline constexpr std::string_view kPadToStaticTarget = "PadToStatic";
inline constexpr std::string_view kSliceToDynamicTarget = "SliceToDynamic";

// Whether it has that target, and the shapes for it.
bool IsPadToStatic(const InstructionSpec& spec);
bool IsSliceToDynamic(const InstructionSpec& spec);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_DYNAMIC_SIZES_H_
