#include "compiler/pjrt/literal_program.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/host_call.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"

namespace hlopipe::pjrt {
namespace {

class LiteralProgram : public Program {
 public:
  LiteralProgram(const Module& module, std::shared_ptr<const Target> target,
                 LiteralRun run)
      : original_(CloneModule(module)),
        target_(std::move(target)),
        run_(std::move(run)) {}

  absl::Status Run(const Launch& launch) const override {
    std::unique_ptr<Module> module = TakeModule();
    const absl::Status status = RunOn(*module, launch);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(module));
    return status;
  }

 private:
  std::unique_ptr<Module> TakeModule() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return CloneModule(*original_);
    std::unique_ptr<Module> module = std::move(idle_.back());
    idle_.pop_back();
    return module;
  }

  absl::Status RunOn(const Module& module, const Launch& launch) const {
    std::vector<std::vector<Literal>> arguments;
    for (Launch::Device device : launch.devices) {
      std::vector<Literal>& values = arguments.emplace_back();
      for (const Instruction* parameter : module.entry()->parameters())
        values.push_back(ReadValue(parameter->shape(), device.arguments));
    }
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> results,
                             run_(module, *target_, arguments));
    if (results.size() != launch.devices.size())
      return Internal("the backend gave ", results.size(), " results for ",
                      launch.devices.size(), " devices");
    for (size_t i = 0; i < results.size(); ++i) {
      Launch::Device device = launch.devices[i];
      WriteValue(results[i], device.results);
    }
    return absl::OkStatus();
  }

  const std::unique_ptr<Module> original_;
  const std::shared_ptr<const Target> target_;
  const LiteralRun run_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Module>> idle_;
};

}  // namespace

std::unique_ptr<Program> MakeLiteralProgram(const Module& module,
                                            const LoadContext& context,
                                            LiteralRun run) {
  return std::make_unique<LiteralProgram>(module, context.target,
                                          std::move(run));
}

}  // namespace hlopipe::pjrt
