#include "chip.h"

#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "passes/testing/pass_fixture.h"

namespace chip {
namespace {

using hlopipe::Literal, hlopipe::PassRun;

// RunPasses also checks the values, the attribute contract and the fixed point.
PassRun RunChip(std::string_view passes, const std::string& hlo) {
  const hlopipe::Compiler compiler = MakeCompiler().value();
  return hlopipe::RunPasses(passes, hlo,
                            {.policies = "layer=union",
                             .registry = &compiler.passes(),
                             .target = compiler.target()});
}

std::string Layer(const std::string& hints_of_dot) {
  return R"(
    x = f32[2,3] parameter(0)
    w = f32[3,2] parameter(1)
    b = f32[2] parameter(2)
    zero = f32[] constant(0)
    zeros = f32[2,2] broadcast(zero), dimensions={}
    rows = f32[2,2] broadcast(b), dimensions={1}
    d = f32[2,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0},
        frontend_attributes={)" +
         hints_of_dot + R"(}
    sum = f32[2,2] add(rows, d)
    ROOT y = f32[2,2] maximum(sum, zeros))";
}

TEST(Chip, FusesALayer) {
  EXPECT_EQ(RunChip("use-units", Layer(R"(layer="a")")).expression(),
            R"(custom-call{layer="a"}(x, w, b))");
}

TEST(Chip, FusesNothingThatAHintKeepsApart) {
  const PassRun run = RunChip("use-units", Layer(R"(stage="1")"));
  EXPECT_FALSE(run.changed);
  EXPECT_EQ(run.events(), "blocked stage=1");
}

TEST(Chip, UsesTheLogistic) {
  const PassRun run = RunChip("use-units", R"(
    x = f32[] parameter(0)
    one = f32[] constant(1)
    n = f32[] negate(x)
    e = f32[] exponential(n)
    sum = f32[] add(e, one)
    ROOT y = f32[] divide(one, sum))");
  EXPECT_EQ(run.expression(), "logistic(x)");
}

TEST(Chip, CutsItsOwnCallWithoutTraffic) {
  const PassRun run = RunChip("split-by-hints,spmd", R"(
    x = f32[8,3] parameter(0), frontend_attributes={split="0"}
    w = f32[3,2] parameter(1)
    b = f32[2] parameter(2)
    ROOT y = f32[8,2] custom-call(x, w, b), custom_call_target="chip.dense",
        sharding={devices=[4,1]<=[4]})");
  EXPECT_EQ(run.expression(), "custom-call(x, w, b)");
  EXPECT_EQ(run.module->entry()->root()->shape().dim(0), 2);
}

TEST(Chip, SimulatesALayer) {
  const hlopipe::Target target = MakeTarget().value();
  const std::vector<Literal> arguments = {
      Literal::Array<float>({2, 3}, {1, 2, 3, 4, 5, 6}),
      Literal::Array<float>({3, 2}, {1, -1, 0, 2, 1, 0}),
      Literal::Vector<float>({0.5, -4})};
  const PassRun run = RunChip("compile", Layer(""));
  EXPECT_EQ(MakeSimulator().RunWhole(*run.module, &target, arguments).value(),
            Literal::Array<float>({2, 2}, {4.5, 0, 10.5, 2}));
}

}  // namespace
}  // namespace chip
