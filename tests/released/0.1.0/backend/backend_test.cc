#include "backend.h"

#include <string>

#include "gtest/gtest.h"
#include "passes/testing/pass_fixture.h"

namespace board {
namespace {

// Runs a pass on a logistic whose negation is on `device`. RunPasses also
// checks the values, the attribute contract and the fixed point.
hlopipe::PassRun RunOnLogistic(const char* pass, const std::string& device) {
  const hlopipe::Compiler compiler = MakeCompiler().value();
  return hlopipe::RunPasses(pass,
                            R"(
    x = f32[] parameter(0)
    one = f32[] constant(1)
    n = f32[] negate(x), frontend_attributes={)" +
                                device + R"(}
    e = f32[] exponential(n)
    sum = f32[] add(e, one)
    ROOT y = f32[] divide(one, sum))",
                            {.registry = &compiler.passes()});
}

TEST(Backend, UsesTheLogisticUnit) {
  EXPECT_EQ(RunOnLogistic("select-units", "").expression(), "logistic(x)");
}

TEST(Backend, MergesNothingAcrossDevices) {
  const hlopipe::PassRun run = RunOnLogistic("select-units", R"(device="1")");
  EXPECT_FALSE(run.changed);
  EXPECT_EQ(run.events(), "blocked device=1");
}

TEST(Backend, CopiesThereAndBack) {
  const hlopipe::PassRun run = RunOnLogistic("partition", R"(device="1")");
  EXPECT_EQ(run.AttributesOf(hlopipe::Opcode::kCopy), R"({device="1"} {})");
}

}  // namespace
}  // namespace board
