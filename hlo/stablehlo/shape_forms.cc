// The ops of MLIR's dialects `shape`, `tensor` and `arith` with which symbolic
// programs compute sizes. An `index` is an s64, and a bare number a scalar.

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/sizes.h"

namespace hlopipe::stablehlo_internal {
namespace {

using enum Opcode;

XlaOp AsResult(OpImport& op, XlaOp x) {
  return ConvertElementType(x, op.ResultShape().type());
}

void DefineList(OpImport& op, Dims sizes) {
  op.Define(AsResult(op, ConstantR1<int64_t>(op.builder(), sizes)));
}

XlaOp ListOf(OpImport& op, XlaOps scalars) {
  if (scalars.empty())
    return AsResult(op, ConstantR1<int64_t>(op.builder(), {}));
  XlaOpList parts;
  for (const XlaOp x : scalars) parts.push_back(Reshape(AsResult(op, x), {1}));
  return ConcatInDim(op.builder(), parts, 0);
}

// --- shape

void ReadConstShape(OpImport& op) { DefineList(op, op.Ints("shape")); }

void ReadShapeOf(OpImport& op) {
  const XlaOp x = op.Operand(0);
  if (!x.shape().is_dynamic()) return DefineList(op, x.dims());
  XlaOpList sizes;
  for (int64_t d = 0; d < x.rank(); ++d)
    sizes.push_back(GetDimensionSize(x, d));
  op.Define(ListOf(op, sizes));
}

void ReadShapeBroadcast(OpImport& op) {
  DimVector dims;
  for (const XlaOp shape : op.Operands())
    dims = op.Check(BroadcastDims(dims, op.sizes().Ints(shape, "each shape")));
  DefineList(op, dims);
}

void ReadNumElements(OpImport& op) {
  const XlaOp shape = AsResult(op, op.Operand(0));
  const XlaComputation multiply =
      CreateScalarMultiplyComputation(shape.type(), op.builder());
  op.Define(ReduceAll(shape, One(op.builder(), shape.type()), multiply));
}

// --- tensor

void ReadCast(OpImport& op) { op.Define(op.Operand(0)); }

void ReadDim(OpImport& op) {
  const DimVector dimension = op.sizes().Ints(op.Operand(1), "the dimension");
  if (dimension.size() != 1) return op.Refuse("needs one dimension");
  op.Define(AsResult(op, GetDimensionSize(op.Operand(0), dimension[0])));
}

void ReadExtract(OpImport& op) {
  const XlaOp x = op.Operand(0);
  const XlaOpList operands = op.Operands();
  if (!op.ok()) return;
  op.Define(Reshape(
      DynamicSlice(x, XlaOps(operands).subspan(1), DimVector(x.rank(), 1)),
      {}));
}

void ReadFromElements(OpImport& op) {
  op.Define(Reshape(ListOf(op, op.Operands()), op.ResultShape().dims()));
}

// --- arith

void ReadArithConstant(OpImport& op) {
  const Attr value = op.Find("value");
  const ElementType type = op.ResultShape().type();
  if (value == nullptr || value->kind == AttrKind::kElements)
    return op.ReadAs(*FormToRead("stablehlo.constant"), op.attributes());
  op.Define(value->kind == AttrKind::kFloat
                ? ConstantR0WithType(op.builder(), type, value->real)
                : IntConstant(op.builder(), type, op.Int("value")));
}

// The integers of `arith` have no sign. Each op says how it takes them.
XlaOp Unsigned(XlaOp x) {
  if (!IsSigned(x.type())) return x;
  return BitcastConvertType(
      x, IntegerType(BitWidth(x.type()), /*is_signed=*/false));
}

void ReadUnsigned(OpImport& op) {
  const XlaOp x = Unsigned(op.Operand(0));
  const XlaOp y = Unsigned(op.Operand(1));
  op.Define(AsResult(op, op.Add({x, y}, {})));
}

void ReadSignedCast(OpImport& op) {
  const XlaOp x = op.Operand(0);
  // The one bit of an `i1` is its sign, and a cast to it takes the lowest.
  if (op.ResultShape().type() == ElementType::kPred)
    return op.Define(AsResult(op, x & ScalarLike(x, 1)));
  const XlaOp cast = AsResult(op, x);
  op.Define(x.type() == ElementType::kPred ? -cast : cast);
}

void ReadUnsignedCast(OpImport& op) {
  if (op.ResultShape().type() == ElementType::kPred) return ReadSignedCast(op);
  op.Define(AsResult(op, Unsigned(op.Operand(0))));
}

constexpr Form Arithmetic(Opcode opcode, std::string_view op,
                          void (*read)(OpImport&) = ReadOp) {
  return {opcode, op, {}, read, nullptr};
}

constexpr Form kForms[] = {
    SpelledOut("shape.broadcast", ReadShapeBroadcast),
    SpelledOut("shape.const_shape", ReadConstShape),
    SpelledOut("shape.num_elements", ReadNumElements),
    SpelledOut("shape.shape_of", ReadShapeOf),

    SpelledOut("tensor.cast", ReadCast),
    SpelledOut("tensor.dim", ReadDim),
    SpelledOut("tensor.extract", ReadExtract),
    SpelledOut("tensor.from_elements", ReadFromElements),

    SpelledOut("arith.constant", ReadArithConstant),
    SpelledOut("arith.extsi", ReadSignedCast),
    SpelledOut("arith.extui", ReadUnsignedCast),
    SpelledOut("arith.index_cast", ReadSignedCast),
    SpelledOut("arith.index_castui", ReadUnsignedCast),
    SpelledOut("arith.trunci", ReadSignedCast),
    Arithmetic(kAdd, "arith.addf"),
    Arithmetic(kAdd, "arith.addi"),
    Arithmetic(kAnd, "arith.andi"),
    Arithmetic(kDivide, "arith.divf"),
    Arithmetic(kDivide, "arith.divsi"),
    Arithmetic(kDivide, "arith.divui", ReadUnsigned),
    Arithmetic(kMaximum, "arith.maxsi"),
    Arithmetic(kMaximum, "arith.maxui", ReadUnsigned),
    Arithmetic(kMinimum, "arith.minsi"),
    Arithmetic(kMinimum, "arith.minui", ReadUnsigned),
    Arithmetic(kMultiply, "arith.mulf"),
    Arithmetic(kMultiply, "arith.muli"),
    Arithmetic(kOr, "arith.ori"),
    Arithmetic(kRemainder, "arith.remsi"),
    Arithmetic(kRemainder, "arith.remui", ReadUnsigned),
    Arithmetic(kSubtract, "arith.subf"),
    Arithmetic(kSubtract, "arith.subi"),
    Arithmetic(kXor, "arith.xori"),
};

}  // namespace

absl::Span<const Form> ShapeForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
