// Fills a slot of the C API's table with a function on C++ values.
//
//     Serve(api.PJRT_Buffer_IsOnCpu, [](auto& args) {
//       args.is_on_cpu = args.buffer->memory->is_on_host();
//     });
//
// The function may return a status. It always sees whole arguments, in which
// the fields that an older caller lacks are zero.

#ifndef HLOPIPE_COMPILER_PJRT_SERVE_H_
#define HLOPIPE_COMPILER_PJRT_SERVE_H_

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "compiler/pjrt/c_api.h"

namespace hlopipe::pjrt {

// Null for OK. The caller owns it.
PJRT_Error* NewError(const absl::Status& status);
// An event that has happened. The kit finishes all work within its call.
PJRT_Event* NewEvent(const absl::Status& status = absl::OkStatus());
void ServeErrorsAndEvents(PJRT_Api& api);

// The smallest `struct_size` of any version. Most arguments never grew, and may
// only lack the padding at their end.
template <typename Args>
inline constexpr size_t kLeastSize = sizeof(Args) - (alignof(Args) - 1);
template <>
inline constexpr size_t kLeastSize<PJRT_Client_Create_Args> =
    offsetof(PJRT_Client_Create_Args, kv_try_get_callback);
template <>
inline constexpr size_t kLeastSize<PJRT_Client_CreateViewOfDeviceBuffer_Args> =
    offsetof(PJRT_Client_CreateViewOfDeviceBuffer_Args, memory);
template <>
inline constexpr size_t kLeastSize<PJRT_Device_MemoryStats_Args> =
    offsetof(PJRT_Device_MemoryStats_Args, peak_bytes_in_use);
template <>
inline constexpr size_t kLeastSize<PJRT_Executable_DeserializeAndLoad_Args> =
    offsetof(PJRT_Executable_DeserializeAndLoad_Args,
             overridden_serialized_compile_options);
template <>
inline constexpr size_t
    kLeastSize<PJRT_Executable_GetCompiledMemoryStats_Args> =
        offsetof(PJRT_Executable_GetCompiledMemoryStats_Args,
                 host_generated_code_size_in_bytes);

PJRT_Error* ArgumentsAreTooShort(size_t size, size_t least);

template <typename Function, typename Args>
PJRT_Error* Invoke(Args& args) {
  if constexpr (std::is_void_v<decltype(Function()(args))>) {
    Function()(args);
    return nullptr;
  } else {
    return NewError(Function()(args));
  }
}

template <typename Args, typename Function>
void Serve(PJRT_Error* (*&slot)(Args*), Function /*without_captures*/) {
  slot = [](Args* args) {
    const size_t size = args->struct_size;
    if (size < kLeastSize<Args>) [[unlikely]]
      return ArgumentsAreTooShort(size, kLeastSize<Args>);
    if (size + alignof(Args) > sizeof(Args)) return Invoke<Function>(*args);
    Args whole = {};
    std::memcpy(&whole, args, size);
    PJRT_Error* error = Invoke<Function>(whole);
    std::memcpy(args, &whole, size);
    return error;
  };
}

// These set the fields that return a string or a list, which must outlive the
// call.
template <typename Data, typename Range>
void Lend(const Range& range, Data*& data, size_t& size) {
  data = range.data();
  size = range.size();
}

// The same for bytes that the caller then owns, and frees through `deleter`.
void Give(std::string bytes, const char*& data, size_t& size, void*& owner,
          void (*&deleter)(void*));

// Its value is for the caller to set. `name` must outlive it.
PJRT_NamedValue NamedValue(std::string_view name, PJRT_NamedValue_Type type);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_SERVE_H_
