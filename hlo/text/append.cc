#include "hlo/text/append.h"

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "hlo/ir/append.h"
#include "hlo/ir/element_type.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

// It has no early exit, so that it becomes vector code.
bool IsPrintable(std::string_view text) {
  uint8_t unprintable = 0;
  for (const uint8_t c : text) unprintable |= (c < ' ') | (c > '~');
  return unprintable == 0;
}

// XLA decodes the strings inside braces, and fails on some escapes of JSON.
bool HasOnlyPlainEscapes(std::string_view text) {
  for (size_t at = text.find('\\'); at != std::string_view::npos;
       at = text.find('\\', at + 2)) {
    if (!absl::StrContains("\"\\nt", text.substr(at + 1, 1))) return false;
  }
  return true;
}

}  // namespace

void AppendDouble(double value, std::string& out) {
  // XLA reads `-0` as an integer, which has no sign.
  if (value == 0 && std::signbit(value)) {
    out += "-0.0";
    return;
  }
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof(digits), value,
                                   std::chars_format::general)
                         .ptr);
}

void AppendBareOrQuoted(std::string_view text, std::string& out) {
  if (text.starts_with('{') && BracedSize(text) == text.size() &&
      IsPrintable(text) && HasOnlyPlainEscapes(text)) {
    out += text;
  } else {
    AppendQuoted(text, out);
  }
}

bool IsReservedWord(std::string_view name) {
  static constexpr std::string_view kKeywords[] = {
      "ENTRY",       "FileLocations",
      "FileNames",   "FunctionNames",
      "HloModule",   "ROOT",
      "StackFrames", "false",
      "inf",         "last_tile_dim_replicate",
      "manual",      "maximal",
      "nan",         "replicated",
      "shard_as",    "shard_like",
      "true",        "unknown",
      "unreduced"};
  return !absl::StrContains(name, '.') &&
         (absl::c_linear_search(kKeywords, name) ||
          ElementTypeNamed(name).has_value());
}

}  // namespace hlopipe::text_internal
