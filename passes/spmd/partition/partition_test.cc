// RunPasses checks the values and the contract. These tests add what it costs.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/collective.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"
#include "hlo/verify/xla_constraints.h"
#include "passes/builtin.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A module for a mesh of x=2 by y=4, or by `y`. `<x,y>` and the like are the
// shardings of vectors and matrices on it, and `-` stands for no axis.
std::string OnMesh(std::string_view body, std::string_view header = "",
                   int64_t y = 4) {
  const auto sharding = [&](std::string_view devices) {
    return absl::StrCat(
        "sharding={devices=", absl::Substitute(devices, y, 2 * y), "}");
  };
  return absl::StrCat(
      "HloModule m, num_partitions=", 2 * y, header, R"(
    add { a = f32[] parameter(0)
          b = f32[] parameter(1)
          ROOT c = f32[] add(a, b) }
    ENTRY main {)",
      absl::StrReplaceAll(
          body, {{"<xy>", sharding("[$1]<=[$1]")},
                 {"<x,y>", sharding("[2,$0]<=[$1]")},
                 {"<y,x>", sharding("[$0,2]<=[2,$0]T(1,0)")},
                 {"<xy,->", sharding("[$1,1]<=[$1]")},
                 {"<-,xy>", sharding("[1,$1]<=[$1]")},
                 {"<x,->", sharding("[2,1,$0]<=[$1] last_tile_dim_replicate")},
                 {"<y,->",
                  sharding("[$0,1,2]<=[2,$0]T(1,0) last_tile_dim_replicate")},
                 {"<-,y>",
                  sharding("[1,$0,2]<=[2,$0]T(1,0) last_tile_dim_replicate")}}),
      "}");
}

PassRun Partition(std::string_view body, const PassRunOptions& options = {}) {
  return RunPasses("spmd-partitioning", OnMesh(body), options);
}

// The entry's collectives and their results: `all-gather f32[8], ...`.
std::string Traffic(std::string_view body, const PassRunOptions& options = {}) {
  const PassRun run = Partition(body, options);
  if (run.module == nullptr) return "no module";
  EXPECT_EQ(CheckXlaConstraints(*run.module), absl::OkStatus());
  std::vector<std::string> found;
  for (const Instruction* instruction : run.module->entry()->instructions()) {
    if (CollectiveView::Accepts(instruction->opcode()))
      found.push_back(
          absl::StrCat(instruction->opcode(), " ", instruction->shape()));
  }
  return absl::StrJoin(found, ", ");
}

// A run without checks.
struct PlainRun {
  explicit PlainRun(const std::string& text) : module(*ParseModule(text)) {
    EXPECT_EQ(VerifyModule(*module), absl::OkStatus());
    RunOptions options;
    options.warn = [&](std::string_view line) { warnings.emplace_back(line); };
    status = BuiltInPasses()
                 .Parse("spmd-partitioning")
                 ->Run(*module, options)
                 .status();
  }

  std::unique_ptr<Module> module;
  std::vector<std::string> warnings;
  absl::Status status;
};

std::string Resharding(std::string_view from, std::string_view to,
                       std::string_view shape = "f32[16,32]") {
  return Traffic(absl::Substitute(R"(
    p = $0 parameter(0), $1
    ROOT r = $0 custom-call(p), custom_call_target="Sharding", $2)",
                                  shape, from, to));
}

TEST(Resharding, TakesTheCheapestWay) {
  EXPECT_EQ(Resharding("<x,->", "<x,y>"), "");
  EXPECT_EQ(Resharding("<x,y>", "<x,->"), "all-gather f32[8,32]");
  EXPECT_EQ(Resharding("<xy,->", "<-,xy>"), "all-to-all f32[2,32]");
  EXPECT_EQ(Resharding("<x,y>", "<xy,->"), "all-to-all f32[8,8]");
  EXPECT_EQ(Resharding("<x,->", "<y,->"), "collective-permute f32[4,32]");
  EXPECT_EQ(Resharding("<x,y>", "<y,x>"),
            "all-to-all f32[8,8], collective-permute f32[4,16]");
  EXPECT_EQ(Resharding("<xy,->", "sharding={devices=[8,1]3,1,4,0,5,2,6,7}"),
            "collective-permute f32[2,32]");
}

