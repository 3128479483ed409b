#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/stage.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/alias/alias_analysis.h"
#include "passes/builtin.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::unique_ptr<Module> Parse(std::string_view text) {
  return ParseModule(text).value();
}

bool HasHazards(const Module& module) {
  AliasAnalysis analysis(module);
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    if (!analysis.Find(computation).empty()) return true;
  }
  return false;
}

bool RunBuffered(std::string_view passes, Module& module) {
  const auto changed =
      RunChecked(BuiltInPasses().Parse(passes).value(), module,
                 {.stage = Stage::kBuffered}, {.needs_values = false});
  EXPECT_TRUE(changed.ok()) << changed.status() << PrintModule(module);
  return changed.value_or(false);
}

constexpr std::string_view kCallees = R"(
  update {
    a = f32[4] parameter(0)
    u = f32[1] parameter(1)
    i = s32[] parameter(2)
    ROOT updated = f32[4] dynamic-update-slice(a, u, i) }
  turn {
    a = f32[4] parameter(0)
    s = f32[4] sine(a)
    ROOT r = f32[4] reverse(s), dimensions={0} }
  twice {
    a = f32[4] parameter(0)
    b = f32[4] negate(a)
    ROOT c = f32[4] negate(b) }
  wave {
    a = f32[4] parameter(0)
    ROOT s = f32[4] sine(a) }
  more {
    s = (s32[], f32[4], f32[4]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(3)
    ROOT less = pred[] compare(i, n), direction=LT })";

// `x2` is `x` in disguise, and `y2` is `y`.
std::string Program(std::string_view aliases, std::string_view entry,
                    std::string_view body = "") {
  return absl::StrCat("HloModule m, input_output_alias={", aliases, "}",
                      kCallees,
                      body.empty() ? ""
                                   : absl::StrCat(R"(
        body {
          s = (s32[], f32[4], f32[4]) parameter(0)
          j = s32[] get-tuple-element(s), index=0
          a = f32[4] get-tuple-element(s), index=1
          b = f32[4] get-tuple-element(s), index=2
          one = s32[] constant(1)
          k = s32[] add(j, one))",
                                                  "\n", body, "}"),
                      R"(
      ENTRY e {
        x = f32[4] parameter(0)
        y = f32[4] parameter(1)
        u = f32[1] parameter(2)
        i = s32[] parameter(3)
        x1 = f32[4] negate(x)
        x2 = f32[4] negate(x1)
        y1 = f32[4] negate(y)
        y2 = f32[4] negate(y1))",
                      "\n", entry, "}");
}

struct Case {
  std::string_view name;
  std::string_view aliases;
  std::string_view entry;
  std::string_view expected;  // After `default`.
};

constexpr std::string_view kBoth = "{0}: (0, {}), {1}: (1, {})";

