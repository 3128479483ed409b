#include "hlo/io/json.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/io/utf8.h"

namespace hlopipe {
namespace {

void AppendAscii(char c, std::string* json) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  if (c >= ' ' && c != '"' && c != '\\' && c != '<') {
    json->push_back(c);
  } else if (const size_t i = kSpecial.find(c); i != kSpecial.npos) {
    json->append({'\\', kLetters[i]});
  } else {
    absl::StrAppend(json, "\\u", absl::Hex(c, absl::kZeroPad4));
  }
}

}  // namespace

void AppendJsonString(std::string_view text, std::string* json) {
  json->push_back('"');
  while (!text.empty()) {
    size_t consumed = 1;
    if (static_cast<uint8_t>(text[0]) < 0x80) {
      AppendAscii(text[0], json);
    } else if (const size_t length = Utf8Length(text); length > 0) {
      json->append(text.substr(0, length));
      consumed = length;
    } else {
      absl::StrAppend(json, "\\udc", absl::Hex(static_cast<uint8_t>(text[0])));
    }
    text.remove_prefix(consumed);
  }
  json->push_back('"');
}

std::string JsonString(std::string_view text) {
  std::string json;
  AppendJsonString(text, &json);
  return json;
}

}  // namespace hlopipe
