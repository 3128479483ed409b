#include "hlo/decompose/arithmetic.h"

#include <cmath>
#include <cstdint>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

double LargestFloat(ElementType type) {
  const ElementTypeInfo& info = Info(type);
  return std::ldexp(2 - std::ldexp(1, -info.mantissa_bits), info.exponent_bias);
}

}  // namespace

XlaOp operator+(XlaOp x, double y) { return x + ScalarLike(x, y); }
XlaOp operator+(double x, XlaOp y) { return ScalarLike(y, x) + y; }
XlaOp operator-(XlaOp x, double y) { return x - ScalarLike(x, y); }
XlaOp operator-(double x, XlaOp y) { return ScalarLike(y, x) - y; }
XlaOp operator*(XlaOp x, double y) { return x * ScalarLike(x, y); }
XlaOp operator*(double x, XlaOp y) { return ScalarLike(y, x) * y; }
XlaOp operator/(XlaOp x, double y) { return x / ScalarLike(x, y); }
XlaOp operator/(double x, XlaOp y) { return ScalarLike(y, x) / y; }
XlaOp Eq(XlaOp x, double y) { return Eq(x, ScalarLike(x, y)); }
XlaOp Ne(XlaOp x, double y) { return Ne(x, ScalarLike(x, y)); }
XlaOp Lt(XlaOp x, double y) { return Lt(x, ScalarLike(x, y)); }
XlaOp Le(XlaOp x, double y) { return Le(x, ScalarLike(x, y)); }
XlaOp Gt(XlaOp x, double y) { return Gt(x, ScalarLike(x, y)); }
XlaOp Ge(XlaOp x, double y) { return Ge(x, ScalarLike(x, y)); }
XlaOp Max(XlaOp x, double y) { return Max(x, ScalarLike(x, y)); }
XlaOp Min(XlaOp x, double y) { return Min(x, ScalarLike(x, y)); }

XlaOp Clamp(double min, XlaOp x, double max) {
  return Clamp(ScalarLike(x, min), x, ScalarLike(x, max));
}

XlaOp Select(XlaOp predicate, double on_true, XlaOp on_false) {
  return Select(predicate, ScalarLike(on_false, on_true), on_false);
}

XlaOp Select(XlaOp predicate, XlaOp on_true, double on_false) {
  return Select(predicate, on_true, ScalarLike(on_true, on_false));
}

XlaOp Square(XlaOp x) { return x * x; }
XlaOp IsNan(XlaOp x) { return Ne(x, x); }
XlaOp IsInf(XlaOp x) { return Eq(Abs(x), kInfinity); }
XlaOp NegateIf(XlaOp negate, XlaOp x) { return Select(negate, -x, x); }

XlaOp WithoutNegativeZero(XlaOp x) {
  return WithBuilder({x}, [&](XlaBuilder&) {
    return IsFloat(x.type()) ? Select(Eq(x, 0), 0, x) : x;
  });
}

XlaOp LowestFinite(XlaOp prototype) {
  return WithBuilder({prototype}, [&](XlaBuilder& builder) {
    return IsFloat(prototype.type())
               ? ScalarLike(prototype, -LargestFloat(prototype.type()))
               : MinValue(&builder, prototype.type());
  });
}

XlaOp HighestFinite(XlaOp prototype) {
  return WithBuilder({prototype}, [&](XlaBuilder& builder) {
    return IsFloat(prototype.type())
               ? ScalarLike(prototype, LargestFloat(prototype.type()))
               : MaxValue(&builder, prototype.type());
  });
}

XlaOp IntLike(XlaOp prototype, int64_t value) {
  return WithBuilder({prototype}, [&](XlaBuilder& builder) {
    return IntConstant(&builder, prototype.type(), value);
  });
}

double Epsilon(ElementType type) {
  return std::ldexp(1.0, -Info(ComponentType(type)).mantissa_bits);
}

XlaOp Widen(XlaOp x) {
  return WithBuilder({x}, [&](XlaBuilder&) {
    const bool narrow = IsFloat(x.type()) && BitWidth(x.type()) < 32;
    return narrow ? ConvertElementType(x, ElementType::kF32) : x;
  });
}

XlaOp Widened(XlaOp (*function)(XlaOp), XlaOp x) {
  return WithBuilder({x}, [&](XlaBuilder&) {
    return ConvertElementType(function(Widen(x)), x.type());
  });
}

}  // namespace hlopipe
