#include "passes/alias/buffer_stage.h"

#include <optional>
#include <string_view>

#include "hlo/ir/attribute_set.h"

namespace hlopipe {
namespace {

constexpr std::string_view kStageKey = "hlopipe_stage";
constexpr std::string_view kBuffered = "buffered";
constexpr std::string_view kAssigned = "assigned";

}  // namespace

BufferStage BufferStageOf(const Module& module) {
  const std::optional<std::string_view> stage =
      module.config().attributes.Find(kStageKey);
  if (stage == kAssigned) return BufferStage::kAssigned;
  return stage == kBuffered ? BufferStage::kBuffered : BufferStage::kNone;
}

void AdvanceBufferStage(Module& module, BufferStage stage) {
  AttributeSet& attributes = module.mutable_config().attributes;
  attributes =
      attributes.With(module.context(), kStageKey,
                      stage == BufferStage::kAssigned ? kAssigned : kBuffered);
}

}  // namespace hlopipe
