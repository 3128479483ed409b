#include "compiler/api/c/errors.h"

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/api/c/hlopipe.h"
#include "hlo/base/out_of_memory.h"

struct hlopipe_error {
  int code;
  std::string message;
};

namespace hlopipe::c_api {
namespace {

// There may be no memory to make one of. It is never changed or freed.
hlopipe_error out_of_memory = {HLOPIPE_RESOURCE_EXHAUSTED, kOutOfMemoryMessage};

}  // namespace

hlopipe_error* ErrorOf(absl::FunctionRef<absl::Status()> work) {
  hlopipe_error* error = &out_of_memory;
  CompletesInMemory([&] {
    const absl::Status status = work();
    if (IsOutOfMemory(status)) return;
    error = status.ok() ? nullptr
                        : new hlopipe_error{static_cast<int>(status.code()),
                                            std::string(status.message())};
  });
  return error;
}

hlopipe_error* ErrorOfGuarded(absl::FunctionRef<absl::Status()> work,
                              absl::FunctionRef<void()> abandon) {
  return ErrorOf([&] { return GuardMemory(work, abandon); });
}

extern "C" {

int hlopipe_error_code(const hlopipe_error* error) {
  return error == nullptr ? HLOPIPE_OK : error->code;
}

const char* hlopipe_error_message(const hlopipe_error* error) {
  return error == nullptr ? "" : error->message.c_str();
}

int hlopipe_error_is_out_of_memory(const hlopipe_error* error) {
  return error == &out_of_memory;
}

void hlopipe_error_free(hlopipe_error* error) {
  if (error != &out_of_memory) delete error;
}

}  // extern "C"
}  // namespace hlopipe::c_api
