#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/parser.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Parts {
  // From `%x` to `%r`, both of the type `T`. It is on line 4.
  std::string_view body = "%r = stablehlo.negate %x : T";
  std::string_view on_argument;
  std::string_view on_result;
  std::string_view functions;
};

absl::StatusOr<std::unique_ptr<Module>> Read(const Parts& parts) {
  const std::string text = absl::StrCat(
      "module attributes {mhlo.num_partitions = 8 : i32} {\n",
      "sdy.mesh @m = <[\"x\"=2, \"y\"=4]>\n", "func.func @main(%x: T {",
      parts.on_argument, "}) -> (T {", parts.on_result, "}) {\n", parts.body,
      "\nreturn %r : T }\n", parts.functions, "}");
  return ReadStableHlo(
      absl::StrReplaceAll(text, {{" T", " tensor<8x8xf32>"},
                                 {"(T", "(tensor<8x8xf32>"},
                                 {"HALF", "tensor<4x8xf32>"},
                                 {"PIECE", "tensor<4x2xf32>"}}),
      {.file_name = "in"});
}

// A line for each instruction with a sharding, callees first.
std::string Shardings(const Module& module, bool with_notes = false) {
  std::string lines;
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      const Sharding sharding = instruction->sharding();
      if (sharding.empty()) continue;
      const bool is_custom = instruction->is(Opcode::kCustomCall);
      absl::StrAppend(&lines, "\n",
                      is_custom ? instruction->Get(field::kCustomCallTarget)
                                : Name(instruction->opcode()),
                      " ", with_notes ? sharding : *sharding.WithMetadata({}));
      const std::string_view config = instruction->Get(field::kBackendConfig);
      if (!config.empty()) absl::StrAppend(&lines, " ", config);
      for (const auto& [key, value] : instruction->attributes())
        absl::StrAppend(&lines, " ", key.view(), "=", value.view());
    }
  }
  return lines;
}

// Also checks that reading it gives the same shardings and hints.
std::string Exported(const Module& module) {
  std::string text;
  EXPECT_OK(PrintStableHlo(module, {.locations = false},
                           [&](std::string_view part) { text += part; }));
  const auto back = ReadStableHlo(text);
  EXPECT_OK(back) << text;
  if (!back.ok()) return text;
  EXPECT_EQ(Shardings(**back, true), Shardings(module, true));
  EXPECT_EQ((*back)->config().attributes.size(),
            module.config().attributes.size());
  return text;
}

TEST(ShardyFormsTest, ArgumentsResultsAndOpsAreSaidForBothPartitioners) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      Read(
          {R"(%n = stablehlo.negate %x {sdy.sharding = #sdy.sharding_per_value<[<@m, [{"x", "y"}, {}]>]>} : T
               %r = sdy.sharding_constraint %n <@m, [{?}p1, {"x"}]> {mhlo.frontend_attributes = {k = "v"}} : T)",
           R"(sdy.sharding = #sdy.sharding<@m, [{"x"}, {"y"}]>)",
           R"(sdy.sharding = #sdy.sharding<@m, [{}, {}]>)"}));
  EXPECT_EQ(Shardings(*module), R"(
parameter {devices=[2,4]<=[8]}
negate {devices=[8,1]<=[8]}
Sharding {devices=[1,2,4]<=[8] last_tile_dim_replicate} unspecified_dims=[0] k=v
get-tuple-element {replicated})");
  const std::string text = Exported(*module);
  EXPECT_THAT(text, HasSubstr(R"(mhlo.sharding = "{devices=[2,4]<=[8] )"));
  EXPECT_THAT(text, HasSubstr(R"(["x"=2, "y"=4]>, [{?}p1, {"x"}]>]>)"));
  EXPECT_THAT(text, HasSubstr("xla.sdy.tuple_results_shardings"));
}

TEST(ShardyFormsTest, OpsOnOneValueBecomeConstraints) {
  ASSERT_OK_AND_ASSIGN(const auto module, Read({R"(
    %c = sdy.constant dense<1.0> : T
    %a = sdy.reshard %c <@m, [{"x"}, {"y"}]> : T
    %b = sdy.all_gather [{"x"}, {"y"}] %a out_sharding=<@m, [{}, {}]> : T
    %d = sdy.propagation_barrier %b allowed_direction=BACKWARD : T
    %e = sdy.data_flow_edge %d : T
    %f = sdy.data_flow_edge %e sharding=<@m, [{"x", "y"}, {}]> : T
    sdy.sharding_group %x group_id=3 : T
    %r = sdy.named_computation<"layer">(%f) out_shardings=[<@m, [{}, {}]>] (%p: T) {
      sdy.return %p : T
    } : (T) -> T)"}));
  EXPECT_EQ(Shardings(*module), R"(
Sharding {devices=[2,4]<=[8]} xla.sdy.allowed_direction=0 : i32
Sharding {replicated} xla.sdy.allowed_direction=0 : i32
Sharding {devices=[8,1]<=[8]}
Sharding {unknown shard_as 3}
Sharding {replicated})");
  EXPECT_THAT(module->ComputationsInPostOrder()[0]->name(), HasSubstr("layer"));
  EXPECT_THAT(
      Exported(*module),
      testing::ContainsRegex("optimization_barrier .*allowed_direction = .2"));
  EXPECT_THAT(Exported(*module), Not(HasSubstr("sdy.sharding =")));
}

TEST(ShardyFormsTest, KeepsTheRuleOfACustomCall) {
  constexpr std::string_view kRule =
      "#sdy.op_sharding_rule<([i, j])->([j, i]) {i=8, j=8}, custom>";
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      Read({absl::StrCat("%r = stablehlo.custom_call @f(%x) ",
                         "{sdy.sharding_rule = ", kRule, "} : (T) -> T")}));
  EXPECT_EQ(module->entry()->root()->attributes().Find("xla.sdy.sharding_rule"),
            kRule);
  EXPECT_THAT(Exported(*module), HasSubstr(kRule));
}

constexpr std::string_view kNested =
    R"(%r = sdy.manual_computation(%x) in_shardings=[<@m, [{"x"}, {?}]>] out_shardings=[<@m, [{"x"}, {"y"}]>] manual_axes={"x"} (%a: HALF) {
  %b = sdy.manual_computation(%a) in_shardings=[<@m, [{}, {"y"}]>] out_shardings=[<@m, [{}, {"y"}]>] manual_axes={"y"} (%c: PIECE) {
    sdy.return %c : PIECE
  } {mhlo.frontend_attributes = {k = "v"}} : (HALF) -> HALF
  sdy.return %b : HALF
} : (T) -> T)";

