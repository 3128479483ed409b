// Tells what a file holds from its first bytes, whatever its name.
//
//     HLOPIPE_ASSIGN_OR_RETURN(Format format, DetectFormat(input.contents()));
//     if (format.content == Content::kHloText) ...
//
// Detection is no validation: a truncated or damaged file is still recognized,
// and its reader says what is wrong with it.

#ifndef HLOPIPE_HLO_IO_DETECT_FORMAT_H_
#define HLOPIPE_HLO_IO_DETECT_FORMAT_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/io/format.h"

namespace hlopipe {

// If `contents` are not a program that hlopipe reads (arrays, an archive,
// ...), the error says what they are and what to do. Text of no known kind
// counts as HLO.
absl::StatusOr<Format> DetectFormat(std::string_view contents);

// The names that ResolveFormat accepts.
inline constexpr std::string_view kFormatNames =
    "auto|hlo|pb|pbtxt|stablehlo|graph-pb|graph-pbtxt";

// The format that a user asked for by `name`. "pb" and "pbtxt" stand for all of
// XLA's messages, "stablehlo" for all its forms and "graph-..." for
// TensorFlow's messages; the contents choose among those.
absl::StatusOr<Format> ResolveFormat(std::string_view name,
                                     std::string_view contents);

// Whether `folder` holds a `saved_model.pb` or `saved_model.pbtxt`.
bool IsSavedModelFolder(std::string_view folder);

// The error to give when a file is wanted and `folder` is not a SavedModel. If
// it holds XLA's or JAX's dumps, the message suggests one of them.
absl::Status FolderError(std::string_view folder);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_DETECT_FORMAT_H_
