#include "passes/builder/backend_calls.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/cost/cost.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/module.h"
#include "hlo/ir/properties.h"

namespace hlopipe {
namespace {

struct Formula {
  // A module of its own, which computes `call` from its operands.
  absl::StatusOr<std::unique_ptr<Module>> For(const Instruction* call) const {
    if (call->num_operands() != operand_count)
      return InvalidArgument("it takes ", operand_count,
                             operand_count == 1 ? " operand" : " operands",
                             ", not ", call->num_operands());
    XlaBuilder builder("formula");
    std::vector<XlaOp> parameters;
    for (const Instruction* operand : call->operands())
      parameters.push_back(Parameter(
          &builder, std::ssize(parameters),
          Import(builder.context(), operand->shape().WithDefaultLayout())));
    HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                             builder.BuildModule(build(parameters)));
    const Shape result = module->entry()->root()->shape();
    if (!Compatible(result, Import(module->context(), call->shape())))
      return InvalidArgument("its operands give ", result, ", not ",
                             call->shape());
    return module;
  }

  size_t operand_count;
  std::function<XlaOp(XlaOps)> build;
};

}  // namespace

CustomCallDefinition DefineByFormula(size_t operand_count,
                                     std::function<XlaOp(XlaOps)> formula) {
  const Formula of = {operand_count, std::move(formula)};
  return {
      .check = [of](const Instruction* call) { return of.For(call).status(); },
      .flops =
          [of](const Instruction* call) {
            const auto module = of.For(call);
            return module.ok() ? EstimateCost(**module).total.flops : 0;
          },
      .evaluate =
          [of](const Instruction* call,
               absl::Span<const Literal> operands) -> absl::StatusOr<Literal> {
        HLOPIPE_ASSIGN_OR_RETURN(const auto module, of.For(call));
        return EvaluateModule(*module, operands);
      }};
}

bool ReplaceByCustomCall(Rewriter& rewriter, std::string_view target,
                         Instructions operands, Instructions matched) {
  const Properties name =
      Properties::Of(rewriter.context(), field::kCustomCallTarget, target);
  return rewriter.Replace(
      rewriter.Emit(
          {Opcode::kCustomCall, rewriter.root()->shape(), operands, name}),
      matched);
}

}  // namespace hlopipe
