#include "hlo/stablehlo/bitcasts.h"

#include <algorithm>

#include "absl/status/status.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "hlo/stablehlo/layouts.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// Whether only a backend knows where its elements lie.
bool IsOpaqueInMemory(Shape shape) {
  return shape.is_dynamic() || shape.is_tiled();
}

bool IsPlainBitcast(Shape from, Shape to) {
  if (IsOpaqueInMemory(from) || IsOpaqueInMemory(to)) return false;
  const int from_bits = BitWidth(from.type()), to_bits = BitWidth(to.type());
  const auto is_number = [](Shape shape) {
    return IsInteger(shape.type()) || IsFloat(shape.type());
  };
  return from.element_count() * from_bits == to.element_count() * to_bits &&
         (from.type() == to.type() ||
          (is_number(from) && is_number(to) &&
           std::max(from_bits, to_bits) % std::min(from_bits, to_bits) == 0));
}

// An array on its way through a bitcast. Steps that do nothing are left out.
class BitcastSteps {
 public:
  explicit BitcastSteps(OpExport& op)
      : op_(op), value_(op.Operand(0)), shape_(op.hlo()->operand(0)->shape()) {}

  mir::Value value() const { return value_; }

  void Transpose(Dims order) {
    if (std::ranges::is_sorted(order)) return;
    shape_ = shape_.WithDims(Pick(shape_.dims(), order));
    value_ = op_.Adapt("stablehlo.transpose", {value_}, shape_,
                       {{"permutation", op_.make().Ints(order)}});
  }

  void Reshape(Dims dims) {
    if (dims == shape_.dims()) return;
    shape_ = shape_.WithDims(dims);
    value_ = op_.Adapt("stablehlo.reshape", {value_}, shape_);
  }

  // The parts of a wider element make up a last dimension.
  void Retype(ElementType type) {
    if (type == shape_.type()) return;
    const int from = BitWidth(shape_.type()), to = BitWidth(type);
    DimVector dims(shape_.dims().begin(), shape_.dims().end());
    if (from < to) {
      dims = {shape_.element_count() / (to / from)};
      Reshape({dims[0], to / from});
    } else if (from > to) {
      dims.push_back(from / to);
    }
    shape_ = Shape::Array(shape_.context(), type, dims);
    value_ = op_.Adapt("stablehlo.bitcast_convert", {value_}, shape_);
  }

 private:
  OpExport& op_;
  mir::Value value_;
  Shape shape_;
};

}  // namespace

void ReadBitcast(OpImport& op) {
  XlaOp operand = op.Operand(0);
  Module& module = op.importer().module();
  if (const Attr order = op.Find("source_layout")) {
    const Shape source = WithOrder(op, operand.shape(), order);
    if (source != operand.shape()) {
      operand = op.builder()->AddInstruction(Opcode::kCopy, {operand});
      if (op.ok()) module.SetShape(operand.instruction(), source);
    }
  }
  const XlaOp bitcast = op.Add({operand}, op.shape());
  if (const Attr order = op.Find("result_layout"); order != nullptr && op.ok())
    module.SetShape(bitcast.instruction(),
                    WithOrder(op, bitcast.shape(), order));
  op.Define(bitcast);
}

absl::Status WriteBitcast(OpExport& op) {
  const Shape from = op.hlo()->operand(0)->shape(), to = op.shape();
  if (!from.is_array() || !to.is_array()) return NoForm("a bitcast to ", to);
  if (!IsPlainBitcast(from, to)) {
    op.Set("xla_shape", op.make().ShapeText(to));
    op.Set("source_layout", op.make().Indices(from.minor_to_major()));
    op.Set("result_layout", op.make().Indices(to.minor_to_major()));
    return op.Emit();
  }
  BitcastSteps steps(op);
  steps.Transpose(MajorToMinor(from));
  steps.Retype(to.type());
  const DimVector order = MajorToMinor(to);
  // The last step is there even if it does nothing: it is the main op.
  op.StandIn();
  if (std::ranges::is_sorted(order)) {
    op.SetOp("stablehlo.reshape");
  } else {
    steps.Reshape(Pick(to.dims(), order));
    op.SetOp("stablehlo.transpose");
    op.SetInts("permutation", InversePermutation(order));
  }
  return op.Emit({steps.value()});
}

}  // namespace hlopipe::stablehlo_internal
