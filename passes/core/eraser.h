// Erases what rewrites leave dead, and tells the audit of the hints that go
// with it.

#ifndef HLOPIPE_PASSES_CORE_ERASER_H_
#define HLOPIPE_PASSES_CORE_ERASER_H_

#include <vector>

#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "passes/core/annotator.h"
#include "passes/core/pass_context.h"

namespace hlopipe {

class Eraser {
 public:
  Eraser(Module& module, PassContext& run, const Annotator& annotator)
      : module_(module), run_(run), annotator_(annotator) {}

  // Whether nothing needs it: neither its value nor an effect of it.
  bool IsDead(const Instruction* instruction) const;
  bool IsDead(const Computation* computation) const;

  // To be called on what has lost a user. EraseReleased then erases the dead,
  // and what that leaves dead in turn.
  void Release(Instruction* value);
  void Release(Computation* computation);
  // The same for one that is to go, whatever its effects. It has no users.
  void Discard(Instruction* instruction) { dead_.push_back(instruction); }
  // The audit says `eliminated` of these, and `dead` of the others.
  void EraseReleased(Instructions eliminated = {});

  // Discard, then EraseReleased.
  void Erase(Instruction* instruction, Instructions eliminated = {});

 private:
  bool EndsLiveAsyncOperation(const Instruction* instruction) const;
  void EraseOne(Instruction* instruction, bool eliminated);

  const CallGraph& call_graph() const { return run_.call_graph(); }

  Module& module_;
  PassContext& run_;
  const Annotator& annotator_;
  std::vector<Instruction*> dead_;
  std::vector<Computation*> dead_computations_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ERASER_H_
