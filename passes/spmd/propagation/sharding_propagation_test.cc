#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/dimension_map.h"
#include "passes/core/target.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Short names for shardings on the mesh x=2, y=2. `m` is a manual x.
const std::vector<std::pair<std::string, std::string>>& Abbreviations() {
  static const auto* const all =
      new std::vector<std::pair<std::string, std::string>>{
          {"<>", "{replicated}"},
          {"<manual>", "{manual}"},
          {"<x>", "{devices=[2,2]<=[4] last_tile_dim_replicate}"},
          {"<y>", "{devices=[2,2]<=[2,2]T(1,0) last_tile_dim_replicate}"},
          {"<xy>", "{devices=[4]<=[4]}"},
          {"<x,_>", "{devices=[2,1,2]<=[4] last_tile_dim_replicate}"},
          {"<_,x>", "{devices=[1,2,2]<=[4] last_tile_dim_replicate}"},
          {"<y,_>", "{devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}"},
          {"<_,y>", "{devices=[1,2,2]<=[2,2]T(1,0) last_tile_dim_replicate}"},
          {"<x,y>", "{devices=[2,2]<=[4]}"},
          {"<y,x>", "{devices=[2,2]<=[2,2]T(1,0)}"},
          {"<_,_;m>",
           "{devices=[1,1,2,2]<=[4] last_tile_dims={manual, replicated}}"},
          {"<_,y;m>",
           "{devices=[1,2,2]<=[2,2]T(1,0) last_tile_dims={manual}}"}};
  return *all;
}

// In `hlo`, A is f32[8,8] and V is f32[8]. `sdy(...)` is Shardy's hint.
PassRun Propagate(std::string_view hlo, std::string_view settings = "",
                  PassRunOptions options = {}) {
  std::string text = absl::StrReplaceAll(
      absl::StrReplaceAll(hlo, Abbreviations()),
      {{" A ", " f32[8,8] "},
       {" V ", " f32[8] "},
       {"target=", "custom_call_target="},
       {"sdy(",
        R"(frontend_attributes={xla.sdy.sharding="#sdy.sharding<mesh<[\"x\"=2, \"y\"=2]>, )"},
       {")sdy", ">\"}"},
       {"'", "\\\""}});
  if (text.find("ENTRY") == std::string::npos)
    text = absl::StrCat("ENTRY main {\n", text, "\n}");
  if (text.find("SPMD") != std::string::npos ||
      text.find("xla.sdy.") != std::string::npos ||
      text.find("shard_as") != std::string::npos)
    options.compare_values = false;
  return RunPasses("sharding-propagation",
                   absl::StrCat("HloModule m", settings, "\n", text), options);
}

// Those of all instructions, callees first and apart by `|`.
std::string Shardings(const PassRun& run) {
  if (run.module == nullptr) return "";
  std::vector<std::pair<std::string, std::string>> shorter;
  for (const auto& [name, text] : Abbreviations())
    shorter.emplace_back(text, name);
  std::vector<std::string> lists;
  for (const Computation* computation : run.module->ComputationsInPostOrder()) {
    std::vector<std::string> list;
    for (const Instruction* instruction : computation->instructions()) {
      const std::string text = instruction->sharding().ToString();
      list.push_back(text.empty() ? "-" : absl::StrReplaceAll(text, shorter));
    }
    lists.push_back(absl::StrJoin(list, " "));
  }
  return absl::StrJoin(lists, " | ");
}

TEST(PropagationTest, GoesForwardsBackwardsAndSideways) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = A parameter(0), sharding=<x,y>
    b = A parameter(1)
    n = A negate(b)
    d = A dot(a, n), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT t = A transpose(d), dimensions={1,0})")),
            "<x,y> <y,_> <y,_> <x,_> <_,x>");
}

TEST(PropagationTest, JoinsPartlyReplicatedOperands) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = A parameter(0), sharding=<x,_>
    b = A parameter(1), sharding=<_,y>
    ROOT c = A add(a, b))")),
            "<x,_> <_,y> <x,y>");
}

TEST(PropagationTest, ReshapesCutAndJoinAxes) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = V parameter(0), sharding=<xy>
    b = f32[2,4] reshape(a)
    c = V reshape(b)
    d = f32[4,2] parameter(1), sharding=<x,y>
    ROOT e = V reshape(d))")),
            "<xy> <x,y> <xy> <x,y> <x>");
}

