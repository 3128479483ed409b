#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/text/text_testing.h"

namespace hlopipe {
namespace {

std::string ReprintLiteral(std::string_view text) {
  const absl::StatusOr<Literal> literal = ParseLiteral(text);
  return literal.ok() ? PrintLiteral(*literal)
                      : std::string(literal.status().message());
}

void ExpectSurvives(const Literal& literal) {
  ASSERT_OK_AND_ASSIGN(Literal again, ParseLiteral(PrintLiteral(literal)));
  EXPECT_TRUE(again == literal) << Name(literal.type());
}

TEST(LiteralText, PrintsBack) {
  for (const char* text :
       {"pred[] true", "pred[2] {1, 0}", "s4[2] {-8, 7}", "s1[2] {-1, 0}",
        "u2[] 3", "s64[2] {-9223372036854775808, 9223372036854775807}",
        "u64[] 18446744073709551615",
        "f32[7] {0.1, -0.0, 1e-45, 3.4028235e+38, inf, -nan, nan(0x1)}",
        "f64[3] {0.1, 1.2345678901234568e+20, 5e-324}",
        "bf16[3] {0.1, 100, 3.14}", "f16[] 65504", "f8e4m3fn[2] {448, -nan}",
        "c128[1] {(1, -inf)}", "f32[0,2] {}", "f32[2,0] { {}, {} }",
        "s32[2,2] { { 1, 1 }, { 1, 1 } }", "( f32[] 1, ( token[] token ) )"}) {
    EXPECT_EQ(ReprintLiteral(text), text);
  }
}

TEST(LiteralText, ReadsAsXlaDoes) {
  EXPECT_EQ(ReprintLiteral("f32[2]{0} {-0, 1e-999,}"), "f32[2] {0, 0}");
  EXPECT_EQ(ReprintLiteral("u64[] -1"), "u64[] 18446744073709551615");
  EXPECT_EQ(ReprintLiteral("pred[2] {true, 2}"), "pred[2] {1, 1}");
  EXPECT_EQ(ReprintLiteral("f16[] 65510"), "f16[] 65504");
}

TEST(LiteralText, RefusesWhatDoesNotFit) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"s8[] 128", "1:6: error: 128 is out of the range of s8"},
      {"s4[] -9", "-9 is out of the range of s4"},
      {"u32[] -1", "-1 is out of the range of u32"},
      {"s32[] 1.5", "expected an integer"},
      {"f16[] 65520", "65520 is out of the range of f16"},
      {"f64[] 1e999", "too large for any type"},
      {"f4e2m1fn[] nan", "f4e2m1fn has no NaN"},
      {"bf16[] nan(0x80)", "not the payload of a NaN of bf16"},
      {"s32[3] {1, 2}",
       "1:13: error: dimension 0 of s32[3] has 3 elements, found 2"},
      {"s32[1] {1, 2}",
       "1:12: error: dimension 0 of s32[1] has 1 elements, found more"},
      {"s32[?] {1}", "there are no literals of shape s32[?]"},
      {"s32[2] {...}", "only a whole constant can be elided"},
  };
  for (const auto& [text, error] : cases)
    EXPECT_ERROR(ParseLiteral(text), error);
}

TEST(LiteralText, AnElidedConstantHasNoValue) {
  ASSERT_OK_AND_ASSIGN(auto module,
                       ParseModule("x = f32[1000000000000] constant({...})"));
  EXPECT_EQ(module->entry()->root()->literal(), nullptr);
}

TEST(LiteralText, EveryNarrowFloatSurvives) {
  for (int i = 0; i < kNumElementTypes; ++i) {
    const auto type = static_cast<ElementType>(i);
    if (!IsFloat(type) || BitWidth(type) > 16) continue;
    const int64_t count = int64_t{1} << BitWidth(type);
    std::string bytes;
    for (int64_t bits = 0; bits < count; ++bits)
      bytes.append(reinterpret_cast<const char*>(&bits), ByteWidth(type));
    ExpectSurvives(Literal::FromBytes(type, {count}, bytes));
  }
}

TEST(LiteralText, WideFloatsSurvive) {
  std::mt19937_64 random(1);
  // The shortest digits of these two f32 round wrongly by way of a double.
  std::vector<uint64_t> words = {0x95ae43fd'15ae43fd};
  while (words.size() < 20000) words.push_back(random());
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()),
                               8 * words.size());
  ExpectSurvives(
      Literal::FromBytes(ElementType::kF32, {2 * std::ssize(words)}, bytes));
  ExpectSurvives(
      Literal::FromBytes(ElementType::kF64, {std::ssize(words)}, bytes));
}

}  // namespace
}  // namespace hlopipe
