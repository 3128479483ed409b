// The layouts and names of XLA's foreign function interface, version 0.3, which
// jaxlib's `xla/ffi/api/c_api.h` explains. Its enumerations are `int32_t` here:
// the codes of errors are abseil's, and the types of elements ElementType's.

#ifndef HLOPIPE_COMPILER_PJRT_FFI_API_H_
#define HLOPIPE_COMPILER_PJRT_FFI_API_H_

#include <cstddef>
#include <cstdint>

namespace hlopipe::pjrt {

// clang-format off
// NOLINTBEGIN

struct XLA_FFI_Api;
struct XLA_FFI_Error;
struct XLA_FFI_ExecutionContext;
struct XLA_FFI_Future;

enum XLA_FFI_ExecutionStage : int32_t { kInstantiate, kPrepare, kInitialize, kExecute };
enum XLA_FFI_AttrType : int32_t { kArrayAttr = 1, kDictionaryAttr, kScalarAttr, kStringAttr };
inline constexpr int32_t kBufferValue = 1;

#define HLOPIPE_FFI_STRUCT(name, size, ...)                                           \
  struct name { size_t struct_size = size; void* extension_start = nullptr; __VA_ARGS__ }; \
  static_assert(sizeof(name) == size);

struct XLA_FFI_ByteSpan { const char* ptr; size_t len; };
struct XLA_FFI_Scalar { int32_t dtype; const void* value; };
struct XLA_FFI_Array { int32_t dtype; size_t size; const void* data; };
HLOPIPE_FFI_STRUCT(XLA_FFI_Api_Version, 24, int major_version = 0; int minor_version = 3;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Buffer, 48, int32_t dtype; void* data; int64_t rank; const int64_t* dims;)
// XLA_FFI_Args and XLA_FFI_Rets.
HLOPIPE_FFI_STRUCT(XLA_FFI_Values, 40, int64_t size; const int32_t* types; XLA_FFI_Buffer* const* buffers;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Attrs, 48,
    int64_t size; const XLA_FFI_AttrType* types; const XLA_FFI_ByteSpan* const* names; const void* const* attrs;)
struct XLA_FFI_CallFrame {
  size_t struct_size = offsetof(XLA_FFI_CallFrame, future);  // Handlers demand just this.
  void* extension_start = nullptr; const XLA_FFI_Api* api; XLA_FFI_ExecutionContext* ctx; XLA_FFI_ExecutionStage stage;
  XLA_FFI_Values args; XLA_FFI_Values rets; XLA_FFI_Attrs attrs; XLA_FFI_Future* future;
};
static_assert(sizeof(XLA_FFI_CallFrame) == 176);

using XLA_FFI_Handler = XLA_FFI_Error*(XLA_FFI_CallFrame*);
struct XLA_FFI_Handler_Bundle {
  bool operator==(const XLA_FFI_Handler_Bundle&) const = default;
  XLA_FFI_Handler *instantiate, *prepare, *initialize, *execute;
};

HLOPIPE_FFI_STRUCT(XLA_FFI_TypeInfo, 24, void (*deleter)(void*);)
HLOPIPE_FFI_STRUCT(XLA_FFI_Error_Create_Args, 32, const char* message; int32_t errc;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Error_GetMessage_Args, 32, XLA_FFI_Error* error; const char* message;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Error_Destroy_Args, 24, XLA_FFI_Error* error;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Handler_Register_Args, 88,
    XLA_FFI_ByteSpan name; XLA_FFI_ByteSpan platform; XLA_FFI_Handler_Bundle bundle; uint32_t traits;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Stream_Get_Args, 32, XLA_FFI_ExecutionContext* ctx; void* stream;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Type_Register_Args, 48,
    XLA_FFI_ByteSpan name; int64_t* type_id; const XLA_FFI_TypeInfo* type_info;)
HLOPIPE_FFI_STRUCT(XLA_FFI_ExecutionContext_Get_Args, 40, XLA_FFI_ExecutionContext* ctx; int64_t* type_id; void* data;)
// XLA_FFI_State_Set_Args and XLA_FFI_State_Get_Args.
HLOPIPE_FFI_STRUCT(XLA_FFI_State_Args, 48,
    XLA_FFI_ExecutionContext* ctx; XLA_FFI_ExecutionStage stage; int64_t* type_id; void* state;)
HLOPIPE_FFI_STRUCT(XLA_FFI_DeviceMemory_Allocate_Args, 48,
    XLA_FFI_ExecutionContext* ctx; size_t size; size_t alignment; void* data;)
HLOPIPE_FFI_STRUCT(XLA_FFI_DeviceMemory_Free_Args, 40, XLA_FFI_ExecutionContext* ctx; size_t size; void* data;)
HLOPIPE_FFI_STRUCT(XLA_FFI_ThreadPool_Schedule_Args, 40, XLA_FFI_ExecutionContext* ctx; void (*task)(void*); void* data;)
HLOPIPE_FFI_STRUCT(XLA_FFI_ThreadPool_NumThreads_Args, 32, XLA_FFI_ExecutionContext* ctx; int64_t* num_threads;)
// XLA_FFI_Future_Create_Args and XLA_FFI_Future_SetAvailable_Args.
HLOPIPE_FFI_STRUCT(XLA_FFI_Future_Args, 24, XLA_FFI_Future* future;)
HLOPIPE_FFI_STRUCT(XLA_FFI_Future_SetError_Args, 32, XLA_FFI_Future* future; XLA_FFI_Error* error;)
HLOPIPE_FFI_STRUCT(XLA_FFI_RunId_Get_Args, 32, XLA_FFI_ExecutionContext* ctx; int64_t run_id;)
HLOPIPE_FFI_STRUCT(XLA_FFI_DeviceOrdinal_Get_Args, 32, XLA_FFI_ExecutionContext* ctx; int32_t device_ordinal;)

HLOPIPE_FFI_STRUCT(XLA_FFI_Api, 192,
    XLA_FFI_Api_Version api_version; const void* internal_api;
    XLA_FFI_Error* (*Error_Create)(XLA_FFI_Error_Create_Args*);
    void (*Error_GetMessage)(XLA_FFI_Error_GetMessage_Args*);
    void (*Error_Destroy)(XLA_FFI_Error_Destroy_Args*);
    XLA_FFI_Error* (*Handler_Register)(XLA_FFI_Handler_Register_Args*);
    XLA_FFI_Error* (*Stream_Get)(XLA_FFI_Stream_Get_Args*);
    XLA_FFI_Error* (*Type_Register)(XLA_FFI_Type_Register_Args*);
    XLA_FFI_Error* (*ExecutionContext_Get)(XLA_FFI_ExecutionContext_Get_Args*);
    XLA_FFI_Error* (*State_Set)(XLA_FFI_State_Args*);
    XLA_FFI_Error* (*State_Get)(XLA_FFI_State_Args*);
    XLA_FFI_Error* (*DeviceMemory_Allocate)(XLA_FFI_DeviceMemory_Allocate_Args*);
    XLA_FFI_Error* (*DeviceMemory_Free)(XLA_FFI_DeviceMemory_Free_Args*);
    XLA_FFI_Error* (*ThreadPool_Schedule)(XLA_FFI_ThreadPool_Schedule_Args*);
    XLA_FFI_Error* (*ThreadPool_NumThreads)(XLA_FFI_ThreadPool_NumThreads_Args*);
    XLA_FFI_Error* (*Future_Create)(XLA_FFI_Future_Args*);
    XLA_FFI_Error* (*Future_SetAvailable)(XLA_FFI_Future_Args*);
    XLA_FFI_Error* (*Future_SetError)(XLA_FFI_Future_SetError_Args*);
    XLA_FFI_Error* (*RunId_Get)(XLA_FFI_RunId_Get_Args*);
    XLA_FFI_Error* (*DeviceOrdinal_Get)(XLA_FFI_DeviceOrdinal_Get_Args*);)

#undef HLOPIPE_FFI_STRUCT

// NOLINTEND
// clang-format on

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_FFI_API_H_
