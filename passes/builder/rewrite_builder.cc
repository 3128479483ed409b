#include "passes/builder/rewrite_builder.h"

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// Emits the computations of another module through the Rewriter, so that they
// are tentative and inherit like everything else.
class ModuleReplayer {
 public:
  ModuleReplayer(const Module& source, Rewriter& rewriter)
      : source_(source),
        rewriter_(rewriter),
        values_(source.instruction_id_limit()) {}

  // Returns what the entry became.
  Computation* Replay() {
    for (const Computation* computation : source_.ComputationsInPostOrder()) {
      std::vector<Shape> shapes;
      for (const Instruction* parameter : computation->parameters())
        shapes.push_back(Import(rewriter_.context(), parameter->shape()));
      computations_[computation] = rewriter_.NewComputation(
          computation->name(), shapes, [&](Instructions parameters) {
            return ReplayBody(computation, parameters);
          });
    }
    return computations_[source_.entry()];
  }

 private:
  Instruction* ReplayBody(const Computation* body, Instructions parameters) {
    for (const Instruction* original : body->instructions()) {
      if (original->annotations() != Annotations()) {
        rewriter_.ReportError(InvalidArgument(
            "a rewrite cannot keep the annotations of ", original->name()));
      }
      values_[original->id()] =
          original->is(Opcode::kParameter)
              ? parameters[original->Get(field::kParameterNumber)]
              : Emit(original);
    }
    return values_[body->root()->id()];
  }

  Instruction* Emit(const Instruction* original) {
    std::vector<Instruction*> operands;
    for (const Instruction* operand : original->operands())
      operands.push_back(values_[operand->id()]);
    std::vector<Computation*> callees;
    for (const Computation* callee : original->callees())
      callees.push_back(computations_[callee]);
    Context& context = rewriter_.context();
    return rewriter_.Emit({original->opcode(),
                           Import(context, original->shape()), operands,
                           Import(context, original->properties()), callees});
  }

  const Module& source_;
  Rewriter& rewriter_;
  std::vector<Instruction*> values_;  // By the id of the original.
  absl::flat_hash_map<const Computation*, Computation*> computations_;
};

}  // namespace

RewriteBuilder::RewriteBuilder(Rewriter& rewriter)
    : XlaBuilder(rewriter), rewriter_(rewriter) {}

XlaOp RewriteBuilder::Operand(size_t index) {
  const Instruction* root = rewriter_.root();
  if (index < root->num_operands()) return ValueOf(root->operand(index));
  return ReportError(InvalidArgument("it has no operand ", index));
}

std::vector<XlaOp> RewriteBuilder::Operands() {
  std::vector<XlaOp> operands;
  for (Instruction* operand : rewriter_.root()->operands())
    operands.push_back(ValueOf(operand));
  return operands;
}

XlaOp RewriteBuilder::ValueOf(Instruction* instruction) {
  return {this, instruction};
}

Instruction* RewriteBuilder::InstructionOf(XlaOp value) {
  const absl::Status status = GetShape(value).status();
  return (status.ok() ? value : ReportError(status)).instruction();
}

XlaComputation RewriteBuilder::MakeComputation(
    std::string_view name, absl::Span<const Shape> parameters, Body body) {
  std::vector<Shape> shapes;
  for (const Shape shape : parameters) {
    const absl::Status valid =
        shape ? shape.Validate()
              : InvalidArgument("a parameter of ", name, " has no shape");
    if (!valid.ok()) ReportError(valid);
    if (!first_error().ok()) break;
    shapes.push_back(Import(context(), shape));
  }
  if (!first_error().ok()) return {};

  const bool was_making_callee = std::exchange(is_making_callee_, true);
  Computation* computation =
      rewriter_.NewComputation(name, shapes, [&](Instructions instructions) {
        RewriteBuilder inner(rewriter_);
        std::vector<XlaOp> arguments;
        for (Instruction* parameter : instructions)
          arguments.push_back(inner.ValueOf(parameter));
        return inner.InstructionOf(body(arguments, &inner));
      });
  is_making_callee_ = was_making_callee;
  return first_error().ok() ? Borrow(computation) : XlaComputation();
}

absl::StatusOr<Computation*> RewriteBuilder::Adopt(
    const XlaComputation& callee) {
  Computation* computation = callee.computation();
  if (computation->is_erased())
    return InvalidArgument(computation->name(), " has been erased");
  if (&computation->module() == &rewriter_.module()) return computation;
  // That module may hold more than the callee needs, some of it unfinished.
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> alone,
                           callee.ToModule());
  return ModuleReplayer(*alone, rewriter_).Replay();
}

absl::Status RewriteBuilder::CheckOpen() const {
  HLOPIPE_RETURN_IF_ERROR(XlaBuilder::CheckOpen());
  if (!is_making_callee_) return absl::OkStatus();
  return InvalidArgument(
      "the body of a computation uses the builder or a value of its caller");
}

}  // namespace hlopipe
