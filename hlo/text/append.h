// Writes the words of HLO text for which hlo/ir/append.h is not enough.

#ifndef HLOPIPE_HLO_TEXT_APPEND_H_
#define HLOPIPE_HLO_TEXT_APPEND_H_

#include <string>
#include <string_view>

#include "hlo/ir/append.h"

namespace hlopipe::text_internal {

// The fewest digits that read back as `value`.
void AppendDouble(double value, std::string& out);

// As it is if it is one `{...}` on one line that XLA reads back, else quoted.
void AppendBareOrQuoted(std::string_view text, std::string& out);

// Whether XLA takes `name` for a keyword or a type unless it has a '%'.
bool IsReservedWord(std::string_view name);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_APPEND_H_
