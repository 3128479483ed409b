#include "passes/builder/backend_calls.h"

#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/ops.h"
#include "passes/core/match.h"
#include "passes/core/registry.h"
#include "passes/core/rules.h"
#include "passes/core/target.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;

XlaOp Axpy(XlaOps in) { return in[0] * in[1] + in[2]; }

bool UseAxpy(Instruction* root, Rewriter& rewriter) {
  using match::Match, match::Op;
  match::Var a, x, y;
  const auto matched = Match(root, Op(kAdd, Op(kMultiply, a, x), y));
  return matched && ReplaceByCustomCall(rewriter, "chip.axpy", {a, x, y},
                                        matched.absorbed());
}

PassRun Calling(std::string_view call) {
  return RunPasses(
      "none",
      absl::StrCat("x = f32[3] parameter(0)\n", "z = f32[4] parameter(1)\n",
                   "ROOT c = ", call, R"(, custom_call_target="chip.axpy")"),
      {.compare_values = false});
}

TEST(BackendCallsTest, ACallFromAPatternHasItsValuesAndHints) {
  Target chip;
  chip.custom_calls().Add("chip.axpy", DefineByFormula(3, Axpy));
  PassRegistry registry;
  registry.Add("axpy", "", [] {
    return MakeRulePass("axpy", {{"axpy", {kAdd}, UseAxpy}});
  });
  const PassRun run = RunPasses("axpy", R"(
    a = f32[3] parameter(0)
    x = f32[3] parameter(1)
    y = f32[3] parameter(2)
    p = f32[3] multiply(a, x), frontend_attributes={k="v"}
    ROOT s = f32[3] add(y, p), frontend_attributes={k="v"})",
                                {.registry = &registry, .target = &chip});
  EXPECT_EQ(run.expression(), R"(custom-call{k="v"}(a, x, y))");
}

TEST(BackendCallsTest, AFormulaGivesTheCostAndTheValue) {
  const CustomCallDefinition axpy = DefineByFormula(3, Axpy);
  const PassRun run = Calling("f32[3] custom-call(x, x, x)");
  const Instruction* call = run.module->entry()->root();
  const Literal x = Literal::Vector<float>({1, 2, 3});
  EXPECT_TRUE(axpy.check(call).ok());
  EXPECT_EQ(axpy.flops(call), 6);
  EXPECT_EQ(axpy.evaluate(call, {x, x, x}).value(),
            Literal::Vector<float>({2, 6, 12}));
}

TEST(BackendCallsTest, AFormulaChecksShapes) {
  const auto check = [](std::string_view call) {
    return DefineByFormula(3, Axpy).check(
        Calling(call).module->entry()->root());
  };
  EXPECT_ERROR(check("f32[3] custom-call(x, x)"), "takes 3 operands, not 2");
  EXPECT_ERROR(check("f32[3] custom-call(x, x, z)"), "f32[4]");
  EXPECT_ERROR(check("s32[3] custom-call(x, x, x)"),
               "its operands give f32[3], not s32[3]");
}

}  // namespace
}  // namespace hlopipe
