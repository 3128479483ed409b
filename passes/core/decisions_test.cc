// What a backend's own passes ask of the Rewriter: hints, shardings, control
// edges, outlining and several roots, and the reasons for its refusals.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "passes/check/history.h"
#include "passes/core/match.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"
#include "passes/core/rewriter.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_markers.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;
using Body = std::function<void(Rewriter&)>;

class Scripted : public Pass {
 public:
  Scripted(Body body, std::string& refusal)
      : body_(std::move(body)), refusal_(refusal) {}

  std::string_view name() const override { return "mine"; }
  absl::Status Run(Rewriter& rewriter) const override {
    body_(rewriter);
    refusal_ = rewriter.refusal() ? rewriter.refusal()->ToString() : "";
    return absl::OkStatus();
  }

 private:
  Body body_;
  std::string& refusal_;
};

class Decisions : public testing::Test {
 protected:
  // `body` is the pass `mine`.
  PassRegistry RegistryWith(const Body& body) {
    PassRegistry registry = BuiltInPasses();
    registry.Add("mine", "", {}, [this, body](const PassOptionValues&) {
      return std::make_unique<Scripted>(body, refusal_);
    });
    return registry;
  }

  PassRun Apply(std::string_view hlo, const Body& body,
                std::string_view policies = "",
                std::string_view passes = "mine") {
    const PassRegistry registry = RegistryWith(body);
    return RunPasses(passes, hlo,
                     {.policies = policies,
                      .expect_fixed_point = false,
                      .registry = &registry});
  }

  absl::Status Fail(std::string_view hlo, const Body& body) {
    return RegistryWith(body)
        .Parse("mine")
        ->Run(*ParseModule(hlo).value())
        .status();
  }

  std::string refusal_;
};

Instruction* Named(const Rewriter& rewriter, std::string_view name) {
  for (const Computation* computation : rewriter.module().computations()) {
    for (Instruction* instruction : computation->instructions()) {
      if (instruction->name() == name) return instruction;
    }
  }
  return nullptr;
}

std::string Order(const PassRun& run) {
  std::vector<std::string_view> opcodes;
  for (const Instruction* instruction : run.module->entry()->instructions())
    opcodes.push_back(Name(instruction->opcode()));
  return absl::StrJoin(opcodes, " ");
}

constexpr std::string_view kBranches = R"(
    x = f32[4] parameter(0)
    a = f32[4] sine(x), frontend_attributes={stage="1",unit="vector"}
    n = f32[4] negate(a), frontend_attributes={stage="2"}
    b = f32[4] cosine(x), frontend_attributes={stage="1"}
    ROOT r = f32[4] add(n, b))";

TEST_F(Decisions, APassSetsAndRemovesHintsAndTheAuditSaysSo) {
  const PassRun run = Apply(kBranches, [](Rewriter& rewriter) {
    EXPECT_TRUE(rewriter.SetHint(Named(rewriter, "r"), "unit", "scalar"));
    EXPECT_TRUE(rewriter.SetHint(Named(rewriter, "a"), "unit", "matrix"));
    EXPECT_FALSE(rewriter.SetHint(Named(rewriter, "a"), "unit", "matrix"));
    EXPECT_TRUE(rewriter.RemoveHint(Named(rewriter, "b"), "stage"));
    EXPECT_FALSE(rewriter.RemoveHint(Named(rewriter, "b"), "stage"));
  });
  EXPECT_EQ(
      run.expression(),
      R"(add{unit="scalar"}(negate{stage="2"}(sine{stage="1",unit="matrix"}(x)), cosine(x)))");
  EXPECT_EQ(run.events(),
            "removed stage=1, set unit=matrix|vector, set unit=scalar");
  EXPECT_ERROR(Fail(kBranches,
                    [](Rewriter& rewriter) {
                      rewriter.SetHint(Named(rewriter, "r"), "a b", "");
                    }),
               "'a b' is not an attribute key");
}

