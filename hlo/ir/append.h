// Writes numbers, lists and strings as XLA does.

#ifndef HLOPIPE_HLO_IR_APPEND_H_
#define HLOPIPE_HLO_IR_APPEND_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

inline void AppendInt(int64_t value, std::string& out) {
  if (value >= 0 && value <= 9) {
    out += static_cast<char>('0' + value);
  } else {
    absl::StrAppend(&out, value);
  }
}

// Calls `append_item` for each of `items`, with `separator` between them.
template <typename Items, typename AppendItem>
void AppendList(const Items& items, std::string_view separator,
                std::string& out, AppendItem append_item) {
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) out += separator;
    append_item(item);
  }
}

// `{1,2}` between the two characters of `brackets`.
void AppendInts(Dims values, std::string& out,
                std::string_view brackets = "{}");

// In quotes, with the escapes of C: only printable ASCII is written.
void AppendQuoted(std::string_view text, std::string& out, char quote = '"');

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_APPEND_H_
