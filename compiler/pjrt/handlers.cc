#include "compiler/pjrt/handlers.h"

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/ffi_api.h"
#include "hlo/base/errors.h"

namespace hlopipe::pjrt {

struct XLA_FFI_Error {
  absl::StatusCode code;
  std::string message;
};

struct XLA_FFI_Future {
  std::mutex mutex;
  std::condition_variable is_set;
  std::optional<absl::Status> status;
};

namespace {

// Above those that XLA gives to types which are registered with it too.
constexpr int64_t kFirstTypeId = int64_t{1} << 40;

struct Registry {
  std::mutex mutex;
  std::map<std::string, XLA_FFI_Handler_Bundle, std::less<>> handlers;
  std::map<std::string, int64_t, std::less<>> type_ids;
  std::map<int64_t, void (*)(void*)> deleters;
};

Registry& TheRegistry() {
  static absl::NoDestructor<Registry> registry;
  return *registry;
}

XLA_FFI_Error* ToError(const absl::Status& status) {
  if (status.ok()) return nullptr;
  return new XLA_FFI_Error{status.code(), std::string(status.message())};
}

// Takes it over.
absl::Status ToStatus(XLA_FFI_Error* error) {
  if (error == nullptr) return absl::OkStatus();
  const std::unique_ptr<XLA_FFI_Error> owned(error);
  return {error->code == absl::StatusCode::kOk ? absl::StatusCode::kUnknown
                                               : error->code,
          error->message};
}

XLA_FFI_Error* Resolve(XLA_FFI_Future& future, absl::Status status) {
  // Under the lock, since whoever waits deletes it.
  const std::lock_guard lock(future.mutex);
  future.status = std::move(status);
  future.is_set.notify_all();
  return nullptr;
}

absl::Status SetState(const XLA_FFI_State_Args& args) {
  if (args.stage < kInstantiate || args.stage >= kExecute)
    return InvalidArgument("the stage ", int{args.stage}, " has no state");
  void (*deleter)(void*) = nullptr;
  {
    Registry& registry = TheRegistry();
    const std::lock_guard lock(registry.mutex);
    const auto found = registry.deleters.find(*args.type_id);
    if (found == registry.deleters.end())
      return NotFound("the type of the handler's state is not registered");
    deleter = found->second;
  }
  args.ctx->states[args.stage] = {
      *args.type_id, {args.state, deleter ? deleter : [](void*) {}}};
  return absl::OkStatus();
}

absl::Status GetState(XLA_FFI_State_Args& args) {
  if (args.stage < kInstantiate || args.stage >= kExecute ||
      args.ctx->states[args.stage].type_id != *args.type_id)
    return NotFound("the stage ", int{args.stage}, " left no such state");
  args.state = args.ctx->states[args.stage].value.get();
  return absl::OkStatus();
}

absl::Status GetUserData(XLA_FFI_ExecutionContext_Get_Args& args) {
  for (const auto& [type_id, data] : args.ctx->run.user_data) {
    if (type_id != *args.type_id) continue;
    args.data = data;
    return absl::OkStatus();
  }
  return NotFound("the launch has no user data of type ", *args.type_id);
}

absl::Status AllocateScratch(XLA_FFI_DeviceMemory_Allocate_Args& args) {
  if (posix_memalign(&args.data, std::max(args.alignment, sizeof(void*)),
                     args.size) == 0)
    return absl::OkStatus();
  return ResourceExhausted("out of memory for ", args.size,
                           " bytes of scratch");
}

std::string_view View(XLA_FFI_ByteSpan span) { return {span.ptr, span.len}; }

constexpr XLA_FFI_Error* kNoError = nullptr;

// A handler's tasks run at once, on its own thread.
constexpr XLA_FFI_Api kApi = {
    .Error_Create =
        [](auto* args) {
          return new XLA_FFI_Error{static_cast<absl::StatusCode>(args->errc),
                                   args->message};
        },
    .Error_GetMessage =
        [](auto* args) { args->message = args->error->message.c_str(); },
    .Error_Destroy = [](auto* args) { delete args->error; },
    .Handler_Register =
        [](auto* args) {
          return ToError(RegisterHandler(View(args->name), args->bundle));
        },
    .Stream_Get =
        [](auto*) { return ToError(Unimplemented("the host has no stream")); },
    .Type_Register =
        [](auto* args) {
          const absl::StatusOr<int64_t> id = RegisterType(
              View(args->name), *args->type_id,
              args->type_info ? args->type_info->deleter : nullptr);
          if (id.ok()) *args->type_id = *id;
          return ToError(id.status());
        },
    .ExecutionContext_Get =
        [](auto* args) { return ToError(GetUserData(*args)); },
    .State_Set = [](auto* args) { return ToError(SetState(*args)); },
    .State_Get = [](auto* args) { return ToError(GetState(*args)); },
    .DeviceMemory_Allocate =
        [](auto* args) { return ToError(AllocateScratch(*args)); },
    .DeviceMemory_Free =
        [](auto* args) {
          std::free(args->data);
          return kNoError;
        },
    .ThreadPool_Schedule =
        [](auto* args) {
          args->task(args->data);
          return kNoError;
        },
    .ThreadPool_NumThreads =
        [](auto* args) {
          *args->num_threads = 1;
          return kNoError;
        },
    .Future_Create =
        [](auto* args) {
          args->future = new XLA_FFI_Future;
          return kNoError;
        },
    .Future_SetAvailable =
        [](auto* args) { return Resolve(*args->future, absl::OkStatus()); },
    .Future_SetError =
        [](auto* args) {
          return Resolve(*args->future, ToStatus(args->error));
        },
    .RunId_Get =
        [](auto* args) {
          args->run_id = args->ctx->run.run_id;
          return kNoError;
        },
    .DeviceOrdinal_Get =
        [](auto* args) {
          args->device_ordinal = args->ctx->run.device;
          return kNoError;
        }};

}  // namespace

const XLA_FFI_Api& FfiApi() { return kApi; }

absl::Status RegisterHandler(std::string_view name,
                             const XLA_FFI_Handler_Bundle& bundle) {
  if (bundle.execute == nullptr)
    return InvalidArgument("the handler of '", name, "' cannot execute");
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (registry.handlers.emplace(name, bundle).first->second == bundle)
    return absl::OkStatus();
  return InvalidArgument("'", name, "' has another handler already");
}

std::optional<XLA_FFI_Handler_Bundle> FindHandler(std::string_view name) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.handlers.find(name);
  if (found == registry.handlers.end()) return std::nullopt;
  return found->second;
}