TEST(PropagationTest, TheLargerOperandWinsAConflict) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = f32[2,8] parameter(0), sharding=<x,_>
    b = A parameter(1), sharding=<_,x>
    ROOT d = f32[2,8] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0})")),
            "<x,_> <_,x> <_,x>");
}

TEST(PropagationTest, ElementwiseUsersGoBeforeBroadcasts) {
  EXPECT_EQ(Shardings(Propagate(R"(
    v = V parameter(0), sharding=<x>
    a = A parameter(1), sharding=<_,x>
    b = A broadcast(v), dimensions={0}
    ROOT c = A add(b, a))")),
            "<x> <_,x> <_,x> <_,x>");
}

TEST(PropagationTest, AConstraintBindsItsOperandUnlessItIsOpen) {
  constexpr std::string_view kText = R"(
    a = A parameter(0), sharding=<x,y>
    n = A negate(a)
    ROOT c = A custom-call(n), target="Sharding", sharding=<x,_>$0)";
  EXPECT_EQ(Shardings(Propagate(absl::Substitute(kText, ""))),
            "<x,y> <x,_> <x,_>");
  const PassRun open = Propagate(
      absl::Substitute(kText, R"(, backend_config="unspecified_dims=[1]")"));
  EXPECT_EQ(Shardings(open), "<x,y> <x,y> <x,y>");
  EXPECT_THAT(open.text(), Not(HasSubstr("unspecified")));
}

TEST(PropagationTest, HeedsOpenDimensionsAndReplicatedAxes) {
  const auto of = [](std::string_view sharding) {
    return Shardings(Propagate(absl::Substitute(R"(
      a = A parameter(0), sharding=<x,y>
      b = A parameter(1), sdy($0)sdy
      ROOT c = A add(a, b))",
                                                sharding)));
  };
  EXPECT_EQ(of("[{?}, {?}]"), "<x,y> <x,y> <x,y>");
  EXPECT_EQ(of("[{}, {?}]"), "<x,y> <_,y> <x,y>");
  EXPECT_EQ(of("[{?}, {?}], replicated={'y'}"), "<x,y> <x,_> <x,y>");
}

TEST(PropagationTest, TheLowerPriorityGoesFirst) {
  const auto of = [](int first, int second) {
    return Shardings(Propagate(absl::Substitute(R"(
      a = V parameter(0), sdy([{'x'}p$0])sdy
      b = V parameter(1), sdy([{'y'}p$1])sdy
      ROOT c = V add(a, b))",
                                                first, second)));
  };
  EXPECT_EQ(of(0, 1), "<x> <y> <x>");
  EXPECT_EQ(of(7, 1), "<x> <y> <y>");
  EXPECT_EQ(of(1, 1), "<x> <y> <>");
}

TEST(PropagationTest, BarriersLetShardingsPassOneWay) {
  const auto of = [](int direction) {
    return Shardings(Propagate(absl::Substitute(R"(
      a = A parameter(0), sharding=<x,_>
      n = A negate(a)
      b = A custom-call(n), target="xla.sdy.PropagationBarrier", frontend_attributes={xla.sdy.allowed_direction="$0 : i32"}
      ROOT c = A negate(b), sharding=<_,y>)",
                                                direction)));
  };
  EXPECT_EQ(of(0), "<x,_> <x,_> <_,y> <_,y>");
  EXPECT_EQ(of(1), "<x,_> <x,_> <x,y> <_,y>");
  EXPECT_EQ(of(2), "<x,_> <x,y> <_,y> <_,y>");
}

TEST(PropagationTest, AGroupHasOneSharding) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = V parameter(0), sharding=<x>
    i = V iota(), iota_dimension=0
    g = () custom-call(a), target="xla.sdy.ShardingGroup", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding_group_id="3 : i64"}
    h = V custom-call(i), target="Sharding", custom_call_has_side_effect=true, sharding={unknown shard_as 3}
    ROOT n = V negate(i))")),
            "<x> <x> <x>");
}

