// One run through a body: the values of its nodes, and the steps that make
// them.

#ifndef HLOPIPE_COMPILER_TF2XLA_ACTIVATION_H_
#define HLOPIPE_COMPILER_TF2XLA_ACTIVATION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/lowering.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

class Activation {
 public:
  Activation(Lowering& lowering, const Body& body,
             absl::Span<const Value> arguments, const Scope& scope);

  // Gives the body's results.
  absl::StatusOr<Values> Run(Region& region);

 private:
  Value& value(Endpoint output) { return values_[body_.ValueOf(output)]; }
  // As an input of that type: a reference may be read.
  Value Use(Endpoint output, tf::DataType type, Region& region);
  absl::Span<Value> OutputsOf(int node);
  // Also enters the node in the ledger of hints.
  Annotations AnnotationsOf(int node);
  // Sees that the outputs have the node's own sharding, even where its kernel
  // only passed a value on.
  void ShardOutputs(int node, Region& region);
  absl::Status At(int node, const absl::Status& status) const;

  absl::Status LowerBlock(const Block& block, Region& region);
  absl::Status LowerNode(int id, Region& region);
  absl::Status LowerBranches(const SwitchedBranches& branches, Region& region);
  absl::StatusOr<Values> LowerBranch(const SwitchedBranches& branches,
                                     int branch, Region& region);
  absl::StatusOr<Values> LowerConditional(const SwitchedBranches& branches,
                                          XlaOp selector, Region& region);
  absl::Status LowerFrame(const Frame& frame, Region& region);
  void BindVariables(const Frame& frame, const Values& values);

  Lowering& lowering_;
  const Body& body_;
  const Scope& scope_;
  int depth_;
  Values values_;
  // By node, its entry in the ledger; empty if that is not open.
  std::vector<std::optional<int>> entries_;
  std::string name_;  // Of the latest node.
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_ACTIVATION_H_
