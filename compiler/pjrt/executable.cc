#include "compiler/pjrt/executable.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/pjrt/buffer.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/compile.h"
#include "compiler/pjrt/compile_options.h"
#include "compiler/pjrt/serve.h"
#include "compiler/pjrt/signature.h"
#include "compiler/pjrt/stored.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/cost/cost.h"
#include "hlo/io/wire.h"
#include "hlo/proto/writer.h"

namespace hlopipe::pjrt {
namespace {

struct StringList {
  void Add(std::string_view text) {
    data.push_back(text.data());
    sizes.push_back(text.size());
  }

  std::vector<const char*> data;
  std::vector<size_t> sizes;
};

// The arguments or the results, in the lists that the C API lends.
struct SlotLists {
  explicit SlotLists(absl::Span<const Slot> slots) {
    layouts.reserve(slots.size());
    for (const Slot& slot : slots) {
      types.push_back(BufferTypeOf(slot.form.type));
      dims.insert(dims.end(), slot.form.dims.begin(), slot.form.dims.end());
      ranks.push_back(slot.form.dims.size());
      layout_list.push_back(&layouts.emplace_back(slot.form));
      kinds.Add(Name(slot.kind));
      shardings.Add(slot.sharding);
    }
  }

  std::vector<PJRT_Buffer_Type> types;
  std::vector<int64_t> dims;
  std::vector<size_t> ranks;
  std::vector<PJRT_Layouts_MemoryLayout> layouts;
  std::vector<PJRT_Layouts_MemoryLayout*> layout_list;
  StringList kinds;
  StringList shardings;
};

}  // namespace
}  // namespace hlopipe::pjrt

struct PJRT_Executable {
  explicit PJRT_Executable(hlopipe::pjrt::CompiledPtr shared)
      : compiled(std::move(shared)),
        arguments(compiled->signature.arguments),
        results(compiled->signature.results) {}

  const hlopipe::pjrt::CompiledPtr compiled;
  hlopipe::pjrt::SlotLists arguments;
  hlopipe::pjrt::SlotLists results;
  // Made when they are first asked for, under the module's mutex.
  std::vector<PJRT_NamedValue> costs;
  std::string optimized_program;
};

absl::StatusOr<hlopipe::pjrt::CompiledPtr> PJRT_LoadedExecutable::Share() {
  const std::lock_guard lock(mutex);
  if (compiled != nullptr) return compiled;
  return hlopipe::InvalidArgument("the executable has been deleted");
}

namespace hlopipe::pjrt {
namespace {

// The ids of the devices, in the order of a Launch.
absl::StatusOr<std::vector<int64_t>> ChooseDevices(
    const Compiled& compiled, const CompileOptions& options, size_t available) {
  const int64_t replicas = compiled.replicas, partitions = compiled.partitions;
  const int64_t count = CheckedElementCount({replicas, partitions});
  if (count < 0 || count > available || (options.is_portable && count > 1)) {
    return InvalidArgument(compiled.name, " has ", replicas, " replicas of ",
                           partitions,
                           " partitions, and there are devices for ",
                           options.is_portable ? "one, as it is portable"
                                               : absl::StrCat(available));
  }
  std::vector<int64_t> ids;
  if (options.is_portable) return ids;
  for (int64_t i = 0; i < count; ++i) {
    if (options.devices.empty()) {
      ids.push_back(count == 1 ? options.device_ordinal : i);
    } else if (std::ssize(options.devices) == partitions &&
               std::ssize(options.devices[i % partitions]) == replicas) {
      ids.push_back(options.devices[i % partitions][i / partitions]);
    } else {
      return InvalidArgument("the device assignment is not one for ", replicas,
                             " replicas of ", partitions, " partitions");
    }
  }
  return ids;
}

// Without `options`, those of the compilation count.
absl::StatusOr<PJRT_LoadedExecutable*> Place(
    PJRT_Client& client, const absl::StatusOr<CompiledPtr>& made,
    std::string_view options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const CompiledPtr compiled, made);
  HLOPIPE_ASSIGN_OR_RETURN(
      const CompileOptions parsed,
      CompileOptions::Parse(options.empty() ? compiled->options : options));
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<int64_t> ids,
      ChooseDevices(*compiled, parsed, client.devices.size()));
  auto loaded = std::make_unique<PJRT_LoadedExecutable>();
  std::vector<bool> is_taken(client.devices.size());
  const auto partitions = static_cast<int>(compiled->partitions);
  for (int i = 0; i < std::ssize(ids); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(loaded->devices.emplace_back(),
                             client.FindDevice(ids[i]));
    if (is_taken[ids[i]])
      return InvalidArgument("the device ", ids[i], " is assigned twice");
    is_taken[ids[i]] = true;
    loaded->logical_ids.push_back({i / partitions, i % partitions});
  }
  if (!ids.empty())
    loaded->assignment =
        SerializeAssignment(ids, compiled->replicas, partitions);
  loaded->fingerprint = compiled->fingerprint;
  loaded->compiled = compiled;
  return loaded.release();
}

