#include "passes/memory/memory_passes.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "passes/core/placer.h"
#include "passes/layout/layout_assignment.h"
#include "passes/schedule/scheduler.h"

namespace hlopipe {
namespace {

class CopyInsertion : public PlacingPass {
 public:
  std::string_view name() const override { return "copy-insertion"; }

  absl::Status Place(Placer& placer) const override {
    if (!placer.MayBegin()) return absl::OkStatus();
    HLOPIPE_RETURN_IF_ERROR(AssignLayouts(placer));
    return MakeSafeInPlace(placer);
  }
};

// A pass on the buffers of a scheduled module.
class BufferPass : public PlacingPass {
 public:
  BufferPass(std::string_view name, std::function<absl::Status(Placer&)> place)
      : name_(name), place_(std::move(place)) {}

  std::string_view name() const override { return name_; }

  absl::Status Place(Placer& placer) const override {
    if (!placer.MayBegin()) return absl::OkStatus();
    const Module& module = placer.module();
    const bool is_buffered = module.buffer_stage() != BufferStage::kNone;
    if (!is_buffered) HLOPIPE_RETURN_IF_ERROR(AssignLayouts(placer));
    if (!module.config().is_scheduled)
      HLOPIPE_RETURN_IF_ERROR(MakeMemoryScheduler()->Run(placer.rewriter()));
    if (!is_buffered) HLOPIPE_RETURN_IF_ERROR(MakeSafeInPlace(placer));
    return placer.MayBegin() ? place_(placer) : absl::OkStatus();
  }

 private:
  const std::string_view name_;
  const std::function<absl::Status(Placer&)> place_;
};

std::unique_ptr<Pass> MakeCopyInsertion() {
  return std::make_unique<CopyInsertion>();
}

std::unique_ptr<Pass> MakeMemorySpaceAssignment() {
  return std::make_unique<BufferPass>("memory-space-assignment",
                                      AssignMemorySpaces);
}

std::unique_ptr<Pass> MakeRematerialization(const PassOptionValues& options) {
  return std::make_unique<BufferPass>(
      "rematerialization", [limit = options.Number("limit")](Placer& placer) {
        return Rematerialize(placer, limit);
      });
}

}  // namespace

void RegisterMemoryPasses(PassRegistry& registry) {
  registry.Add("copy-insertion",
               "Makes updates, loops and donated arguments safe in place.",
               MakeCopyInsertion);
  registry.Add("memory-space-assignment",
               "Places values in the target's memory spaces.",
               MakeMemorySpaceAssignment);
  registry.Add("rematerialization",
               "Computes values again, to need less memory.",
               {{"limit", 0, "in bytes; 0 for the target's main memory"}},
               MakeRematerialization);
  registry.AddPipeline(
      "place", "Lays out, fuses and schedules, and gives each value its place.",
      "layout-assignment,"
      "algsimp,"
      "fusion,"
      "hlo-memory-scheduler,"
      "copy-insertion,"
      "rematerialization,"
      "memory-space-assignment");
}

}  // namespace hlopipe
