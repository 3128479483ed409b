#include "compiler/tf2xla/kernels/windows.h"

#include <cstdint>
#include <iterator>
#include <vector>

#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// [place, offset] -> the index in the padded input.
XlaOp WindowIndices(XlaBuilder* builder, int64_t input,
                    const WindowDim& window) {
  const Shape shape = builder->MakeShape(
      ElementType::kS64, {OutputSize(input, window), window.size});
  return Iota(builder, shape, 0) * ConstantR0(builder, window.stride) +
         Iota(builder, shape, 1) * ConstantR0(builder, window.window_dilation);
}

// `values` has an element for each place of the window along `dimension`. The
// result has two dimensions for that one: the element of the input, and the
// places that may cover it. Those that do not are zero.
XlaOp AtCoveringPlaces(XlaOp values, int64_t dimension, int64_t input,
                       const WindowDim& window) {
  XlaBuilder* builder = values.builder();
  const auto number = [&](int64_t value) { return ConstantR0(builder, value); };
  const int64_t most = (window.size + window.stride - 1) / window.stride;
  const Shape shape = builder->MakeShape(ElementType::kS64, {input, most});
  const XlaOp element = Iota(builder, shape, 0) + number(window.padding_low);
  const XlaOp stride = number(window.stride);
  const XlaOp place = element / stride - Iota(builder, shape, 1);
  const XlaOp end = number(OutputSize(input, window));
  const XlaOp covers = Ge(place, 0) & Lt(place, end) &
                       Lt(element - place * stride, number(window.size));
  return GatherAlong(PadInDim(values, ScalarLike(values, 0), dimension, 0, 1),
                     Select(covers, place, end), dimension);
}

}  // namespace

XlaOp MaximumCandidates(XlaOp x) {
  return IsFloat(x.type()) ? RaisedTo(LowestFinite(x), x) : x;
}

XlaOp WindowMaxGradient(XlaOp x, XlaOp gradient, WindowSpan window) {
  // As in TensorFlow, a NaN neither gives way nor takes over.
  const Shape scalar = x.builder()->MakeShape(x.type());
  const XlaComputation select = BuildComputation(
      x.builder(), "not_less", {scalar, scalar},
      [](XlaOps p, XlaBuilder*) { return Not(Lt(p[0], p[1])); });
  const XlaComputation add = CreateScalarAddComputation(x.type(), x.builder());
  return x.builder()->AddInstruction(
      Opcode::kSelectAndScatter, {x, gradient, ScalarLike(x, 0)},
      Properties::Of(x.builder()->context(), field::kWindow, window), {},
      {&select, &add});
}

XlaOp SharedWindowMaxGradient(XlaOp x, XlaOp maxima, XlaOp gradient,
                              WindowSpan window) {
  constexpr double kClose = 1e-5;
  DimVector added;
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (window[d] == WindowDim()) continue;
    const int64_t along = d + std::ssize(added);
    maxima = AtCoveringPlaces(maxima, along, x.dim(d), window[d]);
    gradient = AtCoveringPlaces(gradient, along, x.dim(d), window[d]);
    added.push_back(along + 1);
  }
  const XlaOp distance = Abs(Sub(maxima, x, OtherDims(maxima.rank(), added)));
  return SumOver(Select(Lt(distance, kClose), gradient, 0), added);
}

XlaOp Patches(XlaOp x, XlaOp padding, WindowSpan window) {
  const int64_t spatial_rank = x.rank() - 2;
  PaddingConfig config;
  for (const WindowDim& dim : window)
    config.push_back({dim.padding_low, dim.padding_high});
  XlaOp patches = Pad(x, padding, config);
  for (int64_t d = spatial_rank; d > 0; --d)
    patches = GatherAlong(patches,
                          WindowIndices(x.builder(), x.dim(d), window[d]), d);
  // Places and offsets now alternate.
  DimVector order = {0};
  for (int64_t d = 1; d <= spatial_rank; ++d) order.push_back(2 * d - 1);
  for (int64_t d = 1; d <= spatial_rank; ++d) order.push_back(2 * d);
  order.push_back(2 * spatial_rank + 1);
  return Transpose(patches, order);
}

}  // namespace hlopipe::kernels
