// PJRT's C API, version 0.114, as far as plugins of the kit implement it. It is
// for C and C++, and declares the names and layouts that XLA's `pjrt_c_api.h`
// does, so a program includes one of the two. That one explains each field.
//
//     PJRT_Client_Create_Args create = {.struct_size = sizeof(create)};
//     PJRT_Error* error = GetPjrtApi()->PJRT_Client_Create(&create);
//
// A function whose arguments are not defined here returns UNIMPLEMENTED.

#ifndef HLOPIPE_COMPILER_PJRT_C_API_H_
#define HLOPIPE_COMPILER_PJRT_C_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// clang-format off
// NOLINTBEGIN

#define PJRT_API_MAJOR 0
#define PJRT_API_MINOR 114

// `size` is where the last field ends in XLA's header, which the array's length checks.
#define HLOPIPE_PJRT_STRUCT(name, size, ...)                                            \
  struct name { size_t struct_size; PJRT_Extension_Base* extension_start; __VA_ARGS__ }; \
  enum { name##_STRUCT_SIZE = size };                                                   \
  typedef char name##_has_its_size[sizeof(struct name) == (size + 7) / 8 * 8 ? 1 : -1]; \
  HLOPIPE_PJRT_TYPEDEF(name)
#define HLOPIPE_PJRT_TYPEDEF(name) typedef struct name name;

HLOPIPE_PJRT_TYPEDEF(PJRT_Buffer) HLOPIPE_PJRT_TYPEDEF(PJRT_Client) HLOPIPE_PJRT_TYPEDEF(PJRT_Device)
HLOPIPE_PJRT_TYPEDEF(PJRT_DeviceDescription) HLOPIPE_PJRT_TYPEDEF(PJRT_Error) HLOPIPE_PJRT_TYPEDEF(PJRT_Event)
HLOPIPE_PJRT_TYPEDEF(PJRT_Executable) HLOPIPE_PJRT_TYPEDEF(PJRT_ExecuteContext)
HLOPIPE_PJRT_TYPEDEF(PJRT_Layouts_MemoryLayout) HLOPIPE_PJRT_TYPEDEF(PJRT_LoadedExecutable)
HLOPIPE_PJRT_TYPEDEF(PJRT_Memory) HLOPIPE_PJRT_TYPEDEF(PJRT_MemoryDescription)
HLOPIPE_PJRT_TYPEDEF(PJRT_TopologyDescription)

typedef enum {
  PJRT_Extension_Type_Gpu_Custom_Call = 0,
  PJRT_Extension_Type_Layouts = 4, PJRT_Extension_Type_FFI = 5, PJRT_Extension_Type_MemoryDescriptions = 6,
  PJRT_Extension_Type_Shardings = 19, HLOPIPE_PJRT_Extension_Type_Handlers = 0x686c6f70
} PJRT_Extension_Type;
typedef struct PJRT_Extension_Base {
  size_t struct_size; PJRT_Extension_Type type; struct PJRT_Extension_Base* next;
} PJRT_Extension_Base;

typedef enum {
  PJRT_Error_Code_OK, PJRT_Error_Code_CANCELLED, PJRT_Error_Code_UNKNOWN, PJRT_Error_Code_INVALID_ARGUMENT,
  PJRT_Error_Code_DEADLINE_EXCEEDED, PJRT_Error_Code_NOT_FOUND, PJRT_Error_Code_ALREADY_EXISTS,
  PJRT_Error_Code_PERMISSION_DENIED, PJRT_Error_Code_RESOURCE_EXHAUSTED, PJRT_Error_Code_FAILED_PRECONDITION,
  PJRT_Error_Code_ABORTED, PJRT_Error_Code_OUT_OF_RANGE, PJRT_Error_Code_UNIMPLEMENTED, PJRT_Error_Code_INTERNAL,
  PJRT_Error_Code_UNAVAILABLE, PJRT_Error_Code_DATA_LOSS, PJRT_Error_Code_UNAUTHENTICATED
} PJRT_Error_Code;
typedef enum {
  PJRT_NamedValue_kString, PJRT_NamedValue_kInt64, PJRT_NamedValue_kInt64List, PJRT_NamedValue_kFloat,
  PJRT_NamedValue_kBool
} PJRT_NamedValue_Type;
typedef enum {
  PJRT_Buffer_Type_INVALID, PJRT_Buffer_Type_PRED, PJRT_Buffer_Type_S8, PJRT_Buffer_Type_S16, PJRT_Buffer_Type_S32,
  PJRT_Buffer_Type_S64, PJRT_Buffer_Type_U8, PJRT_Buffer_Type_U16, PJRT_Buffer_Type_U32, PJRT_Buffer_Type_U64,
  PJRT_Buffer_Type_F16, PJRT_Buffer_Type_F32, PJRT_Buffer_Type_F64, PJRT_Buffer_Type_BF16, PJRT_Buffer_Type_C64,
  PJRT_Buffer_Type_C128, PJRT_Buffer_Type_F8E5M2, PJRT_Buffer_Type_F8E4M3FN, PJRT_Buffer_Type_F8E4M3B11FNUZ,
  PJRT_Buffer_Type_F8E5M2FNUZ, PJRT_Buffer_Type_F8E4M3FNUZ, PJRT_Buffer_Type_S4, PJRT_Buffer_Type_U4,
  PJRT_Buffer_Type_TOKEN, PJRT_Buffer_Type_S2, PJRT_Buffer_Type_U2, PJRT_Buffer_Type_F8E4M3, PJRT_Buffer_Type_F8E3M4,
  PJRT_Buffer_Type_F8E8M0FNU, PJRT_Buffer_Type_F4E2M1FN, PJRT_Buffer_Type_S1, PJRT_Buffer_Type_U1,
  PJRT_Buffer_Type_F6E2M3FN, PJRT_Buffer_Type_F6E3M2FN
} PJRT_Buffer_Type;
typedef enum {
  PJRT_HostBufferSemantics_kImmutableOnlyDuringCall, PJRT_HostBufferSemantics_kImmutableUntilTransferCompletes,
  PJRT_HostBufferSemantics_kImmutableZeroCopy, PJRT_HostBufferSemantics_kMutableZeroCopy
} PJRT_HostBufferSemantics;
typedef enum {
  PJRT_Buffer_MemoryLayout_Type_Tiled, PJRT_Buffer_MemoryLayout_Type_Strides
} PJRT_Buffer_MemoryLayout_Type;

typedef void (*PJRT_Error_PayloadVisitor)(const char* key, size_t key_size, const char* value, size_t value_size,
                                          void* user_arg);
typedef void (*PJRT_Event_OnReadyCallback)(PJRT_Error* error, void* user_arg);
typedef struct { int replica; int partition; } PJRT_LogicalDeviceIds;
typedef struct { void (*deleter)(void*); void (*serialize)(void); void (*deserialize)(void); } PJRT_FFI_Type_Info;
typedef struct { int64_t type_id; void* data; } PJRT_FFI_UserData;

typedef struct {
  size_t struct_size; size_t instance_size; PJRT_Extension_Base* extension_start; void (*destroy)(PJRT_Error*);
  void (*message)(const PJRT_Error*, const char** message, size_t* size);
  PJRT_Error_Code (*get_code)(const PJRT_Error*);
  void (*for_each_payload)(const PJRT_Error*, PJRT_Error_PayloadVisitor, void* user_arg);
} PJRT_Error_FunctionTable;
struct PJRT_Error { const PJRT_Error_FunctionTable* vtable; };

typedef struct {
  size_t struct_size; PJRT_Extension_Base* extension_start; size_t instance_struct_size;
  void* (*get_user_data)(PJRT_Memory*, const void* key);
  void (*set_user_data)(PJRT_Memory*, const void* key, void* data, void (*dtor)(void*));
} PJRT_Memory_FunctionTable;
struct PJRT_Memory { const PJRT_Memory_FunctionTable* vtable; };

HLOPIPE_PJRT_STRUCT(PJRT_Api_Version, 24, int major_version; int minor_version;)
HLOPIPE_PJRT_STRUCT(PJRT_NamedValue, 56,
    const char* name; size_t name_size; PJRT_NamedValue_Type type; union { const char* string_value;
    int64_t int64_value; const int64_t* int64_array_value; float float_value; bool bool_value; }; size_t value_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Program, 48, char* code; size_t code_size; const char* format; size_t format_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_MemoryLayout_Tiled, 56,
    const int64_t* minor_to_major; size_t minor_to_major_size; const int64_t* tile_dims; const size_t* tile_dim_sizes;
    size_t num_tiles;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_MemoryLayout_Strides, 32, const int64_t* byte_strides; size_t num_byte_strides;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_MemoryLayout, 76,
    union { PJRT_Buffer_MemoryLayout_Tiled tiled; PJRT_Buffer_MemoryLayout_Strides strides; };
    PJRT_Buffer_MemoryLayout_Type type;)
HLOPIPE_PJRT_STRUCT(PJRT_ExecuteOptions, 144,
    void** send_callbacks; void** recv_callbacks; size_t num_send_ops; size_t num_recv_ops; int launch_id;
    const int64_t* non_donatable_input_indices; size_t num_non_donatable_input_indices; PJRT_ExecuteContext* context;
    const char* call_location; size_t num_tasks; int* task_ids; int64_t* incarnation_ids; void* multi_slice_config;
    bool use_major_to_minor_data_layout_for_callbacks; void* hlo_output_callbacks; size_t num_hlo_output_callbacks;)

// --- Errors and events.

HLOPIPE_PJRT_STRUCT(PJRT_Error_Destroy_Args, 24, PJRT_Error* error;)
HLOPIPE_PJRT_STRUCT(PJRT_Error_Message_Args, 40, const PJRT_Error* error; const char* message; size_t message_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Error_GetCode_Args, 28, const PJRT_Error* error; PJRT_Error_Code code;)
HLOPIPE_PJRT_STRUCT(PJRT_Plugin_Initialize_Args, 16,)
HLOPIPE_PJRT_STRUCT(PJRT_Plugin_Attributes_Args, 32, const PJRT_NamedValue* attributes; size_t num_attributes;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_Destroy_Args, 24, PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_IsReady_Args, 25, PJRT_Event* event; bool is_ready;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_Error_Args, 24, PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_Await_Args, 24, PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_OnReady_Args, 40,
    PJRT_Event* event; PJRT_Event_OnReadyCallback callback; void* user_arg;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_Create_Args, 24, PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Event_Set_Args, 48,
    PJRT_Event* event; PJRT_Error_Code error_code; const char* error_message; size_t error_message_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Error_ForEachPayload_Args, 40,
    const PJRT_Error* error; PJRT_Error_PayloadVisitor visitor; void* user_arg;)

// --- Clients.

HLOPIPE_PJRT_STRUCT(PJRT_Client_Create_Args, 88,
    const PJRT_NamedValue* create_options; size_t num_options; void (*kv_get_callback)(void); void* kv_get_user_arg;
    void (*kv_put_callback)(void); void* kv_put_user_arg; PJRT_Client* client; void (*kv_try_get_callback)(void);
    void* kv_try_get_user_arg;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_Destroy_Args, 24, PJRT_Client* client;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_PlatformName_Args, 40,
    PJRT_Client* client; const char* platform_name; size_t platform_name_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_ProcessIndex_Args, 28, PJRT_Client* client; int process_index;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_PlatformVersion_Args, 40,
    PJRT_Client* client; const char* platform_version; size_t platform_version_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_Devices_Args, 40, PJRT_Client* client; PJRT_Device* const* devices; size_t num_devices;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_AddressableDevices_Args, 40,
    PJRT_Client* client; PJRT_Device* const* addressable_devices; size_t num_addressable_devices;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_LookupDevice_Args, 40, PJRT_Client* client; int id; PJRT_Device* device;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_LookupAddressableDevice_Args, 40,
    PJRT_Client* client; int local_hardware_id; PJRT_Device* addressable_device;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_AddressableMemories_Args, 40,
    PJRT_Client* client; PJRT_Memory* const* addressable_memories; size_t num_addressable_memories;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_Compile_Args, 56,
    PJRT_Client* client; const PJRT_Program* program; const char* compile_options; size_t compile_options_size;
    PJRT_LoadedExecutable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_DefaultDeviceAssignment_Args, 48,
    PJRT_Client* client; int num_replicas; int num_partitions; size_t default_assignment_size; int* default_assignment;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_BufferFromHostBuffer_Args, 120,
    PJRT_Client* client; const void* data; PJRT_Buffer_Type type; const int64_t* dims; size_t num_dims;
    const int64_t* byte_strides; size_t num_byte_strides; PJRT_HostBufferSemantics host_buffer_semantics;
    PJRT_Device* device; PJRT_Memory* memory; PJRT_Buffer_MemoryLayout* device_layout;
    PJRT_Event* done_with_host_buffer; PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_CreateViewOfDeviceBuffer_Args, 112,
    PJRT_Client* client; void* device_buffer_ptr; const int64_t* dims; size_t num_dims; PJRT_Buffer_Type element_type;
    PJRT_Buffer_MemoryLayout* layout; PJRT_Device* device;
    void (*on_delete_callback)(void* device_buffer_ptr, void* user_arg); void* on_delete_callback_arg; intptr_t stream;
    PJRT_Buffer* buffer; PJRT_Memory* memory;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_TopologyDescription_Args, 32, PJRT_Client* client; PJRT_TopologyDescription* topology;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_CreateUninitializedBuffer_Args, 80,
    PJRT_Client* client; const int64_t* shape_dims; size_t shape_num_dims; PJRT_Buffer_Type shape_element_type;
    PJRT_Buffer_MemoryLayout* shape_layout; PJRT_Device* device; PJRT_Memory* memory; PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Client_Load_Args, 56,
    PJRT_Client* client; PJRT_Executable* executable; const char* compile_options; size_t compile_options_size;
    PJRT_LoadedExecutable* loaded_executable;)

// --- Devices, memories and topologies.

HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_Id_Args, 28, PJRT_DeviceDescription* device_description; int id;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_ProcessIndex_Args, 28,
    PJRT_DeviceDescription* device_description; int process_index;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_Attributes_Args, 40,
    PJRT_DeviceDescription* device_description; size_t num_attributes; const PJRT_NamedValue* attributes;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_Kind_Args, 40,
    PJRT_DeviceDescription* device_description; const char* device_kind; size_t device_kind_size;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_DebugString_Args, 40,
    PJRT_DeviceDescription* device_description; const char* debug_string; size_t debug_string_size;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_ToString_Args, 40,
    PJRT_DeviceDescription* device_description; const char* to_string; size_t to_string_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_GetDescription_Args, 32,
    PJRT_Device* device; PJRT_DeviceDescription* device_description;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_IsAddressable_Args, 25, PJRT_Device* device; bool is_addressable;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_LocalHardwareId_Args, 28, PJRT_Device* device; int local_hardware_id;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_AddressableMemories_Args, 40,
    PJRT_Device* device; PJRT_Memory* const* memories; size_t num_memories;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_DefaultMemory_Args, 32, PJRT_Device* device; PJRT_Memory* memory;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_MemoryStats_Args, 201,
    PJRT_Device* device; int64_t bytes_in_use; int64_t peak_bytes_in_use; bool peak_bytes_in_use_is_set;
    int64_t num_allocs; bool num_allocs_is_set; int64_t largest_alloc_size; bool largest_alloc_size_is_set;
    int64_t bytes_limit; bool bytes_limit_is_set; int64_t bytes_reserved; bool bytes_reserved_is_set;
    int64_t peak_bytes_reserved; bool peak_bytes_reserved_is_set; int64_t bytes_reservable_limit;
    bool bytes_reservable_limit_is_set; int64_t largest_free_block_bytes; bool largest_free_block_bytes_is_set;
    int64_t pool_bytes; bool pool_bytes_is_set; int64_t peak_pool_bytes; bool peak_pool_bytes_is_set;
    int64_t peak_allocated_bytes; bool peak_allocated_bytes_is_set;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_Id_Args, 28, PJRT_Memory* memory; int id;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_Kind_Args, 40, PJRT_Memory* memory; const char* kind; size_t kind_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_DebugString_Args, 40,
    PJRT_Memory* memory; const char* debug_string; size_t debug_string_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_ToString_Args, 40, PJRT_Memory* memory; const char* to_string; size_t to_string_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_AddressableByDevices_Args, 40,
    PJRT_Memory* memory; PJRT_Device* const* devices; size_t num_devices;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_Create_Args, 56,
    const char* topology_name; size_t topology_name_size; const PJRT_NamedValue* create_options; size_t num_options;
    PJRT_TopologyDescription* topology;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_Destroy_Args, 24, PJRT_TopologyDescription* topology;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_PlatformName_Args, 40,
    const PJRT_TopologyDescription* topology; const char* platform_name; size_t platform_name_size;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_PlatformVersion_Args, 40,
    PJRT_TopologyDescription* topology; const char* platform_version; size_t platform_version_size;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_GetDeviceDescriptions_Args, 40,
    const PJRT_TopologyDescription* topology; PJRT_DeviceDescription* const* descriptions; size_t num_descriptions;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_Serialize_Args, 56,
    PJRT_TopologyDescription* topology; const char* serialized_bytes; size_t serialized_bytes_size;
    void* serialized_topology; void (*serialized_topology_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_Attributes_Args, 40,
    PJRT_TopologyDescription* topology; const PJRT_NamedValue* attributes; size_t num_attributes;)
HLOPIPE_PJRT_STRUCT(PJRT_Memory_Kind_Id_Args, 28, PJRT_Memory* memory; int kind_id;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_CreateAsyncTrackingEvent_Args, 48,
    PJRT_Device* device; const char* description; size_t description_size; void* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_GetAttributes_Args, 56,
    PJRT_Device* device; const PJRT_NamedValue* attributes; size_t num_attributes; void* device_attributes;
    void (*attributes_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_Fingerprint_Args, 32,
    const PJRT_TopologyDescription* topology; uint64_t fingerprint;)
HLOPIPE_PJRT_STRUCT(PJRT_Device_ClearMemoryStats_Args, 24, PJRT_Device* device;)
HLOPIPE_PJRT_STRUCT(PJRT_TopologyDescription_GetMemorySpaceKindIds_Args, 40,
    const PJRT_TopologyDescription* topology; const int* memory_space_kind_ids; size_t num_memory_space_kind_ids;)

// --- Executables.

HLOPIPE_PJRT_STRUCT(PJRT_Executable_Destroy_Args, 24, PJRT_Executable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_Name_Args, 40,
    PJRT_Executable* executable; const char* executable_name; size_t executable_name_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_NumReplicas_Args, 32, PJRT_Executable* executable; size_t num_replicas;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_NumPartitions_Args, 32, PJRT_Executable* executable; size_t num_partitions;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_NumOutputs_Args, 32, PJRT_Executable* executable; size_t num_outputs;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_SizeOfGeneratedCodeInBytes_Args, 32,
    PJRT_Executable* executable; int64_t size_in_bytes;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_GetCostAnalysis_Args, 40,
    PJRT_Executable* executable; size_t num_properties; const PJRT_NamedValue* properties;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_OutputMemoryKinds_Args, 48,
    PJRT_Executable* executable; size_t num_outputs; const char* const* memory_kinds; const size_t* memory_kind_sizes;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_OptimizedProgram_Args, 32, PJRT_Executable* executable; PJRT_Program* program;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_Serialize_Args, 56,
    const PJRT_Executable* executable; const char* serialized_bytes; size_t serialized_bytes_size;
    void* serialized_executable; void (*serialized_executable_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_Destroy_Args, 24, PJRT_LoadedExecutable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_GetExecutable_Args, 32,
    PJRT_LoadedExecutable* loaded_executable; PJRT_Executable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_AddressableDevices_Args, 40,
    PJRT_LoadedExecutable* executable; PJRT_Device* const* addressable_devices; size_t num_addressable_devices;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_Delete_Args, 24, PJRT_LoadedExecutable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_IsDeleted_Args, 25, PJRT_LoadedExecutable* executable; bool is_deleted;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_Execute_Args, 80,
    PJRT_LoadedExecutable* executable; PJRT_ExecuteOptions* options; PJRT_Buffer* const* const* argument_lists;
    size_t num_devices; size_t num_args; PJRT_Buffer** const* output_lists; PJRT_Event** device_complete_events;
    PJRT_Device* execute_device;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_DeserializeAndLoad_Args, 72,
    PJRT_Client* client; const char* serialized_executable; size_t serialized_executable_size;
    PJRT_LoadedExecutable* loaded_executable; const char* overridden_serialized_compile_options;
    size_t overridden_serialized_compile_options_size; void* load_options;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_Fingerprint_Args, 40,
    PJRT_LoadedExecutable* executable; const char* executable_fingerprint; size_t executable_fingerprint_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Compile_Args, 64,
    const PJRT_TopologyDescription* topology; const PJRT_Program* program; const char* compile_options;
    size_t compile_options_size; PJRT_Client* client; PJRT_Executable* executable;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_OutputElementTypes_Args, 40,
    PJRT_Executable* executable; PJRT_Buffer_Type* output_types; size_t num_output_types;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_OutputDimensions_Args, 48,
    PJRT_Executable* executable; size_t num_outputs; const int64_t* dims; const size_t* dim_sizes;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_Fingerprint_Args, 40,
    PJRT_Executable* executable; const char* executable_fingerprint; size_t executable_fingerprint_size;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_GetCompiledMemoryStats_Args, 144,
    PJRT_Executable* executable; int64_t generated_code_size_in_bytes; int64_t argument_size_in_bytes;
    int64_t output_size_in_bytes; int64_t alias_size_in_bytes; int64_t temp_size_in_bytes;
    int64_t host_generated_code_size_in_bytes; int64_t host_argument_size_in_bytes; int64_t host_output_size_in_bytes;
    int64_t host_alias_size_in_bytes; int64_t host_temp_size_in_bytes; int64_t peak_memory_in_bytes;
    int64_t total_size_in_bytes; int64_t total_allocation_bytes; int64_t indefinite_allocations;
    int64_t peak_unpadded_heap_bytes;)
HLOPIPE_PJRT_STRUCT(PJRT_ExecuteContext_Create_Args, 24, PJRT_ExecuteContext* context;)
HLOPIPE_PJRT_STRUCT(PJRT_ExecuteContext_Destroy_Args, 24, PJRT_ExecuteContext* context;)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_GetDeviceAssignment_Args, 56,
    PJRT_LoadedExecutable* executable; const char* serialized_bytes; size_t serialized_bytes_size;
    void* serialized_device_assignment; void (*serialized_device_assignment_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_GetCompileOptions_Args, 56,
    PJRT_Executable* executable; const char* serialized_bytes; size_t serialized_bytes_size;
    void* serialized_compile_options; void (*serialized_compile_options_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args, 40,
    PJRT_LoadedExecutable* executable; PJRT_LogicalDeviceIds* addressable_device_logical_ids;
    size_t num_addressable_device_logical_ids;)
HLOPIPE_PJRT_STRUCT(PJRT_Executable_ParameterMemoryKinds_Args, 48,
    PJRT_Executable* executable; size_t num_parameters; const char* const* memory_kinds;
    const size_t* memory_kind_sizes;)

// --- Buffers.

HLOPIPE_PJRT_STRUCT(PJRT_Buffer_Destroy_Args, 24, PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_ElementType_Args, 28, PJRT_Buffer* buffer; PJRT_Buffer_Type type;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_Dimensions_Args, 40, PJRT_Buffer* buffer; const int64_t* dims; size_t num_dims;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_UnpaddedDimensions_Args, 40,
    PJRT_Buffer* buffer; const int64_t* unpadded_dims; size_t num_dims;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_DynamicDimensionIndices_Args, 40,
    PJRT_Buffer* buffer; const size_t* dynamic_dim_indices; size_t num_dynamic_dims;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_GetMemoryLayout_Args, 104, PJRT_Buffer* buffer; PJRT_Buffer_MemoryLayout layout;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_OnDeviceSizeInBytes_Args, 32, PJRT_Buffer* buffer; size_t on_device_size_in_bytes;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_Device_Args, 32, PJRT_Buffer* buffer; PJRT_Device* device;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_Memory_Args, 32, PJRT_Buffer* buffer; PJRT_Memory* memory;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_Delete_Args, 24, PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_IsDeleted_Args, 25, PJRT_Buffer* buffer; bool is_deleted;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_CopyToDevice_Args, 40,
    PJRT_Buffer* buffer; PJRT_Device* dst_device; PJRT_Buffer* dst_buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_ToHostBuffer_Args, 56,
    PJRT_Buffer* src; PJRT_Buffer_MemoryLayout* host_layout; void* dst; size_t dst_size; PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_IsOnCpu_Args, 25, PJRT_Buffer* buffer; bool is_on_cpu;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_ReadyEvent_Args, 32, PJRT_Buffer* buffer; PJRT_Event* event;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_UnsafePointer_Args, 32, PJRT_Buffer* buffer; uintptr_t buffer_pointer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_IncreaseExternalReferenceCount_Args, 24, PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_DecreaseExternalReferenceCount_Args, 24, PJRT_Buffer* buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args, 32, PJRT_Buffer* buffer; void* device_memory_ptr;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_CopyToMemory_Args, 40,
    PJRT_Buffer* buffer; PJRT_Memory* dst_memory; PJRT_Buffer* dst_buffer;)
HLOPIPE_PJRT_STRUCT(PJRT_Buffer_CopyRawToHost_Args, 56,
    PJRT_Buffer* buffer; void* dst; int64_t offset; int64_t transfer_size; PJRT_Event* event;)

// --- Extensions.

HLOPIPE_PJRT_STRUCT(PJRT_FFI_Type_Register_Args, 48,
    const char* type_name; size_t type_name_size; int64_t type_id; PJRT_FFI_Type_Info* type_info;)
HLOPIPE_PJRT_STRUCT(PJRT_FFI_UserData_Add_Args, 40, PJRT_ExecuteContext* context; PJRT_FFI_UserData user_data;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_MemoryLayout_Destroy_Args, 24, PJRT_Layouts_MemoryLayout* layout;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_MemoryLayout_Serialize_Args, 56,
    PJRT_Layouts_MemoryLayout* layout; const char* serialized_bytes; size_t serialized_bytes_size;
    void* serialized_layout; void (*serialized_layout_deleter)(void*);)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args, 32,
    PJRT_Buffer* buffer; PJRT_Layouts_MemoryLayout* layout;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args, 56,
    PJRT_Client* client; PJRT_Buffer_Type type; const int64_t* dims; size_t num_dims;
    PJRT_Layouts_MemoryLayout* layout;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args, 56,
    PJRT_TopologyDescription* topology_description; PJRT_Buffer_Type type; const int64_t* dims; size_t num_dims;
    PJRT_Layouts_MemoryLayout* layout;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args, 40,
    PJRT_Executable* executable; size_t num_outputs; PJRT_Layouts_MemoryLayout** layouts;)
HLOPIPE_PJRT_STRUCT(PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args, 40,
    PJRT_Executable* executable; size_t num_parameters; PJRT_Layouts_MemoryLayout** layouts;)
HLOPIPE_PJRT_STRUCT(PJRT_Shardings_PJRT_Executable_ParameterShardings_Args, 48,
    PJRT_Executable* executable; size_t num_parameters; const char* const* shardings; const size_t* sharding_sizes;)
HLOPIPE_PJRT_STRUCT(PJRT_Shardings_PJRT_Executable_OutputShardings_Args, 48,
    PJRT_Executable* executable; size_t num_outputs; const char* const* shardings; const size_t* sharding_sizes;)
HLOPIPE_PJRT_STRUCT(PJRT_DeviceDescription_MemoryDescriptions_Args, 48,
    PJRT_DeviceDescription* device_description; const PJRT_MemoryDescription* const* memory_descriptions;
    size_t num_memory_descriptions; size_t default_memory_index;)
HLOPIPE_PJRT_STRUCT(PJRT_MemoryDescription_Kind_Args, 44,
    const PJRT_MemoryDescription* memory_description; const char* kind; size_t kind_size; int kind_id;)
typedef struct PJRT_FFI_Register_Handler_Args {
  size_t struct_size; const char* target_name; size_t target_name_size; void* handler; const char* platform_name;
  size_t platform_name_size; uint32_t traits;
} PJRT_FFI_Register_Handler_Args;

#define HLOPIPE_PJRT_FUNCTION(name) PJRT_Error* (*name)(struct name##_Args*);

typedef struct {
  PJRT_Extension_Base base; PJRT_Error* (*type_register)(PJRT_FFI_Type_Register_Args*);
  PJRT_Error* (*user_data_add)(PJRT_FFI_UserData_Add_Args*);
  PJRT_Error* (*register_handler)(PJRT_FFI_Register_Handler_Args*);
} PJRT_FFI_Extension;
typedef struct {
  PJRT_Extension_Base base;
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_MemoryLayout_Destroy)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_MemoryLayout_Serialize)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_PJRT_Client_GetDefaultLayout)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_PJRT_Buffer_MemoryLayout)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_PJRT_Topology_GetDefaultLayout)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_PJRT_Executable_GetOutputLayouts)
  HLOPIPE_PJRT_FUNCTION(PJRT_Layouts_PJRT_Executable_GetParameterLayouts)
} PJRT_Layouts_Extension;
typedef struct {
  PJRT_Extension_Base base;
  HLOPIPE_PJRT_FUNCTION(PJRT_DeviceDescription_MemoryDescriptions)
  HLOPIPE_PJRT_FUNCTION(PJRT_MemoryDescription_Kind)
} PJRT_MemoryDescriptions_Extension;
typedef struct {
  PJRT_Extension_Base base;
  HLOPIPE_PJRT_FUNCTION(PJRT_Shardings_PJRT_Executable_ParameterShardings)
  HLOPIPE_PJRT_FUNCTION(PJRT_Shardings_PJRT_Executable_OutputShardings)
} PJRT_Shardings_Extension;
// The kit's own. Through the plugin's `XLA_FFI_Api`, a handler can be registered for all its stages.
typedef struct { PJRT_Extension_Base base; const void* ffi_api; } HLOPIPE_PJRT_Handlers_Extension;

