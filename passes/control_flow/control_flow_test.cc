#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/builtin.h"
#include "passes/control_flow/trip_count.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

// The state is a counter, v and w; the result is v.
struct LoopText {
  std::string_view limit = "5";
  std::string_view body =
      "next_v = f32[2] tanh(v), frontend_attributes={unit=\"vector\"}";
  std::string_view next_w = "w";
  std::string_view initial_w = "f32[2] parameter(1)";
  std::string_view result = "f32[2] get-tuple-element(loop), index=1";

  std::string str() const {
    return absl::StrReplaceAll(
        absl::Substitute(R"(
      body {
        s = STATE parameter(0)
        i = s32[] get-tuple-element(s), index=0
        v = f32[2] get-tuple-element(s), index=1
        w = f32[2] get-tuple-element(s), index=2
        one = s32[] constant(1)
        next_i = s32[] add(i, one)
        $1
        ROOT r = STATE tuple(next_i, next_v, $2)
      }
      condition {
        s = STATE parameter(0)
        i = s32[] get-tuple-element(s), index=0
        limit = s32[] constant($0)
        ROOT more = pred[] compare(i, limit), direction=LT
      }
      ENTRY main {
        x = f32[2] parameter(0)
        y = $3
        zero = s32[] constant(0)
        start = STATE tuple(zero, x, y)
        loop = STATE while(start), condition=condition, body=body, frontend_attributes={pipeline="on"}
        ROOT out = $4
      })",
                         limit, body, next_w, initial_w, result),
        {{"STATE", "(s32[], f32[2], f32[2])"}});
  }
};

std::string StateOf(const PassRun& run) {
  for (const Instruction* instruction : run.module->entry()->instructions()) {
    if (instruction->is(Opcode::kWhile))
      return absl::StrCat(instruction->shape(),
                          instruction->attributes().ToString());
  }
  return "no loop";
}

constexpr std::string_view kTwoElements = R"((s32[], f32[2]){pipeline="on"})";
constexpr std::string_view kThreeElements =
    R"((s32[], f32[2], f32[2]){pipeline="on"})";

TEST(LoopSimplifier, ALoopThatRunsOnceIsAScopeAndOneThatNeverRunsLeaksNothing) {
  EXPECT_EQ(RunPasses("simplify-while-loops,tuple-simplifier",
                      LoopText{.limit = "1"}.str())
                .expression(),
            R"(tanh{pipeline="on",unit="vector"}(x))");
  const PassRun never = RunPasses("simplify-while-loops,tuple-simplifier",
                                  LoopText{.limit = "0"}.str());
  EXPECT_EQ(never.expression(), "x");
  EXPECT_EQ(never.events(), "dead unit=vector, eliminated pipeline=on");
  EXPECT_EQ(
      StateOf(RunPasses("simplify-while-loops", LoopText{.limit = "1"}.str(),
                        {.policies = "pipeline=pin"})),
      kThreeElements);
}

TEST(LoopSimplifier, DropsStateThatOnlyFeedsItself) {
  const PassRun run = RunPasses(
      "simplify-while-loops",
      LoopText{
          .body =
              R"(next_v = f32[2] tanh(v), frontend_attributes={unit="vector"}
      wasted = f32[2] sine(w), frontend_attributes={k="1"})",
          .next_w = "wasted"}
          .str());
  EXPECT_EQ(StateOf(run), kTwoElements);
  EXPECT_EQ(run.AttributesOf(Opcode::kTanh), R"({unit="vector"})");
  EXPECT_EQ(run.events(), "dead k=1");
}

TEST(LoopSimplifier, KeepsStateThatASideEffectReads) {
  EXPECT_EQ(StateOf(RunPasses("simplify-while-loops",
                              LoopText{.body = R"(next_v = f32[2] tanh(v)
      log = () custom-call(w), custom_call_target="log", custom_call_has_side_effect=true)"}
                                  .str())),
            kThreeElements);
}

TEST(LoopSimplifier, TakesWhatIsPassedThroughFromBeforeTheLoop) {
  EXPECT_EQ(
      RunPasses(
          "simplify-while-loops,tuple-simplifier",
          LoopText{.result = "f32[2] get-tuple-element(loop), index=2"}.str())
          .expression(),
      "y");
  EXPECT_EQ(StateOf(RunPasses("simplify-while-loops",
                              LoopText{.result = "STATE copy(loop)"}.str())),
            kTwoElements);
}

