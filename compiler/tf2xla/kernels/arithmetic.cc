#include "compiler/tf2xla/kernels/arithmetic.h"

#include <cmath>
#include <cstdint>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

double LargestFloat(ElementType type) {
  const ElementTypeInfo& info = Info(type);
  return std::ldexp(2 - std::ldexp(1, -info.mantissa_bits), info.exponent_bias);
}

XlaOp ReduceOver(XlaOp x, Dims dimensions,
                 XlaOp (*identity)(XlaBuilder*, ElementType),
                 XlaComputation (*reducer)(ElementType, XlaBuilder*)) {
  if (dimensions.empty()) return x;
  return Reduce(x, identity(x.builder(), x.type()),
                reducer(x.type(), x.builder()), dimensions);
}

// Reduces (value, index) pairs. `better` is kGt or kLt.
XlaComputation FirstExtremeReducer(XlaBuilder* builder, ElementType type,
                                   ElementType index_type, Direction better) {
  const Shape value = builder->MakeShape(type);
  const Shape index = builder->MakeShape(index_type);
  return BuildComputation(
      builder, better == Direction::kGt ? "argmax" : "argmin",
      {value, index, value, index}, [&](XlaOps p, XlaBuilder* sub) {
        XlaOp first =
            Compare(p[0], p[2], better) | (Eq(p[0], p[2]) & Lt(p[1], p[3]));
        if (IsFloat(type)) first = first | IsNan(p[2]);
        return Tuple(sub,
                     {Select(first, p[0], p[2]), Select(first, p[1], p[3])});
      });
}

XlaOp ArgExtreme(XlaOp x, int64_t dimension, ElementType index_type,
                 Direction better, XlaOp worst) {
  XlaBuilder* builder = x.builder();
  const XlaComputation pick =
      FirstExtremeReducer(builder, x.type(), index_type, better);
  return GetTupleElement(
      Reduce(builder, {x, IndicesLike(x, dimension, index_type)},
             {worst, Zero(builder, index_type)}, pick, {dimension}),
      1);
}

}  // namespace

XlaOp operator+(XlaOp x, double y) { return x + ScalarLike(x, y); }
XlaOp operator-(XlaOp x, double y) { return x - ScalarLike(x, y); }
XlaOp operator-(double x, XlaOp y) { return ScalarLike(y, x) - y; }
XlaOp operator*(XlaOp x, double y) { return x * ScalarLike(x, y); }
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

XlaOp TimesMask(XlaOp x, XlaOp mask) {
  return x * ConvertElementType(mask, x.type());
}

XlaOp Interpolated(XlaOp from, XlaOp to, XlaOp fraction, Dims dimensions) {
  return from + Mul(to - from, fraction, dimensions);
}

XlaOp WithoutNegativeZero(XlaOp x) {
  return IsFloat(x.type()) ? Select(Eq(x, 0), 0, x) : x;
}

XlaOp RaisedTo(XlaOp x, XlaOp bound) {
  return IsFloat(x.type()) ? Select(Lt(x, bound), bound, x) : Max(x, bound);
}

XlaOp LoweredTo(XlaOp x, XlaOp bound) {
  return IsFloat(x.type()) ? Select(Lt(bound, x), bound, x) : Min(x, bound);
}

XlaOp LowestFinite(XlaOp prototype) {
  return IsFloat(prototype.type())
             ? ScalarLike(prototype, -LargestFloat(prototype.type()))
             : MinValue(prototype.builder(), prototype.type());
}

XlaOp HighestFinite(XlaOp prototype) {
  return IsFloat(prototype.type())
             ? ScalarLike(prototype, LargestFloat(prototype.type()))
             : MaxValue(prototype.builder(), prototype.type());
}

double Epsilon(XlaOp x) {
  return std::ldexp(1.0, -Info(ComponentType(x.type())).mantissa_bits);
}

XlaOp Widen(XlaOp x) {
  const bool narrow = IsFloat(x.type()) && BitWidth(x.type()) < 32;
  return narrow ? ConvertElementType(x, ElementType::kF32) : x;
}

XlaOp Widened(XlaOp (*function)(XlaOp), XlaOp x) {
  return ConvertElementType(function(Widen(x)), x.type());
}

XlaOp SumOver(XlaOp x, Dims dimensions) {
  return ReduceOver(x, dimensions, Zero, CreateScalarAddComputation);
}

XlaOp ProductOver(XlaOp x, Dims dimensions) {
  return ReduceOver(x, dimensions, One, CreateScalarMultiplyComputation);
}

XlaOp MaxOver(XlaOp x, Dims dimensions) {
  return ReduceOver(x, dimensions, MinValue, CreateScalarMaxComputation);
}

XlaOp MinOver(XlaOp x, Dims dimensions) {
  return ReduceOver(x, dimensions, MaxValue, CreateScalarMinComputation);
}

XlaOp AnyOf(XlaOp x) { return MaxOver(x, Sequence(x.rank())); }

XlaOp ArgMaxOver(XlaOp x, int64_t dimension, ElementType index_type) {
  return ArgExtreme(x, dimension, index_type, Direction::kGt,
                    MinValue(x.builder(), x.type()));
}

XlaOp ArgMinOver(XlaOp x, int64_t dimension, ElementType index_type) {
  return ArgExtreme(x, dimension, index_type, Direction::kLt,
                    MaxValue(x.builder(), x.type()));
}

XlaOp IndicesLike(XlaOp x, int64_t dimension, ElementType type) {
  return Iota(x.builder(), x.builder()->MakeShape(type, x.dims()), dimension);
}

XlaOp SliceAt(XlaOp x, int64_t dimension, int64_t index) {
  return Reshape(SliceInDim(x, index, index + 1, 1, dimension),
                 Pick(x.dims(), OtherDims(x.rank(), {dimension})));
}

XlaOp StackLast(XlaOps parts) {
  DimVector dims(parts[0].dims().begin(), parts[0].dims().end());
  dims.push_back(1);
  std::vector<XlaOp> columns;
  for (const XlaOp part : parts) columns.push_back(Reshape(part, dims));
  return ConcatInDim(parts[0].builder(), columns, parts[0].rank());
}

}  // namespace hlopipe::kernels
