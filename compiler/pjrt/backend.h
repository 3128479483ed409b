// What a backend implements to become a PJRT plugin, and so a platform of JAX.
//
//     class Chip : public Backend {
//      public:
//       Chip() : Backend({.name = "chip", .device_count = 4}) {}
//       absl::StatusOr<std::unique_ptr<Program>> Load(
//           const Module& module, const LoadContext& context) override;
//     };
//
//     absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
//         const ClientOptions&) {
//       return std::make_unique<Chip>();
//     }
//
// The kit does the rest; see docs/plugins.md. It calls every method from any
// number of threads at once, and holds no lock while it does.
//
// Arrays are dense and row-major, with elements as a Literal stores them.

#ifndef HLOPIPE_COMPILER_PJRT_BACKEND_H_
#define HLOPIPE_COMPILER_PJRT_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/api/hlopipe.h"
#include "compiler/pjrt/host_call.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/core/target.h"

namespace hlopipe::pjrt {

// One run of a program, on all of its devices.
struct Launch {
  struct Device {
    int id = 0;
    // One address in its memory for each array of the entry's parameters, and
    // of its result, depth first. Tokens have none. A result has the address of
    // an argument exactly if the module's `aliases` pair them. Other arguments
    // must stay as they are, and may overlap one another.
    absl::Span<void* const> arguments;
    absl::Span<void* const> results;
  };

  // That of a replica and a partition is at replica * partitions + partition.
  absl::Span<const Device> devices;
  // For HostCall::Run.
  HostCallContext context;
};

// A module that is ready to run, on any of the backend's devices.
class Program {
 public:
  struct Sizes {
    int64_t code_bytes = 0;
    int64_t workspace_bytes = 0;  // On one device.
  };

  virtual ~Program() = default;

  // Returns when all devices are done. A host call may launch again, so a lock
  // must not be held across one.
  virtual absl::Status Run(const Launch& launch) const = 0;

  virtual Sizes sizes() const { return {}; }
  // What a stored executable holds beside the module, such as machine code.
  virtual absl::StatusOr<std::string> Save() const { return std::string(); }
};

struct LoadContext {
  // With which the passes ran, for a backend that runs more of them. It is
  // valid during Load.
  const RunOptions& options;
  // The backend's, in which each custom call of the module that has a host
  // handler can be evaluated. A program may keep it.
  std::shared_ptr<const Target> target;
  // From Program::Save, of the same version and processor, if the executable
  // was stored.
  std::string_view saved;
};

class Backend {
 public:
  struct Description {
    std::string name;  // Of the platform, as in JAX_PLATFORMS.
    // A stored executable loads only where these two are the same.
    std::string version;
    std::string processor;
    int device_count = 1;
    // Whether the host can read and write a device's memory by its addresses.
    // If not, override all five methods for memory.
    bool has_host_memory = true;
    // Run last, on the optimized module of one device, which has its `aliases`.
    // The parameters and the result must stay row-major.
    std::string passes = "legalize";
  };

  // A compiler without a target gets one that has everything.
  explicit Backend(Description description, Compiler compiler = {})
      : description_(std::move(description)), compiler_(std::move(compiler)) {
    if (compiler_.target() == nullptr) compiler_.SetTarget({});
  }
  virtual ~Backend() = default;

  const Description& description() const { return description_; }
  // Add passes and policies, and describe the chip, before MakeBackend returns.
  Compiler& compiler() { return compiler_; }
  Target& target() { return *compiler_.target(); }

  // `module` is valid during the call only. Its config has the numbers of
  // replicas and partitions. If an error from here or from a run starts with
  // the name of one of its instructions, the kit adds that op's source line.
  virtual absl::StatusOr<std::unique_ptr<Program>> Load(
      const Module& module, const LoadContext& context) = 0;

  // --- Memory. By default it is the host's, aligned to 64 bytes. `bytes` is
  // never 0.

  virtual absl::StatusOr<void*> Allocate(int device, size_t bytes);
  virtual void Free(int device, void* address, size_t bytes);
  virtual absl::Status CopyFromHost(const void* from, int device, void* to,
                                    size_t bytes);
  virtual absl::Status CopyToHost(int device, const void* from, void* to,
                                  size_t bytes);
  // The two devices may be the same.
  virtual absl::Status Copy(int from_device, const void* from, int to_device,
                            void* to, size_t bytes);

 private:
  const Description description_;
  Compiler compiler_;
};

// The options with which a client is created, with each value as text.
using ClientOptions = std::map<std::string, std::string, std::less<>>;

// A plugin defines this. It is called once for each client.
absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
    const ClientOptions& options);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_BACKEND_H_
