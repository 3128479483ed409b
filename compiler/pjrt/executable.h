// What PJRT's handles for executables point to.

#ifndef HLOPIPE_COMPILER_PJRT_EXECUTABLE_H_
#define HLOPIPE_COMPILER_PJRT_EXECUTABLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/compile.h"

// A program with its devices.
struct PJRT_LoadedExecutable {
  // Fails once it is deleted.
  absl::StatusOr<hlopipe::pjrt::CompiledPtr> Share();

  // In the order of a Launch. A portable one has none.
  std::vector<PJRT_Device*> devices;
  std::vector<PJRT_LogicalDeviceIds> logical_ids;
  std::string assignment;  // A DeviceAssignmentProto.
  std::string fingerprint;

  std::mutex mutex;
  hlopipe::pjrt::CompiledPtr compiled;
};

struct PJRT_ExecuteContext {
  std::vector<std::pair<int64_t, void*>> user_data;
};

namespace hlopipe::pjrt {

// Runs it on the caller's thread, and returns when it is done.
absl::Status Execute(const PJRT_LoadedExecutable_Execute_Args& args);

void ServeExecutables(PJRT_Api& api, PJRT_Layouts_Extension& layouts,
                      PJRT_Shardings_Extension& shardings);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_EXECUTABLE_H_
