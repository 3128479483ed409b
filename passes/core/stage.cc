#include "passes/core/stage.h"

#include <string_view>

namespace hlopipe {
namespace {

constexpr std::string_view kKey = "hlopipe_stage";
constexpr std::string_view kLaidOut = "laid_out";

}  // namespace

Stage StageOf(const Module& module) {
  if (module.config().is_scheduled) return Stage::kScheduled;
  return module.Count(Opcode::kBitcast) > 0 ||
                 module.config().attributes.Find(kKey) == kLaidOut
             ? Stage::kLaidOut
             : Stage::kValues;
}

void MarkAsLaidOut(Module& module) {
  AttributeSet& attributes = module.mutable_config().attributes;
  attributes = attributes.With(module.context(), kKey, kLaidOut);
}

void ForgetStage(Module& module) {
  ModuleConfig& config = module.mutable_config();
  config.is_scheduled = false;
  config.attributes = config.attributes.Without(module.context(), kKey);
}

}  // namespace hlopipe
