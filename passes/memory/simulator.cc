#include "passes/memory/simulator.h"

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/devices.h"
#include "hlo/eval/stepper.h"
#include "hlo/ir/error_site.h"
#include "passes/core/target.h"
#include "passes/core/target_code.h"
#include "passes/memory/memory_plan.h"

namespace hlopipe {
namespace {

absl::Status CheckLegal(const Module& module, const Target& target) {
  const std::vector<bool> is_descriptive =
      FindDescriptiveBodies(module, target);
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    if (is_descriptive[computation->id()]) continue;
    for (const Instruction* op : computation->instructions()) {
      if (const std::optional<Illegality> why = target.WhyIllegal(op)) {
        return AtInstruction(
            InvalidArgument("cannot simulate %", op->name(), " in %",
                            computation->name(), ": ", why->ToString()),
            op);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRoom(const MemoryPlan& plan, int64_t devices,
                       int64_t max_bytes) {
  int64_t room = max_bytes / devices;
  for (const SpaceUsage& usage : plan.spaces()) {
    room -= usage.bytes;
    if (room < 0)
      return ResourceExhausted(
          "the memories of the devices take more than the limit of ", max_bytes,
          " bytes");
  }
  return absl::OkStatus();
}

// The devices take turns, and each runs until it has to wait.
class Simulation {
 public:
  Simulation(const Module& module, const MemoryPlan& plan, DeviceGrid grid,
             const Simulator::Units& units, const EvaluationOptions& options)
      : root_(module.entry()->root()), units_(units), stepper_(grid, options) {
    for (int64_t i = 0; i < grid.count(); ++i)
      members_.push_back({SimulatedDevice(module, plan)});
  }

  absl::StatusOr<std::vector<Literal>> Run(
      absl::Span<const std::vector<Literal>> arguments) {
    const int64_t count = std::ssize(members_);
    for (int64_t i = 0; i < count; ++i)
      HLOPIPE_RETURN_IF_ERROR(On(i, members_[i].device.Start(arguments[i])));
    // Only an arrival at a collective lets a device go on that had to wait.
    for (int64_t before = -1; before != stepper_.arrivals();) {
      before = stepper_.arrivals();
      for (int64_t i = 0; i < count; ++i)
        HLOPIPE_RETURN_IF_ERROR(On(i, GiveTurn(i)));
    }
    HLOPIPE_RETURN_IF_ERROR(stepper_.CheckAllHaveMet());
    std::vector<Literal> results;
    for (const Member& member : members_)
      results.push_back(member.device.Read(root_));
    return results;
  }

 private:
  struct Member {
    SimulatedDevice device;
    const Instruction* begun = nullptr;
  };

  absl::Status On(int64_t device, const absl::Status& status) const {
    if (status.ok() || members_.size() == 1) return status;
    return WithContext(status, absl::StrCat("on device ", device));
  }

  absl::Status GiveTurn(int64_t number) {
    auto& [device, begun] = members_[number];
    while (true) {
      if (begun != nullptr) {
        HLOPIPE_ASSIGN_OR_RETURN(const std::optional<Literal> value,
                                 stepper_.Finish(number));
        if (!value) return absl::OkStatus();
        HLOPIPE_RETURN_IF_ERROR(device.Write(begun, *value));
      }
      do {
        begun = device.Next();
        if (begun == nullptr) return absl::OkStatus();
      } while (units_ && units_(begun, device));
      HLOPIPE_RETURN_IF_ERROR(
          stepper_.Begin(number, begun, device.ReadOperands(begun)));
    }
  }

  const Instruction* const root_;
  const Simulator::Units& units_;
  Stepper stepper_;
  std::deque<Member> members_;
};

}  // namespace

absl::StatusOr<std::vector<Literal>> Simulator::Run(
    const Module& module, const Target* target,
    absl::Span<const std::vector<Literal>> arguments,
    EvaluationOptions limits) const {
  HLOPIPE_ASSIGN_OR_RETURN(const MemoryPlan plan,
                           MemoryPlan::Of(module, target));
  if (target != nullptr) {
    HLOPIPE_RETURN_IF_ERROR(CheckLegal(module, *target));
    limits.custom_calls = &target->custom_calls();
  }
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGrid grid, DevicesToEvaluate(module));
  if (std::ssize(arguments) != grid.count())
    return InvalidArgument("the module runs on ", grid.count(),
                           " devices, but got arguments for ",
                           arguments.size());
  HLOPIPE_RETURN_IF_ERROR(CheckRoom(plan, grid.count(), limits.max_bytes));
  return Simulation(module, plan, grid, units_, limits).Run(arguments);
}

absl::StatusOr<Literal> Simulator::RunWhole(
    const Module& module, const Target* target,
    absl::Span<const Literal> arguments,
    const EvaluationOptions& limits) const {
  return RunOnWholeValues(module, arguments, limits.max_bytes,
                          [&](absl::Span<const std::vector<Literal>> pieces) {
                            return Run(module, target, pieces, limits);
                          });
}

}  // namespace hlopipe
