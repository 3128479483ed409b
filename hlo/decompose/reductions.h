// Reductions that bring their own reducer and initial value: over dimensions,
// under a sliding window, and as running totals.
//
//     XlaOp softmax = Div(Exp(x), SumOver(Exp(x), {1}), {0});

#ifndef HLOPIPE_HLO_DECOMPOSE_REDUCTIONS_H_
#define HLOPIPE_HLO_DECOMPOSE_REDUCTIONS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// --- Over dimensions, in the operand's own type; see Widen.

XlaOp SumOver(XlaOp x, Dims dimensions);
XlaOp ProductOver(XlaOp x, Dims dimensions);
XlaOp MaxOver(XlaOp x, Dims dimensions);
XlaOp MinOver(XlaOp x, Dims dimensions);
// Whether any element of a predicate holds.
XlaOp AnyOf(XlaOp x);

// The first index of the greatest or the least element. NaN is never chosen
// over a number.
XlaOp ArgMaxOver(XlaOp x, int64_t dimension, ElementType index_type);
XlaOp ArgMinOver(XlaOp x, int64_t dimension, ElementType index_type);

// --- Under a window, which has an entry for each dimension of the operand.

using WindowSpan = absl::Span<const WindowDim>;

XlaOp WindowSum(XlaOp x, WindowSpan window);
XlaOp WindowMax(XlaOp x, WindowSpan window);
// With any reducer. Several operands give a tuple.
XlaOp WindowReduce(XlaOps operands, XlaOps identities,
                   const XlaComputation& reducer, WindowSpan window);

// --- Running totals along a dimension. Narrow floats accumulate in f32.

struct CumulativeOptions {
  // Each total leaves out the element at its own index.
  bool exclusive = false;
  // The totals run from the last element to the first.
  bool reverse = false;
};
XlaOp CumulativeSum(XlaOp x, int64_t dimension, CumulativeOptions options = {});
XlaOp CumulativeProduct(XlaOp x, int64_t dimension,
                        CumulativeOptions options = {});
// log(CumulativeSum(exp(x))), without its overflow.
XlaOp CumulativeLogSumExp(XlaOp x, int64_t dimension,
                          CumulativeOptions options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_REDUCTIONS_H_
