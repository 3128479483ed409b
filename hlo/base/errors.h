// Makes error statuses from anything that absl::StrCat accepts.
//
//     return InvalidArgument("dimension ", d, " is not in ", shape);

#ifndef HLOPIPE_HLO_BASE_ERRORS_H_
#define HLOPIPE_HLO_BASE_ERRORS_H_

#include <string_view>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace hlopipe {

// Cold, so that building a message costs the good path neither time nor space.
template <typename... Parts>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status MakeError(
    absl::StatusCode code, const Parts&... parts) {
  return absl::Status(code, absl::StrCat(parts...));
}

// The input is wrong.
template <typename... Parts>
absl::Status InvalidArgument(const Parts&... parts) {
  return MakeError(absl::StatusCode::kInvalidArgument, parts...);
}

// A name refers to nothing.
template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return MakeError(absl::StatusCode::kNotFound, parts...);
}

// The input is right, and hlopipe does not support it.
template <typename... Parts>
absl::Status Unimplemented(const Parts&... parts) {
  return MakeError(absl::StatusCode::kUnimplemented, parts...);
}

// The input is past a limit or a budget.
template <typename... Parts>
absl::Status ResourceExhausted(const Parts&... parts) {
  return MakeError(absl::StatusCode::kResourceExhausted, parts...);
}

// A bug in hlopipe or in a pass.
template <typename... Parts>
absl::Status Internal(const Parts&... parts) {
  return MakeError(absl::StatusCode::kInternal, parts...);
}

// `status` with the message "<context>: <message>", and its code and payloads.
// OK stays OK.
absl::Status WithContext(const absl::Status& status, std::string_view context);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_ERRORS_H_
