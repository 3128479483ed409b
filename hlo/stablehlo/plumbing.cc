#include "hlo/stablehlo/plumbing.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {

XlaOp Plumbing::Add(XlaBuilder* builder, const InstructionSpec& spec) {
  Instruction* added = module_.AddInstruction(builder->computation(), spec);
  module_.SetAnnotations(added, {builder->annotations().metadata});
  is_implied_.resize(added->id() + 1);
  is_implied_[added->id()] = true;
  released_.push_back(added);
  return {builder, added};
}

XlaOp Plumbing::Element(XlaOp tuple, int64_t index) {
  if (index < 0 || index >= std::ssize(tuple.shape().elements()))
    return tuple.builder()->ReportError(
        InvalidArgument(tuple.shape(), " has no element ", index));
  return Add(tuple.builder(),
             {Opcode::kGetTupleElement,
              tuple.shape().element(index),
              {tuple.instruction()},
              Properties::Of(module_.context(), field::kTupleIndex, index)});
}

Instruction* Plumbing::CommonSource(XlaOps elements) const {
  Instruction* source = nullptr;
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    const Instruction* element = elements[i].instruction();
    if (!IsImplied(element)) return nullptr;
    // No value stands for an empty tuple, so each is made anew.
    if (element->shape().leaf_count() == 0) continue;
    if (!element->is(Opcode::kGetTupleElement) ||
        element->Get(field::kTupleIndex) != i ||
        (source != nullptr && element->operand(0) != source))
      return nullptr;
    source = element->operand(0);
  }
  const auto is_alike = [](Shape shape, XlaOp element) {
    return shape == element.shape();
  };
  return source != nullptr &&
                 absl::c_equal(source->shape().elements(), elements, is_alike)
             ? source
             : nullptr;
}

XlaOp Plumbing::Tuple(XlaBuilder* builder, XlaOps elements) {
  std::vector<Instruction*> operands;
  ShapeList shapes;
  for (const XlaOp element : elements) {
    operands.push_back(element.instruction());
    shapes.push_back(element.shape());
  }
  if (const auto found = preferred_.find(operands);
      found != preferred_.end() &&
      found->second->parent() == builder->computation())
    return {builder, found->second};
  if (Instruction* source = CommonSource(elements)) return {builder, source};
  const Shape shape = Shape::Tuple(module_.context(), shapes);
  if (const absl::Status valid = shape.Validate(); !valid.ok())
    return builder->ReportError(valid);
  return Add(builder, {Opcode::kTuple, shape, operands});
}

XlaOp Plumbing::PackOne(XlaBuilder* builder, XlaOps& values, Shape shape,
                        bool may_be_whole) {
  if (!builder->first_error().ok())
    return builder->ReportError(builder->first_error());
  const bool is_whole =
      may_be_whole && !values.empty() && values[0].shape().is_tuple();
  if (shape.is_tuple() && !is_whole) {
    XlaOpList elements;
    for (const Shape element : shape.elements())
      elements.push_back(PackOne(builder, values, element, true));
    return Tuple(builder, elements);
  }
  if (values.empty())
    return builder->ReportError(InvalidArgument("has too few operands"));
  const XlaOp value = values[0];
  values.remove_prefix(1);
  return value;
}

XlaOpList Plumbing::Pack(XlaBuilder* builder, XlaOps values,
                         absl::Span<const Shape> shapes) {
  const bool may_be_whole = shapes.size() != 1 || values.size() == 1;
  XlaOpList packed;
  for (const Shape shape : shapes)
    packed.push_back(PackOne(builder, values, shape, may_be_whole));
  if (!values.empty())
    builder->ReportError(InvalidArgument("has too many operands"));
  return packed;
}

void Plumbing::Prefer(XlaOp tuple) {
  const auto operands = tuple.instruction()->operands();
  preferred_[{operands.begin(), operands.end()}] = tuple.instruction();
  // Packing gets to it only if it finds the same tuples on the way.
  for (Instruction* operand : operands) {
    if (operand->is(Opcode::kTuple) && IsImplied(operand))
      Prefer({tuple.builder(), operand});
  }
}

void Plumbing::Sweep() {
  for (; !released_.empty(); released_.pop_back()) {
    Instruction* instruction = released_.back();
    if (!instruction->is_erased() && instruction->num_uses() == 0 &&
        !instruction->is_root() && !instruction->has_control_edges())
      module_.Erase(instruction);
  }
}

}  // namespace hlopipe::stablehlo_internal
