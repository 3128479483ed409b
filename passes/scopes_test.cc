// Which hints an instruction has after it enters or leaves a fusion, a call or
// a loop, and after many merge.

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;

std::string Fusion(std::string_view hints) {
  return absl::Substitute(R"(
    g { p = f32[4] parameter(0)
        s = f32[4] sine(p), frontend_attributes={unit="a"}
        ROOT e = f32[4] cosine(s) }
    ENTRY main { x = f32[4] parameter(0)
      ROOT r = f32[4] fusion(x), kind=kLoop, calls=g, frontend_attributes={$0} })",
                          hints);
}

TEST(Defusing, SpreadsOnlyTheFusionsOwnHints) {
  const PassRun run = RunPasses("defuser", Fusion(R"(unit="a",stage="1")"));
  EXPECT_EQ(run.expression(),
            R"(cosine{stage="1"}(sine{stage="1",unit="a"}(x)))");
  EXPECT_EQ(run.events(), "");
}

TEST(Defusing, DoesNotSpreadTheHintOfANestedMember) {
  EXPECT_EQ(RunPasses("defuser", R"(
    inner { p = f32[4] parameter(0)
      ROOT a = f32[4] sine(p), frontend_attributes={k="1"} }
    outer { p = f32[4] parameter(0)
      i = f32[4] fusion(p), kind=kLoop, calls=inner
      ROOT b = f32[4] rsqrt(i) }
    ENTRY main { x = f32[4] parameter(0)
      ROOT u = f32[4] fusion(x), kind=kLoop, calls=outer, frontend_attributes={k="1"} })")
                .expression(),
            R"(rsqrt(sine{k="1"}(x)))");
}

TEST(Defusing, TellsOfAValueThatNoMemberHas) {
  const PassRun run = RunPasses("defuser", Fusion(R"(unit="b")"));
  EXPECT_EQ(run.expression(), R"(cosine(sine{unit="a"}(x)))");
  EXPECT_EQ(run.events(), "eliminated unit=b");
}

TEST(Fusing, LeavesNoTraceInAScope) {
  constexpr std::string_view kModule = R"(
    f { p = f32[4] parameter(0)
        s = f32[4] sine(p), frontend_attributes={unit="matrix"}
        ROOT c = f32[4] cosine(s) }
    ENTRY main { x = f32[4] parameter(0)
      a = f32[4] call(x), to_apply=f, frontend_attributes={unit="vector"}
      ROOT b = f32[4] call(a), to_apply=f })";
  const PassRunOptions options = {.policies = "unit=union",
                                  .expect_fixed_point = false};
  EXPECT_EQ(
      RunPasses("fusion,call-inliner,defuser", kModule, options).expression(),
      RunPasses("call-inliner", kModule, options).expression());
  EXPECT_EQ(
      RunPasses("fusion,call-inliner", kModule, options).AttributesOf(kFusion),
      R"({unit="matrix"} {unit="matrix,vector"})");
}

TEST(Inlining, TellsWhenTheIdOfAGroupIsCopied) {
  EXPECT_EQ(RunPasses("call-inliner", R"(
    f { p = f32[4] parameter(0)
        ROOT t = f32[4] tanh(p), frontend_attributes={_scheduling_group_id="1"} }
    ENTRY main { x = f32[4] parameter(0)
      a = f32[4] call(x), to_apply=f
      ROOT b = f32[4] call(a), to_apply=f })")
                .events(),
            "duplicated _scheduling_group_id=1");
}

// `w` and `u` start as 2. $0 is on that constant, and $1 is the next `w`.
std::string LoopOnConstants(std::string_view hints, std::string_view next) {
  return absl::Substitute(R"(
    test { s = (f32[], f32[], f32[]) parameter(0)
      v = f32[] get-tuple-element(s), index=0
      n = f32[] constant(100)
      ROOT go = pred[] compare(v, n), direction=LT }
    step { s = (f32[], f32[], f32[]) parameter(0)
      v = f32[] get-tuple-element(s), index=0
      w = f32[] get-tuple-element(s), index=1
      u = f32[] get-tuple-element(s), index=2
      next_v = f32[] add(v, u)
      next_w = f32[] $1
      next_u = f32[] maximum(w, u)
      ROOT r = (f32[], f32[], f32[]) tuple(next_v, next_w, next_u) }
    ENTRY main { x = f32[] parameter(0)
      size = f32[] abs(x)
      k = f32[] constant(2), frontend_attributes={$0}
      start = (f32[], f32[], f32[]) tuple(size, k, k)
      loop = (f32[], f32[], f32[]) while(start), condition=test, body=step, frontend_attributes={unit="loop"}
      ROOT out = f32[] get-tuple-element(loop), index=0 })",
                          hints, next);
}

size_t StateLeft(std::string_view hints, std::string_view next) {
  const PassRun run =
      RunPasses("while-loop-constant-sinking", LoopOnConstants(hints, next));
  return run.module->entry()->root()->operand(0)->shape().elements().size();
}

TEST(Sinking, GivesAConstantNoHintOfTheLoop) {
  EXPECT_EQ(StateLeft(R"(unit="own")", "minimum(w, u)"), 1);
  EXPECT_EQ(StateLeft(R"(memory="rom")", "minimum(w, u)"), 3);
}

TEST(Sinking, SparesWhatChangesOnlyInALaterIteration) {
  EXPECT_EQ(StateLeft(R"(unit="own")", "add(w, u)"), 3);
}

TEST(Uniting, KeepsEveryLabelOfALongList) {
  constexpr int kLayers = 300;
  std::string hlo = "x0 = f32[2] parameter(0)\n";
  for (int i = 0; i < kLayers; ++i) {
    absl::SubstituteAndAppend(&hlo, R"(
      k$0 = f32[] constant(0.5), frontend_attributes={layer="l$0"}
      b$0 = f32[2] broadcast(k$0), dimensions={}
      x$1 = f32[2] add(x$0, b$0))",
                              i, i + 1);
  }
  const PassRun run = RunPasses("cse", hlo, {.policies = "layer=union"});
  EXPECT_EQ(run.module->Count(kConstant), 1);
  EXPECT_EQ(run.module->Count(kBroadcast), 1);
  const std::string labels = run.AttributesOf(kConstant);
  const auto pieces = absl::StrSplit(labels, ',');
  EXPECT_EQ(std::distance(pieces.begin(), pieces.end()), kLayers);
}

}  // namespace
}  // namespace hlopipe
