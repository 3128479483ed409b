// The FFI handlers that have been registered with this plugin, and the services
// that they may ask for. As in XLA, both are the process's and not a client's.

#ifndef HLOPIPE_COMPILER_PJRT_HANDLERS_H_
#define HLOPIPE_COMPILER_PJRT_HANDLERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/ffi_api.h"
#include "compiler/pjrt/host_call.h"

namespace hlopipe::pjrt {

const XLA_FFI_Api& FfiApi();

// A name that is taken can be given only the same handlers again.
absl::Status RegisterHandler(std::string_view name,
                             const XLA_FFI_Handler_Bundle& bundle);
std::optional<XLA_FFI_Handler_Bundle> FindHandler(std::string_view name);

// Of a handler's state, or of user data. Returns `id`, or a new one for 0.
absl::StatusOr<int64_t> RegisterType(std::string_view name, int64_t id,
                                     void (*deleter)(void*));

// What a stage of a handler leaves for the later ones.
struct HandlerState {
  int64_t type_id = 0;
  std::shared_ptr<void> value;
};

struct XLA_FFI_ExecutionContext {
  HostCallContext run;
  HandlerState states[kExecute];  // By the stage that made them.
};

// Runs one stage, if there is a handler for it, and waits until it is done.
absl::Status CallHandler(XLA_FFI_Handler* handler, XLA_FFI_ExecutionStage stage,
                         XLA_FFI_CallFrame& frame);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_HANDLERS_H_
