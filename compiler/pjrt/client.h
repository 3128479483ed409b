// What PJRT's handles for a client, its devices and their memories point to.
// None changes after the client is created, but for a memory's user data.

#ifndef HLOPIPE_COMPILER_PJRT_CLIENT_H_
#define HLOPIPE_COMPILER_PJRT_CLIENT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/memory.h"

namespace hlopipe::pjrt {

struct Memory : PJRT_Memory {
  PJRT_Device* device = nullptr;
  std::shared_ptr<Heap> heap;
  std::string text;

  std::mutex mutex;
  std::map<const void*, std::shared_ptr<void>> user_data;
};

inline Memory& MemoryOf(PJRT_Memory* memory) {
  return *static_cast<Memory*>(memory);
}

// Its `processor`, its `version`, that of hlopipe, and HLOPIPE_FLAGS: all that
// decides what a compilation gives. JAX's persistent cache keys on it.
std::string PlatformVersion(const Backend& backend);

void ServeClients(PJRT_Api& api, PJRT_MemoryDescriptions_Extension& memories);

}  // namespace hlopipe::pjrt

struct PJRT_DeviceDescription {
  int id = 0;
  int process_index = 0;
  std::string kind;
  std::string text;
};

struct PJRT_Device {
  int id() const { return description->id; }
  hlopipe::pjrt::Memory& memory(hlopipe::pjrt::MemoryKind kind) {
    return memories[static_cast<size_t>(kind)];
  }

  PJRT_DeviceDescription* description = nullptr;
  std::array<hlopipe::pjrt::Memory, hlopipe::pjrt::kMemoryKindNames.size()>
      memories;
  std::vector<PJRT_Memory*> memory_list;
};

struct PJRT_TopologyDescription {
  std::shared_ptr<hlopipe::pjrt::Backend> backend;
  std::string version;
  std::vector<PJRT_DeviceDescription> descriptions;
  std::vector<PJRT_DeviceDescription*> description_list;
};

struct PJRT_Client {
  absl::StatusOr<PJRT_Device*> FindDevice(int64_t id);

  PJRT_TopologyDescription topology;
  std::vector<PJRT_Device> devices;
  std::vector<PJRT_Device*> device_list;
  std::vector<PJRT_Memory*> memory_list;  // Device by device.
};

#endif  // HLOPIPE_COMPILER_PJRT_CLIENT_H_