TEST(LoopSimplifier, DoesSoEvenIfTheLoopReadsIt) {
  const std::string hlo =
      LoopText{.body = "next_v = f32[2] add(v, w)",
               .result = "f32[2] get-tuple-element(loop), index=2"}
          .str();
  // The config keeps the loop's state from being pruned instead.
  const PassRun run = RunPasses(
      "simplify-while-loops",
      absl::StrReplaceAll(
          hlo, {{"body=body", R"(body=body, backend_config={"a":1})"}}));
  EXPECT_EQ(run.expression(), "y");
  EXPECT_TRUE(run.rules.contains("passed-through-result"));
}

TEST(LoopSimplifier, KeepsOneOfTwoEqualElements) {
  const std::string hlo =
      LoopText{.body = "next_v = f32[2] add(v, w)", .next_w = "next_v"}.str();
  const PassRun run = RunPasses(
      "simplify-while-loops",
      absl::StrReplaceAll(hlo, {{"tuple(zero, x, y)", "tuple(zero, x, x)"}}));
  EXPECT_EQ(StateOf(run), kTwoElements);
  EXPECT_TRUE(run.rules.contains("repeated-state"));
  EXPECT_EQ(StateOf(RunPasses("simplify-while-loops", hlo)), kThreeElements);
}

TEST(LoopSimplifier, MergesTwinCountersIfThePoliciesAllow) {
  const std::string hlo =
      absl::StrReplaceAll(LoopText{.body = R"(
      step = f32[2] constant({1, 2})
      next_v = f32[2] add(v, step), frontend_attributes={k="1"}
      next_w = f32[2] add(w, step), frontend_attributes={k="2"})",
                                   .next_w = "next_w",
                                   .result = "STATE copy(loop)"}
                              .str(),
                          {{"tuple(zero, x, y)", "tuple(zero, x, x)"}});
  const PassRun run =
      RunPasses("fix(simplify-while-loops,cse)", hlo, {.policies = "k=union"});
  EXPECT_TRUE(run.rules.contains("twin-counters"));
  EXPECT_EQ(StateOf(run), kTwoElements);
  EXPECT_EQ(run.AttributesOf(Opcode::kAdd), R"({k="1,2"} {})");
  EXPECT_EQ(StateOf(RunPasses("fix(simplify-while-loops,cse)", hlo)),
            kThreeElements);
}

TEST(LoopConstantSinking, TheConstantKeepsItsOwnAttributes) {
  const auto sink = [](std::string_view hints) {
    const std::string constant = absl::StrCat(
        "f32[2] constant({1, 2}), frontend_attributes={", hints, "}");
    return RunPasses(
        "while-loop-constant-sinking",
        LoopText{.body = "next_v = f32[2] add(v, w)", .initial_w = constant}
            .str());
  };
  const PassRun run = sink(R"(k="c",pipeline="off")");
  EXPECT_EQ(StateOf(run), kTwoElements);
  EXPECT_EQ(run.AttributesOf(Opcode::kConstant),
            R"({k="c",pipeline="off"} {} {} {})");
  // Inside the loop, this one would come under `pipeline="on"`.
  EXPECT_EQ(StateOf(sink(R"(k="c")")), kThreeElements);
}

TEST(LoopInvariantCodeMotion, HoistsUnderTheLoopsAttributes) {
  const PassRun run =
      RunPasses("while-loop-invariant-code-motion", LoopText{.body = R"(
      e = f32[2] exponential(w), frontend_attributes={unit="vector"}
      next_v = f32[2] add(v, e))"}
                                                        .str());
  EXPECT_EQ(Expression(run.module->entry()->root()->operand(0)->operand(0)),
            R"(tuple(0, x, y, exponential{pipeline="on",unit="vector"}(y)))");
  EXPECT_EQ(run.module->Count(Opcode::kExp), 1);
}

