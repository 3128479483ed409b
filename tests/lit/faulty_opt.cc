// An hlo-opt with passes that go wrong, to test what users see then.

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/api/hlopipe.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/instruction.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"
#include "tools/hlo_opt.h"

namespace hlopipe {
namespace {

class RefuseTanh : public Pass {
 public:
  explicit RefuseTanh(bool armed) : armed_(armed) {}

  std::string_view name() const override { return "refuse-tanh"; }
  absl::Status Run(Rewriter& rewriter) const override {
    for (const Instruction* instruction :
         rewriter.module().entry()->instructions()) {
      if (armed_ && instruction->is(Opcode::kTanh))
        return AtInstruction(Internal("cannot handle tanh"), instruction);
    }
    return absl::OkStatus();
  }

 private:
  const bool armed_;
};

class RefuseUnwelcome : public Instrumentation {
 public:
  absl::Status BeforePass(std::string_view pass,
                          const Module& module) override {
    if (module.name() != "unwelcome") return absl::OkStatus();
    return InvalidArgument("a hook refuses this module");
  }
};

bool SwapOperands(Instruction* root, Rewriter& rewriter) {
  return rewriter.Replace(
      rewriter.Binary(Opcode::kMultiply, root->operand(1), root->operand(0)));
}

Compiler FaultyCompiler() {
  Compiler compiler;
  PassRegistry& registry = compiler.passes();
  registry.Add(
      "refuse-tanh", "Fails on a tanh.", {{"armed", 0, "really"}},
      [](const PassOptionValues& values) {
        return std::make_unique<RefuseTanh>(values.Number("armed") != 0);
      });
  compiler.AddRules("swap-forever", "Never settles.",
                    {{"swap", {Opcode::kMultiply}, SwapOperands}});
  compiler.AddInstrumentation(
      [] { return std::make_unique<RefuseUnwelcome>(); });
  return compiler;
}

}  // namespace
}  // namespace hlopipe

int main(int argc, char** argv) {
  return hlopipe::HloOptMain(argc, argv, hlopipe::FaultyCompiler());
}
