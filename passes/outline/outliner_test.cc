#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/text/printer.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;

TEST(OutlinerTest, EachValueGetsOneCallIfTheOrderAllows) {
  const PassRun run = RunPasses("outline{key=unit}", R"(
    x = f32[4] parameter(0)
    early = f32[4] cosine(x), frontend_attributes={unit="b"}
    a = f32[4] negate(x), frontend_attributes={unit="a"}
    b = f32[4] add(a, early), frontend_attributes={unit="b"}
    c = f32[4] sine(a), frontend_attributes={unit="a"}
    ROOT d = f32[4] add(b, c), frontend_attributes={unit="b"})");
  EXPECT_EQ(run.AttributesOf(kCall), R"({unit="a"} {unit="b"})");
  EXPECT_THAT(run.text(), HasSubstr("to_apply=%unit_a."));
}

TEST(OutlinerTest, AValueThatComesBackGetsAnotherCall) {
  const PassRun run = RunPasses("outline", R"(
    x = f32[4] parameter(0)
    a = f32[4] negate(x), frontend_attributes={stage="0"}
    b = f32[4] sine(a), frontend_attributes={stage="1"}
    plain = f32[4] abs(b)
    ROOT c = f32[4] add(a, plain), frontend_attributes={stage="0"})");
  EXPECT_EQ(run.expression(), R"(call{stage="0"}(call{stage="0"}(x), )"
                              R"(abs(call{stage="1"}(call{stage="0"}(x)))))");
}

TEST(OutlinerTest, ABroadcastWithoutTheHintDoesNotEndARun) {
  constexpr std::string_view kProgram = R"(
    x = f32[4] parameter(0)
    a = f32[4] negate(x), frontend_attributes={stage="0"}
    wide = f32[2,4] broadcast(a), dimensions={1}
    ROOT b = f32[2,4] sine(wide), frontend_attributes={stage="0"})";
  EXPECT_EQ(RunPasses("outline", kProgram).expression(),
            R"(call{outlined.stage="0"}(x))");
  EXPECT_EQ(
      RunPasses("outline,call-inliner", kProgram, {.expect_fixed_point = false})
          .expression(),
      R"(sine{stage="0"}(broadcast(negate{stage="0"}(x))))");
}

TEST(OutlinerTest, WhatIsTiedToAnotherRunStaysAndTheRestMoves) {
  EXPECT_EQ(RunPasses("outline", R"(
    x = f32[4] parameter(0)
    a = f32[4] negate(x), frontend_attributes={stage="0"}
    b = f32[4] sine(a), frontend_attributes={stage="0"}
    ROOT c = f32[4] abs(b), control-predecessors={b})")
                .expression(),
            R"(abs(sine{stage="0"}(call{stage="0"}(x))))");
}

// The hints of all work, by its op_name.
std::map<std::string, std::set<std::string>> HintsOf(const PassRun& run) {
  std::map<std::string, std::set<std::string>> hints;
  for (const Computation* computation : run.module->computations()) {
    for (const Instruction* op : computation->instructions()) {
      if (!IsPlumbing(op->opcode()))
        hints[std::string(op->metadata().fields().op_name)].insert(
            op->attributes().ToString());
    }
  }
  return hints;
}

TEST(OutlinerTest, InliningUndoesItOnRandomModules) {
  int cut = 0;
  for (uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const PassRun flat =
        RunPasses("call-inliner,dce", PrintModule(*RandomModule(seed)),
                  {.numerics = Numerics::kStrict});
    const PassRun outlined = RunPasses("outline", flat.text());
    cut += outlined.changed;
    for (const Instruction* op : outlined.module->entry()->instructions()) {
      if (!op->is(kCall) && !op->is(kParameter))
        EXPECT_FALSE(op->attributes().Find("stage")) << op->name();
    }
    EXPECT_EQ(HintsOf(RunPasses("call-inliner", outlined.text())),
              HintsOf(flat));
  }
  EXPECT_GT(cut, 30);
}

}  // namespace
}  // namespace hlopipe
