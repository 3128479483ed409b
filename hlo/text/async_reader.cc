// `sine-start(x)` is short for an async-start that calls a computation of
// `sine`. Its operands and the shape of its result may come late, with a
// `sine-update` or the `sine-done`, so the computation grows with each step.

#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/text/module_reader.h"

namespace hlopipe::text_internal {
namespace {

// Whether a field of `opcode-start` belongs to `opcode`, not to the start.
bool GoesInside(Opcode opcode, Field field) {
  // XLA's text has no aliases on a call.
  if (opcode == Opcode::kCall && field == Field::kOutputToOperandAliasing)
    return false;
  return absl::c_any_of(Info(opcode).fields, [&](const FieldUse& use) {
    return use.field == field;
  });
}

std::vector<Shape> ShapesOf(absl::Span<Instruction* const> values) {
  std::vector<Shape> shapes;
  shapes.reserve(values.size());
  for (const Instruction* value : values) shapes.push_back(value->shape());
  return shapes;
}

}  // namespace

void ModuleReader::WrapInAsyncComputation(Draft& draft) {
  if (!draft.shape.is_tuple() || draft.shape.elements().size() < 2) {
    return scanner_.Refuse(draft.start, "the shape of ", draft.spelling,
                           " must be a tuple of its operands, its result and "
                           "any context");
  }
  const Properties all = draft.properties.Build();
  PropertiesBuilder inner(context_, all);
  inner.Clear(Field::kOriginalValue);  // It describes the start's tuple.
  for (const FieldUse& use : Info(Opcode::kAsyncStart).fields) {
    if (!GoesInside(*draft.wrapped, use.field)) inner.Clear(use.field);
  }
  for (const FieldUse& use : Info(*draft.wrapped).fields) {
    if (GoesInside(*draft.wrapped, use.field))
      draft.properties.Clear(use.field);
  }

  std::vector<Shape> parameters = ShapesOf(draft.operands);
  Shape result = draft.shape.element(1);
  // These two know from their callee what is still to come.
  if (draft.wrapped == Opcode::kCall || draft.wrapped == Opcode::kFusion) {
    const Computation* callee = draft.callees[0];
    for (const Instruction* late : callee->parameters()) {
      if (late->Get(field::kParameterNumber) >= std::ssize(draft.operands))
        parameters.push_back(late->shape());
    }
    if (!Compatible(result, callee->root()->shape()))
      result = callee->root()->shape();
  }

  Computation* wrapper =
      module_.AddComputation(FreshComputationName("async_wrapped"));
  module_.SetExecutionThread(wrapper, all.Get(field::kAsyncExecutionThread));
  BindParameters(wrapper, parameters);
  Instruction* root =
      module_.AddInstruction(wrapper,
                             {*draft.wrapped, result, wrapper->parameters(),
                              inner.Build(), draft.callees},
                             Name(*draft.wrapped));
  module_.SetAnnotations(
      root, {draft.annotations.metadata, draft.annotations.attributes});
  module_.SetRoot(wrapper, root);
  wrappers_.emplace_back(wrapper, draft.spelling);
  draft.callees = {wrapper};
}

// `step` was written as `sine-start`, `sine-update` or `sine-done`. What is
// wrong with it is left to the verifier.
void ModuleReader::ContinueAsyncOperation(const Instruction* step) {
  if (step->is(Opcode::kAsyncStart)) {
    wrapper_of_step_[step->id()] = step->callee();
    return;
  }
  if (step->num_operands() == 0) return;
  const auto found = wrapper_of_step_.find(step->operand(0)->id());
  if (found == wrapper_of_step_.end()) return;
  Computation* wrapper = found->second;
  Instruction* root = wrapper->root();
  if (root->is(Opcode::kCall) || root->is(Opcode::kFusion)) return;

  Shape result = step->shape();
  if (step->is(Opcode::kAsyncUpdate)) {
    const auto state = step->shape().elements();
    if (state.size() < 2) return;
    wrapper_of_step_[step->id()] = wrapper;
    BindParameters(wrapper, state[0].elements());
    result = state[1];
  }
  if (!Compatible(result, root->shape())) module_.SetShape(root, result);
  if (root->num_operands() == wrapper->parameters().size()) return;
  InstructionSpec spec = root->spec();
  spec.operands = wrapper->parameters();
  Instruction* grown = module_.AddInstruction(wrapper, spec, root->name());
  module_.SetAnnotations(grown, root->annotations());
  module_.SetRoot(wrapper, grown);
  module_.Erase(root);
}

// Gives `wrapper` a parameter of each of `shapes`, keeping those that it has.
void ModuleReader::BindParameters(Computation* wrapper,
                                  absl::Span<const Shape> shapes) {
  std::vector<Instruction*> parameters(wrapper->parameters().begin(),
                                       wrapper->parameters().end());
  for (int64_t i = std::ssize(parameters); i < std::ssize(shapes); ++i) {
    parameters.push_back(module_.AddInstruction(
        wrapper,
        {Opcode::kParameter,
         shapes[i],
         {},
         Properties::Of(context_, field::kParameterNumber, i)},
        absl::StrCat("async_param.", i), wrapper->root()));
  }
  module_.SetParameters(wrapper, parameters);
}

void ModuleReader::CheckOperandsAreBound() {
  for (const auto& [wrapper, spelling] : wrappers_) {
    CheckArity(wrapper->root()->opcode(), spelling,
               wrapper->root()->num_operands());
  }
}

}  // namespace hlopipe::text_internal
