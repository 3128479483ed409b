// A module compiled to machine code in this process.
//
//     HLOPIPE_ASSIGN_OR_RETURN(auto program, CpuExecutable::Compile(module));
//     HLOPIPE_ASSIGN_OR_RETURN(Literal result, program.Run(arguments));
//
// An instruction without code generation is an Unimplemented error. Errors,
// those of runs too, start with the name of their instruction. The executable
// does not need the module afterwards, and its machine code goes with it. Any
// number of threads may run it at once.

#ifndef HLOPIPE_COMPILER_CPU_EXECUTABLE_H_
#define HLOPIPE_COMPILER_CPU_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/cpu/options.h"
#include "compiler/pjrt/host_call.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe {

// The threads and the workspaces that runs borrow. Executables may share them.
struct CpuResources;
std::shared_ptr<CpuResources> MakeCpuResources();

struct CpuRunOptions {
  // The module is that of each of these.
  DeviceGrid devices;
  // Each result that the module's `aliases` pair with a parameter takes the
  // memory of that argument. Only `Launch` can then run it.
  bool in_place = false;
  // If not empty, runs time each instruction.
  std::string profile_key;
  // By default it has its own.
  std::shared_ptr<CpuResources> resources;
};

class CpuExecutable {
 public:
  // One dense, row-major array for each of the parameters' and of the result's,
  // depth first. No result may overlap another array, unless `in_place` says
  // so. A parameter or result with dynamic sizes is padded, and has those too;
  // see passes/dynamic/padded_values.h.
  struct DeviceArrays {
    int id = 0;  // What the handler of a custom call is told.
    absl::Span<void* const> arguments;
    absl::Span<void* const> results;
  };

  struct ProfileEntry {
    // Nothing for the instructions that lack the key.
    std::optional<std::string> value;
    double seconds;
  };

  // The module must verify, and runs faster if it has been optimized.
  static absl::StatusOr<CpuExecutable> Compile(const Module& module,
                                               const CpuOptions& options = {},
                                               CpuRunOptions run = {});

  // The bytes hold machine code, without a profile. They are only for this
  // release and this Processor, and for the same module and `run`.
  absl::StatusOr<std::string> Store() const;
  static absl::StatusOr<CpuExecutable> Restore(const Module& module,
                                               std::string_view bytes,
                                               CpuRunOptions run = {});
  static std::string Processor();

  CpuExecutable(CpuExecutable&&) noexcept;
  CpuExecutable& operator=(CpuExecutable&&) noexcept;
  ~CpuExecutable();

  // These take and give values as EvaluateModule and EvaluateOnDevices do.
  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments) const;
  absl::StatusOr<std::vector<Literal>> RunOnDevices(
      absl::Span<const std::vector<Literal>> arguments) const;
  // Runs on arrays where they lie, and returns when all devices are done.
  absl::Status Launch(absl::Span<const DeviceArrays> devices,
                      const pjrt::HostCallContext& context = {}) const;

  int64_t code_bytes() const;
  int64_t workspace_bytes() const;  // Of one device.
  // The time of the last run, on all devices together, for each value of the
  // profile's key. The longest is first.
  std::vector<ProfileEntry> Profile() const;

 private:
  struct State;

  explicit CpuExecutable(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_CPU_EXECUTABLE_H_
