// Making the tentative instructions and computations of a rewrite.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/verify/shape_inference.h"
#include "passes/core/origins.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using InstructionVector = absl::InlinedVector<Instruction*, 8>;

// Inference gives the default layout; these opcodes must have their operands'.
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

std::vector<Shape> ShapesOf(Instructions values) {
  std::vector<Shape> shapes;
  for (const Instruction* value : values) shapes.push_back(value->shape());
  return shapes;
}

}  // namespace

Instruction* Rewriter::Add(const InstructionSpec& spec) {
  InstructionSpec placed = spec;
  placed.shape = WithOperandLayouts(context(), spec);
  // Rules pass the fields of the root on, but only its stand-in has its value.
  if (spec.properties.Has(Field::kOriginalValue))
    placed.properties = WithOrigin(context(), spec.properties, "");
  Instruction* added =
      new_computation_ != nullptr
          ? module_.AddInstruction(new_computation_, placed)
          : module_.AddInstruction(root_->parent(), placed, {}, root_);
  return tentatives_.emplace_back(added).instruction;
}

Instruction* Rewriter::AddCopy(Instruction* original,
                               const InstructionSpec& spec,
                               Instruction* scope) {
  const bool beside_root = new_computation_ == nullptr;
  Computation* computation = beside_root ? root_->parent() : new_computation_;
  if (scope == nullptr && beside_root &&
      absl::c_linear_search(root_->callees(), original->parent()))
    scope = root_;
  Instruction* copy = module_.AddInstruction(
      computation, spec, module_.FreshName(original->name()),
      beside_root ? root_ : nullptr);
  if (HasOrigin(copy)) {
    module_.SetProperties(
        copy, WithOrigin(context(), spec.properties,
                         OriginOfCopy(original, spec, computation, scope)));
  }
  return tentatives_.emplace_back(copy, original, scope).instruction;
}

Instruction* Rewriter::Copy(Instruction* original, Instructions operands,
                            Instruction* scope) {
  InstructionSpec spec = original->spec();
  spec.operands = operands;
  const auto same_shape = [](const Instruction* a, const Instruction* b) {
    return Compatible(a->shape(), b->shape());
  };
  return absl::c_equal(operands, original->operands(), same_shape)
             ? AddCopy(original, spec, scope)
             : CopyAs(original, spec, scope);
}

Instruction* Rewriter::CopyAs(Instruction* original,
                              const InstructionSpec& spec, Instruction* scope) {
  const absl::StatusOr<Shape> shape = InferShape(context(), spec);
  if (!shape.ok()) return Emit(spec);  // Reports the error.
  InstructionSpec inferred = spec;
  inferred.shape =
      Compatible(*shape, original->shape()) ? original->shape() : *shape;
  inferred.shape = WithOperandLayouts(context(), inferred);
  return AddCopy(original, inferred, scope);
}

Instruction* Rewriter::CopyBody(const Computation* body, Instructions arguments,
                                Instruction* scope) {
  return CopyBody(body, arguments, scope,
                  [](Instruction*, Instructions) { return std::nullopt; });
}

Instruction* Rewriter::CopyBody(const Computation* body, Instructions arguments,
                                Instruction* scope, BodyEdit edit) {
  if (arguments.size() != body->parameters().size())
    return StandIn(Internal(body->name(), " takes ", body->parameters().size(),
                            " arguments, not ", arguments.size()));
  if (copies_.size() < module_.instruction_id_limit())
    copies_.resize(2 * size_t{module_.instruction_id_limit()});
  for (size_t i = 0; i < arguments.size(); ++i) {
    copies_[body->parameter(i)->id()] = arguments[i];
    NoteBypass(body->parameter(i), arguments[i]);
  }
  InstructionVector operands;
  for (Instruction* original : body->instructions()) {
    if (original->is(Opcode::kParameter)) continue;
    operands.clear();
    for (const Instruction* operand : original->operands())
      operands.push_back(copies_[operand->id()]);
    if (const std::optional<Instruction*> edited = edit(original, operands);
        edited || absl::c_linear_search(operands, nullptr)) {
      copies_[original->id()] = edited.value_or(nullptr);
      NoteBypass(original, copies_[original->id()]);
      continue;
    }
    Instruction* copy = copies_[original->id()] =
        Copy(original, operands, scope);
    for (const Instruction* predecessor : original->control_predecessors())
      module_.AddControlEdge(copies_[predecessor->id()], copy);
  }
  return copies_[body->root()->id()];
}