TEST(Resharding, PadsUnevenPieces) {
  EXPECT_EQ(Resharding("<xy,->", "<-,xy>", "f32[13,9]"),
            "all-to-all f32[2,16]");
  EXPECT_EQ(Resharding("<xy,->", "sharding={replicated}", "f32[3,2]"),
            "all-reduce f32[3,2]");
  // Halves of 5 are not four eighths of 2.
  EXPECT_EQ(Resharding("<xy,->", "<x,->", "f32[9,2]"), "all-gather f32[16,2]");
}

TEST(Resharding, SumsWhatIsUnreducedOrOnOneDevice) {
  EXPECT_EQ(Resharding("sharding={unreduced}", "<xy,->"),
            "reduce-scatter f32[2,32]");
  EXPECT_EQ(Resharding("sharding={maximal device=3}", "sharding={replicated}"),
            "all-reduce f32[16,32]");
  EXPECT_EQ(
      Resharding("sharding={maximal device=3}", "sharding={maximal device=1}"),
      "collective-permute f32[16,32]");
}

TEST(Resharding, IsSharedAsFarAsTheHintsAllow) {
  const auto gathers = [](std::string_view hint, std::string_view policies) {
    return Partition(absl::Substitute(R"(
      p = f32[8,8] parameter(0), <xy,->
      w = f32[8,64] parameter(1), <-,xy>
      a = f32[8,64] dot(p, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, <-,xy>, frontend_attributes={k="a"}
      b = f32[8,64] dot(p, w), lhs_contracting_dims={0}, rhs_contracting_dims={0}, <-,xy>, frontend_attributes={k="$0"}
      ROOT r = f32[8,64] add(a, b), <-,xy>)",
                                      hint),
                     {.policies = policies})
        .AttributesOf(kAllGather);
  };
  EXPECT_EQ(gathers("a", ""), R"({k="a"})");
  EXPECT_EQ(gathers("b", ""), R"({k="a"} {k="b"})");
  EXPECT_EQ(gathers("b", "k=union"), R"({k="a,b"})");
}

std::string ProductText(std::string_view lhs, std::string_view rhs,
                        std::string_view result, int64_t rows,
                        int64_t columns) {
  return absl::Substitute(R"(
    a = f32[$3,32] parameter(0), $0
    b = f32[32,$4] parameter(1), $1
    ROOT d = f32[$3,$4] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}, $2)",
                          lhs, rhs, result, rows, columns);
}

std::string Product(std::string_view lhs, std::string_view rhs,
                    std::string_view result) {
  return Traffic(ProductText(lhs, rhs, result, 16, 64));
}

// Into how many parts the multiplications are divided.
int64_t Shares(std::string_view lhs, std::string_view rhs,
               std::string_view result, int64_t rows, int64_t columns) {
  const PassRun run = Partition(ProductText(lhs, rhs, result, rows, columns));
  if (run.module == nullptr) return 0;
  for (const Instruction* dot : run.module->entry()->instructions()) {
    if (dot->is(kDot))
      return rows * 32 * columns /
             (dot->shape().element_count() * dot->operand(0)->shape().dim(1));
  }
  return 0;
}

TEST(Dots, AreDividedWithTheLeastTraffic) {
  EXPECT_EQ(Product("<x,->", "<-,y>", "<x,y>"), "");
  EXPECT_EQ(Product("<x,y>", "<y,->", "<x,y>"), "reduce-scatter f32[8,16]");
  EXPECT_EQ(Product("<xy,->", "<-,xy>", "<-,xy>"), "all-gather f32[16,32]");
  EXPECT_EQ(Product("<x,y>", "<y,->", "<x,->"), "all-reduce f32[8,64]");
}