TEST(LoopUnroller, CopiesTheBodyUpToItsLimit) {
  const std::string hlo = LoopText{.limit = "2"}.str();
  const PassRun run = RunPasses("while-loop-unroller{max=2},tuple-simplifier",
                                hlo, {.policies = "unit=pin"});
  EXPECT_EQ(
      run.expression(),
      R"(tanh{pipeline="on",unit="vector"}(tanh{pipeline="on",unit="vector"}(x)))");
  EXPECT_NE(run.events().find("duplicated unit=vector"), std::string::npos);
  EXPECT_FALSE(RunPasses("while-loop-unroller{max=1}", hlo).changed);
}

TEST(LoopUnroller, KeepsTheWholeModuleUnderItsLimit) {
  // Unrolled, each of three loops would have 400,000 instructions.
  std::string chain = "next_v = f32[2] tanh(t0)";
  for (int i = 0; i < 200; ++i) {
    chain =
        absl::StrCat("t", i, " = f32[2] tanh(",
                     i == 199 ? "v" : absl::StrCat("t", i + 1), ")\n", chain);
  }
  const std::string loop = LoopText{.limit = "2000", .body = chain}.str();
  const std::string_view entry =
      std::string_view(loop).substr(loop.find("ENTRY"));
  std::string hlo = loop.substr(0, loop.find("ENTRY"));
  for (const char* name : {"a", "b", "c"})
    hlo += absl::StrReplaceAll(entry, {{"ENTRY main", name}});
  hlo += R"(ENTRY main {
    x = f32[2] parameter(0)
    p = f32[2] call(x, x), to_apply=a
    q = f32[2] call(p, x), to_apply=b
    ROOT r = f32[2] call(q, x), to_apply=c })";
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(hlo));
  ASSERT_OK_AND_ASSIGN(const Pipeline unroller,
                       BuiltInPasses().Parse("while-loop-unroller{max=2000}"));
  ASSERT_OK(unroller.Run(*module));
  EXPECT_EQ(module->Count(Opcode::kWhile), 1);
  EXPECT_LT(module->instruction_count(), 1 << 20);
}

TEST(TripCountAnnotator, AddsToTheBackendConfig) {
  const auto config = [](std::string_view given) {
    const PassRun run = RunPasses(
        "while-loop-trip-count-annotator",
        absl::StrReplaceAll(LoopText().str(),
                            {{"body=body", absl::StrCat("body=body", given)}}));
    return std::string(
        run.module->entry()->root()->operand(0)->Get(field::kBackendConfig));
  };
  EXPECT_EQ(config(""), R"({"known_trip_count":{"n":"5"}})");
  EXPECT_EQ(config(R"(, backend_config={"a":1})"),
            R"({"known_trip_count":{"n":"5"},"a":1})");
  EXPECT_EQ(config(R"(, backend_config="{ }")"),
            R"({"known_trip_count":{"n":"5"}})");
  // Other members keep their spelling, and a nested key is not the loop's.
  EXPECT_EQ(
      config(R"(, backend_config={"a": 0.10, "b": {"known_trip_count": 1}})"),
      R"({"known_trip_count":{"n":"5"},"a": 0.10, "b": {"known_trip_count": 1}})");
  for (const std::string_view kept :
       {R"({"knownTripCount": {"n": "5"}})", R"({ "known_trip_count" : {} })",
        "{tile=8}", R"({"a":})"})
    EXPECT_EQ(config(absl::StrCat(", backend_config=", kept)), kept);
}

std::optional<int64_t> Trips(int start, std::string_view direction, int bound,
                             std::string_view step) {
  const auto module =
      ParseModule(absl::Substitute(R"(
    body { s = (s8[]) parameter(0)
           i = s8[] get-tuple-element(s), index=0
           c = s8[] constant(3)
           n = s8[] $3(i, c)
           ROOT r = (s8[]) tuple(n) }
    test { s = (s8[]) parameter(0)
           i = s8[] get-tuple-element(s), index=0
           c = s8[] constant($2)
           ROOT more = pred[] compare(i, c), direction=$1 }
    ENTRY main { c = s8[] constant($0)
                 t = (s8[]) tuple(c)
                 ROOT w = (s8[]) while(t), condition=test, body=body })",
                                   start, direction, bound, step));
  return TripCount((*module)->entry()->root(), CallGraph(**module),
                   /*max_simulated_trips=*/300);
}

