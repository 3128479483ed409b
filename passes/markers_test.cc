// What passes respect besides values and hints: side effects and their order,
// markers for later stages, shardings, origins and backend configs.

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/text/printer.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;
using ::testing::Not;

struct LoopParts {
  int trips = 5;
  // From `v` and `w` to `next`. The body passes `w` through.
  std::string_view work = "next = f32[4] sine(v)";
  std::string_view on_loop;
  std::string_view on_reader;  // Of `w`.
  int result = 1;
  std::string_view callees;
};

std::string Loop(const LoopParts& parts) {
  return absl::StrReplaceAll(
      absl::Substitute(R"(HloModule m, num_partitions=2
    $5
    test { s = STATE parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] constant($0)
      ROOT go = pred[] compare(i, n), direction=LT }
    step { s = STATE parameter(0)
      i = s32[] get-tuple-element(s), index=0
      v = f32[4] get-tuple-element(s), index=1
      w = f32[4] get-tuple-element(s), index=2$3
      one = s32[] constant(1)
      j = s32[] add(i, one)
      $1
      ROOT r = STATE tuple(j, next, w) }
    ENTRY main { x = f32[4] parameter(0)
      y = f32[4] parameter(1)
      zero = s32[] constant(0)
      start = STATE tuple(zero, x, y)
      loop = STATE while(start), condition=test, body=step$2
      ROOT out = f32[4] get-tuple-element(loop), index=$4 })",
                       parts.trips, parts.work, parts.on_loop, parts.on_reader,
                       parts.result, parts.callees),
      {{"STATE", "(s32[], f32[4], f32[4])"}});
}

constexpr std::string_view kLoopPasses =
    "default,while-loop-invariant-code-motion,while-loop-unroller,default";
constexpr std::string_view kLogs = R"(next = f32[4] custom-call(v),
    custom_call_target="log", custom_call_has_side_effect=true)";

size_t Left(Opcode opcode, std::string_view passes, std::string_view hlo) {
  return RunPasses(passes, hlo).module->Count(opcode);
}

TEST(Effects, StayInTheLoopThatOrdersThem) {
  for (int trips : {1, 3}) {
    EXPECT_EQ(Left(kWhile, kLoopPasses, Loop({trips})), 0);
    EXPECT_EQ(Left(kWhile, kLoopPasses, Loop({trips, kLogs})), 1);
  }
}

TEST(Effects, StayInTheConditionalThatOrdersThem) {
  EXPECT_EQ(Left(kConditional, "default",
                 absl::Substitute(R"(
    f { v = f32[4] parameter(0)
        ROOT $0 }
    ENTRY main { x = f32[4] parameter(0)
      yes = pred[] constant(true)
      ROOT c = f32[4] conditional(yes, x, x), true_computation=f, false_computation=f })",
                                  kLogs)),
            1);
}

TEST(Effects, ComeBeforeWhatReadsTheLoopsResult) {
  EXPECT_EQ(RunPasses("default", Loop({.result = 2})).expression(), "y");
  EXPECT_TRUE(RunPasses("default", Loop({.work = kLogs, .result = 2}))
                  .module->entry()
                  ->root()
                  ->is(kGetTupleElement));
}

TEST(Effects, KeepTheTokensThatTheyWaitFor) {
  const PassRun run = RunPasses("default", absl::Substitute(R"(
    f { p = (f32[4], token[], f32[4]) parameter(0)
        v = f32[4] get-tuple-element(p), index=0
        ROOT $0 }
    ENTRY main { x = f32[4] parameter(0)
      which = pred[] parameter(1)
      begin = token[] after-all()
      sent = token[] outfeed(x, begin), outfeed_shape=f32[4]
      t = (f32[4], token[], f32[4]) tuple(x, sent, x)
      ROOT c = f32[4] conditional(which, t, t), true_computation=f, false_computation=f })",
                                                            kLogs));
  EXPECT_EQ(absl::StrCat(run.module->entry()->root()->operand(1)->shape()),
            "(f32[4], token[])");
}