TEST(Dots, AreDividedFurtherForALittleMoreTraffic) {
  constexpr std::string_view kWhole = "sharding={replicated}";
  // No array is cut along y, and yet the devices along it share the work.
  EXPECT_EQ(Shares("<x,->", "<x,->", "<x,->", 16, 64), 8);
  // Gathering the left operand would leave each device all the work.
  EXPECT_EQ(Shares("<-,xy>", kWhole, kWhole, 16, 32), 8);
  // But not at any price.
  EXPECT_EQ(Shares("<-,xy>", kWhole, kWhole, 16, 256), 1);
}

TEST(Dots, AreNotRepeatedWhereBothOperandsAreCut) {
  // Gathering both would take a quarter of the traffic.
  EXPECT_EQ(Shares("<-,xy>", "<xy,->", "sharding={replicated}", 256, 256), 8);
}

TEST(Dots, MayStayUnreduced) {
  EXPECT_EQ(Product("<-,xy>", "<xy,->", "sharding={unreduced}"), "");
}

TEST(Halos, ComeFromTheNeighbours) {
  EXPECT_EQ(Traffic(R"(
    p = f32[32] parameter(0), <xy>
    zero = f32[] constant(0)
    ROOT w = f32[32] reduce-window(p, zero), window={size=4 pad=1_2}, to_apply=add, <xy>)"),
            "collective-permute f32[1], collective-permute f32[2]");
}

TEST(Halos, OfARollAreOneExchange) {
  EXPECT_EQ(Traffic(R"(
    p = f32[32] parameter(0), <xy>
    end = f32[1] slice(p), slice={[31:32]}
    rest = f32[31] slice(p), slice={[0:31]}, <xy>
    ROOT r = f32[32] concatenate(end, rest), dimensions={0}, <xy>)"),
            "collective-permute f32[1]");
}

TEST(Halos, LetAKernelsGradientBeSummed) {
  EXPECT_EQ(Traffic(R"(
    x = f32[1,32,1] parameter(0), sharding={devices=[1,8,1]<=[8]}
    g = f32[1,32,1] parameter(1), sharding={devices=[1,8,1]<=[8]}
    ROOT k = f32[3,1,1] convolution(x, g), window={size=32 pad=1_1}, dim_labels=f0b_i0o->0bf)"),
            "collective-permute f32[1,1,1], collective-permute f32[1,1,1], "
            "all-reduce f32[3,1,1]");
}

TEST(Summaries, AreAllThatACumulativeSumOrATopKGathers) {
  EXPECT_EQ(Traffic(R"(
    p = f32[61] parameter(0), <xy>
    zero = f32[] constant(0)
    ROOT w = f32[61] reduce-window(p, zero), window={size=61 pad=60_0}, to_apply=add, <xy>)"),
            "all-gather f32[8]");
  EXPECT_EQ(Traffic(R"(
    p = f32[125] parameter(0), <xy>
    ROOT t = (f32[2], s32[2]) topk(p), k=2, largest=true)"),
            "all-gather f32[16], all-gather s32[16]");
}

TEST(Indices, AreServedByTheDeviceThatHasTheElements) {
  EXPECT_EQ(Traffic(R"(
    table = f32[63,4] parameter(0), <xy,->
    ids = s32[3] parameter(1)
    ROOT g = f32[3,4] gather(table, ids), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
      index_vector_dim=1, slice_sizes={1,4})"),
            "all-reduce f32[3,4]");
  EXPECT_EQ(Traffic(R"(
    p = f32[61] parameter(0), <xy>
    i = s32[] parameter(1)
    part = f32[3] dynamic-slice(p, i), dynamic_slice_sizes={3}
    j = s32[] parameter(2)
    ROOT u = f32[61] dynamic-update-slice(p, part, j), <xy>)"),
            "all-reduce f32[3]");
}

