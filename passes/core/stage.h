// How far a module has come on its way to a backend. The later the stage, the
// more of its form is part of what it means, and the less a rewrite may change.

#ifndef HLOPIPE_PASSES_CORE_STAGE_H_
#define HLOPIPE_PASSES_CORE_STAGE_H_

#include "hlo/ir/module.h"

namespace hlopipe {

enum class Stage {
  kValues,     // Instructions only compute values. Layouts are wishes.
  kLaidOut,    // Layouts have been assigned, and no rewrite changes one.
  kBuffered,   // XLA has inserted its copies, so that work is done in place.
  kScheduled,  // The instructions run in their order.
};

// The stage that the module shows: it is scheduled if it says so, and laid out
// if it has a bitcast or the mark below. Nothing shows that it is buffered; see
// RunOptions::stage.
Stage StageOf(const Module& module);

// Gives a module that has lost its last bitcast the frontend attribute
// `hlopipe_stage="laid_out"`, so that a later pipeline knows what this one did.
void MarkAsLaidOut(Module& module);
// Removes that mark and the schedule.
void ForgetStage(Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_STAGE_H_
