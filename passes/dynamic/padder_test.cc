// tests/random tries the rules in combination, and with junk in the padding.
// Here are the values that the operations are to have, the form of the result,
// and what that generator does not make.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "passes/dynamic/padded_values.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;

constexpr std::string_view kCallees = R"(
  add { a = s32[] parameter(0) b = s32[] parameter(1) c = s32[] add(a, b) }
  last { a = s32[] parameter(0) b = s32[] parameter(1) }
  less {
    a = s32[] parameter(0) b = s32[] parameter(1)
    c = pred[] compare(a, b), direction=LT
  })";

std::string WithCallees(std::string_view entry, std::string_view header = "") {
  return absl::StrCat("HloModule m", header, kCallees, "\nENTRY main {\n",
                      entry, "\n}");
}

absl::Status StatusOf(std::string_view passes, Module& module) {
  return BuiltInPasses().Parse(passes)->Run(module).status();
}

// `x` is {5, 1, 3} and `one` is {7}, and both have junk behind them.
TEST(DynamicPadder, OperationsHaveTheValuesOfTheRealElements) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"s32[<=5] add(x, all)", "{10, 2, 6}"},
      {"s32[<=5] add(x, one)", "{12, 8, 10}"},
      {"s32[5] negate(x)", "{-5, -1, -3, 0, 0}"},
      {"s32[<=5] set-dimension-size(x, four), dimensions={0}", "{5, 1, 3, 0}"},
      {"s32[] reduce(x, four), dimensions={0}, to_apply=add", "13"},
      {"s32[] reduce(x, four), dimensions={0}, to_apply=last", "3"},
      {"s32[] dot(x, all), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
       "35"},
      {"s32[<=5] reduce-window(x, zero), window={size=2 pad=0_1}, to_apply=add",
       "{6, 4, 3}"},
      {"s32[<=5] sort(x), dimensions={0}, to_apply=less", "{1, 3, 5}"},
      {"(s32[4], s32[4]) topk(x), k=4", "({5, 3, 1, 0}, {0, 2, 1, 0})"},
      {"s32[<=5] reverse(x), dimensions={0}", "{3, 1, 5}"},
      {"s32[<=10] concatenate(one, x), dimensions={0}", "{7, 5, 1, 3}"},
      {"s32[<=11] pad(x, four), padding=1_1_1", "{4, 5, 4, 1, 4, 3, 4}"},
      {"s32[<=2] slice(x), slice={[1:5:2]}", "{1}"},
      {"s32[2] dynamic-slice(x, four), dynamic_slice_sizes={2}", "{1, 3}"},
      {"s32[<=5] dynamic-update-slice(x, pair, four)", "{5, 0, 4}"},
      {"s32[5] dynamic-update-slice(all, one, four)", "{5, 1, 3, 9, 7}"},
      {"s32[<=5] dynamic-update-slice(all, one, zero)", "{7}"},
      {"s32[2] gather(x, pair), offset_dims={}, collapsed_slice_dims={0}, "
       "start_index_map={0}, index_vector_dim=1, slice_sizes={1}",
       "{5, 3}"},
      {"s32[5] scatter(all, x, x), update_window_dims={}, "
       "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
       "index_vector_dim=1, to_apply=add",
       "{5, 2, 3, 12, 2}"},
      {"s32[<=10] reshape(rows)", "{5, 1, 3, 5, 1, 3}"},
      {"s32[<=5,2] dynamic-reshape(rows, three, two)",
       "{ { 5, 1 }, { 3, 5 }, { 1, 3 } }"},
      {R"((s32[5], s32[]) custom-call(x), custom_call_target="PadToStatic")",
       "({5, 1, 3, 0, 0}, 3)"},
      {R"(s32[<=5] custom-call(all, two), custom_call_target="SliceToDynamic")",
       "{5, 1}"},
  };
  const auto squeezed = [](std::string text) {
    for (size_t at = text.find("s32["); at != std::string::npos;
         at = text.find("s32["))
      text.erase(at, text.find(']', at) + 1 - at);
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  for (const auto& [operation, value] : kCases) {
    SCOPED_TRACE(operation);
    const PassRun run =
        RunPasses("dynamic-padder", WithCallees(absl::StrCat(R"(
        zero = s32[] constant(0)  unit = s32[] constant(1)
        two = s32[] constant(2)  three = s32[] constant(3)
        four = s32[] constant(4)  pair = s32[2] constant({0, 4})
        all = s32[5] constant({5, 1, 3, 9, 2})
        sevens = s32[5] constant({7, 8, 8, 8, 8})
        x = s32[<=5] set-dimension-size(all, three), dimensions={0}
        one = s32[<=5] set-dimension-size(sevens, unit), dimensions={0}
        rows = s32[2,<=5] broadcast(x), dimensions={1}
        ROOT result = )",
                                                             operation)));
    ASSERT_OK_AND_ASSIGN(const Literal result, EvaluateModule(*run.module, {}));
    EXPECT_EQ(squeezed(PrintLiteral(result)), squeezed(std::string(value)));
  }
}

