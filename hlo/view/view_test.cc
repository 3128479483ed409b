#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "hlo/view/coloring.h"
#include "hlo/view/dot.h"
#include "hlo/view/facts.h"
#include "hlo/view/html.h"

namespace hlopipe {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::unique_ptr<Module> Tagged() {
  return ParseModule(R"(
    f { ROOT p = f32[] parameter(0), frontend_attributes={unit="v"} }
    ENTRY e {
      x = f32[] parameter(0)
      a = f32[] tanh(x), frontend_attributes={layer="0",unit="m"}
      b = f32[] call(x), to_apply=f, control-predecessors={a}
      ROOT c = f32[] add(a, b), frontend_attributes={unit="v"}
    })")
      .value();
}

// A module whose only attribute is k=`value`.
std::unique_ptr<Module> WithValue(std::string_view value) {
  auto module = ParseModule("ENTRY e { ROOT x = f32[] parameter(0) }").value();
  module->SetAnnotations(
      module->entry()->root(),
      {.attributes = AttributeSet::Get(module->context(), {{"k", value}})});
  return module;
}

TEST(ColoringTest, TakesTheCommonestKeyUnlessGivenOne) {
  EXPECT_EQ(ChooseColorKey(*Tagged(), ""), "unit");
  EXPECT_EQ(ChooseColorKey(*Tagged(), "layer"), "layer");
  EXPECT_EQ(ChooseColorKey(Module("empty"), ""), "");
}

TEST(ColoringTest, SuggestsTheNearestKey) {
  EXPECT_TRUE(CheckColorKey(*Tagged(), "layer").ok());
  EXPECT_THAT(CheckColorKey(*Tagged(), "layr").message(),
              AllOf(HasSubstr("'layr'"), HasSubstr("layer")));
}

TEST(DotTest, AValueHasOneColorInAllComputations) {
  const std::string dot = RenderDot(*Tagged(), "unit");
  const std::string v =
      absl::StrCat(" {\n      label=\"unit=v\"; color=\"", kPalette[0]);
  EXPECT_THAT(
      dot, AllOf(HasSubstr("cluster_0_0" + v), HasSubstr("cluster_1_0" + v),
                 HasSubstr(absl::StrCat("unit=m\"; color=\"", kPalette[1]))));
}

TEST(DotTest, DrawsOperandsControlEdgesAndCalls) {
  EXPECT_THAT(
      RenderDot(*Tagged()),
      AllOf(HasSubstr("n1 -> n2;"), HasSubstr("n3 -> n4 [headlabel=1];"),
            HasSubstr("n2 -> n3 [style=dotted];"),
            HasSubstr("n0 -> n3 [style=dashed];")));
}

TEST(DotTest, ValuesStayText) {
  struct Case {
    std::string value;
    std::string label;
  };
  const std::vector<Case> cases = {
      {R"("]; evil [label=")", R"(\"]; evil [label=\")"},
      {R"(\N\)", R"(\\N\\)"},
      {"&lt;</script>", "&amp;lt;</script>"},
      {"a\nb", "a b"},
      {std::string("\0\x1b\xff", 3), "\uFFFD\uFFFD\uFFFD"},
      {"\uFFFF\u00e9", "\uFFFD\u00e9"},
      {std::string(61, 'x') + "\u00e9y", std::string(61, 'x') + "\u00e9..."},
      {std::string(61, 'x') + "\"y", std::string(61, 'x') + "\\\"..."},
  };
  for (const auto& [value, label] : cases) {
    EXPECT_THAT(RenderDot(*WithValue(value)),
                AllOf(HasSubstr("\\nk=" + label + "\","),
                      HasSubstr("label=\"k=" + label + "\";")));
  }
}

TEST(HtmlTest, ValuesStayText) {
  const std::string page =
      RenderHtml(*WithValue("</script><!--\"evil\xff"), {.color_by = "<evil>"});
  EXPECT_THAT(page,
              HasSubstr(R"([["k","\u003c/script>\u003c!--\"evil\udcff"]])"));
  EXPECT_THAT(page, Not(HasSubstr("</script><!--")));
  EXPECT_THAT(page, Not(HasSubstr("<evil>")));
}

TEST(HtmlTest, WhatPassesChangedTakesLittleRoom) {
  PassChanges changes = {.pass = "cse"};
  size_t text_size = 0;
  for (uint32_t i = 0; i < 10'000; ++i) {
    const std::string start =
        absl::StrCat("dot.", i, " = bf16[2,8192,4096]{2,1,0} dot(x.", i);
    const std::string end =
        "), lhs_contracting_dims={2}, rhs_contracting_dims={0}";
    changes.lines.push_back({i, "main", absl::StrCat(start, ", w.1", end),
                             absl::StrCat(start, ", w.2", end)});
    text_size += 2 * changes.lines.back().before.size();
  }
  const size_t growth =
      RenderHtml(*Tagged(), {.passes = {&changes, 1}}).size() -
      RenderHtml(*Tagged()).size();
  EXPECT_GT(growth, 0);
  EXPECT_LT(growth, text_size / 10);
}

TEST(HtmlTest, HoldsItsScriptsAndTheirLicense) {
  EXPECT_THAT(RenderHtml(Module("empty")),
              AllOf(HasSubstr("Permission is hereby granted"),
                    Not(HasSubstr("@include")), Not(HasSubstr("\nimport ")),
                    Not(HasSubstr(" src="))));
}

}  // namespace
}  // namespace hlopipe
