#include "compiler/cpu/plan/plan.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "compiler/cpu/plan/loops.h"
#include "compiler/cpu/plan/rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/dim_lists.h"
#include "passes/builtin.h"
#include "passes/core/pipeline.h"
#include "passes/fusion/fusion.h"
#include "passes/schedule/scheduler.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (Shape element : shape.elements()) AppendLeaves(element, leaves);
}

// A bitcast is the one operation whose value depends on layouts.
absl::Status SpellOutBitcast(Module& module, Instruction* bitcast) {
  Instruction* value = bitcast->operand(0);
  const Shape from = value->shape(), to = bitcast->shape();
  if (!to.is_array()) return absl::OkStatus();
  if (from.is_tiled() || to.is_tiled())
    return CannotCompile(bitcast, "a bitcast of a tiled layout");
  if (from.element_count() != to.element_count() ||
      BitWidth(from.type()) != BitWidth(to.type()))
    return CannotCompile(bitcast,
                         "a bitcast between elements of different sizes");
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
  return absl::OkStatus();
}

// Drops what was decided for another backend: layouts, shardings and the
// schedule.
absl::Status DropPlacement(Module& module) {
  module.ForgetStage();
  module.mutable_config().entry_layout.reset();
  for (const Computation* computation : module.computations()) {
    // Backwards, so that the operand of a bitcast still has its layout.
    for (Instruction *instruction = computation->last(), *previous;
         instruction != nullptr; instruction = previous) {
      previous = instruction->previous();
      if (instruction->shape().is_dynamic())
        return CannotCompile(instruction, "a dynamic shape");
      if (instruction->properties().Has(Field::kSparsityConfig))
        return CannotCompile(instruction, "a sparsity_config");
      if (instruction->is(kBitcast))
        HLOPIPE_RETURN_IF_ERROR(SpellOutBitcast(module, instruction));
    }
    for (Instruction* instruction : computation->instructions()) {
      module.SetShape(instruction, instruction->shape().WithDefaultLayout());
      module.SetAnnotations(
          instruction, {instruction->metadata(), instruction->attributes()});
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> PlanForCpu(const Module& module,
                                                   RunOptions options) {
  std::unique_ptr<Module> planned = CloneModule(module);
  HLOPIPE_RETURN_IF_ERROR(DropPlacement(*planned));
  // These steps choose only what HLO leaves open, such as the order of a sum.
  options.numerics = Numerics::kDefault;
  HLOPIPE_ASSIGN_OR_RETURN(
      Pipeline pipeline,
      BuiltInPasses().Parse(
          "defuser,call-inliner,batchnorm_expander,tuple-simplifier,dce"));
  pipeline.Add(MakeCanonicalizer());
  pipeline.Add(MakeBroadcastCopier());
  pipeline.Add(MakeLoopFusion());
  HLOPIPE_RETURN_IF_ERROR(pipeline.Run(*planned, options).status());

  Pipeline copier, rest;
  copier.Add(MakeCheapLoopCopier());
  HLOPIPE_ASSIGN_OR_RETURN(const bool copied, copier.Run(*planned, options));
  if (copied) {
    rest.Add(MakeDefuser());
    rest.Add(MakeLoopFusion());
  }
  rest.Add(MakeLeftoverRemover());
  rest.Add(MakeMemoryScheduler());
  HLOPIPE_RETURN_IF_ERROR(rest.Run(*planned, options).status());
  return planned;
}

absl::Status CannotCompile(const Instruction* instruction,
                           std::string_view what) {
  const bool names_target = what.empty() && instruction->is(kCustomCall);
  return Unimplemented(
      instruction->name(), ": the CPU backend cannot compile ",
      what.empty() ? Name(instruction->opcode()) : what,
      names_target
          ? absl::StrCat(" to ", instruction->Get(field::kCustomCallTarget))
          : "");
}

std::vector<Shape> LeavesOf(Shape shape) {
  std::vector<Shape> leaves;
  AppendLeaves(shape, leaves);
  return leaves;
}

}  // namespace hlopipe::cpu_internal
