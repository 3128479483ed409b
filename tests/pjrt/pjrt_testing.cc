#include "tests/pjrt/pjrt_testing.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/serve.h"
#include "examples/plugin/evaluator_backend.h"

namespace hlopipe::pjrt {
namespace {

constexpr std::string_view kCode = "machine code";
std::atomic<int64_t> live_blocks = 0;

// Between the host's addresses and a device's, which would fault on the host.
void* Flip(const void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) ^
                                 uintptr_t{1} << 55);
}

class RemoteProgram : public Program {
 public:
  RemoteProgram(std::unique_ptr<Program> program, bool was_saved)
      : program_(std::move(program)), was_saved_(was_saved) {}

  absl::Status Run(const pjrt::Launch& launch) const override {
    std::vector<std::vector<void*>> lists;
    const auto flip = [&](absl::Span<void* const> addresses) {
      std::vector<void*>& list = lists.emplace_back();
      for (void* address : addresses) list.push_back(Flip(address));
      return absl::MakeConstSpan(list);
    };
    std::vector<pjrt::Launch::Device> devices;
    for (const auto& [id, arguments, results] : launch.devices)
      devices.push_back({id, flip(arguments), flip(results)});
    return program_->Run({devices, launch.context});
  }
  Sizes sizes() const override {
    return {.code_bytes = was_saved_ ? std::ssize(kCode) : 0,
            .workspace_bytes = 100};
  }
  absl::StatusOr<std::string> Save() const override {
    return std::string(kCode);
  }

 private:
  std::unique_ptr<Program> program_;
  bool was_saved_;
};

class RemoteBackend : public example::EvaluatorBackend {
 public:
  using EvaluatorBackend::EvaluatorBackend;

  absl::StatusOr<std::unique_ptr<Program>> Load(
      const Module& module, const LoadContext& context) override {
    HLOPIPE_ASSIGN_OR_RETURN(auto program,
                             EvaluatorBackend::Load(module, context));
    return std::make_unique<RemoteProgram>(std::move(program),
                                           context.saved == kCode);
  }
  absl::StatusOr<void*> Allocate(int device, size_t bytes) override {
    if (bytes > 1 << 20) return ResourceExhausted("the device is full");
    HLOPIPE_ASSIGN_OR_RETURN(void* address, Backend::Allocate(device, bytes));
    ++live_blocks;
    return Flip(address);
  }
  void Free(int device, void* address, size_t bytes) override {
    --live_blocks;
    Backend::Free(device, Flip(address), bytes);
  }
  absl::Status CopyFromHost(const void* from, int device, void* to,
                            size_t bytes) override {
    return Backend::CopyFromHost(from, device, Flip(to), bytes);
  }
  absl::Status CopyToHost(int device, const void* from, void* to,
                          size_t bytes) override {
    return Backend::CopyToHost(device, Flip(from), to, bytes);
  }
  absl::Status Copy(int from_device, const void* from, int to_device, void* to,
                    size_t bytes) override {
    return Backend::Copy(from_device, Flip(from), to_device, Flip(to), bytes);
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
    const ClientOptions& options) {
  const auto processor = options.find("processor");
  return std::make_unique<RemoteBackend>(Backend::Description{
      .name = "remote",
      .processor = processor != options.end() ? processor->second : "first",
      .device_count = 4,
      .has_host_memory = false});
}

absl::Status ToStatus(PJRT_Error* error) {
  if (error == nullptr) return absl::OkStatus();
  PJRT_Error_Message_Args text = {.struct_size = sizeof(text), .error = error};
  api.PJRT_Error_Message(&text);
  absl::Status status(static_cast<absl::StatusCode>(
                          Call(api.PJRT_Error_GetCode, {.error = error}).code),
                      {text.message, text.message_size});
  PJRT_Error_Destroy_Args end = {.struct_size = sizeof(end), .error = error};
  api.PJRT_Error_Destroy(&end);
  return status;
}

PjrtTest::~PjrtTest() {
  // Clients first: what they made may outlive them.
  for (PJRT_Client* client : clients_)
    Call(api.PJRT_Client_Destroy, {.client = client});
  for (PJRT_Buffer* buffer : buffers_)
    Call(api.PJRT_Buffer_Destroy, {.buffer = buffer});
  for (PJRT_LoadedExecutable* loaded : loaded_)
    Call(api.PJRT_LoadedExecutable_Destroy, {.executable = loaded});
  for (PJRT_Executable* unloaded : unloaded_)
    Call(api.PJRT_Executable_Destroy, {.executable = unloaded});
  EXPECT_EQ(live_blocks, 0);
}

PJRT_Client* PjrtTest::NewClient(std::string_view processor) {
  PJRT_NamedValue option = NamedValue("processor", PJRT_NamedValue_kString);
  Lend(processor, option.string_value, option.value_size);
  return clients_.emplace_back(
      Call(api.PJRT_Client_Create,
           {.create_options = &option, .num_options = 1})
          .client);
}

PJRT_Device* PjrtTest::Device(int id) {
  return Call(api.PJRT_Client_LookupDevice, {.client = client_, .id = id})
      .device;
}

PJRT_Buffer* PjrtTest::Own(PJRT_Buffer* buffer) {
  return buffers_.emplace_back(buffer);
}

PJRT_LoadedExecutable* PjrtTest::Own(PJRT_LoadedExecutable* loaded) {
  return loaded_.emplace_back(loaded);
}

PJRT_Buffer* PjrtTest::Upload(const Floats& values, std::vector<int64_t> dims,
                              int device) {
  if (dims.empty()) dims = {std::ssize(values)};
  const auto made =
      Call(api.PJRT_Client_BufferFromHostBuffer, {.client = client_,
                                                  .data = values.data(),
                                                  .type = PJRT_Buffer_Type_F32,
                                                  .dims = dims.data(),
                                                  .num_dims = dims.size(),
                                                  .device = Device(device)});
  Call(api.PJRT_Event_Destroy, {.event = made.done_with_host_buffer});
  return Own(made.buffer);
}

Floats PjrtTest::Download(PJRT_Buffer* buffer,
                          PJRT_Buffer_MemoryLayout* layout) {
  const size_t bytes =
      Call(api.PJRT_Buffer_ToHostBuffer, {.src = buffer}).dst_size;
  Floats values(bytes / sizeof(float));
  const auto read = Call(api.PJRT_Buffer_ToHostBuffer, {.src = buffer,
                                                        .host_layout = layout,
                                                        .dst = values.data(),
                                                        .dst_size = bytes});
  Call(api.PJRT_Event_Destroy, {.event = read.event});
  return values;
}

absl::StatusOr<PJRT_LoadedExecutable*> PjrtTest::Compile(
    std::string_view text, std::string_view options) {
  std::string code(text);
  const bool is_hlo = code.find("HloModule") != std::string::npos;
  if (is_hlo) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto module, Compiler().LoadBytes(code));
    HLOPIPE_ASSIGN_OR_RETURN(code, Print(*module, OutputFormat::kProto));
  }
  PJRT_Program program = {sizeof(program), nullptr, code.data(), code.size()};
  Lend(std::string_view(is_hlo ? "hlo" : "mlir"), program.format,
       program.format_size);
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto made,
      Try(api.PJRT_Client_Compile, {.client = client_,
                                    .program = &program,
                                    .compile_options = options.data(),
                                    .compile_options_size = options.size()}));
  return Own(made.executable);
}

