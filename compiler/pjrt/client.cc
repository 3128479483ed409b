#include "compiler/pjrt/client.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/memory.h"
#include "compiler/pjrt/plugin_flags.h"
#include "compiler/pjrt/serve.h"
#include "hlo/base/errors.h"
#include "hlo/base/release.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/wire.h"

struct PJRT_MemoryDescription {
  hlopipe::pjrt::MemoryKind kind;
};

absl::StatusOr<PJRT_Device*> PJRT_Client::FindDevice(int64_t id) {
  if (id >= 0 && id < std::ssize(devices)) return &devices[id];
  return hlopipe::InvalidArgument("there is no device ", id, " among the ",
                                  devices.size(), " of the platform ",
                                  topology.backend->description().name);
}

namespace hlopipe::pjrt {
namespace {

constexpr int kMaxDevices = 1 << 16;
constexpr size_t kNumKinds = kMemoryKindNames.size();
constexpr std::array<int, kNumKinds> kKindIds = {0, 1, 2};
constexpr std::array<PJRT_MemoryDescription, kNumKinds> kKinds = {
    {{MemoryKind::kDevice},
     {MemoryKind::kPinnedHost},
     {MemoryKind::kUnpinnedHost}}};
constexpr std::array kKindList = {&kKinds[0], &kKinds[1], &kKinds[2]};

constexpr PJRT_Memory_FunctionTable kMemoryFunctions = {
    .struct_size = sizeof(PJRT_Memory_FunctionTable),
    .instance_struct_size = sizeof(PJRT_Memory),
    .get_user_data = [](PJRT_Memory* handle, const void* key) -> void* {
      Memory& memory = MemoryOf(handle);
      const std::lock_guard lock(memory.mutex);
      const auto found = memory.user_data.find(key);
      return found != memory.user_data.end() ? found->second.get() : nullptr;
    },
    .set_user_data =
        [](PJRT_Memory* handle, const void* key, void* data,
           void (*destroy)(void*)) {
          Memory& memory = MemoryOf(handle);
          std::shared_ptr<void> owner(data, destroy ? destroy : [](void*) {});
          const std::lock_guard lock(memory.mutex);
          memory.user_data[key].swap(owner);
        }};

std::string TextOf(const PJRT_NamedValue& value) {
  switch (value.type) {
    case PJRT_NamedValue_kString:
      return {value.string_value, value.value_size};
    case PJRT_NamedValue_kInt64:
      return absl::StrCat(value.int64_value);
    case PJRT_NamedValue_kInt64List:
      return absl::StrJoin(
          absl::MakeSpan(value.int64_array_value, value.value_size), ",");
    case PJRT_NamedValue_kFloat:
      return absl::StrCat(value.float_value);
    case PJRT_NamedValue_kBool:
      return value.bool_value ? "true" : "false";
  }
  return "";
}

absl::Status Describe(absl::Span<const PJRT_NamedValue> given,
                      PJRT_TopologyDescription& topology) {
  ClientOptions options;
  for (const PJRT_NamedValue& option : given)
    options[std::string(option.name, option.name_size)] = TextOf(option);
  // JAX gives this to each process of a distributed run.
  int process = 0;
  if (const auto node = options.find("node_id");
      node != options.end() && !absl::SimpleAtoi(node->second, &process))
    return InvalidArgument("the node_id '", node->second, "' is no number");

  HLOPIPE_ASSIGN_OR_RETURN(topology.backend, MakeBackend(options));
  const Backend::Description& about = topology.backend->description();
  if (about.device_count < 1 || about.device_count > kMaxDevices) {
    return InvalidArgument("the platform ", about.name, " must have 1 to ",
                           kMaxDevices, " devices, not ", about.device_count);
  }
  // A mistake in them is told now, and not by each compilation.
  HLOPIPE_RETURN_IF_ERROR(PluginFlags::Check(*topology.backend));
  topology.version = PlatformVersion(*topology.backend);
  std::string type = about.name;
  if (!type.empty()) type[0] = absl::ascii_toupper(type[0]);
  topology.descriptions.reserve(about.device_count);
  for (int id = 0; id < about.device_count; ++id) {
    topology.description_list.push_back(&topology.descriptions.emplace_back(
        id, process, about.name, absl::StrCat(type, "Device(id=", id, ")")));
  }
  return absl::OkStatus();
}

absl::Status CreateClient(PJRT_Client_Create_Args& args) {
  auto client = std::make_unique<PJRT_Client>();
  PJRT_TopologyDescription& topology = client->topology;
  HLOPIPE_RETURN_IF_ERROR(
      Describe({args.create_options, args.num_options}, topology));
  client->devices = std::vector<PJRT_Device>(topology.descriptions.size());
  for (PJRT_DeviceDescription& description : topology.descriptions) {
    PJRT_Device& device = client->devices[description.id];
    device.description = &description;
    client->device_list.push_back(&device);
    for (const auto [kind] : kKinds) {
      Memory& memory = device.memory(kind);
      memory.vtable = &kMemoryFunctions;
      memory.device = &device;
      memory.heap =
          std::make_shared<Heap>(topology.backend, description.id, kind);
      memory.text = absl::StrCat(Name(kind), " memory of ", description.text);
      device.memory_list.push_back(&memory);
      client->memory_list.push_back(&memory);
    }
  }
  args.client = client.release();
  return absl::OkStatus();
}

absl::Status AssignDevices(PJRT_Client_DefaultDeviceAssignment_Args& args) {
  const int64_t count = int64_t{args.num_replicas} * args.num_partitions;
  if (args.num_replicas < 1 || args.num_partitions < 1 ||
      count > std::ssize(args.client->devices) ||
      count > args.default_assignment_size) {
    return InvalidArgument(
        "cannot assign ", args.num_replicas, " replicas of ",
        args.num_partitions, " partitions to ", args.client->devices.size(),
        " devices, in a list of ", args.default_assignment_size);
  }
  std::iota(args.default_assignment, args.default_assignment + count, 0);
  return absl::OkStatus();
}

// A PjRtTopologyDescriptionProto.
std::string Serialize(const PJRT_TopologyDescription& topology) {
  std::string own, any, proto;
  AppendWireNumber(1, topology.descriptions.size(), &own);
  AppendWireBytes(1, "hlopipe/DeviceCount", &any);
  AppendWireBytes(2, own, &any);
  AppendWireBytes(2, topology.backend->description().name, &proto);
  AppendWireBytes(3, topology.version, &proto);
  AppendWireBytes(9, any, &proto);
  return proto;
}

void ReportMemory(PJRT_Device_MemoryStats_Args& args) {
  const Heap& heap = *args.device->memory(MemoryKind::kDevice).heap;
  args.bytes_in_use = heap.bytes_in_use;
  args.peak_bytes_in_use = heap.peak_bytes;
  args.peak_bytes_in_use_is_set = true;
  for (bool* is_set :
       {&args.num_allocs_is_set, &args.largest_alloc_size_is_set,
        &args.bytes_limit_is_set, &args.bytes_reserved_is_set,
        &args.peak_bytes_reserved_is_set, &args.bytes_reservable_limit_is_set,
        &args.largest_free_block_bytes_is_set, &args.pool_bytes_is_set,
        &args.peak_pool_bytes_is_set, &args.peak_allocated_bytes_is_set})
    *is_set = false;
}

constexpr auto kHasNoAttributes = [](auto& args) {
  args.attributes = nullptr;
  args.num_attributes = 0;
};

void ServeClient(PJRT_Api& api) {
  Serve(api.PJRT_Client_Create, [](auto& args) { return CreateClient(args); });
  Serve(api.PJRT_Client_Destroy, [](auto& args) { delete args.client; });
  Serve(api.PJRT_Client_PlatformName, [](auto& args) {
    Lend(args.client->topology.backend->description().name, args.platform_name,
         args.platform_name_size);
  });
  Serve(api.PJRT_Client_PlatformVersion, [](auto& args) {
    Lend(args.client->topology.version, args.platform_version,
         args.platform_version_size);
  });
  Serve(api.PJRT_Client_ProcessIndex, [](auto& args) {
    args.process_index = args.client->topology.descriptions[0].process_index;
  });
  Serve(api.PJRT_Client_TopologyDescription,
        [](auto& args) { args.topology = &args.client->topology; });
  Serve(api.PJRT_Client_Devices, [](auto& args) {
    Lend(args.client->device_list, args.devices, args.num_devices);
  });
  Serve(api.PJRT_Client_AddressableDevices, [](auto& args) {
    Lend(args.client->device_list, args.addressable_devices,
         args.num_addressable_devices);
  });
  Serve(api.PJRT_Client_AddressableMemories, [](auto& args) {
    Lend(args.client->memory_list, args.addressable_memories,
         args.num_addressable_memories);
  });
  Serve(api.PJRT_Client_LookupDevice, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(args.device, args.client->FindDevice(args.id));
    return absl::OkStatus();
  });
  Serve(api.PJRT_Client_LookupAddressableDevice,
        [](auto& args) -> absl::Status {
          HLOPIPE_ASSIGN_OR_RETURN(
              args.addressable_device,
              args.client->FindDevice(args.local_hardware_id));
          return absl::OkStatus();
        });
  Serve(api.PJRT_Client_DefaultDeviceAssignment,
        [](auto& args) { return AssignDevices(args); });
  // Other processes are nothing to us, and XLA's client aborts on an error.
  api.PJRT_Client_UpdateGlobalProcessInfo = [](auto*) -> PJRT_Error* {
    return nullptr;
  };
}

void ServeDevices(PJRT_Api& api) {
  Serve(api.PJRT_DeviceDescription_Id,
        [](auto& args) { args.id = args.device_description->id; });
  Serve(api.PJRT_DeviceDescription_ProcessIndex, [](auto& args) {
    args.process_index = args.device_description->process_index;
  });
  Serve(api.PJRT_DeviceDescription_Attributes, kHasNoAttributes);
  Serve(api.PJRT_DeviceDescription_Kind, [](auto& args) {
    Lend(args.device_description->kind, args.device_kind,
         args.device_kind_size);
  });
  Serve(api.PJRT_DeviceDescription_DebugString, [](auto& args) {
    Lend(args.device_description->text, args.debug_string,
         args.debug_string_size);
  });
  Serve(api.PJRT_DeviceDescription_ToString, [](auto& args) {
    Lend(args.device_description->text, args.to_string, args.to_string_size);
  });

  Serve(api.PJRT_Device_GetDescription,
        [](auto& args) { args.device_description = args.device->description; });
  Serve(api.PJRT_Device_GetAttributes, [](auto& args) {
    kHasNoAttributes(args);
    args.device_attributes = nullptr;
    args.attributes_deleter = [](void*) {};
  });
  Serve(api.PJRT_Device_IsAddressable,
        [](auto& args) { args.is_addressable = true; });
  Serve(api.PJRT_Device_LocalHardwareId,
        [](auto& args) { args.local_hardware_id = args.device->id(); });
  Serve(api.PJRT_Device_AddressableMemories, [](auto& args) {
    Lend(args.device->memory_list, args.memories, args.num_memories);
  });
  Serve(api.PJRT_Device_DefaultMemory, [](auto& args) {
    args.memory = &args.device->memory(MemoryKind::kDevice);
  });
  Serve(api.PJRT_Device_MemoryStats, [](auto& args) { ReportMemory(args); });
  Serve(api.PJRT_Device_ClearMemoryStats, [](auto& args) {
    Heap& heap = *args.device->memory(MemoryKind::kDevice).heap;
    heap.peak_bytes = heap.bytes_in_use.load();
  });
  Serve(api.PJRT_Device_CreateAsyncTrackingEvent,
        [](auto& args) { args.event = nullptr; });
}

void ServeMemories(PJRT_Api& api, PJRT_MemoryDescriptions_Extension& kinds) {
  Serve(api.PJRT_Memory_Id, [](auto& args) {
    const Heap& heap = *MemoryOf(args.memory).heap;
    args.id = heap.device * int{kNumKinds} + static_cast<int>(heap.kind);
  });
  Serve(api.PJRT_Memory_Kind, [](auto& args) {
    Lend(Name(MemoryOf(args.memory).heap->kind), args.kind, args.kind_size);
  });
  Serve(api.PJRT_Memory_Kind_Id, [](auto& args) {
    args.kind_id = static_cast<int>(MemoryOf(args.memory).heap->kind);
  });
  Serve(api.PJRT_Memory_DebugString, [](auto& args) {
    Lend(MemoryOf(args.memory).text, args.debug_string, args.debug_string_size);
  });
  Serve(api.PJRT_Memory_ToString, [](auto& args) {
    Lend(MemoryOf(args.memory).text, args.to_string, args.to_string_size);
  });
  Serve(api.PJRT_Memory_AddressableByDevices, [](auto& args) {
    args.devices = &MemoryOf(args.memory).device;
    args.num_devices = 1;
  });
  Serve(kinds.PJRT_DeviceDescription_MemoryDescriptions, [](auto& args) {
    Lend(kKindList, args.memory_descriptions, args.num_memory_descriptions);
    args.default_memory_index = static_cast<size_t>(MemoryKind::kDevice);
  });
  Serve(kinds.PJRT_MemoryDescription_Kind, [](auto& args) {
    Lend(Name(args.memory_description->kind), args.kind, args.kind_size);
    args.kind_id = static_cast<int>(args.memory_description->kind);
  });
}

void ServeTopologies(PJRT_Api& api) {
  Serve(api.PJRT_TopologyDescription_Create, [](auto& args) -> absl::Status {
    auto topology = std::make_unique<PJRT_TopologyDescription>();
    HLOPIPE_RETURN_IF_ERROR(
        Describe({args.create_options, args.num_options}, *topology));
    args.topology = topology.release();
    return absl::OkStatus();
  });
  Serve(api.PJRT_TopologyDescription_Destroy,
        [](auto& args) { delete args.topology; });
  Serve(api.PJRT_TopologyDescription_PlatformName, [](auto& args) {
    Lend(args.topology->backend->description().name, args.platform_name,
         args.platform_name_size);
  });
  Serve(api.PJRT_TopologyDescription_PlatformVersion, [](auto& args) {
    Lend(args.topology->version, args.platform_version,
         args.platform_version_size);
  });
  Serve(api.PJRT_TopologyDescription_GetDeviceDescriptions, [](auto& args) {
    Lend(args.topology->description_list, args.descriptions,
         args.num_descriptions);
  });
  Serve(api.PJRT_TopologyDescription_Attributes, kHasNoAttributes);
  Serve(api.PJRT_TopologyDescription_Serialize, [](auto& args) {
    Give(Serialize(*args.topology), args.serialized_bytes,
         args.serialized_bytes_size, args.serialized_topology,
         args.serialized_topology_deleter);
  });
  Serve(api.PJRT_TopologyDescription_Fingerprint, [](auto& args) {
    args.fingerprint = std::hash<std::string>()(Serialize(*args.topology));
  });
  Serve(api.PJRT_TopologyDescription_GetMemorySpaceKindIds, [](auto& args) {
    Lend(kKindIds, args.memory_space_kind_ids, args.num_memory_space_kind_ids);
  });
}

}  // namespace

std::string PlatformVersion(const Backend& backend) {
  const Backend::Description& about = backend.description();
  std::vector<std::string_view> words = {about.name,      about.version,
                                         about.processor, "on hlopipe",
                                         kRelease,        PluginFlags::Text()};
  std::erase(words, "");
  return absl::StrJoin(words, " ");
}

void ServeClients(PJRT_Api& api, PJRT_MemoryDescriptions_Extension& memories) {
  ServeClient(api);
  ServeDevices(api);
  ServeMemories(api, memories);
  ServeTopologies(api);
}

}  // namespace hlopipe::pjrt
