#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/api/hlopipe.h"
#include "compiler/cpu/executable.h"
#include "passes/memory/simulator.h"
#include "tools/native_program.h"

namespace hlopipe {
namespace {

absl::StatusOr<NativeProgram> CompileForCpu(const Module& module,
                                            DeviceGrid devices,
                                            const RunOptions& options,
                                            int64_t max_bytes,
                                            std::string_view profile_key) {
  HLOPIPE_ASSIGN_OR_RETURN(
      CpuExecutable compiled,
      CpuExecutable::Compile(
          module, {options, max_bytes},
          {.devices = devices, .profile_key = std::string(profile_key)}));
  const auto executable = std::make_shared<CpuExecutable>(std::move(compiled));
  return NativeProgram{
      .run =
          [executable](absl::Span<const std::vector<Literal>> arguments) {
            return executable->RunOnDevices(arguments);
          },
      .profile =
          [executable] {
            std::vector<NativeProgram::ProfileEntry> entries;
            for (const auto& [value, seconds] : executable->Profile())
              entries.push_back({value, seconds});
            return entries;
          }};
}

}  // namespace
}  // namespace hlopipe

int main(int argc, char** argv) {
  return hlopipe::HloRunMain(argc, argv, hlopipe::Compiler(),
                             hlopipe::Simulator(), hlopipe::CompileForCpu);
}