template <typename Args>
absl::StatusOr<CompiledPtr> CompileFor(const PJRT_TopologyDescription& topology,
                                       const Args& args) {
  const PJRT_Program& program = *args.program;
  return Compile(topology.backend, {program.code, program.code_size},
                 {program.format, program.format_size},
                 {args.compile_options, args.compile_options_size});
}

// One that was compiled for a topology alone has another backend's program.
absl::StatusOr<CompiledPtr> Adopt(const PJRT_Client& client,
                                  const CompiledPtr& compiled) {
  if (compiled->backend == client.topology.backend) return compiled;
  HLOPIPE_ASSIGN_OR_RETURN(const std::string bytes, Store(*compiled));
  return Restore(client.topology.backend, bytes);
}

// An HloModuleProtoWithConfig.
absl::StatusOr<std::string> WriteWithConfig(const Compiled& compiled) {
  constexpr uint32_t kHostProgramShape = 4;
  enum : uint8_t { kEntryLayout = 1, kReplicas = 4, kPartitions = 5 };
  HLOPIPE_ASSIGN_OR_RETURN(const std::string module,
                           WriteModuleProto(*compiled.module));
  std::string config, proto;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(module, [&](const WireField& field) {
    if (field.HasPayload(kHostProgramShape))
      AppendWireBytes(kEntryLayout, field.payload, &config);
    return absl::OkStatus();
  }));
  AppendWireNumber(kReplicas, compiled.replicas, &config);
  AppendWireNumber(kPartitions, compiled.partitions, &config);
  AppendWireBytes(1, module, &proto);
  AppendWireBytes(2, config, &proto);
  return proto;
}

// The caller asks for the size first, and then brings the memory.
absl::Status GiveOptimizedProgram(PJRT_Executable& executable,
                                  PJRT_Program& program) {
  const std::lock_guard lock(executable.compiled->module_mutex);
  std::string& bytes = executable.optimized_program;
  if (bytes.empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(bytes, WriteWithConfig(*executable.compiled));
  }
  Lend(std::string_view("hlo_with_config"), program.format,
       program.format_size);
  if (program.code != nullptr) {
    if (program.code_size < bytes.size())
      return InvalidArgument("the program needs ", bytes.size(), " bytes");
    std::memcpy(program.code, bytes.data(), bytes.size());
  }
  program.code_size = bytes.size();
  return absl::OkStatus();
}

void GiveCosts(PJRT_Executable_GetCostAnalysis_Args& args) {
  PJRT_Executable& executable = *args.executable;
  const std::lock_guard lock(executable.compiled->module_mutex);
  if (executable.costs.empty()) {
    const auto add = [&](std::string_view name, double value) {
      executable.costs.push_back(NamedValue(name, PJRT_NamedValue_kFloat));
      executable.costs.back().float_value = static_cast<float>(value);
    };
    const Cost cost =
        EstimateCost(*executable.compiled->module,
                     &executable.compiled->backend->target().custom_calls())
            .total;
    add("flops", cost.flops);
    add("bytes accessed", cost.bytes);
  }
  Lend(executable.costs, args.properties, args.num_properties);
}

