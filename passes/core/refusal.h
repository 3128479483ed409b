// Why the Rewriter did not do a rewrite.
//
//     if (!rewriter.Replace(fused, {dot})) Log(rewriter.refusal()->ToString());
//
// It points into the module, which must outlive it.

#ifndef HLOPIPE_PASSES_CORE_REFUSAL_H_
#define HLOPIPE_PASSES_CORE_REFUSAL_H_

#include <string>

#include "hlo/ir/instruction.h"

namespace hlopipe {

struct Refusal {
  enum class Reason {
    kPinned,       // It has a hint whose policy is `pin`.
    kHintsDiffer,  // A policy keeps its hints apart from the root's.
    kGainsHint,    // It would come under a hint that is not meant for it.
    kSharding,     // A sharding would be lost or contradicted.
    kLayout,       // A fixed layout or a dynamic size would be.
    kOrder,        // So would a control dependency or the order of effects.
    kSaysMore,     // It has a backend config or the like, which would be lost.
    kPlace,        // It must stay where and as it is, as a parameter must.
    kCycle,        // It would depend on itself.
    kBuffers,      // The module works in place, and it may have a part in that.
    kIllegal,      // It would become something that the target lacks.
    kStopped,      // The run is cancelled, or past its limit of rewrites.
    kIllFormed,    // The pass is at fault, and fails.
  };

  Reason reason;
  const Instruction* cause;  // What the reasons call "it".

  // Such as "a policy keeps the hints of dot.3 apart".
  std::string ToString() const;
  bool operator==(const Refusal&) const = default;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REFUSAL_H_