TEST(PropagationTest, CustomCallsFollowTheirRules) {
  Target target;
  target.custom_calls().Add("chip.rows",
                            {.dimension_map = [](const Instruction* call) {
                              DimensionMap::Builder map(call);
                              map.Add(FactorKind::kPassThrough,
                                      {map.operand(0, 0), map.result(0, 0)});
                              return std::move(map).Build();
                            }});
  const PassRun run = Propagate(R"(
    a = A parameter(0), sharding=<x,y>
    b = V custom-call(a), target="chip.rows"
    c = V custom-call(a), target="columns", frontend_attributes={k="v",xla.sdy.sharding_rule="#sdy.op_sharding_rule<([i, j])->([j]) {i=8, j=8}, custom>"}
    d = A custom-call(a), target="swap", frontend_attributes={xla.sdy.sharding_rule="#sdy.op_sharding_rule<([i, j])->([j, i]) {i=8, j=8} blocked_propagation={j}, custom>"}
    e = A custom-call(a), target="MoveToHost"
    f = (f32[8,2], s32[8,2]) custom-call(a), target="TopK"
    ROOT g = A custom-call(a), target="unknown")",
                                "", {.target = &target});
  EXPECT_EQ(Shardings(run), "<x,y> <x> <y> <_,x> <x,y> {<x,_>, <x,_>} <>");
  // The partitioner needs the rule too.
  EXPECT_THAT(run.AttributesOf(Opcode::kCustomCall),
              testing::HasSubstr(R"({k="v",xla.sdy.sharding_rule=)"));
}

TEST(PropagationTest, AConstantTiesNoUsersTogether) {
  const PassRun run = Propagate(R"(
    a = V parameter(0), sharding=<x>
    b = V parameter(1), sharding=<y>
    c = V parameter(2)
    i = V iota(), iota_dimension=0, frontend_attributes={k="v"}
    n = V negate(i)
    p = V add(a, n)
    q = V add(b, n)
    r = V multiply(b, n)
    s = V add(c, n)
    ROOT t = (f32[8], f32[8], f32[8], f32[8]) tuple(p, q, r, s))");
  EXPECT_EQ(
      Shardings(run),
      "<x> <y> <> <x> <x> <x> <y> <y> <y> <y> <> <> <> {<x>, <y>, <y>, <>}");
  EXPECT_EQ(run.AttributesOf(Opcode::kIota), R"({k="v"} {k="v"} {k="v"})");
}

TEST(PropagationTest, ACalleeIsCopiedForEachSharding) {
  EXPECT_EQ(
      Shardings(Propagate(R"(
    inner {
      p = V parameter(0)
      ROOT n = V negate(p)
    }
    outer {
      q = V parameter(0)
      ROOT i = V call(q), to_apply=inner
    }
    ENTRY main {
      a = V parameter(0), sharding=<x>
      b = V parameter(1), sharding=<y>
      c = V call(a), to_apply=outer
      d = V call(b), to_apply=outer
      e = V call(c), to_apply=outer
      ROOT t = (f32[8], f32[8]) tuple(d, e)
    })")),
      "<x> <x> | <x> <x> | <y> <y> | <y> <y> | <x> <y> <x> <y> <x> {<y>, <x>}");
}

TEST(PropagationTest, ACallAgreesWithACalleeThatStatesOtherwise) {
  EXPECT_EQ(Shardings(Propagate(R"(
    f {
      p = V parameter(0), sharding=<y>
      ROOT n = V negate(p), sharding=<y>
    }
    ENTRY main {
      a = V parameter(0), sharding=<x>
      ROOT c = V call(a), to_apply=f, sharding=<xy>
    })")),
            "<y> <y> <xy> | <x> <y> <xy>");
}

TEST(PropagationTest, CallsCannotExplode) {
  std::string text = "f0 {\n p = V parameter(0)\n ROOT n = V negate(p)\n}\n";
  for (int i = 1; i <= 40; ++i) {
    absl::SubstituteAndAppend(&text, R"(f$0 {
      p$0 = V parameter(0)
      c$0 = V call(p$0), to_apply=f$1
      ROOT d$0 = V call(c$0), to_apply=f$1
    }
    )",
                              i, i - 1);
  }
  const PassRun run = Propagate(absl::StrCat(text, R"(ENTRY main {
      a = V parameter(0), sharding=<x>
      c = V call(a), to_apply=f40
      ROOT r = V negate(c)
    })"),
                                "", {.compare_values = false});
  EXPECT_EQ(run.module->computations().size(), 42);
  EXPECT_THAT(Shardings(run), Not(HasSubstr("<>")));
}