TEST(Effects, KeepTheUnreadInputsThatMayFollowOthers) {
  constexpr std::string_view kLogged = R"(y = f32[4] custom-call(x),
      custom_call_target="first", custom_call_has_side_effect=true)";
  const auto size_of_state = [](const std::string& hlo) {
    const PassRun run = RunPasses("default", hlo);
    return run.module->entry()->root()->operand(0)->shape().elements().size();
  };
  const std::string loop = Loop({.work = kLogs});
  EXPECT_EQ(size_of_state(loop), 2);
  EXPECT_EQ(size_of_state(absl::StrReplaceAll(
                loop, {{"y = f32[4] parameter(1)", kLogged}})),
            3);
  EXPECT_THAT(RunPasses("default", absl::StrCat(R"(
    f { s = (f32[4], f32[4]) parameter(0)
        v = f32[4] get-tuple-element(s), index=0
        ROOT )",
                                                kLogs, R"( }
    ENTRY main { x = f32[4] parameter(0)
      p = pred[] parameter(1)
      )",
                                                kLogged, R"(
      t = (f32[4], f32[4]) tuple(x, y)
      ROOT c = f32[4] conditional(p, t, t), true_computation=f, false_computation=f })"))
                  .expression(),
              HasSubstr("tuple(x, custom-call(x))"));
}

TEST(Effects, OfAnUnusedBroadcastOrAWaivedKernel) {
  const PassRun run = RunPasses("dce", R"(HloModule m, replica_count=2
    ENTRY main { ROOT x = f32[4] parameter(0)
      b = f32[4] collective-broadcast(x), replica_groups={{0,1}}
      k = f32[4] custom-call(x), custom_call_target="tpu_custom_call", custom_call_has_side_effect=true,
        frontend_attributes={xla_allow_dce_side_effecting_op="true"} })",
                                {.compare_values = false});
  EXPECT_EQ(run.module->Count(kCollectiveBroadcast), 1);
  EXPECT_EQ(run.module->Count(kCustomCall), 0);
}

TEST(Channels, AreNotRepeatedFromACallee) {
  EXPECT_EQ(Left(kWhile, "while-loop-unroller",
                 Loop({.work = "next = f32[4] call(v), to_apply=pass",
                       .callees = R"(pass { p = f32[4] parameter(0)
    ROOT q = f32[4] collective-permute(p), channel_id=1, source_target_pairs={{0,1},{1,0}} })"})),
            1);
}

TEST(Channels, AreNotCopiedFromASharedCallee) {
  EXPECT_EQ(Left(kSend, "default", R"(
    post { v = f32[] parameter(0)
      token = token[] after-all()
      out = (f32[], u32[], token[]) send(v, token), channel_id=7
      done = token[] send-done(out), channel_id=7
      ROOT w = f32[] sine(v) }
    ENTRY main { x = f32[] parameter(0)
      a = f32[] call(x), to_apply=post
      ROOT b = f32[] call(a), to_apply=post })"),
            1);
  EXPECT_EQ(Left(kAllGather, "default", R"(
    f { s = (f32[1], f32[1]) parameter(0)
      v = f32[1] get-tuple-element(s), index=0
      ROOT w = f32[1] all-gather(v), channel_id=7, dimensions={0}, replica_groups={{0}} }
    ENTRY main { x = f32[1] parameter(0)
      p = pred[] parameter(1)
      t = (f32[1], f32[1]) tuple(x, x)
      ROOT c = f32[1] conditional(p, t, t), true_computation=f, false_computation=f })"),
            1);
}

TEST(DeviceIds, InACalleeAreNoConstants) {
  EXPECT_EQ(Left(kPartitionId, "default", R"(
    f { a = u32[] parameter(0)
        n = u32[] partition-id()
        ROOT s = u32[] add(a, n) }
    ENTRY main { k = u32[2] constant({1, 2})
      ROOT r = u32[2] map(k), dimensions={0}, to_apply=f })"),
            1);
}

TEST(Regions, ShareNoConstants) {
  constexpr std::string_view kModule = R"(
    x = f32[] parameter(0)
    c0 = f32[] constant(3)
    c1 = f32[] constant(3)
    c2 = f32[] constant(3)
    a = f32[] add(x, c0)
    d = f32[] $0
    b = f32[] multiply(d, c1)
    ROOT e = f32[] add(b, c2))";
  const auto constants = [&](std::string_view boundary) {
    return Left(kConstant, "cse", absl::Substitute(kModule, boundary));
  };
  EXPECT_EQ(constants("sine(a)"), 1);
  EXPECT_EQ(
      constants(
          R"(domain(a), domain={kind="sharding", entry={maximal device=1}, exit={maximal device=0}})"),
      2);
  EXPECT_EQ(
      constants(R"(custom-call(a), custom_call_target="SPMDFullToShardShape")"),
      2);
}

