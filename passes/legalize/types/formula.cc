#include "passes/legalize/types/formula.h"

#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "passes/core/rewriter.h"

namespace hlopipe::types_internal {
namespace {

// The array that was unstacked into just these, if any.
Instruction* StackOf(XlaOps arrays) {
  Instruction* stack = nullptr;
  for (int64_t i = 0; i < std::ssize(arrays); ++i) {
    const Instruction* array = arrays[i].instruction();
    if (!array->is(Opcode::kReshape) || !array->operand(0)->is(Opcode::kSlice))
      return nullptr;
    const Instruction* column = array->operand(0);
    if (i == 0) stack = column->operand(0);
    if (column->operand(0) != stack ||
        !Compatible(stack->shape(),
                    WithLastDim(array->shape(), std::ssize(arrays))) ||
        column->shape().dims().back() != 1 ||
        column->Get(field::kSlice).back().start != i)
      return nullptr;
  }
  return stack;
}

}  // namespace

SharingEmitter::SharingEmitter(Rewriter& rewriter)
    : Emitter(rewriter.context()), rewriter_(rewriter) {}

SharingEmitter::~SharingEmitter() { rewriter_.ReportError(status()); }

Instruction* SharingEmitter::Add(const InstructionSpec& spec) {
  if (!spec.callees.empty()) return rewriter_.Emit(spec);
  Instruction*& made = made_[Key(spec.opcode, spec.shape, spec.properties,
                                 {spec.operands.begin(), spec.operands.end()})];
  if (made == nullptr) made = rewriter_.Emit(spec);
  return made;
}

XlaComputation Formula::MakeComputation(std::string_view name,
                                        absl::Span<const Shape> parameters,
                                        Body body) {
  Rewriter& rewriter = host.rewriter();
  return Borrow(
      rewriter.NewComputation(name, parameters, [&](Instructions given) {
        Formula inner(rewriter);
        std::vector<XlaOp> arguments;
        for (Instruction* parameter : given)
          arguments.push_back(inner.ValueOf(parameter));
        return body(arguments, &inner).instruction();
      }));
}

Shape WithLastDim(Shape shape, int64_t size) {
  DimVector dims(shape.dims().begin(), shape.dims().end());
  dims.push_back(size);
  return Shape::Array(shape.context(), shape.type(), dims, {},
                      shape.dynamic_mask());
}

XlaOp ReshapeLike(XlaOp x, Shape shape) {
  if (x.dims() == shape.dims()) return x;
  return x.builder()->AddInstruction(
      Opcode::kReshape, {x}, {},
      shape.WithElementType(x.type()).WithDefaultLayout());
}

XlaOp Stack(XlaOps arrays) {
  if (Instruction* stack = StackOf(arrays)) return {arrays[0].builder(), stack};
  std::vector<XlaOp> columns;
  for (const XlaOp array : arrays)
    columns.push_back(ReshapeLike(array, WithLastDim(array.shape(), 1)));
  return ConcatInDim(arrays[0].builder(), columns, arrays[0].rank());
}

XlaOp Unstack(XlaOp stack, int64_t index) {
  if (stack.rank() == 0) return stack;  // The stand-in of an error.
  const int64_t last = stack.rank() - 1;
  const Shape column =
      Shape::Array(stack.shape().context(), stack.type(),
                   stack.dims().first(last), {}, stack.shape().dynamic_mask());
  return ReshapeLike(SliceInDim(stack, index, index + 1, 1, last), column);
}

}  // namespace hlopipe::types_internal
