#include "compiler/pjrt/serve.h"

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "compiler/pjrt/c_api.h"
#include "hlo/base/errors.h"

struct PJRT_Event {
  std::mutex mutex;
  std::condition_variable happened;
  std::optional<absl::Status> status;
  std::vector<std::pair<PJRT_Event_OnReadyCallback, void*>> waiting;
};

namespace hlopipe::pjrt {
namespace {

struct Error : PJRT_Error {
  absl::Status status;
};

const absl::Status& StatusOf(const PJRT_Error* error) {
  return static_cast<const Error*>(error)->status;
}

// The codes are abseil's. Our payloads mean nothing outside, so none is shown.
constexpr PJRT_Error_FunctionTable kErrorFunctions = {
    .struct_size = sizeof(PJRT_Error_FunctionTable),
    .instance_size = sizeof(PJRT_Error),
    .destroy = [](PJRT_Error* error) { delete static_cast<Error*>(error); },
    .message =
        [](const PJRT_Error* error, const char** data, size_t* size) {
          Lend(StatusOf(error).message(), *data, *size);
        },
    .get_code =
        [](const PJRT_Error* error) {
          return static_cast<PJRT_Error_Code>(StatusOf(error).code());
        },
    .for_each_payload = [](const PJRT_Error*, PJRT_Error_PayloadVisitor,
                           void*) {}};

absl::Status Await(PJRT_Event& event) {
  std::unique_lock lock(event.mutex);
  while (!event.status) event.happened.wait(lock);
  return *event.status;
}

absl::Status SetEvent(PJRT_Event& event, const absl::Status& status) {
  decltype(event.waiting) waiting;
  {
    const std::lock_guard lock(event.mutex);
    if (event.status)
      return absl::FailedPreconditionError("the event has been set already");
    event.status = status;
    waiting.swap(event.waiting);
    event.happened.notify_all();
  }
  for (const auto& [callback, argument] : waiting)
    callback(NewError(status), argument);
  return absl::OkStatus();
}

void OnReady(const PJRT_Event_OnReady_Args& args) {
  std::unique_lock lock(args.event->mutex);
  if (!args.event->status) {
    args.event->waiting.emplace_back(args.callback, args.user_arg);
    return;
  }
  PJRT_Error* error = NewError(*args.event->status);
  lock.unlock();
  args.callback(error, args.user_arg);
}

}  // namespace

PJRT_Error* NewError(const absl::Status& status) {
  return status.ok() ? nullptr : new Error{{&kErrorFunctions}, status};
}

PJRT_Event* NewEvent(const absl::Status& status) {
  return new PJRT_Event{.status = status};
}

PJRT_Error* ArgumentsAreTooShort(size_t size, size_t least) {
  return NewError(InvalidArgument("the arguments have the struct_size ", size,
                                  ", and those of every version of PJRT have ",
                                  least, " or more"));
}

void Give(std::string bytes, const char*& data, size_t& size, void*& owner,
          void (*&deleter)(void*)) {
  auto* kept = new std::string(std::move(bytes));
  Lend(*kept, data, size);
  owner = kept;
  deleter = [](void* given) { delete static_cast<std::string*>(given); };
}

PJRT_NamedValue NamedValue(std::string_view name, PJRT_NamedValue_Type type) {
  PJRT_NamedValue value = {.struct_size = PJRT_NamedValue_STRUCT_SIZE};
  Lend(name, value.name, value.name_size);
  value.type = type;
  value.value_size = 1;
  return value;
}

void ServeErrorsAndEvents(PJRT_Api& api) {
  api.PJRT_Error_Destroy = [](PJRT_Error_Destroy_Args* args) {
    kErrorFunctions.destroy(args->error);
  };
  api.PJRT_Error_Message = [](PJRT_Error_Message_Args* args) {
    kErrorFunctions.message(args->error, &args->message, &args->message_size);
  };
  Serve(api.PJRT_Error_GetCode,
        [](auto& args) { args.code = kErrorFunctions.get_code(args.error); });
  Serve(api.PJRT_Error_ForEachPayload, [](auto&) {});

  Serve(api.PJRT_Event_Create, [](auto& args) { args.event = new PJRT_Event; });
  Serve(api.PJRT_Event_Destroy, [](auto& args) { delete args.event; });
  Serve(api.PJRT_Event_Set, [](auto& args) {
    return SetEvent(*args.event,
                    {static_cast<absl::StatusCode>(args.error_code),
                     {args.error_message, args.error_message_size}});
  });
  Serve(api.PJRT_Event_IsReady, [](auto& args) {
    const std::lock_guard lock(args.event->mutex);
    args.is_ready = args.event->status.has_value();
  });
  Serve(api.PJRT_Event_Await, [](auto& args) { return Await(*args.event); });
  Serve(api.PJRT_Event_Error, [](auto& args) { return Await(*args.event); });
  Serve(api.PJRT_Event_OnReady, [](auto& args) { OnReady(args); });
}

}  // namespace hlopipe::pjrt
