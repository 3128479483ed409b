#include "hlo/io/json.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

using namespace std::string_view_literals;

// The keys, with a dot before those that are nested.
std::string Keys(std::string_view text) {
  const auto keys = KeysOfJsonObject(text);
  if (!keys) return "no object";
  std::string names;
  for (const JsonKey& key : *keys)
    absl::StrAppend(&names, key.is_top_level ? "" : ".", key.name, " ");
  return names;
}

TEST(JsonTest, AnyBytesGiveAValidStringOrKey) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"", R"("")"},
      {"a\"b\\c,\n\r\t", R"("a\"b\\c,\n\r\t")"},
      {"\0\x1f"sv, R"("\u0000\u001f")"},
      {"</script>", R"("\u003c/script>")"},
      {"\\<dcff", R"("\\\u003cdcff")"},
      {"é€😀", "\"é€😀\""},
      {"\xFFx", R"("\udcffx")"},
      {"\xE2\x82", R"("\udce2\udc82")"},                      // Cut short.
      {"\xC0\x80", R"("\udcc0\udc80")"},                      // Overlong.
      {"\xED\xA0\x80", R"("\udced\udca0\udc80")"},            // A surrogate.
      {"\xF4\x90\x80\x80", R"("\udcf4\udc90\udc80\udc80")"},  // Too large.
  };
  for (const auto& [text, json] : kCases) {
    EXPECT_EQ(Json::Object({{text, text}}).ToString(),
              absl::StrCat("{", json, ":", json, "}"));
  }
}

// nlohmann/json would abort if its idea of UTF-8 differed from utf8_range's.
TEST(JsonTest, LosesNoByteOfRandomText) {
  constexpr std::string_view kBytes =
      "a\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xF5";
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text(round % 40, 'a');
    for (int i = 0; i < round % 37; ++i)
      text += kBytes[random() % kBytes.size()];
    std::string json = Json(text).ToString();
    for (size_t at = 0; (at = json.find("\\udc", at)) != json.npos;)
      json.replace(at, 6, 1, std::stoi(json.substr(at + 4, 2), nullptr, 16));
    ASSERT_EQ(json, absl::StrCat("\"", text, "\""));
  }
}

TEST(JsonTest, PrintsMembersInOrderInEachLayout) {
  const Json json = Json::Object({{"z", Json::Array(std::vector{1, 2})},
                                  {"a", Json::Array(std::vector<int>{})}});
  EXPECT_EQ(json.ToString(), R"({"z":[1,2],"a":[]})");
  EXPECT_EQ(json.ToIndentedString(),
            "{\n  \"z\": [\n    1,\n    2\n  ],\n  \"a\": []\n}\n");
}

TEST(JsonTest, KeepsTheKindOfEachScalar) {
  EXPECT_EQ(
      Json::Object({{"a", true},
                    {"b", uint32_t{4'000'000'000}},
                    {"c", 0.25},
                    {"d", std::nan("")},
                    {"e", "text"},
                    {"f", Json::StringOrNullIfEmpty("")}})
          .ToString(),
      R"({"a":true,"b":4000000000,"c":0.25,"d":null,"e":"text","f":null})");
}

TEST(JsonTest, FindsKeysAndNothingThatLooksLikeOne) {
  EXPECT_EQ(Keys(" {} "), "");
  EXPECT_EQ(Keys(R"({"\u0061": [{"b": "\"c\":"}], "d": 1.5})"), "a .b d ");
}

TEST(JsonTest, FindsNoKeysInWhatIsNoObject) {
  for (const std::string_view text :
       {""sv, "[{}]"sv, "{"sv, "{a=1}"sv, "{} {}"sv, "{}\0x"sv,
        R"({"a": 1,})"sv, R"({"a": 1e999})"sv, R"({"\udcff": 1})"sv,
        "{\"\xFF\": 1}"sv, "\xEF\xBB\xBF{}"sv})
    EXPECT_EQ(Keys(text), "no object") << text;
}

TEST(JsonTest, ReadsAnyDepth) {
  const std::string open = "{\"a\":" + std::string(1'000'000, '[');
  EXPECT_EQ(Keys(open), "no object");
  EXPECT_EQ(Keys(open + std::string(1'000'000, ']') + "}"), "a ");
}

}  // namespace
}  // namespace hlopipe
