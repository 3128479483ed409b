#include "evaluator_backend.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "hlo/eval/devices.h"
#include "hlo/ir/clone.h"

namespace example {
namespace {

using hlopipe::Literal;
using hlopipe::Module;
using hlopipe::pjrt::Launch;

class EvaluatedProgram : public hlopipe::pjrt::Program {
 public:
  EvaluatedProgram(const Module& module,
                   std::shared_ptr<const hlopipe::Target> target)
      : original_(CloneModule(module)), target_(std::move(target)) {}

  absl::Status Run(const Launch& launch) const override {
    std::unique_ptr<Module> module = TakeModule();
    const absl::Status status = Evaluate(*module, launch);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(module));
    return status;
  }

 private:
  // A module is for one thread at a time, so each run has its own.
  std::unique_ptr<Module> TakeModule() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return CloneModule(*original_);
    std::unique_ptr<Module> module = std::move(idle_.back());
    idle_.pop_back();
    return module;
  }

  absl::Status Evaluate(const Module& module, const Launch& launch) const {
    std::vector<std::vector<Literal>> arguments;
    for (Launch::Device device : launch.devices) {
      std::vector<Literal>& values = arguments.emplace_back();
      for (const auto* parameter : module.entry()->parameters())
        values.push_back(
            hlopipe::pjrt::ReadValue(parameter->shape(), device.arguments));
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        const std::vector<Literal> results,
        EvaluateOnDevices(module, arguments,
                          {{.custom_calls = &target_->custom_calls()}}));
    for (size_t i = 0; i < results.size(); ++i) {
      Launch::Device device = launch.devices[i];
      hlopipe::pjrt::WriteValue(results[i], device.results);
    }
    return absl::OkStatus();
  }

  const std::unique_ptr<Module> original_;
  const std::shared_ptr<const hlopipe::Target> target_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Module>> idle_;
};

}  // namespace

EvaluatorBackend::EvaluatorBackend(Description description)
    : Backend(std::move(description)) {
  // Those with a handler stay. `legalize` expands the others, or reports them.
  target().Remove(hlopipe::Opcode::kCustomCall);
}

absl::StatusOr<std::unique_ptr<hlopipe::pjrt::Program>> EvaluatorBackend::Load(
    const Module& module, const hlopipe::pjrt::LoadContext& context) {
  return std::make_unique<EvaluatedProgram>(module, context.target);
}

}  // namespace example
