// The table of the C API, and its extensions.

#include <array>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/pjrt/buffer.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/executable.h"
#include "compiler/pjrt/ffi_api.h"
#include "compiler/pjrt/handlers.h"
#include "compiler/pjrt/serve.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::pjrt {
namespace {

// A caller writes StableHLO of this version, or of its own if that is older.
constexpr std::array<int64_t, 3> kStableHloVersion = {1, 20, 0};

PJRT_Error* NotImplemented(std::string_view function) {
  return NewError(Unimplemented(function, " is not implemented"));
}

void ServePlugin(PJRT_Api& api) {
  Serve(api.PJRT_Plugin_Initialize, [](auto&) {});
  Serve(api.PJRT_Plugin_Attributes, [](auto& args) {
    static const PJRT_NamedValue version = [] {
      PJRT_NamedValue value =
          NamedValue("stablehlo_current_version", PJRT_NamedValue_kInt64List);
      Lend(kStableHloVersion, value.int64_array_value, value.value_size);
      return value;
    }();
    args.attributes = &version;
    args.num_attributes = 1;
  });
}

void ServeFfi(PJRT_FFI_Extension& ffi) {
  Serve(ffi.type_register, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(
        args.type_id,
        RegisterType({args.type_name, args.type_name_size}, args.type_id,
                     args.type_info ? args.type_info->deleter : nullptr));
    return absl::OkStatus();
  });
  Serve(ffi.user_data_add, [](auto& args) {
    args.context->user_data.emplace_back(args.user_data.type_id,
                                         args.user_data.data);
  });
  Serve(ffi.register_handler, [](auto& args) {
    return RegisterHandler(
        {args.target_name, args.target_name_size},
        {.execute = reinterpret_cast<XLA_FFI_Handler*>(args.handler)});
  });
}

class Tables {
 public:
  Tables() {
#define HLOPIPE_PJRT_NOT_IMPLEMENTED(name) \
  api_.name = [](name##_Args*) { return NotImplemented(#name); };
    HLOPIPE_PJRT_FUNCTIONS(HLOPIPE_PJRT_NOT_IMPLEMENTED)
#undef HLOPIPE_PJRT_NOT_IMPLEMENTED
    ServePlugin(api_);
    ServeErrorsAndEvents(api_);
    ServeClients(api_, memories_);
    ServeBuffers(api_, layouts_);
    ServeExecutables(api_, layouts_, shardings_);
    ServeFfi(ffi_);
    Link(ffi_, PJRT_Extension_Type_FFI);
    Link(layouts_, PJRT_Extension_Type_Layouts);
    Link(memories_, PJRT_Extension_Type_MemoryDescriptions);
    Link(shardings_, PJRT_Extension_Type_Shardings);
    Link(handlers_, HLOPIPE_PJRT_Extension_Type_Handlers);
  }

  const PJRT_Api* api() const { return &api_; }

 private:
  template <typename Extension>
  void Link(Extension& extension, PJRT_Extension_Type type) {
    extension.base = {sizeof(extension), type, api_.extension_start};
    api_.extension_start = &extension.base;
  }

  PJRT_Api api_ = {.struct_size = PJRT_Api_STRUCT_SIZE,
                   .pjrt_api_version = {PJRT_Api_Version_STRUCT_SIZE, nullptr,
                                        PJRT_API_MAJOR, PJRT_API_MINOR}};
  PJRT_FFI_Extension ffi_ = {};
  PJRT_Layouts_Extension layouts_ = {};
  PJRT_MemoryDescriptions_Extension memories_ = {};
  PJRT_Shardings_Extension shardings_ = {};
  HLOPIPE_PJRT_Handlers_Extension handlers_ = {.ffi_api = &FfiApi()};
};

}  // namespace
}  // namespace hlopipe::pjrt

extern "C" [[gnu::visibility("default")]] const PJRT_Api* GetPjrtApi() {
  static const hlopipe::pjrt::Tables tables;
  return tables.api();
}