TEST(PropagationTest, ALoopHasOneShardingThroughout) {
  EXPECT_EQ(Shardings(Propagate(R"(
    cond {
      s = (f32[8], pred[]) parameter(0)
      ROOT go = pred[] get-tuple-element(s), index=1
    }
    body {
      t = (f32[8], pred[]) parameter(0)
      v = V get-tuple-element(t), index=0
      n = V negate(v), sharding=<y>
      no = pred[] constant(false)
      ROOT u = (f32[8], pred[]) tuple(n, no)
    }
    ENTRY main {
      a = (f32[8], pred[]) parameter(0)
      b = (f32[8], pred[]) opt-barrier(a)
      ROOT w = (f32[8], pred[]) while(b), condition=cond, body=body
    })")),
            "{<y>, <>} <> | {<y>, <>} <y> <y> <> {<y>, <>} | {<y>, <>} {<y>, "
            "<>} {<y>, <>}");
}

TEST(PropagationTest, BranchesAgreeOnWhatTheyReturn) {
  EXPECT_EQ(Shardings(Propagate(R"(
    yes {
      p = V parameter(0)
      ROOT n = V negate(p), sharding=<x>
    }
    no {
      q = V parameter(0)
      ROOT m = V abs(q), sharding=<y>
    }
    ENTRY main {
      which = pred[] parameter(0)
      a = V parameter(1)
      b = V parameter(2)
      c = V conditional(which, a, b), true_computation=yes, false_computation=no
      ROOT r = V negate(c)
    })")),
            "<x> <x> | <y> <y> <x> | <> <x> <y> <x> <x>");
}

TEST(PropagationTest, AManualRegionHasItsConstantsToItself) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = V parameter(0), sharding=<xy>
    one = f32[] constant(1)
    in = f32[2] custom-call(a), target="SPMDFullToShardShape", sharding={manual}
    b = f32[2] broadcast(one), dimensions={}
    sum = f32[2] add(in, b)
    out = V custom-call(sum), target="SPMDShardToFullShape", sharding=<xy>
    c = V broadcast(one), dimensions={}
    ROOT r = V add(out, c))")),
            "<xy> <manual> <manual> <manual> <manual> <xy> <> <xy> <xy>");
}

TEST(PropagationTest, ASelectorIsInTheRegionOfItsConditional) {
  for (const char* branches : {
           "c = f32[2] conditional(i, in), branch_computations={same}",
           R"(e = () conditional(i, in), branch_computations={none}
              c = f32[2] copy(in))",
       }) {
    const PassRun run = Propagate(absl::StrCat(R"(
      same { p = f32[2] parameter(0) }
      none { p = f32[2] parameter(0) t = () tuple() }
      ENTRY main {
        a = V parameter(0), sharding=<xy>
        in = f32[2] custom-call(a), target="SPMDFullToShardShape", sharding={manual}
        id = u32[] partition-id()
        i = s32[] convert(id) )",
                                               branches, R"(
        ROOT out = V custom-call(c), target="SPMDShardToFullShape", sharding=<xy>
      })"));
    for (const Instruction* instruction : run.module->entry()->instructions()) {
      if (!instruction->is(Opcode::kPartitionId)) continue;
      EXPECT_TRUE(instruction->sharding().Involves(Sharding::Kind::kManual))
          << branches;
    }
  }
}

TEST(PropagationTest, OtherAxesPassThroughShardysManualComputation) {
  const PassRun run = Propagate(
      R"(
    xla.sdy.manual_computation_body {
      p = f32[4,8] parameter(0)
      ROOT n = f32[4,8] negate(p)
    }
    ENTRY main {
      a = A parameter(0), sharding=<x,y>
      in = f32[4,8] custom-call(a), target="xla.sdy.GlobalToLocalShape", frontend_attributes={k="v",xla.sdy.in_shardings="#sdy.sharding_per_value<[<@m, [{'x'}, {?}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{'x'}>"}
      c = f32[4,8] call(in), to_apply=xla.sdy.manual_computation_body
      ROOT out = A custom-call(c), target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.out_shardings="#sdy.sharding_per_value<[<@m, [{'x'}, {?}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{'x'}>"}
    })",
      R"(, frontend_attributes={xla.sdy.meshes={m = #sdy.mesh<["x"=2, "y"=2]>}})");
  EXPECT_EQ(Shardings(run),
            "<_,y;m> <_,y;m> | <x,y> <x,y> <_,y;m> <_,y;m> <_,y;m> <x,y>");
  EXPECT_EQ(run.AttributesOf(Opcode::kCustomCall), R"({k="v"} {k="v"} {} {})");
  EXPECT_TRUE(run.module->config().attributes.empty());
}

