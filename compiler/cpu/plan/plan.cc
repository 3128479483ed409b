#include "compiler/cpu/plan/plan.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "compiler/cpu/plan/lapack.h"
#include "compiler/cpu/plan/loops.h"
#include "compiler/cpu/plan/rules.h"
#include "compiler/cpu/plan/updates.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "passes/builtin.h"
#include "passes/cleanup/cleanup.h"
#include "passes/control_flow/control_flow.h"
#include "passes/core/forget_placement.h"
#include "passes/core/markers.h"
#include "passes/core/pipeline.h"
#include "passes/core/target.h"
#include "passes/fusion/fusion.h"
#include "passes/schedule/scheduler.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

constexpr Opcode kExpanded[] = {kRaggedDot, kRng, kScaledDot, kScan};

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (Shape element : shape.elements()) AppendLeaves(element, leaves);
}

absl::Status CheckSupported(const Instruction* instruction) {
  const Shape to = instruction->shape();
  if (instruction->properties().Has(Field::kSparsityConfig))
    return CannotCompile(instruction, "a sparsity_config");
  if (!instruction->is(kBitcast) || !to.is_array()) return absl::OkStatus();
  const Shape from = instruction->operand(0)->shape();
  if (from.is_dynamic() || to.is_dynamic())
    return CannotCompile(instruction, "a bitcast of a dynamic shape");
  if (from.is_tiled() || to.is_tiled())
    return CannotCompile(instruction, "a bitcast of a tiled layout");
  if (from.element_count() != to.element_count() ||
      BitWidth(from.type()) != BitWidth(to.type()))
    return CannotCompile(instruction,
                         "a bitcast between elements of different sizes");
  return absl::OkStatus();
}

absl::Status MakeStatic(const PassRegistry& passes, const RunOptions& options,
                        Module& module) {
  // An alias cannot name a dynamic array that has become a tuple.
  const Computation* entry = module.entry();
  std::erase_if(
      module.mutable_config().aliases, [&](const InputOutputAlias& alias) {
        const Shape root = entry->root()->shape();
        return (root.is_array() && root.is_dynamic()) ||
               (alias.parameter < std::ssize(entry->parameters()) &&
                entry->parameter(alias.parameter)->shape().is_dynamic());
      });
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           passes.Parse("dynamic-padder{static_entry=1}"));
  return pipeline.Run(module, options).status();
}

// What stays illegal is left for code generation to name.
absl::Status Legalize(const PassRegistry& passes, RunOptions options,
                      Module& module) {
  const auto has = [&](Opcode opcode) { return module.Count(opcode) > 0; };
  if (!has(kCustomCall) && absl::c_none_of(kExpanded, has))
    return absl::OkStatus();
  Target cpu;
  DescribeCpu(cpu);
  options.target = &cpu;
  options.warn = nullptr;
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           passes.Parse("legalize{partial=1}"));
  return pipeline.Run(module, options).status();
}

}  // namespace

void DescribeCpu(Target& target) {
  for (const Opcode opcode : kExpanded) target.Remove(opcode);
  for (const std::string& name : LapackTargets())
    target.custom_calls().Add(name, {});
  target.Restrict(kCustomCall, "LAPACK's routines only as JAX calls them",
                  [](const Instruction* call) {
                    return !HasLapackTarget(call) || AsLapackCall(call);
                  });
}

absl::StatusOr<std::unique_ptr<Module>> PlanForCpu(const Module& module,
                                                   RunOptions options) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      HLOPIPE_RETURN_IF_ERROR(CheckSupported(instruction));
  }
  std::unique_ptr<Module> planned = CloneModule(module);
  ForgetPlacement(*planned);
  // These steps choose only what HLO leaves open, such as the order of a sum.
  options.numerics = Numerics::kDefault;
  // The host runs it, whatever chip it was made legal for.
  options.target = nullptr;
  const PassRegistry passes = BuiltInPasses();
  HLOPIPE_RETURN_IF_ERROR(MakeStatic(passes, options, *planned));
  HLOPIPE_RETURN_IF_ERROR(Legalize(passes, options, *planned));
  HLOPIPE_ASSIGN_OR_RETURN(
      Pipeline pipeline,
      passes.Parse(
          "defuser,call-inliner,batchnorm_expander,tuple-simplifier,dce"));
  pipeline.Add(MakeUpdateSelector());
  pipeline.Add(MakeCanonicalizer());
  pipeline.Add(MakeLoopInvariantCodeMotion());
  pipeline.Add(MakeTupleSimplifier());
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
  rest.Add(MakeUpdatePostponer());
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

bool OnlyPlaces(const Instruction* instruction) {
  return (IsShardingConstraint(instruction) || IsMemoryTransfer(instruction)) &&
         instruction->num_operands() == 1 &&
         (instruction->shape().leaf_count() == 0 ||
          Compatible(instruction->shape(), instruction->operand(0)->shape()));
}

std::vector<Shape> LeavesOf(Shape shape) {
  std::vector<Shape> leaves;
  AppendLeaves(shape, leaves);
  return leaves;
}

size_t CountArrays(Shape shape) {
  return absl::c_count_if(LeavesOf(shape),
                          [](Shape leaf) { return leaf.is_array(); });
}

}  // namespace hlopipe::cpu_internal
