// Early returns for absl::Status and absl::StatusOr.
//
//     HLOPIPE_RETURN_IF_ERROR(VerifyModule(module));
//     HLOPIPE_ASSIGN_OR_RETURN(Shape shape, InferShape(spec));

#ifndef HLOPIPE_HLO_BASE_STATUS_MACROS_H_
#define HLOPIPE_HLO_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define HLOPIPE_RETURN_IF_ERROR(...)                                      \
  do {                                                                    \
    if (absl::Status status_ = (__VA_ARGS__); !status_.ok()) [[unlikely]] \
      return status_;                                                     \
  } while (false)

#define HLOPIPE_ASSIGN_OR_RETURN(target, ...)                                 \
  HLOPIPE_ASSIGN_OR_RETURN_AS_(HLOPIPE_CONCAT_(result_, __COUNTER__), target, \
                               __VA_ARGS__)

#define HLOPIPE_ASSIGN_OR_RETURN_AS_(result, target, ...) \
  auto result = (__VA_ARGS__);                            \
  if (!result.ok()) [[unlikely]]                          \
    return std::move(result).status();                    \
  target = *std::move(result)

#define HLOPIPE_CONCAT_(a, b) HLOPIPE_CONCAT_EXPANDED_(a, b)
#define HLOPIPE_CONCAT_EXPANDED_(a, b) a##b

#endif  // HLOPIPE_HLO_BASE_STATUS_MACROS_H_
