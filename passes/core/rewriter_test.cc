// The attribute contract, through a few rules that exist only here.

#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/core/registry.h"
#include "passes/core/rules.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

// abs(-x) => max(x, 0 - x); derives four instructions, and absorbs one.
bool Derive(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  if (!inner->is(Opcode::kNegate)) return false;
  Instruction* x = inner->operand(0);
  return rewriter.Replace(
      rewriter.Binary(
          Opcode::kMaximum, x,
          rewriter.Binary(Opcode::kSubtract, rewriter.Splat(x->shape(), 0), x)),
      {inner});
}

// ~~x => x
bool Forward(Instruction* root, Rewriter& rewriter) {
  Instruction* inner = root->operand(0);
  return inner->is(Opcode::kNot) &&
         rewriter.Replace(inner->operand(0), {inner});
}

PassRun Rewrite(std::string_view hlo, std::string_view policies = "") {
  PassRegistry registry;
  registry.Add("rules", "", [] {
    return MakeRulePass("rules", {{"derive", {Opcode::kAbs}, Derive},
                                  {"forward", {Opcode::kNot}, Forward}});
  });
  return RunPasses("rules", hlo, {.policies = policies, .registry = &registry});
}

std::string Chain(std::string_view inner, std::string_view inner_extras,
                  std::string_view outer, std::string_view outer_extras) {
  return absl::StrCat("x = s32[2] parameter(0)\n i = s32[2] ", inner, "(x)",
                      inner_extras, "\n ROOT o = s32[2] ", outer, "(i)",
                      outer_extras);
}

std::string Tags(std::string_view tags) {
  return absl::StrCat(", frontend_attributes={", tags, "}");
}

TEST(Rewriter, LeavesAloneWhatAnIdentityDoesNotCover) {
  constexpr std::string_view kConfig = R"(, backend_config="mine")";
  EXPECT_TRUE(Rewrite(Chain("negate", "", "abs", "")).changed);
  EXPECT_FALSE(Rewrite(Chain("negate", kConfig, "abs", "")).changed);
  EXPECT_FALSE(Rewrite(Chain("negate", "", "abs", kConfig)).changed);

  PassRegistry registry;
  registry.Add("drop-abs", "", [] {
    // Only the guards are under test, so any inner instruction will do.
    const auto rule = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      return rewriter.Replace(rewriter.EmitLike(inner, inner->operands()),
                              {inner});
    };
    return MakeRulePass("drop-abs", {{"drop-abs", {Opcode::kAbs}, rule}});
  });
  const auto drops_abs_of = [&](std::string_view inner) {
    return RunPasses("drop-abs",
                     absl::StrCat("x = f32[] parameter(0)\n h = bf16[] "
                                  "parameter(1)\n i = f32[] ",
                                  inner, "\n ROOT o = f32[] abs(i)"),
                     {.registry = &registry})
        .changed;
  };
  EXPECT_TRUE(drops_abs_of("exponential(x)"));
  EXPECT_FALSE(drops_abs_of("exponential(x), result_accuracy={mode=highest}"));
  EXPECT_FALSE(drops_abs_of("multiply(x, h)"));
}

TEST(Rewriter, EverythingDerivedInherits) {
  const PassRun run =
      Rewrite(Chain("negate", Tags(R"(k="v")"), "abs",
                    Tags(R"(k="v")") + R"(, metadata={op_name="here"})"));
  EXPECT_EQ(
      run.expression(),
      R"(maximum{k="v"}(x, subtract{k="v"}(broadcast{k="v"}(0{k="v"}), x)))");
  EXPECT_EQ(
      run.module->entry()->root()->operand(1)->metadata().fields().op_name,
      "here");
  EXPECT_EQ(run.events(), "");
}

TEST(Rewriter, MergesFollowTheKeysPolicy) {
  struct Case {
    std::string_view policies, inner, outer, result, events;
  };
  constexpr Case kCases[] = {
      {"", R"(k="1")", R"(k="2")", "", "blocked k=2|1"},
      {"", R"(k="1")", "", "", "blocked k=1"},
      {"k=root", R"(k="1")", R"(k="2")", R"({k="2"})", "overridden k=2|1"},
      {"*=root", R"(k="1")", R"(j="2")", R"({j="2",k="1"})", ""},
      {"k=union", R"(k="c,a")", R"(k="b,a")", R"({k="a,b,c"})",
       "united k=b,a|c,a|a,b,c"},
      {"k=pin", R"(k="1")", "", "", "blocked k=1"},
      {"k=pin", R"(k="1")", R"(k="1")", "", "blocked k=1"},
      {"*=root", R"(_xla_compute_type="host")", "", "",
       "blocked _xla_compute_type=host"},
      {"*=root", "", R"(xla.sdy.sharding="s")", "",
       "blocked xla.sdy.sharding=s"},
      {"_xla_compute_type=root", R"(_xla_compute_type="host")", "",
       R"({_xla_compute_type="host"})", ""},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(absl::StrCat(c.policies, " ", c.inner, " ", c.outer));
    const PassRun run = Rewrite(
        Chain("negate", Tags(c.inner), "abs", Tags(c.outer)), c.policies);
    EXPECT_EQ(run.AttributesOf(Opcode::kMaximum), c.result);
    EXPECT_EQ(run.AttributesOf(Opcode::kConstant), c.result);
    EXPECT_EQ(run.events(), c.events);
    EXPECT_EQ(run.audit.blocked_count(), c.result.empty());
  }
}

