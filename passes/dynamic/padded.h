// An array at its bounds together with its real sizes, and the arithmetic and
// the masks that the padder's rules are written with.

#ifndef HLOPIPE_PASSES_DYNAMIC_PADDED_H_
#define HLOPIPE_PASSES_DYNAMIC_PADDED_H_

#include <cstdint>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::dynamic_internal {

// Sizes and indices are s32.
inline constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();

// An s32 scalar for each dimension; an invalid one where the size is the bound.
using Sizes = absl::InlinedVector<XlaOp, 4>;

struct Padded {
  bool is_dynamic(int64_t dim) const { return sizes[dim].valid(); }
  // Those of `dims` that are.
  DimVector DynamicOf(Dims dims) const;
  // The bound, as a constant, if it is static.
  XlaOp Size(int64_t dim) const;

  XlaOp array;
  Sizes sizes;
};

// --- Sizes.

// An s32 constant, saturated.
XlaOp Int(XlaBuilder* builder, int64_t value);
// The smaller of two sizes of one bound, either of which may be invalid.
XlaOp Smaller(XlaOp a, XlaOp b);
XlaOp Plus(XlaOp size, int64_t amount);
XlaOp Times(XlaOp size, int64_t factor);
// How many of 0, stride, 2 * stride, ... are below `limit`.
XlaOp CountBelow(XlaOp limit, int64_t stride);
// The length of `size` elements with `holes` between each two.
XlaOp Dilated(XlaOp size, int64_t holes);
// How often the window fits along a dimension of that size.
XlaOp WindowedSize(XlaOp size, const WindowDim& window);
// Integers of any type as s32. One that was out of range stays so.
XlaOp AsIndices(XlaOp indices);

// --- Masks.

// The scalar whose bits are all 0.
XlaOp ZeroBits(XlaBuilder* builder, ElementType type);
// Whether each element is within the sizes of `dims`; invalid if all are.
XlaOp IsReal(const Padded& x, Dims dims);
// The array, with the scalar `fill` or with zeros past the sizes of `dims`.
XlaOp FillPadding(const Padded& x, Dims dims, XlaOp fill);
XlaOp ZeroPadding(const Padded& x, Dims dims);
// Gives it sizes just where `declared` is dynamic. As in the evaluator, an
// array that is too short for a static dimension is padded with zeros.
Padded Conform(Padded x, Shape declared);

// --- Moving elements.

// Moves the elements `distance` places along `dim`, which is from 0 to its
// bound.
XlaOp ShiftTowardsStart(XlaOp x, int64_t dim, XlaOp distance);
XlaOp ShiftTowardsEnd(XlaOp x, int64_t dim, XlaOp distance);

// One of the dimensions that a flattened dimension is made of.
struct Digit {
  int64_t bound;
  XlaOp size;  // Invalid if it is the bound.
};
using Digits = absl::InlinedVector<Digit, 4>;

// Takes the real elements along `dim`, which is made of `from`, and puts them
// in the same order where those of `to` belong. The bounds of both multiply to
// that of `dim`.
XlaOp Regroup(XlaOp x, int64_t dim, absl::Span<const Digit> from,
              absl::Span<const Digit> to);

}  // namespace hlopipe::dynamic_internal

#endif  // HLOPIPE_PASSES_DYNAMIC_PADDED_H_