TEST(TypesWithoutZero, AreMovedByAMaximumAndNeverMasked) {
  EXPECT_EQ(Traffic(R"(
    p = f8e8m0fnu[61] parameter(0), <xy>
    i = s32[] parameter(1)
    ROOT part = f8e8m0fnu[3] dynamic-slice(p, i), dynamic_slice_sizes={3})"),
            "all-reduce f8e8m0fnu[3]");
  EXPECT_EQ(Resharding("sharding={maximal device=3}", "sharding={replicated}",
                       "f8e8m0fnu[4]"),
            "all-reduce f8e8m0fnu[4]");
  EXPECT_EQ(Traffic(R"(
    p = f8e8m0fnu[13] parameter(0), <xy>
    ROOT d = f32[] dot(p, p), lhs_contracting_dims={0}, rhs_contracting_dims={0})"),
            "all-gather f8e8m0fnu[16]");
  EXPECT_EQ(Traffic(R"(
    p = f8e8m0fnu[16,1,1] parameter(0), sharding={devices=[8,1,1]<=[8]}
    k = f8e8m0fnu[3,1,1] parameter(1)
    ROOT c = f32[16,1,1] convolution(p, k), window={size=3 pad=1_1}, dim_labels=0bf_0io->0bf,
      sharding={devices=[8,1,1]<=[8]})"),
            "all-gather f8e8m0fnu[16,1,1]");
}

TEST(Sizes, AreThoseOfTheWholeArray) {
  EXPECT_EQ(Traffic(R"(
    p = f32[13,4] parameter(0), <x,y>
    ROOT s = s32[] get-dimension-size(p), dimensions={0})"),
            "");
}

TEST(BatchNorms, SumTheirStatistics) {
  EXPECT_EQ(Traffic(R"(
    x = f32[13,2] parameter(0), <xy,->
    s = f32[2] parameter(1)
    ROOT n = (f32[13,2], f32[2], f32[2]) batch-norm-training(x, s, s), epsilon=0.5, feature_index=1,
      sharding={{devices=[8,1]<=[8]}, {replicated}, {replicated}})"),
            "all-reduce f32[2], all-reduce f32[2]");
  EXPECT_EQ(Traffic(R"(
    x = f32[13,2] parameter(0), <xy,->
    s = f32[2] constant({1, 2})
    g = f32[13,2] parameter(1), <xy,->
    ROOT n = (f32[13,2], f32[2], f32[2]) batch-norm-grad(x, s, s, s, g), epsilon=0.5, feature_index=1,
      sharding={{devices=[8,1]<=[8]}, {replicated}, {replicated}})"),
            "all-reduce f32[2], all-reduce f32[2]");
}

TEST(Transforms, MoveTheCutToTheirBatch) {
  constexpr std::string_view kFft = R"(
    p = c64[8,16] parameter(0), <x,y>
    ROOT f = c64[8,16] fft(p), fft_type=FFT, fft_length={16}, <x,y>)";
  EXPECT_EQ(Traffic(kFft), "all-to-all c64[4,4], all-to-all c64[1,16]");
  EXPECT_THAT(PlainRun(OnMesh(kFft)).warnings, IsEmpty());
}

TEST(CustomCalls, FollowTheirRule) {
  const PassRun run = RunPasses("spmd", OnMesh(R"(
    p = f32[16,4] parameter(0), <xy,->
    ROOT c = f32[16] custom-call(p), custom_call_target="rows", <xy>,
      frontend_attributes={xla.sdy.sharding_rule="#sdy.op_sharding_rule<([i, j])->([i]) {i=16, j=4}, custom>"})"),
                                {.compare_values = false});
  EXPECT_THAT(run.text(), HasSubstr("f32[2]{0} custom-call(%p)"));
  EXPECT_EQ(run.AttributesOf(kCustomCall), "{}");
}