TEST(Regions, KeepTheirWorkInTheLoop) {
  for (std::string_view target :
       {"f", "SPMDFullToShardShape", "MoveToDevice"}) {
    const std::string work = absl::Substitute(R"(wave = f32[4] sine(w)
      part = f32[4] custom-call(v), custom_call_target="$0"
      next = f32[4] add(part, wave))",
                                              target);
    EXPECT_EQ(
        RunPasses("while-loop-invariant-code-motion", Loop({.work = work}))
            .changed,
        target == "f");
  }
}

TEST(Offloading, KeepsItsUpdate) {
  for (std::string_view target : {"f", "MoveToHost"}) {
    EXPECT_EQ(Left(kDynamicUpdateSlice, "default,fusion",
                   absl::Substitute(R"(
      x = f32[1,8] parameter(0)
      zero = f32[] constant(0)
      buffer = f32[4,8] broadcast(zero), dimensions={}
      i = s32[] constant(0)
      away = f32[1,8] custom-call(x), custom_call_target="$0"
      ROOT stored = f32[4,8] dynamic-update-slice(buffer, away, i, i))",
                                    target)),
              target == "MoveToHost");
  }
}

TEST(Offloading, KeepsACopyToAnotherMemory) {
  EXPECT_EQ(Left(kCopy, "default", R"(
    k = f32[2] constant({1, 2})
    host = f32[2]{0:S(5)} copy(k)
    ROOT back = f32[2]{0} copy(host))"),
            2);
}

TEST(KnownKeys, KeepALoopsElements) {
  EXPECT_TRUE(RunPasses("default", Loop({})).changed);
  for (std::string_view key :
       {"xla_preserve_tuple_indices", "xla.preserve_tuple_indices",
        "xla_disable_while_loop_dce"}) {
    const std::string hint =
        absl::StrCat(", frontend_attributes={", key, "=\"true\"}");
    EXPECT_FALSE(
        RunPasses("default", Loop({.on_loop = hint}), {.policies = "*=root"})
            .changed);
  }
}

TEST(KnownKeys, SayWhatMayBeInlined) {
  for (std::string_view value : {"true", "xla_early", "false", "xla_late"}) {
    const std::string hint =
        absl::StrCat(", frontend_attributes={inlineable=\"", value, "\"}");
    EXPECT_EQ(Left(kWhile, "default", Loop({.trips = 1, .on_loop = hint})),
              value == "false" || value == "xla_late");
  }
}

TEST(KnownKeys, KeepWhatMustFuseApart) {
  EXPECT_EQ(Left(kSin, "cse", R"(
    x = f32[4] parameter(0)
    a = f32[4] sine(x), frontend_attributes={MUST_FUSE="0"}
    b = f32[4] sine(x), frontend_attributes={MUST_FUSE="0"}
    ROOT t = (f32[4], f32[4]) tuple(a, b))"),
            2);
}

TEST(Shardings, OfALoopOrItsReadersStay) {
  for (int trips : {1, 5}) {
    for (const LoopParts& parts :
         {LoopParts{
              .trips = trips,
              .on_loop =
                  ", sharding={{replicated},{replicated},{devices=[2]<=[2]}}",
              .result = 2},
          LoopParts{.trips = trips,
                    .on_reader = ", sharding={devices=[2]<=[2]}",
                    .result = 2}}) {
      EXPECT_THAT(RunPasses(kLoopPasses, Loop(parts)).text(),
                  HasSubstr("devices=[2]"));
    }
  }
}