TEST(Rewriter, AnAbsorbedInstructionCountsEvenIfItStays) {
  const PassRun run = Rewrite(R"(
    x = s32[] parameter(0)
    i = s32[] negate(x), frontend_attributes={k="1"}
    o = s32[] abs(i)
    ROOT t = (s32[], s32[]) tuple(i, o))");
  EXPECT_FALSE(run.changed);
}

TEST(Rewriter, ForwardingLeaksNothingAndOnlyAPinBlocksIt) {
  const std::string hlo =
      Chain("not", Tags(R"(j="1")"), "not", Tags(R"(k="2")"));
  const PassRun run = Rewrite(hlo);
  EXPECT_EQ(run.expression(), "x");
  EXPECT_EQ(run.events(), "eliminated j=1, eliminated k=2");
  EXPECT_EQ(Rewrite(hlo, "k=pin").events(), "blocked k=2");
  EXPECT_EQ(Rewrite(hlo, "j=pin").events(), "blocked j=1");
}

TEST(Rewriter, ShardingFollowsWhereTheShapeAllowsAndIsNeverLost) {
  constexpr std::string_view kTiled = ", sharding={devices=[2]<=[2]}";
  const PassRun run = Rewrite(Chain("negate", "", "abs", kTiled));
  const Instruction* zeros =
      run.module->entry()->root()->operand(1)->operand(0);
  EXPECT_EQ(zeros->sharding().ToString(), "{devices=[2]<=[2]}");
  EXPECT_TRUE(zeros->operand(0)->sharding().empty());
  EXPECT_FALSE(Rewrite(Chain("negate", kTiled, "abs", "")).changed);
  EXPECT_FALSE(Rewrite(Chain("not", "", "not", kTiled)).changed);
}

TEST(Rewriter, KeepsControlDependencies) {
  EXPECT_FALSE(
      Rewrite(Chain("not", "", "not", ", control-predecessors={x}")).changed);
  EXPECT_FALSE(Rewrite(Chain("negate", ", control-predecessors={x}", "abs", ""))
                   .changed);
}

TEST(Rewriter, KeepsLayoutsOnceTheyAreFixedAndTheResultsAlways) {
  constexpr std::string_view kBody = R"(
    ENTRY main {
      x = s32[2,3]{1,0} parameter(0)
      i = s32[2,3]{1,0} not(x)
      ROOT o = s32[2,3]{0,1} not(i)
    })";
  EXPECT_FALSE(
      Rewrite(absl::StrCat("HloModule m, is_scheduled=true", kBody)).changed);
  const PassRun run = Rewrite(absl::StrCat("HloModule m", kBody));
  EXPECT_EQ(run.expression(), "x");
  EXPECT_EQ(run.module->config().entry_layout->result.minor_to_major(),
            Dims({0, 1}));
}

absl::StatusOr<bool> RunRule(Module& module, Rule rule,
                             const RunOptions& options = {}) {
  Pipeline pipeline;
  pipeline.Add(MakeRulePass("faulty", {std::move(rule)}));
  return pipeline.Run(module, options);
}

TEST(Rewriter, UndoesAnIllFormedRewrite) {
  ASSERT_OK_AND_ASSIGN(const auto module,
                       ParseModule(absl::StrCat(
                           "ENTRY main {", Chain("not", "", "abs", ""), "}")));
  const std::string before = PrintModule(*module);
  const Rule rule = {
      "wrong-size", {Opcode::kAbs}, [](Instruction* root, Rewriter& rewriter) {
        return rewriter.Replace(rewriter.Reshape(root->operand(0), {3}));
      }};
  EXPECT_ERROR(RunRule(*module, rule),
               "pass faulty: ill-formed rewrite of o by rule wrong-size");
  EXPECT_EQ(PrintModule(*module), before);
}

TEST(RulePass, NamesTheRulesThatNeverSettle) {
  ASSERT_OK_AND_ASSIGN(const auto module,
                       ParseModule(absl::StrCat(
                           "ENTRY main {", Chain("not", "", "abs", ""), "}")));
  const Rule rule = {
      "again", {Opcode::kAbs}, [](Instruction* root, Rewriter& rewriter) {
        return rewriter.Replace(rewriter.EmitLike(root, root->operands()));
      }};
  EXPECT_ERROR(RunRule(*module, rule),
               "no fixed point: these rules keep firing: again");
  EXPECT_EQ(RunRule(*module, rule, {.rewrite_limit = 5}),
            absl::StatusOr<bool>(true));
}

}  // namespace
}  // namespace hlopipe
