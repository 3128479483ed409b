// What the passes of one run share: the options, the analyses that outlast a
// pass, and the journal, from which a pass learns what has changed since it
// last ran. The Rewriter owns it and keeps it up to date. Internal: it is
// installed only because rewriter.h includes it.

#ifndef HLOPIPE_PASSES_CORE_PASS_CONTEXT_H_
#define HLOPIPE_PASSES_CORE_PASS_CONTEXT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "hlo/ir/stage.h"
#include "passes/core/attribute_ledger.h"
#include "passes/core/call_graph.h"
#include "passes/core/options.h"
#include "passes/core/refusal.h"

namespace hlopipe {

class InstructionIndex;
class Pass;

class PassContext {
 public:
  // Both must outlive it.
  PassContext(const Module& module, const RunOptions& options);
  ~PassContext();

  const RunOptions& options() const { return options_; }
  Context& context() const { return context_; }
  AttributeLedger& ledger() { return ledger_; }
  const CallGraph& call_graph() const { return call_graph_; }
  InstructionIndex& index() { return *index_; }

  // That of the module or of the options, whichever is later. It holds for a
  // whole pass, even one that erases the last bitcast, and never goes back.
  Stage stage() const { return stage_; }
  void AdvanceTo(Stage stage) { stage_ = std::max(stage_, stage); }
  bool layouts_fixed() const { return stage() >= Stage::kLaidOut; }
  // A schedule alone does not say so: hlo-memory-scheduler inserts no copies.
  bool works_in_place() const { return options_.stage >= Stage::kBuffered; }
  // If it does: an instruction that the alias analysis cannot follow, or null.
  // Then no rewrite is known to be safe.
  const Instruction* unknown_buffer_use() const { return unknown_buffer_use_; }

  void BeginPass(const Pass& pass);
  // Returns what has stopped the run, if anything has.
  absl::Status EndPass(const Pass& pass);

  void Warn(std::string_view message) const;

  // Whether the run has been cancelled or is past its deadline.
  bool ShouldStop() { return options_.cancellation != nullptr && Poll(); }
  // The same, or it has made as many rewrites as it may.
  bool AllowsNoMoreRewrites() {
    return ShouldStop() || (options_.rewrite_limit &&
                            rewrite_count_ >= *options_.rewrite_limit);
  }

  // --- What has changed.

  int64_t rewrite_count() const { return rewrite_count_; }
  bool is_first_run() const { return !last_run_.has_value(); }
  // What has changed since the running pass last ended, in the journal's sense.
  // `visit` may rewrite, and then hears of those changes too.
  void ForEachChange(absl::FunctionRef<void(Instruction*)> visit) const;
  // By id: the computations that those are in, or on a first run all.
  std::vector<bool> ChangedComputations(const Module& module) const;

  // --- For the rule driver, which reads the journal at its own pace.

  // Every instruction that was made, or whose operands, users, attributes or
  // callees' bodies changed, in order, with repeats and erased ones.
  const std::vector<Instruction*>& journal() const { return journal_; }
  // Where the journal stood when the running pass last ended; none on its first
  // run.
  std::optional<size_t> journal_position_of_last_run() const {
    return last_run_;
  }
  // Journals the callers of the computations that changed.
  void JournalCallers();
  // A byte for each instruction, which outlasts the run of a pass so that a run
  // with little to do need not make its own. Zero between runs, where it
  // counts.
  std::vector<uint8_t>& driver_states() { return driver_states_; }
  // Whether a rule was ever held back because the sign of a zero matters.
  bool has_refused_zeros() const { return has_refused_zeros_; }
  void NoteRefusedZeros() { has_refused_zeros_ = true; }

  // --- How the Rewriter reports. The hooks hear of the first three.

  void Announce(std::string_view rule, const Instruction* root);
  void Notify(const Change& change);
  void Notify(std::string_view rule, const Instruction* root,
              const Refusal& refusal);
  void Added(Instruction* instruction);
  void WillErase(const Instruction* instruction);
  void CalleeChanged(Instruction* caller, const Computation* callee);
  void Journal(Instruction* instruction);
  void MarkChanged(Computation* computation);

 private:
  bool Poll();

  const RunOptions& options_;
  Context& context_;
  AttributeLedger ledger_;
  CallGraph call_graph_;
  const std::unique_ptr<InstructionIndex> index_;
  Stage stage_;
  const Instruction* const unknown_buffer_use_;
  absl::Status stop_;  // What the cancellation said last.
  uint32_t polls_ = 0;

  std::string_view pass_;
  int64_t rewrite_count_ = 0;
  std::vector<Instruction*> journal_;
  std::optional<size_t> last_run_;
  absl::flat_hash_map<const Pass*, size_t> last_runs_;
  std::vector<Computation*> changed_computations_;
  std::vector<bool> computation_changed_;
  std::vector<uint8_t> driver_states_;
  bool has_refused_zeros_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PASS_CONTEXT_H_