TEST(Shardings, OfACallItsParameterOrAConstantStay) {
  constexpr std::string_view kModule = R"(
    f { p = f32[4] parameter(0)$0
        k = f32[4] constant({1, 2, 3, 4})$1
        n = f32[4] negate(k)
        ROOT q = f32[4] add(p, n), sharding={replicated} }
    ENTRY main { x = f32[4] parameter(0)
      ROOT c = f32[4] call(x), to_apply=f$2 })";
  constexpr std::string_view kSplit = ", sharding={devices=[2]<=[2]}";
  for (const std::string& hlo : {absl::Substitute(kModule, kSplit, "", ""),
                                 absl::Substitute(kModule, "", kSplit, ""),
                                 absl::Substitute(kModule, "", "", kSplit)})
    EXPECT_THAT(RunPasses("default", hlo).text(), HasSubstr("devices=[2]"));
}

TEST(Shardings, ConstrainALiveValueEvenIfUnused) {
  constexpr std::string_view kModule = R"(
    x = f32[4] parameter(0)
    s = f32[4] sine(x)
    hint = f32[4] custom-call(s), custom_call_target="Sharding", sharding={devices=[2]<=[2]}
    ROOT n = f32[4] negate($0))";
  EXPECT_EQ(Left(kCustomCall, "default", absl::Substitute(kModule, "s")), 1);
  EXPECT_EQ(Left(kCustomCall, "default", absl::Substitute(kModule, "x")), 0);
}

TEST(Shardings, ConstrainWhatWouldBeAbsorbedOrBypassed) {
  EXPECT_EQ(Left(kCustomCall, "default", R"(
    x = f32[4,2] parameter(0)
    n = f32[8] reshape(x)
    c = f32[8] custom-call(n), custom_call_target="Sharding", sharding={devices=[2]<=[2]}
    ROOT r = f32[2,4] reshape(n))"),
            1);
  EXPECT_EQ(Left(kCustomCall, "default",
                 Loop({.work = R"(next = f32[4] sine(v)
    c = f32[4] custom-call(w), custom_call_target="Sharding", sharding={devices=[2]<=[2]})",
                       .result = 2})),
            1);
}

TEST(Shardings, OfShardyConstrainAsClassicOnesDo) {
  for (
      const std::string_view marker :
      {R"(() custom-call(n), custom_call_target="xla.sdy.ShardingGroup")",
       R"(f32[8] custom-call(n), custom_call_target="xla.sdy.FuncResultSharding")"}) {
    EXPECT_THAT(RunPasses("default", absl::Substitute(R"(
      x = f32[4,2] parameter(0)
      n = f32[8] reshape(x)
      c = $0, custom_call_has_side_effect=true
      ROOT r = f32[2,4] reshape(n))",
                                                      marker))
                    .text(),
                HasSubstr("reshape(%n)"));
  }
}

TEST(Fusions, KeepAResultWhoseMemberWouldStay) {
  const auto changes = [](std::string_view second) {
    return RunPasses("default", absl::StrCat(R"(
      f { p = f32[4] parameter(0)
        a = f32[4] sine(p)
        b = f32[4] )",
                                             second, R"(
        ROOT t = (f32[4], f32[4]) tuple(a, b) }
      ENTRY main { x = f32[4] parameter(0)
        u = (f32[4], f32[4]) fusion(x), kind=kLoop, calls=f, frontend_attributes={k="1"}
        ROOT g = f32[4] get-tuple-element(u), index=0 })"))
        .changed;
  };
  EXPECT_TRUE(changes("cosine(p)"));
  EXPECT_FALSE(changes("cosine(p), control-predecessors={a}"));
  EXPECT_FALSE(changes(
      R"(custom-call(p), custom_call_target="log", custom_call_has_side_effect=true)"));
  // Without this member, the fusion's hint would be meant for the sine.
  EXPECT_FALSE(changes(R"(cosine(p), frontend_attributes={k="1"})"));
}

TEST(Fusions, LoseTheOperandsOfUnusedResults) {
  const PassRun run = RunPasses("dce", R"(
    f { p = f32[4] parameter(0)
        q = f32[4] parameter(1)
        a = f32[4] sine(p)
        b = f32[4] cosine(q)
        ROOT t = (f32[4], f32[4]) tuple(a, b) }
    ENTRY main { x = f32[4] parameter(0)
      y = f32[4] parameter(1)
      both = (f32[4], f32[4]) fusion(x, y), kind=kLoop, calls=f
      ROOT second = f32[4] get-tuple-element(both), index=1 })");
  EXPECT_EQ(run.expression(), "get-tuple-element(fusion(y))");
}