TEST_F(Decisions, ARemovedHintLetsEarlierPassesTryAgain) {
  const PassRun run = Apply(
      R"(x = f32[2,2] parameter(0)
         a = f32[4] reshape(x), frontend_attributes={k="1"}
         ROOT b = f32[4,1] reshape(a))",
      [](Rewriter& rewriter) {
        if (Instruction* inner = Named(rewriter, "a"))
          rewriter.RemoveHint(inner, "k");
      },
      "", "fix(algsimp,mine)");
  EXPECT_EQ(run.expression(), "reshape(x)");
}

TEST_F(Decisions, ExplainNamesWhoSetAHintAndWhyARewriteWasRefused) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(R"(
      x = f32[2,2] parameter(0)
      a = f32[4] reshape(x)
      ROOT b = f32[4,1] reshape(a))"));
  History history(*module);
  const PassRegistry registry = RegistryWith([](Rewriter& rewriter) {
    rewriter.SetHint(Named(rewriter, "b"), "k", "1");
  });
  ASSERT_OK(registry.Parse("mine,algsimp")
                ->Run(*module, {.instrumentation = {&history}}));
  ASSERT_OK_AND_ASSIGN(const std::string story, history.Explain("b"));
  EXPECT_THAT(story, HasSubstr(R"(k="1": from b as set by mine)"));
  EXPECT_THAT(story,
              HasSubstr("was refused: a policy keeps the hints of a apart"));
}

Body Shard(std::string_view name, std::string_view sharding) {
  return [=](Rewriter& rewriter) {
    rewriter.SetSharding(Named(rewriter, name),
                         ParseSharding(rewriter.context(), sharding).value());
  };
}

TEST_F(Decisions, APassSetsAShardingThatSuits) {
  EXPECT_EQ(Apply(kBranches, Shard("r", "{devices=[2]<=[2]}"))
                .module->entry()
                ->root()
                ->sharding()
                .ToString(),
            "{devices=[2]<=[2]}");
  EXPECT_ERROR(Fail(kBranches, Shard("r", "{devices=[2,2]<=[4]}")),
               "does not suit f32[4]");
  EXPECT_FALSE(Apply(R"(
      yes { ROOT y = f32[] parameter(0), sharding={replicated} }
      no { ROOT n = f32[] parameter(0) }
      ENTRY main {
        p = pred[] parameter(0)
        x = f32[] parameter(1)
        ROOT c = f32[] conditional(p, x, x), true_computation=yes, false_computation=no
      })",
                     Shard("n", "{maximal device=1}"))
                   .changed);
  EXPECT_EQ(refusal_, "the sharding of y would change");
}

TEST_F(Decisions, APassSetsAMemorySpaceThatLaterPassesKeep) {
  constexpr std::string_view kCopy = R"(ENTRY main {
      x = f32[4] parameter(0)
      spare = f32[4]{0:S(5)} parameter(1)
      c = f32[4] copy(x)
      ROOT r = f32[4] sine(c) })";
  const auto offload = [](std::string_view name) -> Body {
    return [=](Rewriter& rewriter) {
      rewriter.SetLayout(Named(rewriter, name),
                         Named(rewriter, "spare")->shape());
    };
  };
  EXPECT_THAT(Apply(kCopy, offload("c"), "", "mine,default").text(),
              HasSubstr("%c = f32[4]{0:S(5)} copy("));
  EXPECT_FALSE(Apply(absl::StrCat("HloModule m, is_scheduled=true\n", kCopy),
                     offload("r"))
                   .changed);
  EXPECT_EQ(refusal_, "a layout or a dynamic size of r would be lost");
}

TEST_F(Decisions, WhatAPassEmitsHasTheLayoutThatItAsksFor) {
  const PassRun run = Apply(
      R"(
      x = f32[2,3] parameter(0)
      host = f32[2,3]{1,0:S(5)} parameter(1)
      columns = f32[2,3]{0,1} parameter(2)
      s = f32[2,3] sine(x)
      ROOT r = f32[2,3] negate(s))",
      [](Rewriter& rewriter) {
        rewriter.Begin(Named(rewriter, "s"));
        Instruction* moved = rewriter.Emit(
            {kCopy, Named(rewriter, "host")->shape(), {Named(rewriter, "x")}});
        rewriter.Replace(rewriter.Emit(
            {kSin, Named(rewriter, "columns")->shape(), {moved}}));
      });
  EXPECT_THAT(run.text(), HasSubstr("f32[2,3]{1,0:S(5)} copy("));
  EXPECT_THAT(run.text(), HasSubstr("f32[2,3]{0,1} sine("));
}