void GiveSizes(PJRT_Executable_GetCompiledMemoryStats_Args& args) {
  const Compiled& compiled = *args.executable->compiled;
  args = {args.struct_size, args.extension_start, args.executable};
  const auto count = [](const Slot& slot, int64_t& device, int64_t& host) {
    (slot.kind == MemoryKind::kDevice ? device : host) +=
        static_cast<int64_t>(slot.form.bytes());
  };
  for (const Slot& slot : compiled.signature.arguments)
    count(slot, args.argument_size_in_bytes, args.host_argument_size_in_bytes);
  for (const Slot& slot : compiled.signature.results) {
    count(slot, args.output_size_in_bytes, args.host_output_size_in_bytes);
    if (slot.donor)
      count(slot, args.alias_size_in_bytes, args.host_alias_size_in_bytes);
  }
  const Program::Sizes sizes = compiled.program->sizes();
  args.generated_code_size_in_bytes = sizes.code_bytes;
  args.temp_size_in_bytes = sizes.workspace_bytes;
  args.peak_memory_in_bytes = args.total_allocation_bytes =
      args.argument_size_in_bytes + args.output_size_in_bytes -
      args.alias_size_in_bytes + sizes.workspace_bytes;
  args.total_size_in_bytes = args.peak_memory_in_bytes + sizes.code_bytes;
}

// One partition has none.
template <typename Args>
void GiveShardings(const SlotLists& lists, Args& args, size_t& count) {
  Lend(lists.shardings.data, args.shardings, count);
  args.sharding_sizes = lists.shardings.sizes.data();
  if (args.executable->compiled->partitions > 1) return;
  args.shardings = nullptr;
  count = 0;
}

void ServeMaking(PJRT_Api& api) {
  Serve(api.PJRT_Client_Compile, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(
        args.executable,
        Place(*args.client, CompileFor(args.client->topology, args)));
    return absl::OkStatus();
  });
  Serve(api.PJRT_Compile, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const CompiledPtr compiled,
                             CompileFor(*args.topology, args));
    args.executable = new PJRT_Executable(compiled);
    return absl::OkStatus();
  });
  Serve(api.PJRT_Client_Load, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(
        args.loaded_executable,
        Place(*args.client, Adopt(*args.client, args.executable->compiled),
              {args.compile_options, args.compile_options_size}));
    return absl::OkStatus();
  });
  Serve(api.PJRT_Executable_Serialize, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(std::string bytes,
                             Store(*args.executable->compiled));
    Give(std::move(bytes), args.serialized_bytes, args.serialized_bytes_size,
         args.serialized_executable, args.serialized_executable_deleter);
    return absl::OkStatus();
  });
  Serve(api.PJRT_Executable_DeserializeAndLoad, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(
        args.loaded_executable,
        Place(*args.client,
              Restore(args.client->topology.backend,
                      {args.serialized_executable,
                       args.serialized_executable_size}),
              {args.overridden_serialized_compile_options,
               args.overridden_serialized_compile_options_size}));
    return absl::OkStatus();
  });
  Serve(api.PJRT_Executable_Destroy,
        [](auto& args) { delete args.executable; });
}

void ServeLoaded(PJRT_Api& api) {
  Serve(api.PJRT_LoadedExecutable_Execute,
        [](auto& args) { return Execute(args); });
  Serve(api.PJRT_LoadedExecutable_GetExecutable,
        [](auto& args) -> absl::Status {
          HLOPIPE_ASSIGN_OR_RETURN(const CompiledPtr compiled,
                                   args.loaded_executable->Share());
          args.executable = new PJRT_Executable(compiled);
          return absl::OkStatus();
        });
  Serve(api.PJRT_LoadedExecutable_AddressableDevices, [](auto& args) {
    Lend(args.executable->devices, args.addressable_devices,
         args.num_addressable_devices);
  });
  Serve(api.PJRT_LoadedExecutable_AddressableDeviceLogicalIds, [](auto& args) {
    args.addressable_device_logical_ids = args.executable->logical_ids.data();
    args.num_addressable_device_logical_ids =
        args.executable->logical_ids.size();
  });
  Serve(api.PJRT_LoadedExecutable_GetDeviceAssignment, [](auto& args) {
    Give(args.executable->assignment, args.serialized_bytes,
         args.serialized_bytes_size, args.serialized_device_assignment,
         args.serialized_device_assignment_deleter);
  });
  Serve(api.PJRT_LoadedExecutable_Fingerprint, [](auto& args) {
    Lend(args.executable->fingerprint, args.executable_fingerprint,
         args.executable_fingerprint_size);
  });
  Serve(api.PJRT_LoadedExecutable_IsDeleted,
        [](auto& args) { args.is_deleted = !args.executable->Share().ok(); });
  Serve(api.PJRT_LoadedExecutable_Delete, [](auto& args) {
    CompiledPtr freed_after_the_lock;
    const std::lock_guard lock(args.executable->mutex);
    args.executable->compiled.swap(freed_after_the_lock);
  });
  Serve(api.PJRT_LoadedExecutable_Destroy,
        [](auto& args) { delete args.executable; });
  Serve(api.PJRT_ExecuteContext_Create,
        [](auto& args) { args.context = new PJRT_ExecuteContext; });
  Serve(api.PJRT_ExecuteContext_Destroy,
        [](auto& args) { delete args.context; });
}

