#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/builtin.h"
#include "passes/check/history.h"
#include "passes/check/required_attributes.h"
#include "passes/core/pipeline.h"

namespace hlopipe {
namespace {

constexpr std::string_view kProgram = R"(
  f { p = s32[] parameter(0)
      ROOT inner = s32[] abs(p), frontend_attributes={unit="vector"} }
  ENTRY main {
    x = s32[] parameter(0)
    site = s32[] call(x), to_apply=f, frontend_attributes={stage="1"}, metadata={op_name="layer/call"}
    zero = s32[] constant(0)
    same = s32[] add(site, zero), frontend_attributes={stage="2"}
    ROOT last = s32[] negate(same)
  })";

TEST(History, TellsWhereThingsCameFromAndWhyTheyAreGone) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(kProgram));
  History history(*module);
  ASSERT_OK(BuiltInPasses().Parse("default")->Run(
      *module, {.instrumentation = {&history}}));
  EXPECT_EQ(history.Explain("%inner.1").value_or(""),
            R"(inner.1 (abs of layer/call) is in main
  call-inliner made inner.1 as a copy of inner in the scope of site
  stage="1": from site in the input, through call-inliner
  unit="vector": from inner in the input, through call-inliner
)");
  EXPECT_NE(history.Explain("same")->find(
                "replaced same by inner.1, which inherits nothing from it"),
            std::string::npos);
  EXPECT_NE(history.Explain("zero")->find(
                "erased zero, which nothing used once same was gone"),
            std::string::npos);
  EXPECT_NE(
      history.Explain("layer/call")->find("site (call of layer/call) is gone"),
      std::string::npos);
  EXPECT_ERROR(history.Explain("lats"), "did you mean 'last'?");
}

TEST(RequireAttributes, NamesTheWorkThatLacksThem) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(kProgram));
  EXPECT_EQ(RequireAttributes(*module, {"stage"}).message(),
            "2 instructions lack required attributes:\n  last (negate) lacks "
            "stage\n  inner (abs) lacks stage");
  EXPECT_OK(RequireAttributes(*module, {}));
}

}  // namespace
}  // namespace hlopipe
