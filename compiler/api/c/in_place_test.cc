#include <string_view>

#include "compiler/api/c/c_testing.h"
#include "gtest/gtest.h"

namespace hlopipe::c_testing {
namespace {

// The cases are in passes/alias.
TEST(InPlaceTest, AnUpdateGetsACopyOfAParameter) {
  constexpr std::string_view kText = R"(ENTRY e {
    x = f32[8] parameter(0)
    one = f32[1] parameter(1)
    i = s32[] parameter(2)
    a = f32[8] negate(x)
    b = f32[8] negate(a)
    ROOT updated = f32[8] dynamic-update-slice(b, one, i) })";
  const OwnedModule buffered = Read(kText), values = Read(kText);
  Optimize(buffered, MakeOptions({{"in-place", "true"}}));
  EXPECT_EQ(Opcodes(buffered),
            "parameter parameter parameter copy dynamic-update-slice");
  Optimize(values);
  EXPECT_EQ(Opcodes(values),
            "parameter parameter parameter dynamic-update-slice");
}

}  // namespace
}  // namespace hlopipe::c_testing
