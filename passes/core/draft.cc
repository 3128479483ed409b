#include "passes/core/draft.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "passes/core/origins.h"

namespace hlopipe {

Shape WithOperandLayouts(Context& context, const InstructionSpec& spec) {
  if (spec.opcode == Opcode::kWhile) return spec.operands[0]->shape();
  if (spec.opcode == Opcode::kGetTupleElement)
    return spec.operands[0]->shape().element(
        spec.properties.Get(field::kTupleIndex));
  if (spec.opcode != Opcode::kTuple) return spec.shape;
  absl::InlinedVector<Shape, 8> elements;
  for (const Instruction* operand : spec.operands)
    elements.push_back(operand->shape());
  return Shape::Tuple(context, elements);
}

Instruction* Draft::Add(const InstructionSpec& spec) {
  InstructionSpec placed = spec;
  placed.shape = WithOperandLayouts(module_.context(), spec);
  // Rules pass the fields of the root on, but only its stand-in has its value.
  if (spec.properties.Has(Field::kOriginalValue))
    placed.properties = WithOrigin(module_.context(), spec.properties, nullptr);
  Instruction* added =
      appending_to_ != nullptr
          ? module_.AddInstruction(appending_to_, placed)
          : module_.AddInstruction(root_->parent(), placed, {}, root_);
  return tentatives_.emplace_back(added).instruction;
}

Instruction* Draft::AddCopy(Instruction* original, const InstructionSpec& spec,
                            Instruction* scope) {
  const bool beside_root = appending_to_ == nullptr;
  Computation* computation = destination();
  if (scope == nullptr && beside_root &&
      absl::c_linear_search(root_->callees(), original->parent()))
    scope = root_;
  Instruction* copy = module_.AddNamedInstruction(
      computation, spec, module_.FreshNameLike(original),
      beside_root ? root_ : nullptr);
  if (HasOrigin(copy)) {
    module_.SetProperties(
        copy, WithOrigin(module_.context(), spec.properties,
                         OriginOfCopy(original, spec, computation, scope)));
  }
  return tentatives_.emplace_back(copy, original, scope).instruction;
}

Computation* Draft::AddComputation(
    std::string_view name, const Computation* thread_of,
    absl::Span<const Shape> shapes, Instructions originals,
    absl::FunctionRef<Instruction*(Instructions)> body) {
  Computation* computation = module_.AddComputation(module_.FreshName(name));
  module_.SetExecutionThread(computation, thread_of->execution_thread());
  Computation* const outer = std::exchange(appending_to_, computation);
  absl::InlinedVector<Instruction*, 8> parameters;
  for (Shape shape : shapes) {
    const size_t number = parameters.size();
    // A parameter's fields speak of its arrays, one by one.
    const bool keeps_fields =
        number < originals.size() &&
        originals[number]->shape().leaf_count() == shape.leaf_count();
    const InstructionSpec spec = {
        Opcode::kParameter,
        shape,
        {},
        PropertiesBuilder(
            module_.context(),
            keeps_fields ? originals[number]->properties() : Properties())
            .Set(field::kParameterNumber, number)
            .Build()};
    parameters.push_back(number < originals.size()
                             ? AddCopy(originals[number], spec, nullptr)
                             : Add(spec));
  }
  module_.SetParameters(computation, parameters);
  module_.SetRoot(computation, body(parameters));
  appending_to_ = outer;
  return computations_.emplace_back(computation);
}

Instruction* Draft::AppendTo(Computation* computation,
                             absl::FunctionRef<Instruction*()> emit) {
  Computation* const outer = std::exchange(appending_to_, computation);
  Instruction* result = emit();
  appending_to_ = outer;
  return result;
}

void Draft::NoteBypass(Instruction* original, Instruction* stand_in) {
  const bool says_something =
      !original->attributes().empty() || !original->sharding().empty();
  if (says_something && stand_in != nullptr && OriginalOf(stand_in) != original)
    bypasses_.push_back({original, stand_in});
}

void Draft::Undo() {
  for (auto it = tentatives_.rbegin(); it != tentatives_.rend(); ++it) {
    if (!it->instruction->is_erased()) module_.Erase(it->instruction);
  }
  for (Computation* computation : computations_) module_.Erase(computation);
  Keep();
}

void Draft::Keep() {
  tentatives_.clear();
  computations_.clear();
  bypasses_.clear();
  first_id_ = module_.instruction_id_limit();
}

}  // namespace hlopipe
