#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/api/c/c_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe::c_testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Case {
  std::string_view name;
  std::string_view text;
  std::string_view opcodes;  // Of the entry afterwards; empty if unchanged.
};

constexpr Case kCases[] = {
    {"KeepsTheCopyThatAnUpdateOverwrites", R"(ENTRY e {
       x = f32[8] parameter(0)
       one = f32[1] parameter(1)
       i = s32[] parameter(2)
       saved = f32[8] copy(x)
       ROOT updated = f32[8] dynamic-update-slice(saved, one, i) })"},
    {"SeesTheUpdateInAFusion", R"(f {
       a = f32[8] parameter(0)
       one = f32[1] constant({1})
       i = s32[] parameter(1)
       ROOT updated = f32[8] dynamic-update-slice(a, one, i) }
     ENTRY e {
       x = f32[8] parameter(0)
       j = s32[] parameter(1)
       saved = f32[8] copy(x)
       ROOT y = f32[8] fusion(saved, j), kind=kLoop, calls=f })"},
    {"KeepsTheCopiesOfALoop", R"(more {
       s = (f32[], f32[]) parameter(0)
       a = f32[] get-tuple-element(s), index=0
       b = f32[] get-tuple-element(s), index=1
       ROOT less = pred[] compare(a, b), direction=LT }
     swap {
       s = (f32[], f32[]) parameter(0)
       a = f32[] get-tuple-element(s), index=0
       b = f32[] get-tuple-element(s), index=1
       c = f32[] copy(a)
       d = f32[] copy(b)
       ROOT t = (f32[], f32[]) tuple(d, c) }
     ENTRY e {
       x = f32[] parameter(0)
       y = f32[] negate(x)
       z = f32[] negate(x)
       t = (f32[], f32[]) tuple(y, z)
       ROOT w = (f32[], f32[]) while(t), condition=more, body=swap })"},
    {"KeepsAllIfAParameterIsDonated",
     R"(HloModule m, input_output_alias={ {}: (0, {}, may-alias) }
     ENTRY e {
       x = f32[2,2] parameter(0)
       saved = f32[2,2] copy(x)
       ROOT y = f32[2,2] reverse(saved), dimensions={0} })"},
    {"KeepsLayouts", R"(ENTRY e {
       x = f32[2,3]{0,1} parameter(0)
       t = f32[3,2]{1,0} transpose(x), dimensions={1,0}
       y = f32[2,3]{1,0} transpose(t), dimensions={1,0}
       ROOT z = f32[2,3]{1,0} sine(y) })"},
    {"SimplifiesWhatFollowsAnUpdate", R"(ENTRY e {
       x = f32[8] parameter(0)
       one = f32[1] parameter(1)
       i = s32[] parameter(2)
       saved = f32[8] copy(x)
       updated = f32[8] dynamic-update-slice(saved, one, i)
       a = f32[8] negate(updated)
       b = f32[8] negate(a)
       ROOT c = f32[8] sine(b) })",
     "parameter parameter parameter copy dynamic-update-slice sine"},
    {"CopiesAParameterThatBecomesTheResult", R"(ENTRY e {
       x = f32[8] parameter(0)
       a = f32[8] negate(x)
       ROOT b = f32[8] negate(a) })",
     "parameter copy"},
    {"SeparatesResults", R"(ENTRY e {
       x = f32[] parameter(0)
       a = f32[] sine(x)
       b = f32[] sine(x)
       one = f32[] constant(1)
       two = f32[] add(one, one)
       ROOT t = (f32[], f32[], f32[]) tuple(a, b, two) })",
     "parameter sine constant copy copy tuple"},
};

TEST(InPlaceTest, RewritesOnlyWhatIsSafe) {
  for (const Case& test : kCases) {
    SCOPED_TRACE(test.name);
    const OwnedModule module = Read(test.text);
    const std::string before = Print(module);
    const std::string audit =
        Optimize(module, MakeOptions({{"in-place", "true"}}));
    EXPECT_THAT(absl::StrCat(audit, Print(module)), Not(HasSubstr("in_place")));
    if (!test.opcodes.empty()) {
      EXPECT_EQ(Opcodes(module), test.opcodes);
      continue;
    }
    EXPECT_EQ(Print(module), before);
    Optimize(module);
    EXPECT_NE(Print(module), before) << "there was nothing to guard against";
  }
}

}  // namespace
}  // namespace hlopipe::c_testing