void ServeQuestions(PJRT_Api& api) {
  Serve(api.PJRT_Executable_Name, [](auto& args) {
    Lend(args.executable->compiled->name, args.executable_name,
         args.executable_name_size);
  });
  Serve(api.PJRT_Executable_NumReplicas, [](auto& args) {
    args.num_replicas = args.executable->compiled->replicas;
  });
  Serve(api.PJRT_Executable_NumPartitions, [](auto& args) {
    args.num_partitions = args.executable->compiled->partitions;
  });
  Serve(api.PJRT_Executable_Fingerprint, [](auto& args) {
    Lend(args.executable->compiled->fingerprint, args.executable_fingerprint,
         args.executable_fingerprint_size);
  });
  Serve(api.PJRT_Executable_GetCompileOptions, [](auto& args) {
    Give(args.executable->compiled->options, args.serialized_bytes,
         args.serialized_bytes_size, args.serialized_compile_options,
         args.serialized_compile_options_deleter);
  });
  Serve(api.PJRT_Executable_OptimizedProgram, [](auto& args) {
    return GiveOptimizedProgram(*args.executable, *args.program);
  });
  Serve(api.PJRT_Executable_GetCostAnalysis,
        [](auto& args) { GiveCosts(args); });
  Serve(api.PJRT_Executable_GetCompiledMemoryStats,
        [](auto& args) { GiveSizes(args); });
  Serve(api.PJRT_Executable_SizeOfGeneratedCodeInBytes, [](auto& args) {
    args.size_in_bytes = args.executable->compiled->program->sizes().code_bytes;
  });
}

void ServeSignature(PJRT_Api& api, PJRT_Layouts_Extension& layouts,
                    PJRT_Shardings_Extension& shardings) {
  Serve(api.PJRT_Executable_NumOutputs, [](auto& args) {
    args.num_outputs = args.executable->results.types.size();
  });
  Serve(api.PJRT_Executable_OutputElementTypes, [](auto& args) {
    args.output_types = args.executable->results.types.data();
    args.num_output_types = args.executable->results.types.size();
  });
  Serve(api.PJRT_Executable_OutputDimensions, [](auto& args) {
    Lend(args.executable->results.ranks, args.dim_sizes, args.num_outputs);
    args.dims = args.executable->results.dims.data();
  });
  Serve(api.PJRT_Executable_ParameterMemoryKinds, [](auto& args) {
    const StringList& kinds = args.executable->arguments.kinds;
    Lend(kinds.data, args.memory_kinds, args.num_parameters);
    args.memory_kind_sizes = kinds.sizes.data();
  });
  Serve(api.PJRT_Executable_OutputMemoryKinds, [](auto& args) {
    const StringList& kinds = args.executable->results.kinds;
    Lend(kinds.data, args.memory_kinds, args.num_outputs);
    args.memory_kind_sizes = kinds.sizes.data();
  });
  Serve(layouts.PJRT_Layouts_PJRT_Executable_GetParameterLayouts,
        [](auto& args) {
          args.layouts = args.executable->arguments.layout_list.data();
          args.num_parameters = args.executable->arguments.layout_list.size();
        });
  Serve(layouts.PJRT_Layouts_PJRT_Executable_GetOutputLayouts, [](auto& args) {
    args.layouts = args.executable->results.layout_list.data();
    args.num_outputs = args.executable->results.layout_list.size();
  });
  Serve(shardings.PJRT_Shardings_PJRT_Executable_ParameterShardings,
        [](auto& args) {
          GiveShardings(args.executable->arguments, args, args.num_parameters);
        });
  Serve(shardings.PJRT_Shardings_PJRT_Executable_OutputShardings,
        [](auto& args) {
          GiveShardings(args.executable->results, args, args.num_outputs);
        });
}

}  // namespace

void ServeExecutables(PJRT_Api& api, PJRT_Layouts_Extension& layouts,
                      PJRT_Shardings_Extension& shardings) {
  ServeMaking(api);
  ServeLoaded(api);
  ServeQuestions(api);
  ServeSignature(api, layouts, shardings);
}

}  // namespace hlopipe::pjrt
