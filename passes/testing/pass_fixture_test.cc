// Shows that RunPasses fails the passes that it should.

#include "passes/testing/pass_fixture.h"

#include <string>
#include <string_view>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "passes/core/registry.h"
#include "passes/core/rules.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;

// What RunPasses finds wrong with the rule; empty if nothing.
std::string FailuresOf(const Rule& rule, std::string_view hlo,
                       PassRunOptions options = {}) {
  PassRegistry registry;
  registry.Add("pass", "", {}, [&](const PassOptionValues&) {
    return MakeRulePass("pass", {rule});
  });
  options.registry = &registry;
  testing::TestPartResultArray failures;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&failures);
    const PassRun run = RunPasses("pass", hlo, options);
    if (failures.size() == 0) EXPECT_TRUE(run.changed);
  }
  std::string messages;
  for (int i = 0; i < failures.size(); ++i)
    messages += failures.GetTestPartResult(i).message();
  return messages;
}

Rule TanhToNegate() {
  return {"wrong", {kTanh}, [](Instruction* root, Rewriter& rewriter) {
            return rewriter.Replace(rewriter.Unary(kNegate, root->operand(0)));
          }};
}

Rule DropCopy() {
  return {"right", {kCopy}, [](Instruction* root, Rewriter& rewriter) {
            return rewriter.Replace(root->operand(0));
          }};
}

// Each has a unary operation, $0, beside what cannot be evaluated.
constexpr std::string_view kOpaqueModules[] = {
    R"(p = f32[8] parameter(0)
       x = f32[8] custom-call(p), custom_call_target="before"
       t = f32[8] $0(x))",
    R"(x = f32[8] parameter(0)
       t = f32[8] $0(x)
       c = f32[8] custom-call(t), custom_call_target="after")",
    R"(x = f32[8] constant({...})
       t = f32[8] $0(x))",
    R"(x = f32[8] parameter(0)
       t = f32[8] $0(x)
       k = token[] after-all()
       o = token[] outfeed(t, k), outfeed_shape=f32[8])",
    R"(more { s = (s32[], f32[8]) parameter(0)
              i = s32[] get-tuple-element(s), index=0
              n = s32[] constant(3)
              ROOT l = pred[] compare(i, n), direction=LT }
       step { s = (s32[], f32[8]) parameter(0)
              i = s32[] get-tuple-element(s), index=0
              x = f32[8] get-tuple-element(s), index=1
              t = f32[8] $0(x)
              c = f32[8] custom-call(t), custom_call_target="inside"
              one = s32[] constant(1)
              j = s32[] add(i, one)
              ROOT r = (s32[], f32[8]) tuple(j, c) }
       ENTRY main { x = f32[8] parameter(0)
                    zero = s32[] constant(0)
                    s = (s32[], f32[8]) tuple(zero, x)
                    w = (s32[], f32[8]) while(s), condition=more, body=step })",
};

TEST(PassFixtureTest, ComparesValuesAroundWhatCannotBeEvaluated) {
  for (std::string_view hlo : kOpaqueModules) {
    SCOPED_TRACE(hlo);
    EXPECT_THAT(FailuresOf(TanhToNegate(), absl::Substitute(hlo, "tanh")),
                HasSubstr("for the arguments"));
    EXPECT_EQ(FailuresOf(DropCopy(), absl::Substitute(hlo, "copy")), "");
  }
}

TEST(PassFixtureTest, ComparesDynamicAndLargeArrays) {
  const Rule rule = TanhToNegate();
  EXPECT_THAT(FailuresOf(rule, R"(x = f32[9000,9000] parameter(0)
                                  t = f32[9000,9000] tanh(x))"),
              HasSubstr("and is now"));
  EXPECT_THAT(FailuresOf(rule, R"(d = f32[<=4] parameter(0)
                                  x = f32[4] parameter(1)
                                  t = f32[4] tanh(x))"),
              HasSubstr("and is now"));
}

TEST(PassFixtureTest, FailsIfItComparesNothingUnlessTold) {
  constexpr std::string_view kHlo = R"(
    unbounded = f32[?] parameter(0)
    x = f32[4] parameter(1)
    t = f32[4] tanh(x))";
  EXPECT_THAT(FailuresOf(TanhToNegate(), kHlo),
              HasSubstr("no values were compared"));
  EXPECT_EQ(FailuresOf(TanhToNegate(), kHlo, {.compare_values = false}), "");
}

}  // namespace
}  // namespace hlopipe