constexpr Case kCases[] = {
    {"KeepsACopy", "",
     R"(c = f32[4] copy(x2)
        ROOT d = f32[4] dynamic-update-slice(c, u, i))",
     "dynamic-update-slice(copy(x), u, i)"},
    {"UpdatesNoArgument", "", "ROOT d = f32[4] dynamic-update-slice(x2, u, i)",
     "dynamic-update-slice(copy(x), u, i)"},
    {"SeesTheUpdateInAFusion", "",
     "ROOT d = f32[4] fusion(x2, u, i), kind=kLoop, calls=update",
     "fusion(copy(x), u, i)"},
    {"SeesTheUpdateInACall", "",
     "ROOT d = f32[4] call(x2, u, i), to_apply=update", "call(copy(x), u, i)"},
    {"SeesADeclaredAlias", "",
     R"(ROOT d = f32[4] custom-call(x2, y2), custom_call_target="f",
          output_to_operand_aliasing={{}: (1, {})})",
     "custom-call(x, copy(y))"},
    {"UpdatesADonatedArgument", "{}: (0, {})",
     "ROOT d = f32[4] dynamic-update-slice(x2, u, i)",
     "dynamic-update-slice(x, u, i)"},
    {"UpdatesNoDonatedArgumentThatIsStillRead", kBoth,
     R"(d = f32[4] dynamic-update-slice(y2, u, i)
        ROOT t = (f32[4], f32[4], f32[4]) tuple(x2, d, y1))",
     "tuple(x, copy(dynamic-update-slice(copy(y), u, i)), negate(y))"},
    {"UpdatesNothingThatIsNeededLater", "",
     R"(a = f32[4] sine(x)
        b = f32[4] sine(x2)
        d = f32[4] dynamic-update-slice(b, u, i)
        ROOT r = f32[4] subtract(a, d))",
     "subtract(sine(x), dynamic-update-slice(copy(sine(x)), u, i))"},
    {"UpdatesWhatHasBeenRead", "",
     R"(a = f32[4] sine(x)
        b = f32[4] sine(x2)
        s = f32[1] slice(a), slice={[1:2]}
        ROOT d = f32[4] dynamic-update-slice(b, s, i))",
     "dynamic-update-slice(sine(x), slice(sine(x)), i)"},
    {"SeparatesResults", "",
     R"(a = f32[4] sine(x)
        b = f32[4] sine(x2)
        one = f32[] constant(1)
        two = f32[] add(one, one)
        in = (f32[4], f32[]) tuple(y2, two)
        ROOT t = (f32[4], f32[4], (f32[4], f32[])) tuple(a, b, in))",
     "tuple(sine(x), copy(sine(x)), tuple(copy(y), copy(2)))"},
    {"WritesElementsOverThemselves", "{}: (0, {})",
     "ROOT r = f32[4] subtract(x2, y2)", "subtract(x, y)"},
    {"SoDoesAFusion", "{}: (0, {})",
     "ROOT r = f32[4] fusion(x2), kind=kLoop, calls=wave", "fusion(x)"},
    {"MovesNoElementsInPlace", "{}: (0, {})",
     "ROOT r = f32[4] fusion(x2), kind=kLoop, calls=turn", "copy(fusion(x))"},
    {"LetsNoBranchReturnItsArgument", "",
     R"(c = f32[4] conditional(i, x2, y2), branch_computations={twice, wave}
        ROOT d = f32[4] dynamic-update-slice(c, u, i))",
     "dynamic-update-slice(conditional(i, x, y), u, i)"},
    {"UpdatesNothingThatACallPassesOn", "",
     R"(c = f32[4] call(x), to_apply=twice
        ROOT d = f32[4] dynamic-update-slice(c, u, i))",
     "dynamic-update-slice(copy(call(x)), u, i)"},
};

TEST(AliasTest, CopiesOnlyWhatWouldBeOverwritten) {
  for (const Case& test : kCases) {
    SCOPED_TRACE(test.name);
    const auto module = Parse(Program(test.aliases, test.entry));
    EXPECT_TRUE(RunBuffered("default", *module));
    EXPECT_EQ(Expression(module->entry()->root()), test.expected);
    EXPECT_FALSE(HasHazards(*module));
  }
}

TEST(AliasTest, AResultWaitsForTheReadersOfItsBuffer) {
  const auto module = Parse(Program(kBoth, R"(
    ROOT t = (f32[4], f32[4]) tuple(y2, x2))"));
  RunBuffered("algsimp", *module);
  const Instruction* root = module->entry()->root();
  EXPECT_EQ(Expression(root), "tuple(copy(copy(y)), copy(copy(x)))");
  for (const int i : {0, 1}) {
    EXPECT_THAT(root->operand(i)->control_predecessors(),
                testing::ElementsAre(root->operand(1 - i)->operand(0)));
  }
}

constexpr std::string_view kLoop = R"(
  t = (s32[], f32[4], f32[4]) tuple(i, x2, y2)
  w = (s32[], f32[4], f32[4]) while(t), condition=more, body=body
  ROOT r = f32[4] get-tuple-element(w), index=1)";

const Instruction* LoopOf(const Module& module) {
  return module.entry()->root()->operand(0);
}

