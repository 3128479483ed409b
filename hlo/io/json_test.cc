#include "hlo/io/json.h"

#include <string_view>
#include <utility>

#include "gtest/gtest.h"

namespace hlopipe {
namespace {

using namespace std::string_view_literals;

TEST(JsonTest, AnyBytesGiveAValidString) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"", R"("")"},
      {"a\"b\\c\n\r\t", R"("a\"b\\c\n\r\t")"},
      {"\0\x1f"sv, R"("\u0000\u001f")"},
      {"</script>", R"("\u003c/script>")"},
      {"é€😀", "\"é€😀\""},
      {"\xFFx", R"("\udcffx")"},
      {"\xE2\x82", R"("\udce2\udc82")"},                      // Cut short.
      {"\xC0\x80", R"("\udcc0\udc80")"},                      // Overlong.
      {"\xED\xA0\x80", R"("\udced\udca0\udc80")"},            // A surrogate.
      {"\xF4\x90\x80\x80", R"("\udcf4\udc90\udc80\udc80")"},  // Too large.
  };
  for (const auto& [text, json] : kCases) EXPECT_EQ(JsonString(text), json);
}

}  // namespace
}  // namespace hlopipe
