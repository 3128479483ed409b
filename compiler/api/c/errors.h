// How failures cross into C, that of an allocation included.

#ifndef HLOPIPE_COMPILER_API_C_ERRORS_H_
#define HLOPIPE_COMPILER_API_C_ERRORS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/api/c/hlopipe.h"
#include "hlo/base/errors.h"

namespace hlopipe::c_api {

// The error of `work`, or null. Every function of the API that allocates does
// so inside this, so that no exception reaches C.
hlopipe_error* ErrorOf(absl::FunctionRef<absl::Status()> work);

// The same for work on a whole module, with the arguments of GuardMemory.
hlopipe_error* ErrorOfGuarded(
    absl::FunctionRef<absl::Status()> work,
    absl::FunctionRef<void()> abandon = [] {});

}  // namespace hlopipe::c_api

// In a function of the API: returns an error if the argument is null.
#define HLOPIPE_REQUIRE_ARGUMENT(argument)                            \
  do {                                                                \
    if ((argument) == nullptr) {                                      \
      return ::hlopipe::c_api::ErrorOf([function = __func__] {        \
        return ::hlopipe::InvalidArgument(function,                   \
                                          ": " #argument " is null"); \
      });                                                             \
    }                                                                 \
  } while (false)

#endif  // HLOPIPE_COMPILER_API_C_ERRORS_H_
