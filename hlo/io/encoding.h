// The wrappings that Input takes off a file: gzip and UTF-16.

#ifndef HLOPIPE_HLO_IO_ENCODING_H_
#define HLOPIPE_HLO_IO_ENCODING_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hlopipe::internal {

bool IsGzip(std::string_view bytes);

// Unpacks all members of a gzip file, and gives up past `max_bytes` of output.
absl::StatusOr<std::string> Gunzip(std::string_view bytes, size_t max_bytes);

// Whether `bytes` begin with the byte-order mark of UTF-16.
bool HasUtf16Mark(std::string_view bytes);

// Converts text that has that mark.
absl::StatusOr<std::string> Utf16ToUtf8(std::string_view bytes);

// Whether `bytes` begin with letters and zero bytes in turn, as UTF-16 without
// the mark does. No format that we read does, so this only words an error.
bool AlternatesWithZeros(std::string_view bytes);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_IO_ENCODING_H_