TEST(Origins, FollowTheElementsOfALoop) {
  EXPECT_THAT(
      RunPasses(
          "default",
          Loop({.on_loop = R"(, origin={({"l" {0}}, {"l" {1}}, {"l" {2}})})"}))
          .text(),
      HasSubstr(R"(origin={({"l" {0}}, {"l" {1}})})"));
}

TEST(Origins, NameTheCallThatTheyLeft) {
  constexpr std::string_view kModule = R"(
    f { p = f32[4] parameter(0)
        ROOT s = f32[4] sine(p), origin={{"s"}} }
    ENTRY main { x = f32[4] parameter(0)
      ROOT c = f32[4] call(x), to_apply=f$0 })";
  EXPECT_THAT(
      RunPasses("default", absl::Substitute(kModule, R"(, origin={{"c"}})"))
          .text(),
      HasSubstr(R"(origin={{"c/s"}})"));
  EXPECT_THAT(RunPasses("default", absl::Substitute(kModule, "")).text(),
              Not(HasSubstr("origin")));
}

TEST(Origins, GoOnlyToTheInstructionWithThatValue) {
  const PassRun run = RunPasses("reshape-mover", R"(
    x = f32[2,3] parameter(0)
    y = f32[2,3] parameter(1)
    a = f32[3,2] transpose(x), dimensions={1,0}
    b = f32[3,2] transpose(y), dimensions={1,0}
    ROOT s = f32[3,2] add(a, b), origin={{"s"}})");
  const Instruction* root = run.module->entry()->root();
  ASSERT_TRUE(root->is(kTranspose));
  EXPECT_THAT(PrintInstruction(root), HasSubstr(R"(origin={{"s"}})"));
  EXPECT_EQ(root->operand(0)->Get(field::kOriginalValue), nullptr);
}

TEST(Origins, KeepNothingFromMerging) {
  const PassRun run = RunPasses("cse", R"(
    x = f32[4] parameter(0)
    a = f32[4] sine(x), origin={{"first"}}
    b = f32[4] sine(x), origin={{"second"}}
    ROOT r = f32[4] add(a, b))");
  EXPECT_EQ(run.module->Count(kSin), 1);
  EXPECT_THAT(run.text(), HasSubstr("first"));
}

TEST(Nests, AreInlinedFromTheOutsideIn) {
  constexpr int kDepth = 100;
  std::string hlo = "f0 { ROOT p = f32[] parameter(0) }";
  for (int i = 1; i <= kDepth; ++i) {
    absl::SubstituteAndAppend(&hlo, R"(
      $2 f$0 { p = f32[] parameter(0)
        y = f32[] sine(p)
        yes = pred[] constant(true)
        ROOT c = f32[] conditional(yes, y, y), true_computation=f$1, false_computation=f0 })",
                              i, i - 1, i == kDepth ? "ENTRY" : "");
  }
  const PassRun run = RunPasses("simplify-conditional", hlo);
  EXPECT_EQ(run.module->Count(kConditional), 0);
  // Ids count all instructions that there ever were.
  EXPECT_LT(run.module->instruction_id_limit(), 10 * kDepth);
}

TEST(BackendConfigs, ThatMayNameElementsKeepThem) {
  const auto is_pruned = [](std::string_view config) {
    const std::string on_loop = absl::StrCat(", backend_config=", config);
    return RunPasses("default", Loop({.on_loop = on_loop})).changed;
  };
  EXPECT_TRUE(is_pruned(R"({"known_trip_count":{"n":"5"}})"));
  EXPECT_FALSE(is_pruned(R"({"dynamic_variable_tuple_indices":["2"]})"));
  EXPECT_FALSE(is_pruned(R"({"knownInductionVariable":{"tupleIndex":"0"}})"));
  // Neither of these is harmless, though no quoted key gives that away.
  EXPECT_FALSE(is_pruned("{element=2}"));
  EXPECT_FALSE(is_pruned(R"({"n":"\"","element":2})"));
}

}  // namespace
}  // namespace hlopipe
