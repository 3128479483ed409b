#include "hlo/ir/append.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// It has no early exit, so that it becomes vector code.
bool HasSpecialCharacter(const char* text, size_t size) {
  uint8_t special = 0;
  for (const uint8_t c : std::string_view(text, size))
    special |= (c < ' ') | (c > '~') | (c == '"') | (c == '\'') | (c == '\\');
  return special != 0;
}

// In whole blocks, the last of which overlaps the one before it.
bool NeedsEscapes(std::string_view text) {
  constexpr size_t kBlock = 16;
  if (text.size() < kBlock)
    return HasSpecialCharacter(text.data(), text.size());
  for (size_t at = 0; at + kBlock < text.size(); at += kBlock) {
    if (HasSpecialCharacter(&text[at], kBlock)) return true;
  }
  return HasSpecialCharacter(&text[text.size() - kBlock], kBlock);
}

}  // namespace

void AppendInts(Dims values, std::string& out, std::string_view brackets) {
  out += brackets[0];
  AppendList(values, ",", out, [&](int64_t value) { AppendInt(value, out); });
  out += brackets[1];
}

void AppendQuoted(std::string_view text, std::string& out, char quote) {
  out += quote;
  if (NeedsEscapes(text)) {
    out += absl::CEscape(text);
  } else {
    out += text;
  }
  out += quote;
}

}  // namespace hlopipe
