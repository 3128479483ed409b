// The Rewriter's ways to copy instructions and to make computations.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/verify/shape_inference.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

std::vector<Shape> ShapesOf(Instructions values) {
  std::vector<Shape> shapes;
  for (const Instruction* value : values) shapes.push_back(value->shape());
  return shapes;
}

}  // namespace

Instruction* Rewriter::Copy(Instruction* original, Instructions operands,
                            Instruction* scope) {
  InstructionSpec spec = original->spec();
  spec.operands = operands;
  const auto same_shape = [](const Instruction* a, const Instruction* b) {
    return Compatible(a->shape(), b->shape());
  };
  return absl::c_equal(operands, original->operands(), same_shape)
             ? draft_.AddCopy(original, spec, scope)
             : CopyAs(original, spec, scope);
}

Instruction* Rewriter::CopyAs(Instruction* original,
                              const InstructionSpec& spec, Instruction* scope) {
  const absl::StatusOr<Shape> shape = InferShape(context(), spec);
  if (!shape.ok()) return Emit(spec);  // Reports the error.
  InstructionSpec inferred = spec;
  if (Compatible(*shape, original->shape())) {
    inferred.shape = original->shape();
  } else if (!spec.shape || !Compatible(*shape, spec.shape)) {
    inferred.shape = *shape;
  }
  inferred.shape = WithOperandLayouts(context(), inferred);
  return draft_.AddCopy(original, inferred, scope);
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
  absl::flat_hash_map<uint32_t, Instruction*> copies;  // By original.
  copies.reserve(body->size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    copies[body->parameter(i)->id()] = arguments[i];
    draft_.NoteBypass(body->parameter(i), arguments[i]);
  }
  absl::InlinedVector<Instruction*, 8> operands;
  for (Instruction* original : body->instructions()) {
    if (original->is(Opcode::kParameter)) continue;
    operands.clear();
    for (const Instruction* operand : original->operands())
      operands.push_back(copies[operand->id()]);
    if (const std::optional<Instruction*> edited = edit(original, operands);
        edited || absl::c_linear_search(operands, nullptr)) {
      copies[original->id()] = edited.value_or(nullptr);
      draft_.NoteBypass(original, edited.value_or(nullptr));
      continue;
    }
    Instruction* copy = Copy(original, operands, scope);
    copies[original->id()] = copy;
    for (const Instruction* predecessor : original->control_predecessors())
      module_.AddControlEdge(copies[predecessor->id()], copy);
  }
  return copies[body->root()->id()];
}

Computation* Rewriter::NewComputation(
    std::string_view name, absl::Span<const Shape> parameters,
    absl::FunctionRef<Instruction*(Instructions)> body,
    const Computation* like) {
  return like != nullptr ? draft_.AddComputation(name, like, parameters,
                                                 like->parameters(), body)
                         : draft_.AddComputation(name, root()->parent(),
                                                 parameters, {}, body);
}

Computation* Rewriter::NewComputationWith(
    const Computation* like, Instructions parameters,
    absl::FunctionRef<Instruction*(Instructions)> body) {
  return draft_.AddComputation(like->name(), like, ShapesOf(parameters),
                               parameters, body);
}

Computation* Rewriter::CopyComputation(const Computation* source) {
  return NewComputationWith(
      source, source->parameters(),
      [&](Instructions parameters) { return CopyBody(source, parameters); });
}

}  // namespace hlopipe
