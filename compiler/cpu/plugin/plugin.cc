// The platform `hlopipe`: the CPU backend behind the plugin kit.

#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "compiler/cpu/executable.h"
#include "compiler/cpu/plan/plan.h"
#include "compiler/pjrt/backend.h"
#include "hlo/base/errors.h"
#include "hlo/base/release.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::pjrt {
namespace {

constexpr char kDevicesVariable[] = "HLOPIPE_NUM_DEVICES";
constexpr int kMaxDevices = 4096;

class CpuProgram : public Program {
 public:
  explicit CpuProgram(CpuExecutable executable)
      : executable_(std::move(executable)) {}

  absl::Status Run(const Launch& launch) const override {
    absl::InlinedVector<CpuExecutable::DeviceArrays, 8> devices;
    for (const Launch::Device& device : launch.devices)
      devices.push_back({device.id, device.arguments, device.results});
    return executable_.Launch(devices, launch.context);
  }

  Sizes sizes() const override {
    return {executable_.code_bytes(), executable_.workspace_bytes()};
  }
  absl::StatusOr<std::string> Save() const override {
    return executable_.Store();
  }

 private:
  const CpuExecutable executable_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(int device_count)
      : Backend({.name = "hlopipe",
                 .version = kRelease,
                 .processor = CpuExecutable::Processor(),
                 .device_count = device_count}) {
    cpu_internal::DescribeCpu(target());
  }

  absl::StatusOr<std::unique_ptr<Program>> Load(
      const Module& module, const LoadContext& context) override {
    const CpuRunOptions run = {.devices = {module.config().replica_count,
                                           module.config().num_partitions},
                               .in_place = true,
                               .resources = resources_};
    // A program may be compiled to be looked at, and never run.
    const CpuOptions options = {context.options,
                                std::numeric_limits<int64_t>::max()};
    HLOPIPE_ASSIGN_OR_RETURN(
        CpuExecutable executable,
        context.saved.empty()
            ? CpuExecutable::Compile(module, options, run)
            : CpuExecutable::Restore(module, context.saved, run));
    return std::make_unique<CpuProgram>(std::move(executable));
  }

 private:
  const std::shared_ptr<CpuResources> resources_ = MakeCpuResources();
};

absl::StatusOr<int> CountDevices(const ClientOptions& options) {
  const auto option = options.find("devices");
  const bool has_option = option != options.end();
  const char* text =
      has_option ? option->second.c_str() : std::getenv(kDevicesVariable);
  int count = 1;
  if (text == nullptr || *text == '\0' ||
      (absl::SimpleAtoi(text, &count) && count >= 1 && count <= kMaxDevices))
    return count;
  return InvalidArgument(has_option ? "devices" : kDevicesVariable, ": '", text,
                         "' is not a number from 1 to ", kMaxDevices);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
    const ClientOptions& options) {
  HLOPIPE_ASSIGN_OR_RETURN(const int devices, CountDevices(options));
  return std::make_unique<CpuBackend>(devices);
}

}  // namespace hlopipe::pjrt