absl::StatusOr<int64_t> RegisterType(std::string_view name, int64_t id,
                                     void (*deleter)(void*)) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (const auto known = registry.type_ids.find(name);
      known != registry.type_ids.end()) {
    if (id == 0 || id == known->second) return known->second;
    return InvalidArgument("the type '", name, "' has another id already");
  }
  // From the name, so that it is the same in every plugin of the process.
  if (id == 0) {
    id = kFirstTypeId +
         static_cast<int64_t>(std::hash<std::string_view>()(name) >> 2);
  }
  if (!registry.deleters.emplace(id, deleter).second)
    return InvalidArgument("the id of the type '", name, "' is taken");
  registry.type_ids.emplace(name, id);
  return id;
}

absl::Status CallHandler(XLA_FFI_Handler* handler, XLA_FFI_ExecutionStage stage,
                         XLA_FFI_CallFrame& frame) {
  if (handler == nullptr) return absl::OkStatus();
  frame.stage = stage;
  frame.future = nullptr;
  absl::Status status = ToStatus(handler(&frame));
  if (frame.future == nullptr) return status;
  const std::unique_ptr<XLA_FFI_Future> future(frame.future);
  std::unique_lock lock(future->mutex);
  while (!future->status) future->is_set.wait(lock);
  status.Update(*future->status);
  return status;
}

}  // namespace hlopipe::pjrt
