#include "compiler/tf2xla/kernels/windows.h"

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "compiler/tf2xla/kernels/indexing.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

XlaOp WithWindow(Opcode opcode, XlaOps operands, WindowView window,
                 absl::Span<const XlaComputation* const> callees) {
  XlaBuilder* builder = operands[0].builder();
  return builder->AddInstruction(
      opcode, operands,
      Properties::Of(builder->context(), field::kWindow, window), {}, callees);
}

// [place, offset] -> the index in the padded input.
XlaOp WindowIndices(XlaBuilder* builder, int64_t input,
                    const WindowDim& window) {
  const Shape shape = builder->MakeShape(
      ElementType::kS64, {OutputSize(input, window), window.size});
  return Iota(builder, shape, 0) * ConstantR0(builder, window.stride) +
         Iota(builder, shape, 1) * ConstantR0(builder, window.window_dilation);
}

}  // namespace

XlaOp WindowSum(XlaOp x, WindowView window) {
  return WindowReduce({x}, {ScalarLike(x, 0)},
                      CreateScalarAddComputation(x.type(), x.builder()),
                      window);
}

XlaOp WindowProduct(XlaOp x, WindowView window) {
  return WindowReduce({x}, {ScalarLike(x, 1)},
                      CreateScalarMultiplyComputation(x.type(), x.builder()),
                      window);
}

XlaOp WindowMax(XlaOp x, WindowView window) {
  return WindowReduce({x}, {MinValue(x.builder(), x.type())},
                      CreateScalarMaxComputation(x.type(), x.builder()),
                      window);
}

XlaOp WindowReduce(XlaOps operands, XlaOps identities,
                   const XlaComputation& reducer, WindowView window) {
  std::vector<XlaOp> all(operands.begin(), operands.end());
  all.insert(all.end(), identities.begin(), identities.end());
  return WithWindow(Opcode::kReduceWindow, all, window, {&reducer});
}

XlaOp WindowMaxGradient(XlaOp x, XlaOp gradient, WindowView window) {
  const XlaComputation select =
      CreateScalarGeComputation(x.type(), x.builder());
  const XlaComputation add = CreateScalarAddComputation(x.type(), x.builder());
  return WithWindow(Opcode::kSelectAndScatter, {x, gradient, ScalarLike(x, 0)},
                    window, {&select, &add});
}

XlaOp Patches(XlaOp x, XlaOp padding, WindowView window) {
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
