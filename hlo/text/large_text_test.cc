// Long computations: their names are filed by number, and their text goes to a
// sink in pieces.

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/shape.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;

// As it is printed. Each instruction reads two earlier ones, and a few long
// constants stand between them.
std::string Chain(int size, absl::FunctionRef<std::string(int)> name,
                  std::string_view last = "") {
  std::string text = absl::StrCat("HloModule m\n\nENTRY %e (", name(0),
                                  ": s32[]) -> s32[] {\n", "  %", name(0),
                                  " = s32[] parameter(0)\n");
  for (int i = 1; i < size; ++i) {
    if (i % 1000 < 2) {
      absl::StrAppend(&text, "  %table", i, " = s32[2000]{0} constant({",
                      absl::StrJoin(Sequence(2000, i), ", "), "})\n");
    }
    absl::StrAppend(&text, i + 1 == size ? "  ROOT %" : "  %", name(i),
                    " = s32[] add(%", name(i - 1), ", %", name(i / 2),
                    "), frontend_attributes={layer=\"", i % 300, "\"}\n");
  }
  return absl::StrCat(text, last, "}\n");
}

std::string OwnNumber(int i) { return absl::StrCat(i % 2 ? "a." : "b.", i); }
std::string SharedLater(int i) {
  return i < 500 ? OwnNumber(i) : absl::StrCat("c.", i - 500);
}

TEST(LargeText, ASinkGetsTheSameTextAsAString) {
  for (const auto name : {OwnNumber, SharedLater}) {
    const std::string text = Chain(20'001, name);
    ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(text));
    std::string pieces;
    ASSERT_OK(PrintModule(*module, {}, [&](std::string_view piece) {
      pieces += piece;
      return absl::OkStatus();
    }));
    EXPECT_TRUE(pieces == text);
    EXPECT_TRUE(PrintModule(*module) == text);
  }
}

TEST(LargeText, ASinkThatFailsHearsNoMore) {
  ASSERT_OK_AND_ASSIGN(const auto module,
                       ParseModule(Chain(20'000, OwnNumber)));
  int calls = 0;
  const absl::Status status = PrintModule(*module, {}, [&](std::string_view) {
    return ++calls < 3 ? absl::OkStatus() : InvalidArgument("full");
  });
  EXPECT_EQ(status.message(), "full");
  EXPECT_EQ(calls, 3);
}

TEST(LargeText, ANumberAloneIsNoName) {
  for (const auto name : {OwnNumber, SharedLater}) {
    const auto error = [&](std::string_view last) {
      return std::string(
          ParseModule(Chain(900, name, last)).status().message());
    };
    EXPECT_THAT(error("x = s32[] abs(%a.8)"),
                HasSubstr("'a.8' is not defined"));
    EXPECT_THAT(error("x = s32[] abs(%b.08)"), HasSubstr("is not defined"));
    EXPECT_THAT(error("b.8 = s32[] abs(%a.7)"), HasSubstr("defined twice"));
    EXPECT_THAT(error("} f { x = s32[] abs(%a.7)"),
                HasSubstr("is not defined"));
    EXPECT_EQ(error("a.8 = s32[] abs(%b.8)  x = s32[] add(%a.8, %a.7)"), "");
  }
}

}  // namespace
}  // namespace hlopipe