TEST(ShardyFormsTest, ManualComputationsNest) {
  ASSERT_OK_AND_ASSIGN(const auto module, Read({kNested}));
  EXPECT_EQ(Shardings(*module), R"(
Sharding {devices=[1,4,2]<=[2,4]T(1,0) last_tile_dims={manual}} k=v
SPMDFullToShardShape {manual} k=v
Sharding {manual} k=v
SPMDShardToFullShape {devices=[1,4,2]<=[2,4]T(1,0) last_tile_dims={manual}} k=v
Sharding {devices=[2,1,4]<=[8] last_tile_dim_replicate} unspecified_dims=[1]
SPMDFullToShardShape {devices=[1,1,2,4]<=[8] last_tile_dims={manual, replicated}} unspecified_dims=[1]
Sharding {devices=[1,4,2]<=[2,4]T(1,0) last_tile_dims={manual}}
SPMDShardToFullShape {devices=[2,4]<=[8]})");
  EXPECT_THAT(Exported(*module), Not(HasSubstr("sdy.sharding =")));
}

// XLA's classic partitioner adds up nothing where an axis stops being
// unreduced.
TEST(ShardyFormsTest, OnlyTheEntryAndManualRegionsSeeTheTermsOfASum) {
  Parts parts = {R"(
    %c = sdy.sharding_constraint %x <@m, [{}, {}], unreduced={"x"}> : T
    %r = sdy.manual_computation(%c) in_shardings=[<@m, [{}, {}], unreduced={"x"}>] out_shardings=[<@m, [{}, {}], unreduced={"y"}>] manual_axes={"x", "y"} (%p: T) {
      sdy.return %p : T
    } : (T) -> T)"};
  ASSERT_OK_AND_ASSIGN(auto module, Read(parts));
  EXPECT_EQ(Shardings(*module), R"(
Sharding {replicated}
Sharding {replicated}
Sharding {devices=[2,1,1,4]<=[8] last_tile_dim_replicate}
SPMDFullToShardShape {manual}
Sharding {manual}
SPMDShardToFullShape {devices=[4,1,1,2]<=[2,4]T(1,0) last_tile_dim_replicate}
Sharding {replicated})");
  EXPECT_EQ(module->Count(Opcode::kPad), 1);
  EXPECT_EQ(module->Count(Opcode::kReduce), 1);
  EXPECT_THAT(Exported(*module), HasSubstr("unreduced="));

  parts.on_argument =
      R"(sdy.sharding = #sdy.sharding<@m, [{}, {}], unreduced={"x", "y"}>)";
  ASSERT_OK_AND_ASSIGN(module, Read(parts));
  EXPECT_THAT(Shardings(*module), HasSubstr("parameter {unreduced}"));
  EXPECT_ERROR(PrintStableHlo(*module, {}, [](std::string_view) {}),
               "an unreduced argument or result");
}

