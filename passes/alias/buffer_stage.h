// How far hlopipe's own passes have brought a module's buffers. It is kept in
// the frontend attribute `hlopipe_stage`, so that a later pipeline knows.

#ifndef HLOPIPE_PASSES_ALIAS_BUFFER_STAGE_H_
#define HLOPIPE_PASSES_ALIAS_BUFFER_STAGE_H_

#include <cstdint>

#include "hlo/ir/module.h"

namespace hlopipe {

enum class BufferStage : uint8_t {
  kNone,
  // It works in place. If it is scheduled, that is safe only in its order.
  kBuffered,
  // And each value has its memory space.
  kAssigned,
};

BufferStage BufferStageOf(const Module& module);
// `stage` is later than the module's.
void AdvanceBufferStage(Module& module, BufferStage stage);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_BUFFER_STAGE_H_
