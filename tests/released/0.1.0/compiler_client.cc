// What docs/embedding.md and examples/backend show of setting up a compiler and
// running it.

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"
#include "passes/testing/pass_fixture.h"
#include "tests/released/touch.h"
#include "tools/hlo_opt.h"

namespace hlopipe::released_0_1_0 {

absl::Status Kernel(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  return ctx.Return(x * ScalarLike(x, 1));
}

bool EveryPattern(Instruction* root, Rewriter& rewriter) {
  namespace m = match;
  m::Var x;
  const auto is_leaf = [](const Instruction* i) {
    return i->num_operands() == 0;
  };
  const m::Matched matched = m::Match(
      root, m::Op(Opcode::kDivide, m::Both(x, m::Sole(m::Is(Opcode::kExp))),
                  m::Op(Opcode::kAdd, m::Either(m::AnyConstant(), m::Splat(1)),
                        m::Either(m::Where(is_leaf), m::Any()))));
  if (!matched)
    return rewriter.ReplaceOperand(
        0, rewriter.Unary(Opcode::kCopy, root->operand(0)));
  return rewriter.Replace(rewriter.Unary(Opcode::kLogistic, x),
                          matched.absorbed()) ||
         rewriter.ReplaceUnguarded(x, matched.absorbed());
}

class RefuseLoops : public Pass {
 public:
  std::string_view name() const override { return "refuse-loops"; }
  absl::Status Run(Rewriter& rewriter) const override {
    if (rewriter.ShouldStop() || rewriter.module().Count(Opcode::kWhile) == 0)
      return absl::OkStatus();
    return Unimplemented("no loops");
  }
};

class Hook : public Instrumentation {
 public:
  absl::Status BeforePass(std::string_view pass, const Module&) override {
    return InvalidArgument(pass, ": not now");
  }
  absl::Status AfterPass(std::string_view, const Module&, bool) override {
    return ResourceExhausted("too large");
  }
};

absl::StatusOr<Compiler> MakeCompiler() {
  Compiler compiler;
  compiler.AddRules("rules", "Summary.",
                    {{"a", {Opcode::kDivide}, EveryPattern, Rule::kInexact},
                     {"b", {}, EveryPattern, Rule::kAnyShape}});
  HLOPIPE_RETURN_IF_ERROR(
      compiler.AddOp("Op(x: T) -> (y: T) [T: type{floats}]", Kernel));
  HLOPIPE_RETURN_IF_ERROR(compiler.SetKernel("Relu", Kernel));
  compiler.AddInstrumentation([] { return std::make_unique<Hook>(); });
  compiler.passes().Add("pass", "Summary.", []() -> std::unique_ptr<Pass> {
    return std::make_unique<RefuseLoops>();
  });
  compiler.passes().AddPipeline("both", "Summary.", "rules,pass");
  for (const Policy policy :
       {Policy::kKeep, Policy::kUnion, Policy::kRoot, Policy::kPin})
    compiler.policies().Set("key", policy);
  return compiler;
}

absl::Status LoadAndRun(const Compiler& compiler, Audit& audit) {
  Cancellation cancellation(std::chrono::hours(1));
  cancellation.Cancel();

  LoadOptions options = {.graph = {.feeds = {"x"}, .fetches = {"y"}},
                         .cancellation = &cancellation};
  options.graph.lowering.expansion_limit = 1 << 20;
  Touch(compiler.Load("path", options), compiler.LoadBytes("bytes"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto module, compiler.Load("path"));

  Hook hook;
  HLOPIPE_RETURN_IF_ERROR(compiler.Run(*module, "default").status());
  const absl::StatusOr<bool> changed =
      compiler.Run(*module, "default,fix(cse,dce)",
                   {.policies = {},
                    .numerics = Numerics::kStrict,
                    .audit = &audit,
                    .instrumentation = {&hook},
                    .cancellation = &cancellation});
  return changed.status();
}

void TestAndServe(const Compiler& compiler, int argc, char** argv) {
  const PassRun run = RunPasses(
      "cse", "text", {.policies = "key=pin", .registry = &compiler.passes()});
  Touch(run.expression(), run.events(), run.AttributesOf(Opcode::kCopy),
        run.changed);
  Touch(HloOptMain(argc, argv, MakeCompiler()));
}

}  // namespace hlopipe::released_0_1_0
