// Arithmetic on lists of dimensions, beyond what the public shape.h offers.

#ifndef HLOPIPE_HLO_IR_DIM_LISTS_H_
#define HLOPIPE_HLO_IR_DIM_LISTS_H_

#include <initializer_list>

#include "hlo/ir/shape.h"

namespace hlopipe {

// One list after the other.
DimVector JoinDims(std::initializer_list<Dims> lists);

// How many elements apart the neighbours along each dimension are.
DimVector RowMajorStrides(Dims dims);

// The dimensions of an array as they lie in memory, the outermost first.
DimVector MajorToMinor(Shape array);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_DIM_LISTS_H_
