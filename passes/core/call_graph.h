// Who calls each computation, and what it holds, however deep in its callees,
// that passes must respect. The Rewriter keeps it up to date as it edits.

#ifndef HLOPIPE_PASSES_CORE_CALL_GRAPH_H_
#define HLOPIPE_PASSES_CORE_CALL_GRAPH_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CallGraph {
 public:
  // Kinds of instruction; see also markers.h. They combine with `|`.
  enum Content : uint8_t {
    kSideEffect = 1 << 0,
    kSendOrRecv = 1 << 1,
    kChannel = 1 << 2,
    // A collective, or the id of a device.
    kDeviceDependent = 1 << 3,
    // A barrier, or an instruction whose value is the backend's to decide.
    kOpaque = 1 << 4,
    kDomain = 1 << 5,
    kManualBoundary = 1 << 6,
    kMemoryTransfer = 1 << 7,
  };

  explicit CallGraph(const Module& module);

  // The instructions that call it. Valid until the next edit.
  absl::Span<Instruction* const> CallersOf(
      const Computation* computation) const;

  // Whether it is one of `contents`, or anything that it calls holds one.
  bool Holds(const Instruction* instruction, int contents) const {
    return ContentsOf(instruction) & contents;
  }
  bool Holds(const Computation* computation, int contents) const {
    return NodeOf(computation).contents & contents;
  }
  bool HasSideEffect(const Instruction* instruction) const;
  bool HasSideEffect(const Computation* computation) const {
    return Holds(computation, kSideEffect);
  }
  // Whether evaluating it now gives what every device would get later.
  bool IsPredictable(const Instruction* instruction) const {
    return !Holds(instruction, kSideEffect | kDeviceDependent | kOpaque);
  }

  // The body of a fusion, an async operation or a custom call. Backends match
  // these by their form, so simplifications leave them alone.
  bool IsSealed(const Computation* computation) const {
    return NodeOf(computation).sealed;
  }

  // Callees must be added before their callers.
  void Add(Instruction* instruction);
  // These two append to `changed` the callers that now hold something else.
  void Remove(const Instruction* instruction,
              std::vector<Instruction*>& changed);
  void CalleeChanged(Instruction* caller, const Computation* new_callee,
                     std::vector<Instruction*>& changed);

 private:
  struct Node {
    std::vector<Instruction*> callers;     // Former ones too, until it is read.
    std::array<uint32_t, 8> holders = {};  // How many have each Content.
    uint8_t contents = 0;
    bool sealed = false;
  };

  Node& NodeOf(const Computation* computation) const {
    if (computation->id() >= nodes_.size())
      nodes_.resize(computation->module().computation_id_limit());
    return nodes_[computation->id()];
  }
  uint8_t ContentsOf(const Instruction* instruction) const;
  void AddCall(Instruction* caller, const Computation* callee);
  // Returns whether that changes what its computation holds.
  bool Count(const Instruction* instruction, uint8_t contents);
  void UpdateCallers(const Computation* computation,
                     std::vector<Instruction*>& changed);

  mutable std::vector<Node> nodes_;
  std::vector<uint8_t> counted_;  // By instruction: what it adds to `holders`.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_CALL_GRAPH_H_
