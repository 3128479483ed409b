// How far a module has come on its way to a backend. The later the stage, the
// more of its form is part of what it means, and the less a rewrite may change.
// See Module::stage.

#ifndef HLOPIPE_HLO_IR_STAGE_H_
#define HLOPIPE_HLO_IR_STAGE_H_

#include <cstdint>

namespace hlopipe {

enum class Stage : uint8_t {
  kValues,     // Instructions only compute values. Layouts are wishes.
  kLaidOut,    // Layouts have been assigned, and no rewrite changes one.
  kBuffered,   // XLA has inserted its copies, so that work is done in place.
  kScheduled,  // The instructions run in their order.
};

// How far hlopipe's own passes have brought a module's buffers. A scheduled
// module may be at any of these. See Module::buffer_stage.
enum class BufferStage : uint8_t {
  kNone,
  // It works in place. If it is scheduled, that is safe only in its order.
  kBuffered,
  // And each value has its memory space.
  kAssigned,
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_STAGE_H_
