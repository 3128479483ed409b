// Who calls each computation, and which computations have side effects. The
// Rewriter keeps it up to date as it edits.

#ifndef HLOPIPE_PASSES_CORE_CALL_GRAPH_H_
#define HLOPIPE_PASSES_CORE_CALL_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CallGraph {
 public:
  explicit CallGraph(const Module& module);

  // The instructions that call it. Valid until the next edit.
  absl::Span<Instruction* const> CallersOf(
      const Computation* computation) const;

  // Its own, or that of anything that it calls.
  bool HasSideEffect(const Instruction* instruction) const;
  bool HasSideEffect(const Computation* computation) const {
    return NodeOf(computation).side_effects > 0;
  }

  // The body of a fusion, an async operation or a custom call. Backends match
  // these by their form, so simplifications leave them alone.
  bool IsSealed(const Computation* computation) const {
    return NodeOf(computation).sealed;
  }

  // Callees must be added before their callers.
  void Add(Instruction* instruction);
  // Appends the callers that lose their last side effect by this to `relieved`.
  void Remove(const Instruction* instruction,
              std::vector<Instruction*>& relieved);
  void AddCall(Instruction* caller, const Computation* callee);

 private:
  struct Node {
    std::vector<Instruction*> callers;  // Former ones too, until it is read.
    int64_t side_effects = 0;
    bool sealed = false;
  };

  Node& NodeOf(const Computation* computation) const {
    if (computation->id() >= nodes_.size())
      nodes_.resize(computation->module().computation_id_limit());
    return nodes_[computation->id()];
  }

  mutable std::vector<Node> nodes_;
  std::vector<bool>
      counted_;  // By instruction: it is among the `side_effects`.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_CALL_GRAPH_H_
