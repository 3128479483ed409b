// What hlo-run needs of the CPU backend. Only its own `main` supplies that, so
// that a backend's hlo-run does not link LLVM.

#ifndef HLOPIPE_TOOLS_NATIVE_PROGRAM_H_
#define HLOPIPE_TOOLS_NATIVE_PROGRAM_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ops/device_groups.h"
#include "passes/core/options.h"

namespace hlopipe {

class Compiler;
class Simulator;

// The parts of a CpuExecutable.
struct NativeProgram {
  struct ProfileEntry {
    std::optional<std::string> value;
    double seconds;
  };

  // One list of arguments, and one result, for each device.
  std::function<absl::StatusOr<std::vector<Literal>>(
      absl::Span<const std::vector<Literal>>)>
      run;
  std::function<std::vector<ProfileEntry>()> profile;
};

using NativeCompiler = absl::StatusOr<NativeProgram> (*)(
    const Module& module, DeviceGrid devices, const RunOptions& options,
    int64_t max_bytes, std::string_view profile_key);

// As in hlo_run.h. `--backend=cpu` uses `native`, which may be null.
int HloRunMain(int argc, const char* const* argv, const Compiler& compiler,
               const Simulator& simulator, NativeCompiler native);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_NATIVE_PROGRAM_H_
