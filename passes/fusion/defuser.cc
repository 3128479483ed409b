#include <memory>

#include "passes/core/rules.h"
#include "passes/fusion/fusion.h"

namespace hlopipe {
namespace {

bool Defuse(Instruction* root, Rewriter& rewriter) {
  return rewriter.MayInline(root) &&
         rewriter.ReplaceUnguarded(rewriter.CopyBody(
             root->callee(), root->operands(), /*scope=*/root));
}

}  // namespace

std::unique_ptr<Pass> MakeDefuser() {
  return MakeRulePass("defuser",
                      {{"defuse", {Opcode::kFusion}, Defuse, Rule::kAnyShape}});
}

}  // namespace hlopipe