TEST(PropagationTest, ManualRegionsNest) {
  EXPECT_EQ(
      Shardings(Propagate(R"(
    a = A parameter(0), sharding=<x,_>
    b = f32[4,8] custom-call(a), target="SPMDFullToShardShape", sharding=<_,_;m>
    c = f32[4,8] custom-call(b), target="Sharding", sharding=<_,y;m>
    d = f32[4,4] custom-call(c), target="SPMDFullToShardShape", sharding={manual}
    e = f32[4,4] negate(d)
    f = f32[4,8] custom-call(e), target="SPMDShardToFullShape", sharding=<_,y;m>
    g = f32[4,8] negate(f)
    ROOT h = A custom-call(g), target="SPMDShardToFullShape", sharding=<x,_>)")),
      "<x,_> <_,_;m> <_,y;m> <manual> <manual> <_,y;m> <_,y;m> <_,_;m> <x,_>");
}

TEST(PropagationTest, TheModuleSaysWhichEndsMayBeChosen) {
  const auto of = [](std::string_view settings) {
    return Shardings(Propagate(R"(
      a = V parameter(0), sharding=<x>
      b = V parameter(1)
      c = V add(a, b)
      ROOT t = (f32[8], f32[8]) tuple(c, c), sharding={<>, {unknown}})",
                               settings));
  };
  EXPECT_EQ(of(""), "<x> <x> <x> {<>, <x>}");
  EXPECT_EQ(of(", allow_spmd_sharding_propagation_to_parameters={false}"),
            "<x> <> <x> {<>, <x>}");
  EXPECT_EQ(of(", allow_spmd_sharding_propagation_to_output={true,false}"),
            "<x> <x> <x> {<x>, <>}");
}

TEST(PropagationTest, OnlyShardysMarksStateItsResults) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = V parameter(0), sharding=<x>
    n = V negate(a)
    r = V custom-call(n), target="xla.sdy.FuncResultSharding", custom_call_has_side_effect=true, sdy([{}])sdy
    ROOT t = (f32[8], f32[8]) tuple(r, n), sharding={<>, <>})")),
            "<x> <x> {<>, <x>}");
}

TEST(PropagationTest, AChosenResultIsSplitEvenlyAndLikeItsDonor) {
  EXPECT_EQ(
      Shardings(Propagate(R"(
    a = V parameter(0), sharding=<xy>
    b = V parameter(1), sharding=<y>
    s = f32[6] slice(a), slice={[0:6]}
    ROOT t = (f32[6], f32[8]) tuple(s, a))",
                          ", input_output_alias={ {1}: (1, {}, may-alias) }")),
      "<xy> <y> <xy> {<x>, <y>}");
}

TEST(PropagationTest, KeepsListedDevicesAndOwners) {
  EXPECT_EQ(Shardings(Propagate(R"(
    a = A parameter(0), sharding={devices=[2,2]3,1,0,2}
    t = A transpose(a), dimensions={1,0}
    ROOT n = A negate(t), sharding={maximal device=1})")),
            "{devices=[2,2]3,1,0,2} {devices=[2,2]3,0,1,2} {maximal device=1}");
}

TEST(PropagationTest, KeepsTheDeviceCountOfAMeshThatSplitsNothing) {
  EXPECT_THAT(Shardings(Propagate("a = V parameter(0), sdy([{}])sdy")),
              HasSubstr(R"([\"devices\"=4])"));
}

TEST(PropagationTest, LeavesOneDeviceAndPartitionedModulesAlone) {
  constexpr std::string_view kText =
      "a = V parameter(0), sharding=$0\n ROOT n = V negate(a)";
  EXPECT_FALSE(Propagate(absl::Substitute(kText, "<>")).changed);
  EXPECT_FALSE(
      Propagate(absl::Substitute(kText, "<x>"),
                R"(, frontend_attributes={hlopipe_partitioned="true"})",
                {.compare_values = false})
          .changed);
}

}  // namespace
}  // namespace hlopipe