TEST(DynamicPadder, LeavesAStaticModuleAlone) {
  EXPECT_FALSE(RunPasses("dynamic-padder{static_entry}", R"(
    x = f32[4] parameter(0)
    n = s32[] get-dimension-size(x), dimensions={0})")
                   .changed);
}

TEST(DynamicPadder, AMaskHasTheHintsOfTheInstructionThatNeedsIt) {
  const PassRun run = RunPasses("dynamic-padder", WithCallees(R"(
    x = s32[4] parameter(0)
    n = s32[] parameter(1)
    d = s32[<=4] set-dimension-size(x, n), dimensions={0}, frontend_attributes={k="size"}
    y = s32[<=4] negate(d), frontend_attributes={k="negate"}
    ROOT s = s32[] reduce(y, n), dimensions={0}, to_apply=add,
        frontend_attributes={k="sum"}, metadata={op_name="total"})"));
  EXPECT_EQ(run.AttributesOf(kSelect), R"({k="sum"})");
  EXPECT_EQ(run.AttributesOf(kIota), R"({k="sum"})");
  EXPECT_EQ(run.AttributesOf(kNegate), R"({k="negate"})");
  EXPECT_EQ(
      run.module->entry()->root()->operand(0)->metadata().fields().op_name,
      "total");
  EXPECT_EQ(run.events(), "eliminated k=size");
}

TEST(DynamicPadder, KeepsPinsShardingsAndOrder) {
  const PassRun run = RunPasses("dynamic-padder", WithCallees(R"(
    x = s32[4] parameter(0)
    n = s32[] parameter(1)
    a = s32[4] negate(x)
    d = s32[<=4] set-dimension-size(x, n), dimensions={0},
        sharding={maximal device=0}, control-predecessors={a}
    r = s32[<=4] reverse(d), dimensions={0}, frontend_attributes={probe="1"}
    ROOT t = (s32[4], s32[<=4]) tuple(a, r), sharding={{replicated}, {replicated}})"),
                                {.policies = "probe=pin"});
  EXPECT_EQ(run.AttributesOf(kReverse), R"({probe="1"})");
  EXPECT_THAT(run.text(), HasSubstr("sharding={maximal device=0}, control-"));
}

TEST(DynamicPadder, AStaticEntryHasTheSizesAfterTheArrays) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    HloModule m, input_output_alias={ {0}: (1, {}) }, buffer_donor={ (0, {}) }
    ENTRY main {
      x = s32[<=3,<=2] parameter(0)
      w = s32[] parameter(1)
      y = s32[<=2,<=3] transpose(x), dimensions={1,0}
      ROOT t = (s32[], s32[<=2,<=3]) tuple(w, y)
    })"));
  const Shape in = module->entry()->parameter(0)->shape();
  const Shape out = module->entry()->root()->shape();
  ASSERT_OK(StatusOf("dynamic-padder{static_entry}", *module));
  EXPECT_EQ(module->entry()->parameter(0)->shape().ToString(),
            "(s32[3,2], s32[], s32[])");
  EXPECT_EQ(module->entry()->root()->shape().ToString(),
            "(s32[], s32[2,3], s32[], s32[])");
  EXPECT_EQ(module->entry()->root()->shape(), PaddedShape(out));
  EXPECT_EQ(module->config().aliases.size(), 1);
  EXPECT_EQ(module->config().donors[0].parameter_index, ShapeIndex{0});

  const Literal w = Literal::Scalar<int32_t>(9);
  ASSERT_OK_AND_ASSIGN(const Literal x,
                       PadValue(Literal::Array<int32_t>({2, 1}, {4, 5}), in));
  ASSERT_OK_AND_ASSIGN(const Literal padded, EvaluateModule(*module, {x, w}));
  ASSERT_OK_AND_ASSIGN(const Literal result, CutValue(padded, out));
  EXPECT_EQ(result,
            Literal::Tuple({w, Literal::Array<int32_t>({1, 2}, {4, 5})}));
  EXPECT_ERROR(PadValue(Literal::Array<int32_t>({1, 3}, {1, 2, 3}), in),
               "s32[1,3] does not fit s32[<=3,<=2]");
  EXPECT_ERROR(CutValue(w, out), "has 4 elements, not 0");
}

