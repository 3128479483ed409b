#include "compiler/tf2xla/kernels/formulas.h"

#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

XlaOp TimesMask(XlaOp x, XlaOp mask) {
  return x * ConvertElementType(mask, x.type());
}

XlaOp Interpolated(XlaOp from, XlaOp to, XlaOp fraction, Dims dimensions) {
  return from + Mul(to - from, fraction, dimensions);
}

XlaOp RaisedTo(XlaOp x, XlaOp bound) {
  return IsFloat(x.type()) ? Select(Lt(x, bound), bound, x) : Max(x, bound);
}

XlaOp LoweredTo(XlaOp x, XlaOp bound) {
  return IsFloat(x.type()) ? Select(Lt(bound, x), bound, x) : Min(x, bound);
}

}  // namespace hlopipe::kernels
