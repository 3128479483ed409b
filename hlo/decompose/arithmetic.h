// Lets code that builds HLO read like its formula:
//
//     XlaOp elu = Select(Gt(x, 0), x, Expm1(x));
//
// A number takes the element type of the value beside it.
//
// The functions of hlo/decompose spell out what HLO has no opcode for in the
// operations of hlo/builder/ops.h. So they serve a kernel, an importer and,
// through a RewriteBuilder, a pass. As with those operations, a bad argument
// becomes the builder's first error. Their sizes must be static.

#ifndef HLOPIPE_HLO_DECOMPOSE_ARITHMETIC_H_
#define HLOPIPE_HLO_DECOMPOSE_ARITHMETIC_H_

#include <cstdint>
#include <limits>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

XlaOp operator+(XlaOp x, double y);
XlaOp operator+(double x, XlaOp y);
XlaOp operator-(XlaOp x, double y);
XlaOp operator-(double x, XlaOp y);
XlaOp operator*(XlaOp x, double y);
XlaOp operator*(double x, XlaOp y);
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
// -x where `negate` holds, and x elsewhere.
XlaOp NegateIf(XlaOp negate, XlaOp x);
// `x` with +0 in place of -0.
XlaOp WithoutNegativeZero(XlaOp x);

// The finite ends of the prototype's element type, as scalars.
XlaOp LowestFinite(XlaOp prototype);
XlaOp HighestFinite(XlaOp prototype);
// A scalar of that type. It is exact for every int64_t; ScalarLike is not.
XlaOp IntLike(XlaOp prototype, int64_t value);

// The distance from 1 to the next float of `type`, or of its components.
double Epsilon(ElementType type);

// Converts floats that are narrower than f32 to f32, in which a formula of
// several steps or a long sum loses less. Other types stay as they are.
XlaOp Widen(XlaOp x);
// `function` of the widened operand, rounded to the operand's type.
XlaOp Widened(XlaOp (*function)(XlaOp), XlaOp x);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_ARITHMETIC_H_
