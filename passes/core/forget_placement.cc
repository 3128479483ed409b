#include "passes/core/forget_placement.h"

#include "hlo/ir/dim_lists.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace {

using enum Opcode;

// A bitcast is the one operation whose value depends on layouts.
void SpellOutBitcast(Module& module, Instruction* bitcast) {
  Instruction* value = bitcast->operand(0);
  const Shape from = value->shape(), to = bitcast->shape();
  const auto then = [&](Opcode opcode, Shape shape, Dims dimensions = {}) {
    value = module.AddInstruction(
        bitcast->parent(),
        {opcode,
         shape,
         {value},
         Properties::Of(module.context(), field::kDimensions, dimensions)},
        {}, bitcast);
    module.SetAnnotations(value, bitcast->annotations());
  };
  if (!from.has_default_layout())
    then(kTranspose, from.WithDims(Pick(from.dims(), MajorToMinor(from))),
         MajorToMinor(from));
  if (from.type() != to.type())
    then(kBitcastConvert, value->shape().WithElementType(to.type()));
  then(kReshape, to.WithDims(Pick(to.dims(), MajorToMinor(to))));
  if (!to.has_default_layout())
    then(kTranspose, to.WithDefaultLayout(),
         InversePermutation(MajorToMinor(to)));
  module.ReplaceAllUses(bitcast, value);
  module.Erase(bitcast);
}

}  // namespace

void ForgetPlacement(Module& module) {
  module.ForgetStage();
  module.mutable_config().entry_layout.reset();
  for (const Computation* computation : module.computations()) {
    // Backwards, so that the operand of a bitcast still has its layout.
    for (Instruction *instruction = computation->last(), *previous;
         instruction != nullptr; instruction = previous) {
      previous = instruction->previous();
      if (instruction->is(kBitcast) && instruction->shape().is_array())
        SpellOutBitcast(module, instruction);
    }
    for (Instruction* instruction : computation->instructions()) {
      // The code that such a custom call runs depends on its result's layout.
      if (!instruction->properties().Has(Field::kOperandLayoutConstraints))
        module.SetShape(instruction, instruction->shape().WithDefaultLayout());
      module.SetAnnotations(
          instruction, {instruction->metadata(), instruction->attributes()});
    }
  }
}

}  // namespace hlopipe
