#include "hlo/decompose/reductions.h"

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

XlaOp ReduceOver(XlaOp x, Dims dimensions,
                 XlaOp (*identity)(XlaBuilder*, ElementType),
                 XlaComputation (*reducer)(ElementType, XlaBuilder*)) {
  if (dimensions.empty()) return x;
  return WithBuilder({x}, [&](XlaBuilder& builder) {
    return Reduce(x, identity(&builder, x.type()), reducer(x.type(), &builder),
                  dimensions);
  });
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
                 Direction better) {
  return WithBuilder({x}, [&](XlaBuilder& builder) {
    const XlaOp worst = better == Direction::kGt ? MinValue(&builder, x.type())
                                                 : MaxValue(&builder, x.type());
    const XlaComputation pick =
        FirstExtremeReducer(&builder, x.type(), index_type, better);
    return GetTupleElement(
        Reduce(&builder, {x, IndicesLike(x, dimension, index_type)},
               {worst, Zero(&builder, index_type)}, pick, {dimension}),
        1);
  });
}

XlaOp ReduceUnder(XlaOp x, WindowSpan window,
                  XlaOp (*identity)(XlaBuilder*, ElementType),
                  XlaComputation (*reducer)(ElementType, XlaBuilder*)) {
  return WithBuilder({x}, [&](XlaBuilder& builder) {
    return WindowReduce({x}, {identity(&builder, x.type())},
                        reducer(x.type(), &builder), window);
  });
}

XlaOp WindowProduct(XlaOp x, WindowSpan window) {
  return ReduceUnder(x, window, One, CreateScalarMultiplyComputation);
}

XlaOp WindowLogSumExp(XlaOp x, WindowSpan window) {
  const Shape scalar = x.builder()->MakeShape(x.type());
  const XlaComputation log_add = BuildComputation(
      x.builder(), "log_add_exp", {scalar, scalar}, [](XlaOps p, XlaBuilder*) {
        const XlaOp larger = Max(p[0], p[1]);
        return Select(Eq(larger, -kInfinity), larger,
                      larger + Log1p(Exp(Min(p[0], p[1]) - larger)));
      });
  return WindowReduce({x}, {ScalarLike(x, -kInfinity)}, log_add, window);
}

// Each total is the reduction of a window that ends, or starts, at its index.
XlaOp Accumulate(XlaOp (*reduce)(XlaOp, WindowSpan), XlaOp x, int64_t dimension,
                 CumulativeOptions options) {
  return WithBuilder({x}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectDimension(x, dimension));
    if (x.shape().is_empty_array()) return x;
    const int64_t size = x.dim(dimension);
    std::vector<WindowDim> window(x.rank());
    WindowDim& along = window[dimension];
    along.size = size;
    (options.reverse ? along.padding_high : along.padding_low) =
        options.exclusive ? size : size - 1;
    const int64_t first = options.exclusive && options.reverse ? 1 : 0;
    return ConvertElementType(
        SliceInDim(reduce(Widen(x), window), first, first + size, 1, dimension),
        x.type());
  });
}

}  // namespace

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

XlaOp AnyOf(XlaOp x) {
  return WithBuilder(
      {x}, [&](XlaBuilder&) { return MaxOver(x, Sequence(x.rank())); });
}

XlaOp ArgMaxOver(XlaOp x, int64_t dimension, ElementType index_type) {
  return ArgExtreme(x, dimension, index_type, Direction::kGt);
}

XlaOp ArgMinOver(XlaOp x, int64_t dimension, ElementType index_type) {
  return ArgExtreme(x, dimension, index_type, Direction::kLt);
}

XlaOp WindowSum(XlaOp x, WindowSpan window) {
  return ReduceUnder(x, window, Zero, CreateScalarAddComputation);
}

XlaOp WindowMax(XlaOp x, WindowSpan window) {
  return ReduceUnder(x, window, MinValue, CreateScalarMaxComputation);
}

XlaOp WindowReduce(XlaOps operands, XlaOps identities,
                   const XlaComputation& reducer, WindowSpan window) {
  return internal::WithFields(
      Opcode::kReduceWindow, internal::Join({operands, identities}),
      [&](PropertiesBuilder& fields) { fields.Set(field::kWindow, window); },
      {&reducer});
}

XlaOp CumulativeSum(XlaOp x, int64_t dimension, CumulativeOptions options) {
  return Accumulate(WindowSum, x, dimension, options);
}

XlaOp CumulativeProduct(XlaOp x, int64_t dimension, CumulativeOptions options) {
  return Accumulate(WindowProduct, x, dimension, options);
}

XlaOp CumulativeLogSumExp(XlaOp x, int64_t dimension,
                          CumulativeOptions options) {
  return Accumulate(WindowLogSumExp, x, dimension, options);
}

}  // namespace hlopipe