// --- The table.

#define HLOPIPE_PJRT_FUNCTIONS(X) \
  X(PJRT_Error_GetCode) X(PJRT_Plugin_Initialize) X(PJRT_Plugin_Attributes) X(PJRT_Event_Destroy) \
  X(PJRT_Event_IsReady) X(PJRT_Event_Error) X(PJRT_Event_Await) X(PJRT_Event_OnReady) X(PJRT_Client_Create) \
  X(PJRT_Client_Destroy) X(PJRT_Client_PlatformName) X(PJRT_Client_ProcessIndex) X(PJRT_Client_PlatformVersion) \
  X(PJRT_Client_Devices) X(PJRT_Client_AddressableDevices) X(PJRT_Client_LookupDevice) \
  X(PJRT_Client_LookupAddressableDevice) X(PJRT_Client_AddressableMemories) X(PJRT_Client_Compile) \
  X(PJRT_Client_DefaultDeviceAssignment) X(PJRT_Client_BufferFromHostBuffer) X(PJRT_DeviceDescription_Id) \
  X(PJRT_DeviceDescription_ProcessIndex) X(PJRT_DeviceDescription_Attributes) X(PJRT_DeviceDescription_Kind) \
  X(PJRT_DeviceDescription_DebugString) X(PJRT_DeviceDescription_ToString) X(PJRT_Device_GetDescription) \
  X(PJRT_Device_IsAddressable) X(PJRT_Device_LocalHardwareId) X(PJRT_Device_AddressableMemories) \
  X(PJRT_Device_DefaultMemory) X(PJRT_Device_MemoryStats) X(PJRT_Memory_Id) X(PJRT_Memory_Kind) \
  X(PJRT_Memory_DebugString) X(PJRT_Memory_ToString) X(PJRT_Memory_AddressableByDevices) X(PJRT_Executable_Destroy) \
  X(PJRT_Executable_Name) X(PJRT_Executable_NumReplicas) X(PJRT_Executable_NumPartitions) \
  X(PJRT_Executable_NumOutputs) X(PJRT_Executable_SizeOfGeneratedCodeInBytes) X(PJRT_Executable_GetCostAnalysis) \
  X(PJRT_Executable_OutputMemoryKinds) X(PJRT_Executable_OptimizedProgram) X(PJRT_Executable_Serialize) \
  X(PJRT_LoadedExecutable_Destroy) X(PJRT_LoadedExecutable_GetExecutable) X(PJRT_LoadedExecutable_AddressableDevices) \
  X(PJRT_LoadedExecutable_Delete) X(PJRT_LoadedExecutable_IsDeleted) X(PJRT_LoadedExecutable_Execute) \
  X(PJRT_Executable_DeserializeAndLoad) X(PJRT_LoadedExecutable_Fingerprint) X(PJRT_Buffer_Destroy) \
  X(PJRT_Buffer_ElementType) X(PJRT_Buffer_Dimensions) X(PJRT_Buffer_UnpaddedDimensions) \
  X(PJRT_Buffer_DynamicDimensionIndices) X(PJRT_Buffer_GetMemoryLayout) X(PJRT_Buffer_OnDeviceSizeInBytes) \
  X(PJRT_Buffer_Device) X(PJRT_Buffer_Memory) X(PJRT_Buffer_Delete) X(PJRT_Buffer_IsDeleted) \
  X(PJRT_Buffer_CopyToDevice) X(PJRT_Buffer_ToHostBuffer) X(PJRT_Buffer_IsOnCpu) X(PJRT_Buffer_ReadyEvent) \
  X(PJRT_Buffer_UnsafePointer) X(PJRT_Buffer_IncreaseExternalReferenceCount) \
  X(PJRT_Buffer_DecreaseExternalReferenceCount) X(PJRT_Buffer_OpaqueDeviceMemoryDataPointer) \
  X(PJRT_CopyToDeviceStream_Destroy) X(PJRT_CopyToDeviceStream_AddChunk) X(PJRT_CopyToDeviceStream_TotalBytes) \
  X(PJRT_CopyToDeviceStream_GranuleSize) X(PJRT_CopyToDeviceStream_CurrentBytes) X(PJRT_TopologyDescription_Create) \
  X(PJRT_TopologyDescription_Destroy) X(PJRT_TopologyDescription_PlatformName) \
  X(PJRT_TopologyDescription_PlatformVersion) X(PJRT_TopologyDescription_GetDeviceDescriptions) \
  X(PJRT_TopologyDescription_Serialize) X(PJRT_TopologyDescription_Attributes) X(PJRT_Compile) \
  X(PJRT_Executable_OutputElementTypes) X(PJRT_Executable_OutputDimensions) X(PJRT_Buffer_CopyToMemory) \
  X(PJRT_Client_CreateViewOfDeviceBuffer) X(PJRT_Executable_Fingerprint) X(PJRT_Client_TopologyDescription) \
  X(PJRT_Executable_GetCompiledMemoryStats) X(PJRT_Memory_Kind_Id) X(PJRT_ExecuteContext_Create) \
  X(PJRT_ExecuteContext_Destroy) X(PJRT_Buffer_CopyRawToHost) X(PJRT_AsyncHostToDeviceTransferManager_Destroy) \
  X(PJRT_AsyncHostToDeviceTransferManager_TransferData) X(PJRT_Client_CreateBuffersForAsyncHostToDevice) \
  X(PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer) X(PJRT_AsyncHostToDeviceTransferManager_Device) \
  X(PJRT_AsyncHostToDeviceTransferManager_BufferCount) X(PJRT_AsyncHostToDeviceTransferManager_BufferSize) \
  X(PJRT_AsyncHostToDeviceTransferManager_SetBufferError) X(PJRT_AsyncHostToDeviceTransferManager_AddMetadata) \
  X(PJRT_Client_DmaMap) X(PJRT_Client_DmaUnmap) X(PJRT_Client_CreateUninitializedBuffer) \
  X(PJRT_Client_UpdateGlobalProcessInfo) X(PJRT_TopologyDescription_Deserialize) X(PJRT_Client_CreateAliasBuffer) \
  X(PJRT_Client_FulfillAliasBuffer) X(PJRT_LoadedExecutable_GetDeviceAssignment) X(PJRT_Client_CreateErrorBuffer) \
  X(PJRT_AsyncHostToDeviceTransferManager_TransferLiteral) X(PJRT_Buffer_CopyRawToHostFuture) \
  X(PJRT_Device_PoisonExecution) X(PJRT_Device_CreateAsyncTrackingEvent) X(PJRT_AsyncTrackingEvent_Destroy) \
  X(PJRT_Executable_GetCompileOptions) X(PJRT_Buffer_DonateWithControlDependency) X(PJRT_Event_Create) \
  X(PJRT_Event_Set) X(PJRT_Device_GetAttributes) X(PJRT_Client_Load) \
  X(PJRT_LoadedExecutable_AddressableDeviceLogicalIds) X(PJRT_Buffer_Bitcast) X(PJRT_Error_ForEachPayload) \
  X(PJRT_TopologyDescription_Fingerprint) X(PJRT_Executable_ParameterMemoryKinds) X(PJRT_Device_ClearMemoryStats) \
  X(PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace) X(PJRT_TopologyDescription_GetMemorySpaceKindIds)

#define HLOPIPE_PJRT_DECLARE_ARGS(name) struct name##_Args;
HLOPIPE_PJRT_FUNCTIONS(HLOPIPE_PJRT_DECLARE_ARGS)

HLOPIPE_PJRT_STRUCT(PJRT_Api, 1144,
    PJRT_Api_Version pjrt_api_version; void (*PJRT_Error_Destroy)(PJRT_Error_Destroy_Args*);
    void (*PJRT_Error_Message)(PJRT_Error_Message_Args*); HLOPIPE_PJRT_FUNCTIONS(HLOPIPE_PJRT_FUNCTION))

// The one symbol of a plugin.
const PJRT_Api* GetPjrtApi(void);

// NOLINTEND
// clang-format on

#ifdef __cplusplus
}
#endif

#endif  // HLOPIPE_COMPILER_PJRT_C_API_H_
