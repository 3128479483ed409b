#include <memory>

#include "passes/fusion/fusion.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// fusion(x, ...) => the instructions of its body
constexpr RuleDefinition kDefuse = {
    .name = "defuse",
    .roots = {Opcode::kFusion},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return rewriter.MayInline(root) &&
             rewriter.ReplaceUnguarded(rewriter.CopyBody(
                 root->callee(), root->operands(), /*scope=*/root));
    }};

}  // namespace

std::unique_ptr<Pass> MakeDefuser() {
  return MakeRulePass("defuser", MakeRules<kDefuse>());
}

}  // namespace hlopipe
