#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/module.h"
#include "hlo/select/extract.h"
#include "hlo/select/filter.h"
#include "hlo/select/selector.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr PrintOptions kBrief = {.layouts = false,
                                 .style = PrintOptions::Style::kShort};

constexpr std::string_view kModule = R"(
HloModule m, input_output_alias={ {}: (1, {}, may-alias) }, entry_computation_layout={(f32[4], f32[])->f32[]}

sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT s = f32[] add(a, b), frontend_attributes={layer="0"}
}

callee {
  second = f32[] parameter(1)
  first = f32[] parameter(0)
  ROOT t = f32[] subtract(first, second), frontend_attributes={layer="1"}
}

ENTRY main {
  x = f32[4] parameter(0)
  y = f32[] parameter(1)
  one = f32[] constant(1)
  ones = f32[4] broadcast(one), dimensions={}
  more = f32[4] add(x, ones), frontend_attributes={layer="0"}
  t = f32[] reduce(more, y), dimensions={0}, to_apply=sum, frontend_attributes={layer="0,1"}
  ROOT c = f32[] call(t, y), to_apply=callee
})";

// The result is read back, which checks its names too.
std::string Extracted(const Selector& selector,
                      std::string_view text = kModule) {
  const std::unique_ptr<Module> module = ParseModule(text).value();
  const auto is_pinned = [](std::string_view key) { return key == "pinned"; };
  if (const absl::Status status = Extract(selector, *module, is_pinned);
      !status.ok())
    return std::string(status.message());
  const std::string printed = PrintModule(*module, kBrief);
  EXPECT_OK(ParseModule(printed).status());
  return printed;
}

TEST(ExtractTest, CopiesConstantsAndKeepsCallees) {
  EXPECT_THAT(Extracted(Selector::ByAttribute("layer=0")),
              AllOf(HasSubstr(R"(
  x = f32[4] parameter(0)
  one = f32[] constant(1)
  ones = f32[4] broadcast(one), dimensions={}
  more = f32[4] add(x, ones), frontend_attributes={layer="0"}
  y = f32[] parameter(1)
  ROOT t = f32[] reduce(more, y), dimensions={0}, to_apply=sum,)"),
                    Not(HasSubstr("callee")), Not(HasSubstr("alias"))));
}

TEST(ExtractTest, KeepsTheScopesThatAllCallersAgreeOn) {
  EXPECT_THAT(Extracted(Selector::ByName("s"), R"(
    inner { p = f32[] parameter(0)
      ROOT s = f32[] sine(p), frontend_attributes={own="1"} }
    outer { q = f32[] parameter(0)
      a = f32[] call(q), to_apply=inner, frontend_attributes={both="1",first="1"}
      ROOT b = f32[] call(a), to_apply=inner, frontend_attributes={both="1"} }
    ENTRY main { x = f32[] parameter(0)
      ROOT c = f32[] call(x), to_apply=outer, frontend_attributes={far="1",own="2",pinned="1"} })"),
              HasSubstr(R"(
  p = f32[] parameter(0)
  ROOT s = f32[] sine(p), frontend_attributes={both="1",far="1",own="1"}
)"));
}

TEST(ExtractTest, JoinsMatchesOfSeveralComputations) {
  EXPECT_THAT(Extracted(Selector::ByAttribute("layer=1")),
              AllOf(HasSubstr("subtract(first, second)"),
                    HasSubstr("(f32[], f32[]) tuple(t, t.")));
}

TEST(ExtractTest, AComputationKeepsItsSignature) {
  EXPECT_THAT(Extracted(Selector::ByName("%callee")),
              AllOf(HasSubstr("first = f32[] parameter(0)"),
                    HasSubstr("ROOT t = f32[] subtract(first, second)"),
                    Not(HasSubstr("main"))));
}

TEST(ExtractTest, SaysWhyNothingMatches) {
  EXPECT_EQ(
      Extracted(Selector::ByName("mroe")),
      "no instruction or computation is named 'mroe'; did you mean 'more'?");
  EXPECT_THAT(Extracted(Selector::ByAttribute("layer=none")),
              HasSubstr("no instruction has layer=none"));
}

TEST(ExtractTest, RefusesHalfOfAPair) {
  EXPECT_THAT(Extracted(Selector::ByName("done"), R"(
    work {
      p = f32[] parameter(0)
      ROOT n = f32[] negate(p)
    }
    ENTRY main {
      x = f32[] parameter(0)
      start = ((f32[]), f32[], s32[]) async-start(x), calls=work
      ROOT done = f32[] async-done(start)
    })"),
              HasSubstr("cannot stand alone"));
}

TEST(FilterTest, ListsMatchesUnderTheirComputations) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseModule(kModule));
  ASSERT_OK_AND_ASSIGN(
      const std::string text,
      PrintMatches(*module, Selector::ByAttribute("layer=1"), kBrief));
  EXPECT_EQ(text, R"(callee {
  ROOT t = f32[] subtract(first, second), frontend_attributes={layer="1"}
}
main {
  t = f32[] reduce(more, y), dimensions={0}, to_apply=sum, frontend_attributes={layer="0,1"}
}
)");
}

}  // namespace

}  // namespace hlopipe
