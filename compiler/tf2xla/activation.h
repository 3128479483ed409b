// Lowers a Body once: runs the kernels of its nodes in order, and holds the
// values that they give. Each call of a function has an Activation of its own.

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
  // The value as an input of `type`. A reference is read unless `type` is one.
  Value Use(Endpoint output, tf::DataType type, Region& region);
  absl::Span<Value> OutputsOf(int node);
  // What the node's instructions get. It also enters the node in the
  // HintLedger.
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
  absl::StatusOr<XlaOp> LowerCondition(const Frame& frame, const Values& values,
                                       Region& region);
  absl::StatusOr<Values> LowerIteration(const Frame& frame,
                                        const Values& values, Region& region);
  void BindVariables(const Frame& frame, const Values& values);

  Lowering& lowering_;
  const Body& body_;
  const Scope& scope_;
  int depth_;
  Values values_;
  // By node, its entry in the HintLedger; empty if the ledger is not open.
  std::vector<std::optional<int>> entries_;
  std::string name_;  // The full name of the node being lowered.
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_ACTIVATION_H_
