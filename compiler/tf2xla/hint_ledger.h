// Finds out which hints of a graph did not reach the module, and tells the
// audit.
//
// The lowering enters each node that it runs. Only the finished module shows
// which of their instructions are needed, so most events wait for Close.

#ifndef HLOPIPE_COMPILER_TF2XLA_HINT_LEDGER_H_
#define HLOPIPE_COMPILER_TF2XLA_HINT_LEDGER_H_

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/graph.pb.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"

namespace hlopipe::internal {

class HintLedger {
 public:
  // Stands for a node without hints, and for the caller of the graph's nodes.
  static constexpr int kNoEntry = -1;

  // It does nothing unless there is an audit that keeps events.
  HintLedger(Audit* audit, const AttributePolicies& policies);

  bool is_open() const { return audit_ != nullptr; }

  // For an event that is certain already.
  void Report(AuditEvent::Kind kind, std::string_view node,
              std::string_view key,
              const std::vector<std::string_view>& values);

  struct Node {
    // Empty for the graph itself. Both names must outlive the ledger.
    std::string_view function;
    std::string_view name;
    // What the node's instructions get, and which of those hints are the node's
    // own, not its caller's.
    Annotations annotations;
    AttributeSet own;
    // The entry of the node that runs the function, and what that passes on.
    int caller = kNoEntry;
    AttributeSet inherited;
  };
  // Gives the node's entry.
  int Enter(const Node& node);
  // Notes that the node's kernel ran, as it does twice if the condition and the
  // body of a TF1 loop need it.
  void CountRun(int entry);

  // Takes back all that was entered and counted since a mark, for nodes that
  // are about to be lowered anew.
  struct Mark {
    size_t entries;
    size_t runs;
  };
  Mark Now() const { return {standing_.size(), runs_.size()}; }
  void Retract(Mark mark);
  bool IsRetracted(int entry) const {
    return entry != kNoEntry && entries_[entry].is_retracted;
  }

  // Reports the hints of entered nodes that no instruction of `module` has as
  // `eliminated`, further copies of pinned ones and of group ids as
  // `duplicated`, and those of the graph's other nodes as `dead`.
  void Close(const tf::GraphDef& graph, const Module& module);

 private:
  struct Entry {
    Node node;
    bool is_retracted = false;
  };
  using EntryKeys = absl::flat_hash_set<std::pair<int, std::string_view>>;

  // The keys of each entry that need no event: they reached an instruction, or
  // a node of the called function overrides them and has its own event.
  EntryKeys SettledKeys(const Module& module) const;
  void ReportOverridden(const Node& node);
  void ReportEntered(const Module& module);
  void ReportIfDead(std::string_view function, std::string_view node,
                    const AttrSlice& attrs);

  Audit* const audit_;
  const AttributePolicies& policies_;
  std::vector<Entry> entries_;
  // The entries that are not retracted, and one for each time that a node ran.
  std::vector<int> standing_;
  std::vector<int> runs_;
  // By function and name, the entered nodes that have hints of their own.
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> entered_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_HINT_LEDGER_H_
