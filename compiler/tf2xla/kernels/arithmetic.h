// Lets the mathematical kernels read like their formulas:
//
//   XlaOp elu = Select(Gt(x, 0), x, Expm1(x));
//
// A number takes the element type of the value beside it. Errors go to the
// builder.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_ARITHMETIC_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_ARITHMETIC_H_

#include <cstdint>
#include <limits>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

XlaOp operator+(XlaOp x, double y);
XlaOp operator-(XlaOp x, double y);
XlaOp operator-(double x, XlaOp y);
XlaOp operator*(XlaOp x, double y);
XlaOp operator/(XlaOp x, double y);
XlaOp operator/(double x, XlaOp y);
XlaOp Eq(XlaOp x, double y);
XlaOp Ne(XlaOp x, double y);
XlaOp Lt(XlaOp x, double y);
XlaOp Le(XlaOp x, double y);
XlaOp Gt(XlaOp x, double y);
XlaOp Ge(XlaOp x, double y);
XlaOp Max(XlaOp x, double y);
XlaOp Min(XlaOp x, double y);
XlaOp Clamp(double min, XlaOp x, double max);
XlaOp Select(XlaOp predicate, double on_true, XlaOp on_false);
XlaOp Select(XlaOp predicate, XlaOp on_true, double on_false);

XlaOp Square(XlaOp x);
XlaOp IsNan(XlaOp x);
XlaOp IsInf(XlaOp x);
// -x where `negate` holds.
XlaOp NegateIf(XlaOp negate, XlaOp x);
// x times 1 where `mask` holds, and times 0 elsewhere: unlike a select, this
// makes NaN of what is not finite there.
XlaOp TimesMask(XlaOp x, XlaOp mask);
// The point at `fraction` of the way, which is exactly `from` if `to` equals
// it. `fraction` lies along `dimensions`, as in Mul.
XlaOp Interpolated(XlaOp from, XlaOp to, XlaOp fraction, Dims dimensions = {});
// Floats with +0 in place of -0.
XlaOp WithoutNegativeZero(XlaOp x);

// C++'s std::max and std::min, which many of TensorFlow's kernels use: unlike
// Max and Min, they give `x` if `bound` is NaN.
XlaOp RaisedTo(XlaOp x, XlaOp bound);
XlaOp LoweredTo(XlaOp x, XlaOp bound);

// The finite ends of the prototype's type, as scalars.
XlaOp LowestFinite(XlaOp prototype);
XlaOp HighestFinite(XlaOp prototype);

// The distance from 1 to the next number of x's type, or of its components.
double Epsilon(XlaOp x);

// Floats narrower than f32 are computed on and accumulated in f32.
XlaOp Widen(XlaOp x);
// `function` of the widened operand, rounded to the operand's type.
XlaOp Widened(XlaOp (*function)(XlaOp), XlaOp x);

// These reduce in the operand's own type.
XlaOp SumOver(XlaOp x, Dims dimensions);
XlaOp ProductOver(XlaOp x, Dims dimensions);
XlaOp MaxOver(XlaOp x, Dims dimensions);
XlaOp MinOver(XlaOp x, Dims dimensions);
// Whether any element of a predicate holds.
XlaOp AnyOf(XlaOp x);
// The first place of the greatest or least number. NaN is never chosen over a
// number.
XlaOp ArgMaxOver(XlaOp x, int64_t dimension, ElementType index_type);
XlaOp ArgMinOver(XlaOp x, int64_t dimension, ElementType index_type);

// Each element's index along `dimension`.
XlaOp IndicesLike(XlaOp x, int64_t dimension,
                  ElementType type = ElementType::kS32);
// The slice at `index`, without that dimension.
XlaOp SliceAt(XlaOp x, int64_t dimension, int64_t index);
// Joins values of one shape along a new last dimension.
XlaOp StackLast(XlaOps parts);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_ARITHMETIC_H_