void Rewriter::NoteBypass(Instruction* original, Instruction* stand_in) {
  const bool says_something =
      !original->attributes().empty() || !original->sharding().empty();
  if (says_something && stand_in != nullptr && OriginalOf(stand_in) != original)
    bypassed_.push_back({original, stand_in});
}

Computation* Rewriter::AddComputation(
    std::string_view name, const Computation* thread_of,
    absl::Span<const Shape> shapes, Instructions originals,
    absl::FunctionRef<Instruction*(Instructions)> body) {
  Computation* computation = module_.AddComputation(module_.FreshName(name));
  module_.SetExecutionThread(computation, thread_of->execution_thread());
  Computation* const outer = std::exchange(new_computation_, computation);
  InstructionVector parameters;
  for (Shape shape : shapes) {
    const size_t number = parameters.size();
    const InstructionSpec spec = {
        Opcode::kParameter,
        shape,
        {},
        Properties::Of(context(), field::kParameterNumber, number)};
    parameters.push_back(number < originals.size()
                             ? AddCopy(originals[number], spec, nullptr)
                             : Add(spec));
  }
  module_.SetParameters(computation, parameters);
  module_.SetRoot(computation, body(parameters));
  new_computation_ = outer;
  return tentative_computations_.emplace_back(computation);
}

Computation* Rewriter::NewComputation(
    std::string_view name, absl::Span<const Shape> parameters,
    absl::FunctionRef<Instruction*(Instructions)> body,
    const Computation* like) {
  return like != nullptr
             ? AddComputation(name, like, parameters, like->parameters(), body)
             : AddComputation(name, root_->parent(), parameters, {}, body);
}

Computation* Rewriter::NewComputationWith(
    const Computation* like, Instructions parameters,
    absl::FunctionRef<Instruction*(Instructions)> body) {
  return AddComputation(like->name(), like, ShapesOf(parameters), parameters,
                        body);
}

Computation* Rewriter::NewReducer(Opcode opcode, ElementType type) {
  const Shape scalar = Shape::Scalar(context(), type);
  return NewComputation(absl::StrCat(opcode, "_", type), {scalar, scalar},
                        [&](Instructions values) {
                          return Binary(opcode, values[0], values[1]);
                        });
}

Computation* Rewriter::CopyComputation(const Computation* source) {
  return NewComputationWith(
      source, source->parameters(),
      [&](Instructions parameters) { return CopyBody(source, parameters); });
}

// A part of the rewrite that was announced last, and no transaction of its own.
void Rewriter::GiveOwnCallee(Instruction* caller, size_t index, Scope scope) {
  const Computation* callee = caller->callee(index);
  if (callee->num_callers() == 1 && scope.instruction == nullptr) return;
  Instruction* const root = root_;
  Begin(caller, rule_);
  Computation* copy = NewComputationWith(
      callee, callee->parameters(), [&](Instructions parameters) {
        return CopyBody(callee, parameters, scope.instruction);
      });
  Commit({}, scope);
  SetCallee(caller, index, copy);
  Finish();
  root_ = root;
}

void Rewriter::CopyBodies() {
  // Bodies may nest to any depth, so only the outermost call works the list.
  if (bodies_to_copy_.empty() || std::exchange(is_copying_bodies_, true))
    return;
  while (!bodies_to_copy_.empty()) {
    const BodyToCopy next = bodies_to_copy_.back();
    bodies_to_copy_.pop_back();
    if (!next.caller->is_erased()) GiveOwnCallee(next.caller, 0, next.scope);
  }
  is_copying_bodies_ = false;
}

}  // namespace hlopipe