TEST_F(Decisions, NoPassAbsorbsAValueInAnotherMemory) {
  const std::string text = RunPasses("default,fusion", R"(
      x = f32[2,3] parameter(0)
      host = f32[6]{0:S(5)} reshape(x)
      r = f32[3,2] reshape(host)
      near = f32[3,2]{1,0:S(1)} sine(r)
      ROOT c = f32[3,2] cosine(near))")
                               .text();
  EXPECT_THAT(text, HasSubstr("%host = f32[6]{0:S(5)} reshape("));
  EXPECT_THAT(text, HasSubstr("= f32[3,2]{1,0:S(1)} fusion("));
}

TEST_F(Decisions, APassFixesTheLayouts) {
  const PassRun run = Apply(kBranches, [](Rewriter& rewriter) {
    EXPECT_TRUE(rewriter.FixLayouts());
    EXPECT_FALSE(rewriter.FixLayouts());
  });
  EXPECT_EQ(run.module->stage(), Stage::kLaidOut);
}

TEST_F(Decisions, WhatReadsTheRootOrAnotherComputationIsIllFormed) {
  constexpr std::string_view kCalls = R"(
      f { p = f32[] parameter(0)  ROOT inner = f32[] sine(p) }
      ENTRY e { x = f32[] parameter(0)  ROOT c = f32[] call(x), to_apply=f })";
  const auto negate = [](std::string_view name) -> Body {
    return [=](Rewriter& rewriter) {
      rewriter.Begin(Named(rewriter, "c"));
      rewriter.Replace(rewriter.Unary(kNegate, Named(rewriter, name)));
    };
  };
  EXPECT_ERROR(Fail(kCalls, negate("c")), "cannot read it");
  EXPECT_ERROR(Fail(kCalls, negate("inner")),
               "inner is in another computation");
}

TEST_F(Decisions, AnExpanderLeavesDynamicSizesAlone) {
  EXPECT_FALSE(RunPasses("dot_decomposer", R"(
      x = f32[<=2,3,4] parameter(0)
      y = f32[4,5] parameter(1)
      ROOT d = f32[<=2,3,5] dot(x, y), lhs_contracting_dims={2}, rhs_contracting_dims={0})",
                         {.compare_values = false})
                   .changed);
}

TEST_F(Decisions, OutliningKeepsASchedulingGroupWhole) {
  EXPECT_FALSE(Apply(R"(
      x = f32[4] parameter(0)
      a = f32[4] sine(x), frontend_attributes={_scheduling_group_id="1"}
      ROOT b = f32[4] cosine(a), frontend_attributes={_scheduling_group_id="1"})",
                     [](Rewriter& rewriter) {
                       rewriter.Outline({Named(rewriter, "a")}, "part");
                     })
                   .changed);
}

Body Sequence(std::string_view first, std::string_view second) {
  return [=](Rewriter& rewriter) {
    rewriter.AddControlEdge(Named(rewriter, first), Named(rewriter, second));
  };
}

TEST_F(Decisions, AControlEdgeMovesWhatMustWait) {
  const PassRun forward = Apply(kBranches, Sequence("a", "b"));
  EXPECT_EQ(Order(forward), "parameter sine negate cosine add");
  EXPECT_THAT(forward.text(), HasSubstr("control-predecessors={%a}"));
  const PassRun backward = Apply(kBranches, Sequence("b", "a"));
  EXPECT_EQ(Order(backward), "parameter cosine sine negate add");
  EXPECT_THAT(backward.text(), HasSubstr("control-predecessors={%b}"));
  EXPECT_FALSE(Apply(kBranches, Sequence("r", "a")).changed);
  EXPECT_EQ(refusal_, "r would depend on itself");
}

Body Outline(const std::vector<std::string_view>& names) {
  return [=](Rewriter& rewriter) {
    std::vector<Instruction*> members;
    members.reserve(names.size());
    for (std::string_view name : names)
      members.push_back(Named(rewriter, name));
    rewriter.Outline(members, "part");
  };
}