TEST(DynamicPadder, CarriesSizesThroughNestedTuplesAndBarriers) {
  const PassRun run = RunPasses("dynamic-padder", WithCallees(R"(
    p = ((s32[<=4], token[]), (), s32[2,<=3]) parameter(0)
    b = ((s32[<=4], token[]), (), s32[2,<=3]) opt-barrier(p)
    inner = (s32[<=4], token[]) get-tuple-element(b), index=0
    x = s32[<=4] get-tuple-element(inner), index=0
    start = (s32[<=4], s32[<=4], u32[]) copy-start(x)
    y = s32[<=4] copy-done(start)
    z = s32[<=4] custom-call(y), custom_call_target="Sharding", sharding={replicated}
    r = s32[<=4] reverse(z), dimensions={0}
    ROOT t = (s32[<=4], ((s32[<=4], token[]), (), s32[2,<=3])) tuple(r, b))"));
  EXPECT_TRUE(run.changed);
}

TEST(DynamicPadder, CollectivesExchangeTheRealElements) {
  constexpr std::string_view kCollectives[] = {
      "s32[<=4,2] all-reduce(x), replica_groups={}, to_apply=add",
      "s32[<=8,2] all-gather(x), replica_groups={}, dimensions={0}",
      "s32[<=4,4] all-gather(x), replica_groups={}, dimensions={1}",
      R"(s32[<=2,2] reduce-scatter(x), replica_groups={}, dimensions={0},
          to_apply=add)",
      R"(s32[<=4,1] reduce-scatter(x), replica_groups={}, dimensions={1},
          to_apply=add)",
      "s32[<=4,2] all-to-all(x), replica_groups={{0,1}}, dimensions={0}",
      "s32[<=4,2] collective-permute(x), source_target_pairs={{0,1}}",
      "s32[<=4,2] collective-broadcast(x), replica_groups={{1,0}}",
      "s32[<=4,2] collective-broadcast(x), replica_groups={{1}}",
      "s32[<=4,2] collective-permute-done(permuted)",
      "s32[<=4,4] all-gather-done(gathered)"};
  for (const std::string_view collective : kCollectives) {
    SCOPED_TRACE(collective);
    std::string_view start;
    if (collective.ends_with("(permuted)"))
      start =
          "permuted = (s32[<=4,2], s32[<=4,2]) collective-permute-start(x), "
          "source_target_pairs={{0,1}}";
    if (collective.ends_with("(gathered)"))
      start =
          "gathered = (s32[<=4,2], s32[<=4,4]) all-gather-start(x), "
          "replica_groups={}, dimensions={1}";
    const PassRun run = RunPasses(
        "dynamic-padder",
        WithCallees(absl::StrCat(R"(
        all = s32[4,2] parameter(0)
        two = s32[] constant(2)
        x = s32[<=4,2] set-dimension-size(all, two), dimensions={0}
        )",
                                 start, " ROOT result = ", collective),
                    ", replica_count=2"));
    EXPECT_TRUE(run.changed);
  }
}

TEST(DynamicPadder, NamesWhatItCannotMakeStatic) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"s32[?] reshape(x)", "a size has no bound"},
      {R"(s32[<=4,<=6] custom-call(x), custom_call_target="mine")",
       R"(nothing tells what "mine" does with dynamic sizes)"},
      {"s32[<=6,<=4] reshape(x)", "a dynamic-reshape would"},
      {"s32[<=4] gather(x, x), offset_dims={}, collapsed_slice_dims={0,1}, "
       "start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,1}",
       "dimension 1 of operand 1, s32[<=4,<=6], must be static"},
      {"token[] outfeed(x, t)", "outfeed must have static shapes"}};
  for (const auto& [operation, message] : kCases) {
    ASSERT_OK_AND_ASSIGN(
        const std::unique_ptr<Module> module,
        ParseModule(absl::StrCat("main { x = s32[<=4,<=6] parameter(0) t = "
                                 "token[] after-all() bad = ",
                                 operation, " }")));
    const std::string before = PrintModule(*module);
    const absl::Status status = StatusOf("dynamic-padder", *module);
    EXPECT_TRUE(absl::IsUnimplemented(status));
    EXPECT_ERROR(status, "cannot make bad = ");
    EXPECT_ERROR(status, message);
    EXPECT_EQ(PrintModule(*module), before);
  }
}

}  // namespace
}  // namespace hlopipe