PJRT_Executable* PjrtTest::Unloaded(PJRT_LoadedExecutable* loaded) {
  return unloaded_.emplace_back(Call(api.PJRT_LoadedExecutable_GetExecutable,
                                     {.loaded_executable = loaded})
                                    .executable);
}

absl::StatusOr<std::vector<Buffers>> PjrtTest::Launch(
    PJRT_LoadedExecutable* loaded, const std::vector<Buffers>& arguments,
    PJRT_ExecuteOptions options, PJRT_Device* device) {
  constexpr size_t kMaxResults = 8;
  options.struct_size = sizeof(options);
  std::vector<Buffers> results(arguments.size(), Buffers(kMaxResults));
  std::vector<PJRT_Buffer* const*> argument_lists;
  std::vector<PJRT_Buffer**> result_lists;
  for (size_t i = 0; i < arguments.size(); ++i) {
    argument_lists.push_back(arguments[i].data());
    result_lists.push_back(results[i].data());
  }
  HLOPIPE_RETURN_IF_ERROR(Try(api.PJRT_LoadedExecutable_Execute,
                              {.executable = loaded,
                               .options = &options,
                               .argument_lists = argument_lists.data(),
                               .num_devices = arguments.size(),
                               .num_args = arguments[0].size(),
                               .output_lists = result_lists.data(),
                               .execute_device = device})
                              .status());
  for (Buffers& list : results) std::erase(list, nullptr);
  return results;
}

absl::StatusOr<Buffers> PjrtTest::Execute(PJRT_LoadedExecutable* loaded,
                                          const std::vector<Buffers>& arguments,
                                          PJRT_ExecuteOptions options,
                                          PJRT_Device* device) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Buffers> results,
                           Launch(loaded, arguments, options, device));
  Buffers firsts;
  for (const Buffers& list : results) {
    for (PJRT_Buffer* buffer : list) Own(buffer);
    firsts.push_back(list.at(0));
  }
  return firsts;
}

}  // namespace hlopipe::pjrt
