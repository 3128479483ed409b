#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "passes/builtin.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Four replicas, each with an `x` and a `y`. V is their shape.
std::string OnFour(std::string_view entry, std::string_view callees = "") {
  return absl::StrReplaceAll(
      absl::StrCat(R"(HloModule m, replica_count=4
    add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] add(a, b) }
    sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] add(b, a) }
    max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] maximum(a, b) }
    )",
                   callees,
                   "\nENTRY main { x = V parameter(0)  y = V parameter(1)\n",
                   entry, " }"),
      {{"V", "f32[8]"}});
}

// The names of the entry's instructions after `x` and `y`.
std::string Order(const PassRun& run) {
  std::vector<std::string_view> names;
  for (const Instruction* instruction : run.module->entry()->instructions()) {
    if (!instruction->is(kParameter)) names.push_back(instruction->name());
  }
  return absl::StrJoin(names, " ");
}

// Two all-reduces, with these fields.
std::string Two(std::string_view first, std::string_view second,
                std::string_view root = "(V, V) tuple(a, b)") {
  return OnFour(absl::StrCat("a = V all-reduce(x), ", first,
                             "\nb = V all-reduce(y), ", second,
                             "\nROOT r = ", root));
}

TEST(Combiner, MakesOneOfEachKind) {
  const std::string hlo = OnFour(R"(
    a = V all-reduce(x), to_apply=add, metadata={op_name="first"}
    n = V negate(a)
    b = V all-reduce(y), to_apply=sum, metadata={op_name="second"}
    c = f32[32] all-gather(x), dimensions={0}
    d = f32[32] all-gather(n), dimensions={0}
    e = f32[2] reduce-scatter(x), dimensions={0}, to_apply=add
    f = f32[8] reduce-scatter(d), dimensions={0}, to_apply=add
    ROOT r = (V, V, f32[32], f32[2], V) tuple(a, b, c, e, f))");
  const PassRun run = RunPasses(
      "all-reduce-combiner,all-gather-combiner,reduce-scatter-combiner", hlo);
  for (const Opcode opcode : {kAllReduce, kAllGather, kReduceScatter})
    EXPECT_EQ(run.module->Count(opcode), 1) << Name(opcode);
  const Instruction* root = run.module->entry()->root();
  EXPECT_EQ(root->operand(0)->metadata().fields().op_name, "first");
  EXPECT_EQ(root->operand(1)->metadata().fields().op_name, "second");
}

TEST(Combiner, KeepsApartWhatDiffers) {
  for (const std::string_view second :
       {"to_apply=max", "to_apply=add, replica_groups={{0,1},{2,3}}",
        "to_apply=add, channel_id=1", "to_apply=add, backend_config={}",
        "to_apply=add, control-predecessors={a}"})
    EXPECT_FALSE(
        RunPasses("all-reduce-combiner", Two("to_apply=add", second)).changed)
        << second;
}

TEST(Combiner, HasThresholds) {
  const std::string hlo = Two("to_apply=add", "to_apply=add");
  EXPECT_TRUE(RunPasses("all-reduce-combiner{max_bytes=64}", hlo).changed);
  for (const std::string_view option :
       {"max_bytes=63", "max_count=1", "max_distance=0"})
    EXPECT_FALSE(
        RunPasses(absl::StrCat("all-reduce-combiner{", option, "}"), hlo)
            .changed);
}

TEST(Combiner, MergesHintsByPolicy) {
  const std::string hlo = Two(R"(to_apply=add, frontend_attributes={k="1"})",
                              R"(to_apply=add, frontend_attributes={k="2"})");
  for (const std::string_view policy : {"k=keep", "k=agree"}) {
    const PassRun run = RunPasses("all-reduce-combiner", hlo, {policy});
    EXPECT_FALSE(run.changed);
    EXPECT_EQ(run.events(), "blocked k=2|1");
  }
  EXPECT_FALSE(RunPasses("all-reduce-combiner", hlo, {"k=pin"}).changed);
  EXPECT_EQ(RunPasses("all-reduce-combiner", hlo, {"k=union"})
                .AttributesOf(kAllReduce),
            R"({k="1,2"})");
}

TEST(Combiner, MakesNoCycle) {
  // Joining both the sums and the maxima would.
  const PassRun run = RunPasses("all-reduce-combiner", OnFour(R"(
    a = V all-reduce(x), to_apply=add
    b = V all-reduce(y), to_apply=max
    c = V all-reduce(a), to_apply=max
    d = V all-reduce(b), to_apply=add
    ROOT r = (V, V) tuple(c, d))"));
  EXPECT_EQ(run.module->Count(kAllReduce), 3);
}

TEST(Combiner, JoinsTheGradientsOfLayersThatCommunicate) {
  std::string entry = "h0 = V negate(x)  t0 = V negate(y)\n";
  for (int i = 0; i < 6; ++i)
    entry += absl::StrReplaceAll(
        R"(hJ = V all-reduce(hI), replica_groups={{0,1},{2,3}}, to_apply=add
           gJ = V all-reduce(hJ), replica_groups={{0,2},{1,3}}, to_apply=add
           tJ = V add(tI, gJ)
        )",
        {{"I", absl::StrCat(i)}, {"J", absl::StrCat(i + 1)}});
  EXPECT_EQ(
      RunPasses("all-reduce-combiner", OnFour(entry)).module->Count(kAllReduce),
      6 + 1);
}

