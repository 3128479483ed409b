#include "passes/dynamic/signatures.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/control_flow.h"
#include "hlo/ops/dynamic_sizes.h"

namespace hlopipe::dynamic_internal {

Signatures::Signatures(const Module& module)
    : first_result_(module.instruction_id_limit()),
      leaders_(first_result_ + module.computation_id_limit()),
      shapes_(leaders_.size()) {
  absl::c_iota(leaders_, 0);
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* parameter : computation->parameters())
      shapes_[parameter->id()] = parameter->shape();
    shapes_[ResultEdge(computation)] = computation->root()->shape();
    for (const Instruction* instruction : computation->instructions()) {
      if (CallsOnArrays(instruction->opcode()) &&
          !instruction->is(Opcode::kAsyncStart) &&
          !instruction->properties().Has(Field::kUnknownFields))
        AddCaller(instruction);
    }
  }
}

bool Signatures::IsDynamic(const Computation* computation) {
  return ResultShape(computation).is_dynamic() ||
         absl::c_any_of(computation->parameters(), [&](const Instruction* x) {
           return ParameterShape(x).is_dynamic();
         });
}

uint32_t Signatures::Find(uint32_t edge) {
  while (leaders_[edge] != edge)
    edge = leaders_[edge] = leaders_[leaders_[edge]];
  return edge;
}

void Signatures::Admit(uint32_t edge, Shape shape) {
  Shape& known = shapes_[Find(edge)];
  known = DynamicWhereEitherIs(known, shape);
}

void Signatures::Unite(uint32_t a, uint32_t b) {
  Admit(a, shapes_[Find(b)]);
  const uint32_t leader = Find(a);
  leaders_[Find(b)] = leader;
}

void Signatures::AddCaller(const Instruction* caller) {
  const uint32_t result = ResultEdge(caller->callees().back());
  Admit(result, caller->shape());
  if (caller->is(Opcode::kWhile)) {
    const WhileView loop(caller);
    Admit(result, loop.initial_state()->shape());
    Unite(result, loop.condition()->parameter(0)->id());
    Unite(result, loop.body()->parameter(0)->id());
  } else if (caller->is(Opcode::kConditional)) {
    const ConditionalView choice(caller);
    for (size_t i = 0; i < choice.branches().size(); ++i) {
      const Computation* branch = choice.branches()[i];
      Admit(branch->parameter(0)->id(), choice.argument(i)->shape());
      Unite(result, ResultEdge(branch));
    }
  } else {
    for (size_t i = 0; i < caller->num_operands(); ++i)
      Admit(caller->callee()->parameter(i)->id(), caller->operand(i)->shape());
  }
}

}  // namespace hlopipe::dynamic_internal
