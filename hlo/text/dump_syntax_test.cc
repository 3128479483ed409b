// What XLA's dumps of 2026 have, and how it is printed for older XLA.

#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/text/text_testing.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using text_testing::Reprint;
using text_testing::ReprintLine;
using text_testing::TestData;

constexpr PrintOptions kBare = {.layouts = false,
                                .style = PrintOptions::Style::kShort};

TEST(DumpSyntax, VerifiesAndPrintsBack) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(TestData("dump_syntax.hlo")));
  EXPECT_OK(VerifyModule(*module));
  const std::string text = PrintModule(*module, kBare);
  EXPECT_EQ(Reprint(text, kBare), text);
  EXPECT_THAT(
      text,
      HasSubstr(
          R"({"same" {0}} : {"n"}}, debug_attributes={{"n"}:({log_mode=default,callback_id=5},{op_id=1}), )"
          R"({"t" {1}}:({log_mode=fusion_debugger,partitioned=true})})"));
  EXPECT_THAT(text, HasSubstr("is_stable=false, sharding={{devices=[2]<=[2]}, "
                              "{devices=[2]<=[2]}}\n"));
}

TEST(DumpSyntax, DefaultsAreNotPrinted) {
  EXPECT_EQ(ReprintLine("x = f32[] topk(p), k=2, largest=true, is_stable=true"),
            "x = f32[] topk(p), k=2, largest=true");
  EXPECT_EQ(
      ReprintLine("x = f32[] collective-broadcast(p), has_dynamic_root=false"),
      "x = f32[] collective-broadcast(p), replica_groups={}");
  EXPECT_EQ(ReprintLine("x = f32[] copy(p), "
                        "sharding={mesh['a'=2], [], unreduced=sum{'0'}}"),
            "x = f32[] copy(p), sharding={mesh['a'=2], unreduced}");
  EXPECT_EQ(
      ReprintLine("x = f32[] copy(p), "
                  "sharding={mesh['a'=2,'b'=2], unreduced{'b'}}"),
      "x = f32[] copy(p), sharding={mesh['a'=2,'b'=2], [], unreduced={'b'}}");
  EXPECT_THAT(Reprint("HloModule old:\ne { x = f32[] parameter(0) }"),
              StartsWith("HloModule old\n"));
}

TEST(DumpSyntax, ACompactElementIsOneInstructionOfItsComputation) {
  EXPECT_EQ(
      Reprint(R"(HloModule m
f { p = (f32[], s32[]) parameter(0)
    n = s32[] negate(%p#1) }
e { p = (f32[], (s32[], f32[])) parameter(0)
    a = f32[] add(%p#1#1, f32[] p#0)
    b = f32[] add(%p#0, %p#1#1) })",
              {.style = PrintOptions::Style::kShort, .canonical_names = true}),
      R"(HloModule m

computation.0 {
  parameter.0 = (f32[], s32[]) parameter(0)
  get-tuple-element.0 = s32[] get-tuple-element(parameter.0), index=1
  ROOT negate.0 = s32[] negate(get-tuple-element.0)
}

ENTRY main {
  parameter.0 = (f32[], (s32[], f32[])) parameter(0)
  get-tuple-element.0 = (s32[], f32[]) get-tuple-element(parameter.0), index=1
  get-tuple-element.1 = f32[] get-tuple-element(get-tuple-element.0), index=1
  get-tuple-element.2 = f32[] get-tuple-element(parameter.0), index=0
  add.0 = f32[] add(get-tuple-element.1, get-tuple-element.2)
  ROOT add.1 = f32[] add(get-tuple-element.2, get-tuple-element.1)
}
)");
}

TEST(DumpSyntax, AWrappedInstructionGetsWhatIsBoundLate) {
  const std::string text = Reprint(TestData("dump_syntax.hlo"), kBare);
  EXPECT_THAT(text, HasSubstr("ROOT add = f32[4] add(async_param.0, "
                              "async_param.1), "
                              "frontend_attributes={stream=\"1\"}\n"));
  EXPECT_THAT(text, HasSubstr("ROOT call = (f32[4], f32[]) "
                              "call(async_param.0, async_param.1), "
                              "to_apply=pair\n"));
}

TEST(DumpSyntax, IsAsLenientAsXla) {
  EXPECT_EQ(ReprintLine("x = f32[] copy(p), sharding={mesh['a'=2] [{'a'}]}"),
            "x = f32[] copy(p), sharding={mesh['a'=2], [{'a'}]}");
  EXPECT_EQ(ReprintLine("x = f32[] copy(f32[<=4] p)"), "x = f32[] copy(p)");
}

TEST(DumpSyntax, AStartKeepsWhatDescribesItsOwnTuple) {
  const std::string text = Reprint(R"(HloModule m
f { a = f32[] parameter(0) }
e { x = f32[] parameter(0)
    s = ((f32[]), f32[]) call-start(x), to_apply=f, origin={(({"x"}), {"s"})},
        output_to_operand_aliasing={{1}: (0, {})} })",
                                   kBare);
  EXPECT_THAT(text, HasSubstr("call(async_param.0), to_apply=f\n"));
  EXPECT_THAT(text, HasSubstr("calls=async_wrapped, "
                              "output_to_operand_aliasing={{1}: (0, {})}, "
                              "origin="));
}

TEST(DumpSyntax, RefusesWhatDoesNotAddUp) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"x = f32[] copy(p#0)",
       "4:18: error: f32[4] has no element with index 0"},
      {"t = tuple(p)\nx = f32[] copy(t#1)", "has no element with index 1"},
      {"t = tuple(p)\nx = f32[] copy(t#-1)", "expected at least 0"},
      {"t = tuple(p)\nx = f32[] copy(f32[3] t#0)",
       "5:16: error: 't#0' is f32[4], not f32[3]"},
      {"s = ((f32[4]), ()) add-start(p)\nd = f32[4] add-done(s)",
       "4:20: error: add-start takes 2 operands, found 1"},
      {"x = f32[] copy(p), sharding={mesh['a'=2], unreduced=mean}",
       "expected one of sum, max, min"},
  };
  for (const auto& [lines, error] : cases)
    EXPECT_THAT(ReprintLine(lines), HasSubstr(error));
}

TEST(DumpSyntax, ALongEmptyArrayHasAValueAndAShortText) {
  constexpr std::string_view kTuple = "( s32[900000000000,0] {...}, s32[] 1 )";
  ASSERT_OK_AND_ASSIGN(const Literal tuple, ParseLiteral(kTuple));
  EXPECT_EQ(PrintLiteral(tuple), kTuple);
  ASSERT_OK_AND_ASSIGN(auto module,
                       ParseModule("x = s32[3,900000000,0,2] constant({...})"));
  ASSERT_NE(module->entry()->root()->literal(), nullptr);
  EXPECT_THAT(PrintModule(*module), HasSubstr("constant({...})"));
}

}  // namespace
}  // namespace hlopipe
