#include "hlo/base/excerpt.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace hlopipe {
namespace {

bool IsUtf8Continuation(char c) { return (c & 0xc0) == 0x80; }

}  // namespace

std::string Excerpt(std::string_view line, size_t column) {
  constexpr size_t kContext = 80;
  size_t begin = column > kContext ? column - kContext : 0;
  size_t end = std::min(line.size(), begin + 2 * kContext);
  while (begin < column && IsUtf8Continuation(line[begin])) ++begin;
  while (end > column && end < line.size() && IsUtf8Continuation(line[end]))
    --end;
  std::string shown = begin > 0 ? "..." : "";
  std::string indent(shown.size(), ' ');
  for (size_t i = begin; i < end; ++i) {
    const char c = line[i];
    // Control characters would act on the user's terminal.
    shown += absl::ascii_iscntrl(c) && c != '\t' ? '?' : c;
    if (i < column && !IsUtf8Continuation(c)) indent += c == '\t' ? '\t' : ' ';
  }
  return absl::StrCat(shown, end < line.size() ? "..." : "", "\n", indent, "^");
}

}  // namespace hlopipe
