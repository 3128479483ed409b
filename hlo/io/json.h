// Quotes text for JSON.
//
//   absl::StrAppend(&json, "{\"key\": ", JsonString(key), "}");

#ifndef HLOPIPE_HLO_IO_JSON_H_
#define HLOPIPE_HLO_IO_JSON_H_

#include <string>
#include <string_view>

namespace hlopipe {

// `text` as a JSON string, quotes included. A byte XX that is not part of valid
// UTF-8 becomes the lone surrogate U+DCXX, as in Python's "surrogateescape", so
// that none is lost. '<' is escaped too, so the result is safe inside an HTML
// <script> element.
std::string JsonString(std::string_view text);

// Appends the same to `json`.
void AppendJsonString(std::string_view text, std::string* json);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_JSON_H_
