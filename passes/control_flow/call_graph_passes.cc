// Unsharing and sharing callees.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "passes/cleanup/computation_comparer.h"
#include "passes/control_flow/control_flow.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// A tree may be exponentially larger than the graph that it unfolds.
constexpr size_t kMaxGrowth = size_t{1} << 22;

class CallGraphFlattener : public Pass {
 public:
  std::string_view name() const override { return "flatten-call-graph"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    return UnshareCallees(rewriter, [](Opcode) { return true; });
  }
};

class ComputationDeduplicator : public Pass {
 public:
  std::string_view name() const override { return "computation-deduplicator"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    ComputationComparer comparer(rewriter);
    // The first of each structure is tried too, so that the audit tells what
    // kept them apart.
    absl::flat_hash_map<size_t, Computation*> by_structure;
    absl::flat_hash_map<size_t, Computation*> by_attributes;
    for (Computation* computation :
         rewriter.module().ComputationsInPostOrder()) {
      if (computation->num_callers() == 0 ||
          rewriter.call_graph().IsSealed(computation) ||
          HoldsPinned(computation, rewriter))
        continue;
      Computation* const candidates[] = {
          by_structure.try_emplace(comparer.Hash(computation), computation)
              .first->second,
          by_attributes
              .try_emplace(comparer.HashWithAttributes(computation),
                           computation)
              .first->second,
      };
      for (Computation* first : candidates) {
        if (first != computation && !first->is_erased() &&
            comparer.Alike(first, computation) &&
            rewriter.Merge(first, computation))
          break;
      }
    }
    return absl::OkStatus();
  }

 private:
  static bool HoldsPinned(const Computation* computation, Rewriter& rewriter) {
    for (const Instruction* instruction : computation->instructions()) {
      if (rewriter.IsPinned(instruction)) return true;
    }
    return false;
  }
};

}  // namespace

absl::Status UnshareCallees(Rewriter& rewriter, bool (*of_caller)(Opcode)) {
  const size_t limit = rewriter.module().instruction_count() + kMaxGrowth;
  // Callers come off first. A copy shares its own callees, so it goes on too.
  for (std::vector<Computation*> stack =
           rewriter.module().ComputationsInPostOrder();
       !stack.empty();) {
    const Computation* computation = stack.back();
    stack.pop_back();
    for (Instruction* caller : computation->has_calls()
                                   ? computation->instructions()
                                   : InstructionRange(nullptr)) {
      for (size_t i = 0; i < caller->callees().size(); ++i) {
        if (caller->callee(i)->num_callers() == 1 ||
            !of_caller(caller->opcode()))
          continue;
        if (rewriter.ShouldStop()) return absl::OkStatus();
        if (rewriter.module().instruction_count() > limit)
          return ResourceExhausted("a flat call graph would have more than ",
                                   limit, " instructions");
        rewriter.Begin(caller);
        if (rewriter.ReplaceCallee(i,
                                   rewriter.CopyComputation(caller->callee(i))))
          stack.push_back(caller->callee(i));
      }
    }
  }
  return absl::OkStatus();
}

std::unique_ptr<Pass> MakeCallGraphFlattener() {
  return std::make_unique<CallGraphFlattener>();
}

std::unique_ptr<Pass> MakeComputationDeduplicator() {
  return std::make_unique<ComputationDeduplicator>();
}

}  // namespace hlopipe