TEST(CustomCalls, SeeAllOfAFactorThatDoesNotPassThrough) {
  for (const char* rule :
       {"([i, j])->([k, l], [m]) {i=16, j=4, k=16, l=4, m=4}",
        "([i, j])->([i, j], [j]) {i=16, j=4}"}) {
    const PassRun run = RunPasses("spmd",
                                  OnMesh(absl::StrCat(R"(
      p = f32[16,4] parameter(0), <xy,->
      c = (f32[16,4], f32[4]) custom-call(p), custom_call_target="lu",
        frontend_attributes={xla.sdy.sharding_rule="#sdy.op_sharding_rule<)",
                                                      rule, R"(, custom>"}
      ROOT r = f32[16,4] get-tuple-element(c), index=0, <xy,->)")),
                                  {.compare_values = false});
    EXPECT_THAT(
        run.text(),
        HasSubstr("(f32[16,4]{1,0}, f32[4]{0}) custom-call(%all-gather"))
        << rule;
  }
}

TEST(RandomBits, AreMadeInPieces) {
  const PassRun run = Partition(R"(
    s = u64[3] parameter(0)
    ROOT r = (u64[3], u32[8,4]) rng-bit-generator(s), algorithm=rng_philox,
      sharding={{replicated}, {devices=[8,1]<=[8]}})");
  EXPECT_THAT(run.text(), HasSubstr("u32[1,4]{1,0}) rng-bit-generator"));
}

TEST(Effects, HappenOnOneDevice) {
  const PassRun run = Partition(R"(
    p = f32[16] parameter(0), <xy>
    begin = token[] after-all()
    out = token[] outfeed(p, begin), outfeed_shape=f32[16], sharding={maximal device=2}
    start = (f32[16], u32[], token[]) send(p, out), channel_id=9, is_host_transfer=true
    done = token[] send-done(start), channel_id=9, is_host_transfer=true, frontend_attributes={k="pinned"}
    ROOT r = f32[16] custom-call(p), custom_call_target="log", custom_call_has_side_effect=true, <xy>)",
                                {.policies = "k=pin"});
  EXPECT_EQ(run.module->Count(kConditional), 3);
  EXPECT_EQ(run.AttributesOf(kSendDone), R"({k="pinned"})");
  EXPECT_THAT(run.text(), HasSubstr("channel_id=10"));
}

TEST(Replicas, EachHaveTheirOwnGroups) {
  const PassRun run =
      RunPasses("spmd-partitioning", OnMesh(R"(
    p = f32[16,32] parameter(0), <x,y>
    across = f32[16,32] all-reduce(p), replica_groups={}, to_apply=add, <x,y>
    ROOT r = f32[16,32] negate(across), <x,->)",
                                            ", replica_count=2"));
  EXPECT_THAT(run.text(), HasSubstr("replica_groups=[4,4]<=["));
}

TEST(Signatures, FollowThePieces) {
  const PassRun run = RunPasses(
      "spmd-partitioning",
      OnMesh(R"(
    a = f32[13,4] parameter(0), <xy,->
    b = f32[16] parameter(1), <xy>
    ROOT r = (f32[13,4], f32[16]) tuple(a, b), sharding={{devices=[8,1]<=[8]}, {replicated}})",
             ", input_output_alias={ {0}: (0, {}, may-alias), {1}: (1, {}, "
             "may-alias) }, entry_computation_layout={(f32[13,4]{0,1}, "
             "f32[16]{0})->(f32[13,4]{0,1}, f32[16]{0})}"));
  EXPECT_TRUE(run.module->is_partitioned());
  EXPECT_EQ(run.module->config().aliases.size(), 1);
  EXPECT_EQ(run.module->config().donors.size(), 1);
  EXPECT_THAT(run.text(), HasSubstr("(f32[2,4]{0,1}, f32[2]{0})->"
                                    "(f32[2,4]{0,1}, f32[16]{0})"));
  EXPECT_THAT(run.text(), HasSubstr("hlopipe_whole_signature"));
}