TEST(ShardyFormsTest, UnreducedAxesStayInTheNoteOfAnExport) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      Read(
          {R"(%r = sdy.sharding_constraint %x <@m, [{}, {}], unreduced={"x"}> : T)"}));
  const std::string text = Exported(*module);
  EXPECT_THAT(text, HasSubstr("sdy.sharding ="));
  EXPECT_THAT(text, Not(HasSubstr(R"(unreduced={"x"})")));
}

TEST(ShardyFormsTest, AFunctionIsReadOnceForEachRegionThatCallsIt) {
  ASSERT_OK_AND_ASSIGN(const auto module, Read({.body = R"(
    %a = func.call @f(%x) : (T) -> T
    %r = sdy.manual_computation(%a) in_shardings=[<@m, [{}, {}]>] out_shardings=[<@m, [{}, {}]>] manual_axes={"x"} (%p: T) {
      %b = func.call @f(%p) : (T) -> T
      sdy.return %b : T
    } : (T) -> T)",
                                                .functions = R"(
    func.func private @f(%p: T) -> T {
      %s = sdy.sharding_constraint %p <@m, [{"y"}, {}]> : T
      return %s : T
    })"}));
  EXPECT_THAT(Shardings(*module), testing::StartsWith(R"(
Sharding {devices=[4,1,2]<=[2,4]T(1,0) last_tile_dim_replicate}
Sharding {devices=[4,1,2]<=[2,4]T(1,0) last_tile_dims={manual}})"));
}

TEST(ShardyFormsTest, ErrorsNameThePlace) {
  const auto expect = [](const Parts& parts, std::string_view place,
                         std::string_view words) {
    const auto module = Read(parts);
    EXPECT_ERROR(module, place);
    EXPECT_ERROR(module, words);
  };
  expect({R"(%r = sdy.sharding_constraint %x <@m, [{"z"}, {}]> : T)"},
         "in:4:", "no axis 'z'");
  expect({"%r = sdy.sharding_constraint %x <@n, [{}, {}]> : T"},
         "in:4:", "no mesh @n");
  expect({"%r = sdy.reshard %x <@m, [{}]> : T"}, "in:4:", "for the rank 1");
  expect({"%r = stablehlo.negate %x {sdy.sharding = "
          "#sdy.sharding_per_value<[<@m, []>, <@m, []>]>} : T"},
         "in:4:", "2 shardings for 1 values");
  expect({"%r = stablehlo.custom_call @f(%x) {sdy.sharding_rule = "
          "#sdy.op_sharding_rule<([i])->([i]) {i=8}>} : (T) -> T"},
         "in:4:", "operand 0 the rank 1, not 2");
  expect({.on_argument = "sdy.sharding = #sdy.sharding<@m, [{}]>"},
         "in:3:", "argument 0: the sharding is for the rank 1");
  expect({.on_result = R"(sdy.sharding = #sdy.sharding<@m, [{"x"}, {"x"}]>)"},
         "in:3:", "result 0: two uses of the axis 'x' overlap");
  expect({.functions = R"(sdy.mesh @n = <["a"=2, "a"=2]>)"}, "in:6:", "twice");

  const auto changed = [](std::string_view from, std::string_view to) {
    return absl::StrReplaceAll(kNested, {{from, to}});
  };
  expect({changed(R"(axes={"y"})", R"(axes={"x"})")},
         "in:5:", "'x' is manual already");
  expect({changed(R"([{"x"}, {?}])", R"([{"y", "x"}, {}])")},
         "in:4:", "the manual axes must come first");
  expect({changed(R"([{"x"}, {"y"}])", R"([{}, {"y"}])")},
         "in:4:", "its type says f32[8,8]");
  expect({changed(R"([{"x"}, {?}])", "[{}, {}]")}, "in:4:", "f32[4,8]");
}

// A classic sharding on a result would make XLA give up Shardy, and then fail
// on Shardy's custom calls.
TEST(ShardyFormsTest, AModuleWithShardysHintsStaysWithShardy) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(R"(
HloModule m, frontend_attributes={xla.sdy.meshes={m = #sdy.mesh<["x"=2]>}}
ENTRY main {
  p = f32[8] parameter(0)
  r = f32[8] custom-call(p), custom_call_target="xla.sdy.FuncResultSharding", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[<@m, [{\"x\"}]>]>"}
  ROOT t = (f32[8], f32[8]) tuple(r, p), sharding={{devices=[2]<=[2]}, {replicated}}
})"));
  const std::string text = Exported(*module);
  EXPECT_THAT(text, HasSubstr(R"({mhlo.sharding = "{devices=[2]<=[2]}"})"));
  EXPECT_THAT(text, Not(HasSubstr(R"(mhlo.sharding = "{replicated}")")));
}

}  // namespace
}  // namespace hlopipe
