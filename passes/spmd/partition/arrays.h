// Operations on one device's arrays, along one dimension.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_ARRAYS_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_ARRAYS_H_

#include <cstdint>

#include "hlo/builder/emitter.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe::spmd::partition {

// `dims`, with another size in one place.
DimVector Resized(Dims dims, int64_t dim, int64_t size);

// All types have one but f8e8m0fnu, whose values are powers of two.
bool HasZero(ElementType type);

// The addition of `type`, which for pred is `or`. A type without a zero has
// only terms of which one counts, and the maximum picks that.
Opcode SumOf(ElementType type);
// The scalar that changes nothing under `opcode`, which must have one.
Instruction* Identity(Emitter& emit, Opcode opcode, ElementType type);
Instruction* Zero(Emitter& emit, ElementType type);

// `fill` is a scalar. If it is null, the new elements may be anything.
Instruction* PadDim(Emitter& emit, Instruction* array, int64_t dim,
                    PaddingDim padding, Instruction* fill = nullptr);
// Cuts off the end, or pads it with anything.
Instruction* Resize(Emitter& emit, Instruction* array, int64_t dim,
                    int64_t size);
// A dynamic slice, unless `start` is a constant.
Instruction* SliceAt(Emitter& emit, Instruction* array, int64_t dim,
                     Instruction* start, int64_t size);

// An array of `dims` that counts along `dim`, from the scalar `first`.
Instruction* CountFrom(Emitter& emit, Instruction* first, Dims dims,
                       int64_t dim);
// `opcode(array, scalar)` and `array < scalar`, or the like, for each element.
Instruction* WithScalar(Emitter& emit, Opcode opcode, Instruction* array,
                        Instruction* scalar);
Instruction* CompareWith(Emitter& emit, Direction direction, Instruction* array,
                         Instruction* scalar);
// Whether low <= element < high, of scalars.
Instruction* IsWithin(Emitter& emit, Instruction* array, Instruction* low,
                      Instruction* high);
// `array` where `keep` holds, and elsewhere the scalar `fill`. `keep` is a
// scalar, or has the dimensions of `array`.
Instruction* KeepWhere(Emitter& emit, Instruction* keep, Instruction* array,
                       Instruction* fill);

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_ARRAYS_H_