TEST(AliasTest, ALoopGetsCopiesOfTheStateThatItChanges) {
  const auto module = Parse(Program("", kLoop, R"(
    c = f32[4] subtract(a, b)
    ROOT t = (s32[], f32[4], f32[4]) tuple(k, c, b))"));
  RunBuffered("default", *module);
  EXPECT_EQ(Expression(LoopOf(*module)), "while(tuple(copy(i), copy(x), y))");
}

TEST(AliasTest, ABodyIsRewrittenAndStaysSafe) {
  const auto module = Parse(Program("", kLoop, R"(
    c = f32[4] fusion(a), kind=kLoop, calls=turn
    ROOT t = (s32[], f32[4], f32[4]) tuple(k, c, b))"));
  RunBuffered("dce", *module);
  EXPECT_EQ(Expression(LoopOf(*module)->callee(1)->root()->operand(1)),
            "copy(fusion(get-tuple-element(s)))");
  RunBuffered("defuser", *module);
  EXPECT_EQ(module->Count(Opcode::kFusion), 0);
}

TEST(AliasTest, ABranchCopiesItsArgument) {
  const auto module = Parse(Program("", R"(
    ROOT c = f32[4] conditional(i, x, y), branch_computations={twice, wave})"));
  RunBuffered("default", *module);
  EXPECT_EQ(Expression(module->entry()->root()->callee(0)->root()), "copy(a)");
}

TEST(AliasTest, DroppedDonationsLeaveTheArgumentsAlone) {
  const auto module = Parse(Program(kBoth, R"(
    d = f32[4] dynamic-update-slice(y2, u, i)
    ROOT t = (f32[4], f32[4]) tuple(x2, d))"));
  RunBuffered("default", *module);
  EXPECT_EQ(module->Count(Opcode::kCopy), 0);
  EXPECT_TRUE(RunBuffered("drop-donations", *module));
  EXPECT_EQ(Expression(module->entry()->root()),
            "tuple(copy(x), dynamic-update-slice(copy(y), u, i))");
  EXPECT_THAT(PrintModule(*module), Not(HasSubstr("input_output_alias")));
}

TEST(AliasTest, NothingChangesAroundAnUnknownUseOfBuffers) {
  const auto module = Parse(Program("", R"(
    t = (f32[4]) tuple(x2)
    ROOT c = (f32[4]) copy(t))"));
  EXPECT_FALSE(RunBuffered("default,hlo-memory-scheduler", *module));
}

TEST(AliasTest, RandomModulesKeepTheirValuesAndLoseTheirHazards) {
  int with_hazards = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    const bool had_hazards = HasHazards(*module);
    if (!RunBuffered("default", *module)) continue;
    with_hazards += had_hazards;
    EXPECT_FALSE(HasHazards(*module));
  }
  EXPECT_GT(with_hazards, 50);
}

// Runs the two in one pipeline and, through text, in two.
std::string InOneOrTwo(std::string_view text, std::string_view first,
                       std::string_view second) {
  const auto run = [](std::string_view passes, std::string_view input) {
    const auto module = Parse(input);
    EXPECT_TRUE(BuiltInPasses().Parse(passes).value().Run(*module).ok());
    return PrintModule(*module);
  };
  std::string together = run(absl::StrCat(first, ",", second), text);
  EXPECT_EQ(run(second, run(first, text)), together);
  return together;
}

TEST(StageTest, TheSchedulerAdvancesIt) {
  constexpr std::string_view kText = R"(ENTRY e {
    x = f32[4] parameter(0)
    c = f32[4] copy(x)
    ROOT s = f32[4] sine(c) })";
  EXPECT_EQ(Parse(kText)->stage(), Stage::kValues);
  EXPECT_THAT(InOneOrTwo(kText, "dce", "algsimp"), Not(HasSubstr("copy(")));
  const std::string scheduled =
      InOneOrTwo(kText, "hlo-memory-scheduler", "algsimp");
  EXPECT_THAT(scheduled, HasSubstr("copy("));
  EXPECT_EQ(Parse(scheduled)->stage(), Stage::kScheduled);
}

TEST(StageTest, ItOutlastsTheLastBitcast) {
  constexpr std::string_view kText = R"(ENTRY e {
    x = f32[4] parameter(0)
    unused = f32[2,2] bitcast(x)
    c = f32[4] copy(x)
    ROOT s = f32[4] sine(c) })";
  const auto module = Parse(InOneOrTwo(kText, "dce", "algsimp"));
  EXPECT_EQ(Expression(module->entry()->root()), "sine(copy(x))");
  EXPECT_EQ(module->stage(), Stage::kLaidOut);
  module->ForgetStage();
  EXPECT_EQ(module->stage(), Stage::kValues);
}

}  // namespace
}  // namespace hlopipe