TEST_F(Decisions, OutliningMovesReadersAndIsUndoneByInlining) {
  const PassRun run = Apply(kBranches, Outline({"b", "a"}));
  EXPECT_EQ(Order(run),
            "parameter call get-tuple-element get-tuple-element negate add");
  EXPECT_EQ(run.AttributesOf(kCall), R"({stage="1"})");
  EXPECT_EQ(run.AttributesOf(kSin), R"({stage="1",unit="vector"})");
  EXPECT_EQ(run.events(), "");
  const PassRun undone = Apply(kBranches, Outline({"b", "a"}), "",
                               "mine,call-inliner,tuple-simplifier");
  EXPECT_EQ(undone.expression(), RunPasses("none", kBranches).expression());
}

TEST_F(Decisions, OutliningRefusesAPathThatLeavesAndComesBack) {
  EXPECT_FALSE(Apply(kBranches, Outline({"a", "r"})).changed);
  EXPECT_EQ(refusal_, "n would depend on itself");
  EXPECT_FALSE(Apply(kBranches, Outline({"x", "a"})).changed);
  EXPECT_EQ(refusal_, "x must stay where and as it is");
}

// For each op_name, the hints of the work that has it.
absl::btree_map<std::string, std::string> HintsByOrigin(const Module& module) {
  absl::btree_map<std::string, std::string> hints;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (!IsPlumbing(instruction->opcode()))
        hints[instruction->metadata().fields().op_name] =
            instruction->attributes().ToString();
    }
  }
  return hints;
}

TEST_F(Decisions, OutliningByStageKeepsTheValuesAndHintsOfRandomModules) {
  int outlined = 0;
  const PassRegistry registry = RegistryWith([&](Rewriter& rewriter) {
    for (Computation* computation :
         rewriter.module().ComputationsInPostOrder()) {
      if (computation->is_erased()) continue;
      std::vector<Instruction*> members;
      for (Instruction* instruction : computation->instructions()) {
        if (!instruction->is(kParameter) &&
            instruction->attributes().Find("stage") == "1")
          members.push_back(instruction);
      }
      outlined += rewriter.Outline(members, "stage") != nullptr;
    }
  });
  ASSERT_OK_AND_ASSIGN(const Pipeline mine, registry.Parse("mine"));
  ASSERT_OK_AND_ASSIGN(const Pipeline inliner, registry.Parse("call-inliner"));
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    if (seed % 2 == 1) AddRandomMarkers(*module, seed);
    ASSERT_OK(inliner.Run(*module));
    const auto before = HintsByOrigin(*module);
    ASSERT_OK(RunChecked(mine, *module, {},
                         {.fixed_point = false, .needs_values = false}));
    if (seed % 2 == 1) continue;  // Markers may keep a call.
    ASSERT_OK(inliner.Run(*module));
    for (const auto& [origin, hints] : HintsByOrigin(*module))
      ASSERT_EQ(hints, before.at(origin)) << origin;
  }
  EXPECT_GT(outlined, 100);
}

// sine(x), sine(y) => the halves of sine(concatenate(x, y))
void CombineSines(Rewriter& rewriter) {
  Instruction* const roots[] = {Named(rewriter, "a"), Named(rewriter, "b")};
  rewriter.Begin(roots[1]);
  Instruction* both = rewriter.Unary(
      kSin,
      rewriter.Concatenate({roots[0]->operand(0), roots[1]->operand(0)}, 0));
  rewriter.ReplaceSeveral(roots, {rewriter.Slice(both, {{0, 4, 1}}),
                                  rewriter.Slice(both, {{4, 8, 1}})});
}

std::string TwoSines(std::string_view second_operand) {
  return absl::StrCat(R"(
      x = f32[4] parameter(0)
      y = f32[4] parameter(1)
      a = f32[4] sine(x), frontend_attributes={layer="1"}
      n = f32[4] negate(a)
      b = f32[4] sine()",
                      second_operand, R"(), frontend_attributes={layer="2"}
      ROOT r = f32[4] add(n, b))");
}

