#include <memory>

#include "absl/algorithm/container.h"
#include "passes/core/rules.h"
#include "passes/fusion/fusion.h"

namespace hlopipe {
namespace {

bool SomeMemberHas(const Computation* body, std::string_view key) {
  for (const Instruction* member : body->instructions()) {
    if (!IsPlumbing(member->opcode()) && member->attributes().Find(key))
      return true;
  }
  return false;
}

bool Defuse(Instruction* root, Rewriter& rewriter) {
  if (!rewriter.MayAbsorb(root, {})) return false;
  // What a fusion has from some members must not spread to the others. But a
  // key that was put on the fusion itself is meant for all.
  const auto is_from_members = [&](const Attribute& attribute) {
    return SomeMemberHas(root->callee(), attribute.key.view());
  };
  Instruction* scope = absl::c_all_of(root->attributes(), is_from_members) &&
                               !root->attributes().empty()
                           ? nullptr
                           : root;
  return rewriter.ReplaceUnguarded(
      rewriter.CopyBody(root->callee(), root->operands(), scope));
}

}  // namespace

std::unique_ptr<Pass> MakeDefuser() {
  return MakeRulePass("defuser",
                      {{"defuse", {Opcode::kFusion}, Defuse, Rule::kAnyShape}});
}

}  // namespace hlopipe