TEST(Combiner, LeavesBranchesThatMeetEachOther) {
  const std::string hlo = OnFour(
      R"(id = u32[] replica-id()
         i = s32[] convert(id)
         ROOT r = V conditional(i, x, y), branch_computations={apart, chained})",
      R"(apart { p = V parameter(0)
           a = V all-reduce(p), to_apply=add
           b = V all-reduce(p), to_apply=add
           ROOT r = V add(a, b) }
         chained { p = V parameter(0)
           a = V all-reduce(p), to_apply=add
           ROOT b = V all-reduce(a), to_apply=add })");
  EXPECT_FALSE(
      RunPasses("all-reduce-combiner,all-reduce-reassociate", hlo).changed);
}

TEST(Reassociate, AddsBeforeItReduces) {
  const auto run = [](std::string_view second, std::string_view root,
                      Numerics numerics = Numerics::kDefault) {
    return RunPasses("all-reduce-reassociate",
                     Two("to_apply=add", second, root), {.numerics = numerics});
  };
  EXPECT_EQ(run("to_apply=sum", "V add(a, b)").expression(),
            "all-reduce(add(x, y))");
  EXPECT_EQ(run("to_apply=add", "V subtract(a, b)").expression(),
            "all-reduce(subtract(x, y))");
  EXPECT_FALSE(run("to_apply=add", "V multiply(a, b)").changed);
  EXPECT_FALSE(run("to_apply=max", "V add(a, b)").changed);
  EXPECT_FALSE(run("to_apply=add", "V add(a, b)", Numerics::kStrict).changed);
  EXPECT_EQ(RunPasses("reduce-scatter-reassociate", OnFour(R"(
    a = f32[2] reduce-scatter(x), dimensions={0}, to_apply=max
    b = f32[2] reduce-scatter(y), dimensions={0}, to_apply=max
    ROOT r = f32[2] maximum(a, b))"))
                .expression(),
            "reduce-scatter(maximum(x, y))");
}

TEST(Reassociate, MovesNoCollectiveBetweenARecvAndItsSend) {
  EXPECT_FALSE(RunPasses("all-reduce-reassociate", OnFour(R"(
    a = V all-reduce(x), to_apply=add
    b = V all-reduce(y), to_apply=add
    k = token[] after-all()
    recv = (V, u32[], token[]) recv(k), frontend_attributes={_xla_send_recv_source_target_pairs="{{0,1}}"}
    got = (V, token[]) recv-done(recv)
    ROOT r = V add(a, b)
    send = (V, u32[], token[]) send(x, k), frontend_attributes={_xla_send_recv_source_target_pairs="{{0,1}}"}
    sent = token[] send-done(send))"))
                   .changed);
}

TEST(Folder, FoldsWhereEachDeviceCountsOnce) {
  const auto run = [](std::string_view second) {
    return RunPasses("all-reduce-folder", OnFour(absl::StrCat(R"(
      a = V all-reduce(x), replica_groups={{0,1},{2,3}}, to_apply=add
      ROOT b = V all-reduce(a), to_apply=sum, replica_groups=)",
                                                              second)));
  };
  EXPECT_EQ(run("{{0,2},{1,3}}").expression(), "all-reduce(x)");
  EXPECT_EQ(run("{{0},{1},{2},{3}}").expression(), "all-reduce(x)");
  EXPECT_FALSE(run("{{0,1},{2,3}}").changed);
  EXPECT_FALSE(run("{{0,2},{1},{3}}").changed);
  EXPECT_FALSE(run("{}").changed);
}

TEST(ReduceScatterCreator, NeedsEachDeviceToTakeItsOwnPart) {
  const auto run = [](std::string_view groups, std::string_view offsets) {
    return RunPasses("reduce-scatter-creator",
                     OnFour(absl::StrCat(
                         "a = V all-reduce(x), to_apply=add, replica_groups=",
                         groups, "\ntable = s32[4] constant(", offsets, R"()
      id = u32[] replica-id()
      entry = s32[1] dynamic-slice(table, id), dynamic_slice_sizes={1}
      offset = s32[] reshape(entry)
      ROOT r = f32[4] dynamic-slice(a, offset), dynamic_slice_sizes={4})")));
  };
  EXPECT_EQ(run("{{0,1},{2,3}}", "{0, 4, 0, 4}").expression(),
            "reduce-scatter(x)");
  EXPECT_TRUE(run("{{2,0},{1,3}}", "{4, 0, 0, 4}").changed);
  EXPECT_FALSE(run("{{0,1},{2,3}}", "{0, 4, 4, 0}").changed);
  EXPECT_FALSE(run("{}", "{0, 4, 0, 4}").changed);
}

constexpr std::string_view kEachKind = R"(
    a = V all-reduce(x), to_apply=add, frontend_attributes={k="a"}
    b = f32[32] all-gather(a), dimensions={0}
    c = V reduce-scatter(b), dimensions={0}, to_apply=add, frontend_attributes={k="c"}
    d = V all-to-all(c), dimensions={0}
    e = V collective-broadcast(d), frontend_attributes={k="e"}
    ROOT f = (V, V) collective-permute(e, y), source_target_pairs={{0,1}})";

TEST(Async, ThereAndBack) {
  const PassRun there =
      RunPasses("async-collective-creator", OnFour(kEachKind));
  EXPECT_EQ(there.AttributesOf(kAllReduceStart), R"({k="a"})");
  EXPECT_EQ(there.AttributesOf(kAllReduceDone), R"({k="a"})");
  EXPECT_EQ(there.AttributesOf(kAsyncStart), R"({k="c"} {k="e"} {})");
  EXPECT_EQ(there.module->Count(kAllGatherStart), 1);
  EXPECT_EQ(there.module->Count(kCollectivePermuteStart), 1);
  const PassRun original = RunPasses("none", OnFour(kEachKind));
  const PassRun back =
      RunPasses("convert-async-collectives-to-sync", there.text());
  EXPECT_EQ(back.expression(), original.expression());
  EXPECT_EQ(back.module->entry()->size(), original.module->entry()->size());
}

TEST(Async, TakesWhatItIsAskedFor) {
  const PassRun run = RunPasses(
      "async-collective-creator{ops=[all-gather,all-reduce],min_bytes=33}",
      OnFour(kEachKind));
  EXPECT_EQ(run.module->Count(kAllGatherStart), 1);
  EXPECT_EQ(run.module->entry()->size(), 2 + 6 + 1);
  EXPECT_ERROR(BuiltInPasses()
                   .Parse("async-collective-creator{ops=[add]}")
                   ->Run(*run.module),
               "'add' is no collective");
}

// Two layers, whose weights are gathered.
constexpr std::string_view kLayers = R"(
    s1 = (V, f32[32]) all-gather-start(x), dimensions={0}
    d1 = f32[32] all-gather-done(s1)
    w1 = f32[32] tanh(d1)
    s2 = (V, f32[32]) all-gather-start(y), dimensions={0}
    d2 = f32[32] all-gather-done(s2)
    w2 = f32[32] multiply(w1, d2)
    other = V negate(x)
    ROOT r = (f32[32], V) tuple(w2, other))";

TEST(Scheduler, PutsWorkBetweenStartAndDone) {
  const PassRun run = RunPasses("latency-hiding-scheduler", OnFour(kLayers));
  EXPECT_EQ(Order(run), "s1 s2 other d1 w1 d2 w2 r");
  EXPECT_TRUE(run.module->config().is_scheduled);
  EXPECT_EQ(Order(RunPasses("latency-hiding-scheduler{max_in_flight=1}",
                            OnFour(kLayers))),
            "s1 other d1 s2 w1 d2 w2 r");
  EXPECT_EQ(Order(RunPasses("latency-hiding-scheduler{send_cost=0}",
                            OnFour(kLayers))),
            "s1 s2 d1 w1 d2 w2 other r");

  EXPECT_FALSE(
      RunPasses("convert-async-collectives-to-sync", run.text()).changed);
  EXPECT_EQ(RunPasses("async-collective-replacer", run.text())
                .module->Count(kAllGather),
            2);
}

TEST(Partitioned, TheEntryKeepsItsShardingsThroughDefault) {
  for (const std::string_view root :
       {"V negate(n), sharding={devices=[2]<=[2]}",
        "V copy(x), sharding={replicated}",
        "V get-tuple-element(t), index=0, sharding={devices=[2]<=[2]}",
        "(V, V) tuple(t#0, t#1), sharding={{replicated}, {devices=[2]<=[2]}}",
        "(V, V) call(x), to_apply=twice, sharding={{replicated}, {manual}}"}) {
    const PassRun run = RunPasses(
        "default",
        absl::StrReplaceAll(
            absl::StrCat(
                R"(HloModule m, num_partitions=2, frontend_attributes={hlopipe_partitioned="true"}
      twice { p = V parameter(0)  ROOT t = (V, V) tuple(p, p) }
      ENTRY main { x = V parameter(0), sharding={devices=[2]1,0}
        n = V negate(x)
        t = (V, V) tuple(n, x)
        ROOT r = )",
                root, " }"),
            {{"V", "f32[8]"}}));
    EXPECT_FALSE(run.module->entry()->root()->sharding().empty()) << root;
  }
}

}  // namespace
}  // namespace hlopipe