TEST(Programs, AreAsLongForManyDevicesAsForFew) {
  const auto length = [](int64_t y) {
    const PlainRun run(OnMesh(absl::Substitute(R"(
      p = f32[8,$0] parameter(0), <x,y>
      zero = f32[] constant(0)
      i = s32[] parameter(1)
      w = f32[8,$0] reduce-window(p, zero), window={size=1x3 pad=0_0x1_1}, to_apply=add, <x,y>
      v = f32[8,$0] reverse(w), dimensions={1}, <x,y>
      s = f32[8,$1] slice(v), slice={[0:8], [1:$0]}, <x,y>
      n = f32[8,$1] iota(), iota_dimension=1, <x,y>
      d = f32[8,8] dot(s, n), lhs_contracting_dims={1}, rhs_contracting_dims={1}
      u = f32[8,$0] dynamic-update-slice(p, d, i, i), <x,y>
      ROOT r = f32[8,$0] negate(u), <-,xy>)",
                                               8 * y, 8 * y - 1),
                              "", y));
    EXPECT_EQ(run.status, absl::OkStatus());
    return run.module->instruction_count();
  };
  EXPECT_LE(length(2048), length(4));
}

TEST(Warnings, NameTheInstructionThatGathers) {
  const PlainRun run(OnMesh(R"(
    p = f32[16] parameter(0), <xy>
    ROOT mine = f32[16] custom-call(p), custom_call_target="unknown", <xy>)"));
  EXPECT_THAT(run.warnings, ElementsAre(HasSubstr("custom-call 'mine'")));
}

TEST(Warnings, SpareWhatIsToRunOnOneDevice) {
  const PlainRun run(OnMesh(R"(
    p = f32[16] parameter(0), <xy>
    print = () custom-call(p), custom_call_target="print",
      custom_call_has_side_effect=true, sharding={maximal device=0}
    ROOT n = f32[16] negate(p), <xy>)"));
  EXPECT_EQ(run.status, absl::OkStatus());
  EXPECT_THAT(run.warnings, IsEmpty());
}

TEST(Errors, NameTheInstruction) {
  const auto error = [](std::string_view body) {
    const PlainRun run(OnMesh(body));
    EXPECT_TRUE(GetErrorSite(run.status).instruction_id.has_value());
    EXPECT_FALSE(run.module->is_partitioned());
    return std::string(run.status.message());
  };
  EXPECT_THAT(
      error("ROOT p = f32[8] parameter(0), sharding={devices=[4]<=[4]}"),
      HasSubstr("parameter 'p': the sharding {devices=[4]<=[4]} is for "
                "4 devices, but there are 8"));
  EXPECT_THAT(error("ROOT p = f32[<=8] parameter(0), <xy>"),
              HasSubstr("dynamic sizes"));
  EXPECT_THAT(error(R"(
    p = f32[8] parameter(0), sharding={manual}
    ROOT n = f32[8] copy(p), <xy>)"),
              HasSubstr("without leaving its manual region"));
  EXPECT_THAT(error(R"(
    p = f32[8] parameter(0)
    ROOT m = f32[1] custom-call(p), custom_call_target="SPMDFullToShardShape", sharding={manual})"),
              HasSubstr("do not cut f32[8] into f32[1]"));
}

TEST(Errors, IncludeAFixedLayout) {
  const PlainRun run(OnMesh(R"(
    p = f32[8] parameter(0), <xy>
    ROOT b = f32[2,4] bitcast(p))"));
  EXPECT_THAT(run.status.message(), HasSubstr("laid out"));
}

TEST(Modules, ForOneDeviceAreLeftAlone) {
  EXPECT_FALSE(
      RunPasses("spmd-partitioning", "ROOT p = f32[8] parameter(0)").changed);
}

}  // namespace
}  // namespace hlopipe