TEST_F(Decisions, SeveralRootsMergeByPolicy) {
  const PassRun run = Apply(TwoSines("y"), CombineSines, "layer=union");
  EXPECT_EQ(Order(run),
            "parameter parameter concatenate sine slice slice negate add");
  EXPECT_EQ(run.AttributesOf(kSin), R"({layer="1,2"})");
  EXPECT_EQ(run.AttributesOf(kNegate), "{}");
  EXPECT_FALSE(Apply(TwoSines("y"), CombineSines).changed);
  EXPECT_EQ(refusal_, "a policy keeps the hints of a apart");
  EXPECT_FALSE(Apply(TwoSines("n"), CombineSines, "layer=union").changed);
  EXPECT_EQ(refusal_, "n would depend on itself");
}

// max(dot(x, w) + broadcast(bias), 0) => one call of a library
void UseDenseKernel(Rewriter& rewriter) {
  namespace m = match;
  Instruction* root = rewriter.module().entry()->root();
  m::Var x, w, bias;
  const m::Matched matched = m::Match(
      root,
      m::Op(kMaximum, m::Op(kAdd, m::Op(kDot, x, w), m::Op(kBroadcast, bias)),
            m::Splat(0)));
  ASSERT_TRUE(matched);
  rewriter.Begin(root);
  rewriter.Replace(
      rewriter.Emit({kCustomCall,
                     root->shape(),
                     {x, w, bias},
                     Properties::Of(rewriter.context(),
                                    field::kCustomCallTarget, "dense")}),
      matched.absorbed());
}

TEST_F(Decisions, ABroadcastWithoutHintsBelongsToItsUser) {
  const PassRegistry registry = RegistryWith(UseDenseKernel);
  const auto dense = [&](std::string_view hints) {
    return RunPasses("mine",
                     absl::StrCat(R"(
        x = f32[2,2] parameter(0)
        bias = f32[2] parameter(1)
        zero = f32[] constant(0)
        zeros = f32[2,2] broadcast(zero), dimensions={}
        rows = f32[2,2] broadcast(bias), dimensions={1})",
                                  hints, R"(
        d = f32[2,2] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, frontend_attributes={k="1"}
        sum = f32[2,2] add(d, rows), frontend_attributes={k="1"}
        ROOT relu = f32[2,2] maximum(sum, zeros), frontend_attributes={k="1"})"),
                     {.compare_values = false,
                      .expect_fixed_point = false,
                      .registry = &registry});
  };
  EXPECT_EQ(dense("").expression(), R"(custom-call{k="1"}(x, x, bias))");
  EXPECT_FALSE(dense(R"(, frontend_attributes={other="1"})").changed);
  EXPECT_FALSE(RunPasses("algsimp", R"(
      x = f32[2] parameter(0)
      a = f32[2,3] broadcast(x), dimensions={0}
      ROOT b = f32[2,3,4] broadcast(a), dimensions={0,1}, frontend_attributes={k="1"})")
                   .changed);
}

TEST(Agree, AMissingKeyTakesTheOthersValueAndDifferentOnesBlock) {
  const PassRun run = RunPasses("cse", R"(
      x = f32[] parameter(0)
      a = f32[] sine(x)
      b = f32[] sine(x), frontend_attributes={k="1"}
      c = f32[] sine(x), frontend_attributes={k="2"}
      d = f32[] sine(x), frontend_attributes={k="3"}
      e = f32[] sine(x), frontend_attributes={k="3"}
      f = f32[] sine(x)
      ROOT t = (f32[], f32[], f32[], f32[], f32[], f32[]) tuple(a, b, c, d, e, f))",
                                {.policies = "k=agree"});
  EXPECT_EQ(run.AttributesOf(kSin), R"({k="1"} {k="2"} {k="3"})");
  EXPECT_THAT(run.events(), HasSubstr("blocked k=1|2"));
}

TEST(Agree, WhatARootAbsorbsMustAgreeWithEachOther) {
  const PassRun run = RunPasses("fusion", R"(
      x = f32[4] parameter(0)
      a = f32[4] sine(x), frontend_attributes={k="1"}
      b = f32[4] cosine(x), frontend_attributes={k="2"}
      ROOT r = f32[4] add(a, b))",
                                {.policies = "k=agree"});
  EXPECT_EQ(run.expression(), R"(fusion{k="1"}(cosine{k="2"}(x), x))");
}

}  // namespace
}  // namespace hlopipe
