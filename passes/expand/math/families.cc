#include "passes/expand/math/families.h"

#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/core/rewriter.h"

namespace hlopipe::math_expansions {

bool HasStaticSizes(const Instruction* root) {
  const auto is_dynamic = [](const Instruction* value) {
    return value->shape().is_dynamic();
  };
  return !is_dynamic(root) && absl::c_none_of(root->operands(), is_dynamic);
}

Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               Formula formula) {
  const auto apply = [formula = std::move(formula)](Instruction* root,
                                                    Rewriter& rewriter) {
    if (!HasStaticSizes(root)) return false;
    RewriteBuilder builder(rewriter);
    XlaOp value = formula(root, builder.Operands());
    if (!value.valid()) return false;
    if (root->shape().is_array())
      value = ConvertElementType(value, root->type());
    return rewriter.ReplaceUnguarded(builder.InstructionOf(value));
  };
  // Operands may differ in precision.
  return {name, {opcode}, apply, int{accuracy} | int{Rule::kAnyShape}};
}

Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               XlaOp (*formula)(XlaOp)) {
  return Expansion(name, opcode, accuracy,
                   [formula](const Instruction*, XlaOps operands) {
                     return formula(Widen(operands[0]));
                   });
}

Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               XlaOp (*formula)(XlaOp, XlaOp)) {
  return Expansion(name, opcode, accuracy,
                   [formula](const Instruction*, XlaOps operands) {
                     const XlaOp x = Widen(operands[0]);
                     const XlaOp y = Widen(operands[1]);
                     return BitWidth(x.type()) < BitWidth(y.type())
                                ? formula(ConvertElementType(x, y.type()), y)
                                : formula(x, ConvertElementType(y, x.type()));
                   });
}

}  // namespace hlopipe::math_expansions