TEST(TripCount, AgreesWithRunningTheLoopEvenIfTheCounterWraps) {
  for (int start : {-128, -7, 0, 5, 126}) {
    for (int bound : {-128, -1, 5, 9, 127}) {
      for (int step : {3, -3}) {
        for (std::string_view direction : {"LT", "LE", "GT", "GE", "NE"}) {
          const auto goes_on = [&](int i) {
            return direction == "NE" ? i != bound
                   : i == bound      ? direction[1] == 'E'
                                     : (i < bound) == (direction[0] == 'L');
          };
          int64_t trips = 0;
          for (auto i = static_cast<int8_t>(start); goes_on(i) && trips <= 300;
               i = static_cast<int8_t>(i + step))
            ++trips;
          EXPECT_EQ(
              Trips(start, direction, bound, step > 0 ? "add" : "subtract"),
              trips > 300 ? std::nullopt : std::optional(trips))
              << start << direction << bound << " by " << step;
        }
      }
    }
  }
  EXPECT_EQ(Trips(1, "LT", 50, "multiply"), 4);
}

std::string Conditional(std::string_view selector, int result) {
  return absl::StrReplaceAll(absl::Substitute(R"(
    f { p = THREE parameter(0)
        a = f32[] get-tuple-element(p), index=0
        b = f32[] get-tuple-element(p), index=2
        t = f32[] tanh(b), frontend_attributes={k="inner"}
        ROOT r = (f32[], f32[]) tuple(a, t) }
    g { p = THREE parameter(0)
        a = f32[] get-tuple-element(p), index=0
        s = f32[] sine(a)
        ROOT r = (f32[], f32[]) tuple(a, s) }
    ENTRY main {
      x = f32[] parameter(0)
      y = f32[] parameter(1)
      i = s32[] $0
      all = THREE tuple(x, x, y)
      c = (f32[], f32[]) conditional(i, all, all), branch_computations={f, g}, frontend_attributes={k="outer"}
      ROOT e = f32[] get-tuple-element(c), index=$1
    })",
                                              selector, result),
                             {{"THREE", "(f32[], f32[], f32[])"}});
}

TEST(ConditionalSimplifier, InlinesTheBranchTakenWhichIsTheLastIfOutOfRange) {
  EXPECT_EQ(RunPasses("simplify-conditional,tuple-simplifier",
                      Conditional("constant(0)", 1))
                .expression(),
            R"(tanh{k="inner"}(y))");
  EXPECT_EQ(RunPasses("simplify-conditional,tuple-simplifier",
                      Conditional("constant(-1)", 1))
                .expression(),
            R"(sine{k="outer"}(x))");
}

TEST(ConditionalSimplifier, DropsUnreadArgumentsAndForwardsACommonResult) {
  EXPECT_EQ(
      RunPasses("simplify-conditional", Conditional("parameter(2)", 1))
          .expression(),
      R"(get-tuple-element(conditional{k="outer"}(i, tuple(x, y), tuple(x))))");
  EXPECT_EQ(RunPasses("simplify-conditional", Conditional("parameter(2)", 0))
                .expression(),
            "x");
}

constexpr std::string_view kSharedCallees = R"(
  leaf { p = f32[] parameter(0)
         ROOT n = f32[] negate(p), frontend_attributes={k="1"} }
  other { p = f32[] parameter(0)
          ROOT n = f32[] negate(p), frontend_attributes={k="2"} }
  middle { p = f32[] parameter(0)
           ROOT c = f32[] call(p), to_apply=leaf }
  ENTRY main { x = f32[] parameter(0)
               a = f32[] call(x), to_apply=middle
               b = f32[] call(a), to_apply=middle
               ROOT c = f32[] call(b), to_apply=other })";

TEST(CallGraphPasses, FlattenAndDeduplicateUndoEachOtherWithinThePolicies) {
  const PassRun flat = RunPasses("flatten-call-graph", kSharedCallees);
  EXPECT_EQ(flat.AttributesOf(Opcode::kNegate), R"({k="1"} {k="1"} {k="2"})");
  const PassRun shared = RunPasses("computation-deduplicator", flat.text());
  EXPECT_EQ(shared.module->computations().size(), 4);
  EXPECT_EQ(shared.events(), "blocked k=1|2");
  EXPECT_EQ(RunPasses("computation-deduplicator", flat.text(),
                      {.policies = "k=union"})
                .AttributesOf(Opcode::kNegate),
            R"({k="1,2"})");
}

}  // namespace
}  // namespace hlopipe
