// One node while it is lowered. It is behind each KernelContext; the kernels of
// control flow, lists and resources use it directly, since they handle values
// that are not arrays.

#ifndef HLOPIPE_COMPILER_TF2XLA_NODE_CONTEXT_H_
#define HLOPIPE_COMPILER_TF2XLA_NODE_CONTEXT_H_

#include <cstdint>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/lowering.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"
#include "hlo/base/errors.h"

namespace hlopipe::internal {

class NodeContext : public KernelContext {
 public:
  // `entry` is the node's entry in the HintLedger.
  NodeContext(Lowering& lowering, Region& region, const BodyNode& node,
              std::string_view name, int depth, int entry,
              absl::Span<const Value> inputs, absl::Span<Value> outputs)
      : KernelContext(this),
        lowering_(lowering),
        region_(region),
        node_(node),
        name_(name),
        depth_(depth),
        entry_(entry),
        inputs_(inputs),
        outputs_(outputs) {}

  // Runs the node's kernel, and checks its outputs.
  absl::Status Lower();

  Lowering& lowering() const { return lowering_; }
  Region& region() const { return region_; }
  const BodyNode& node() const { return node_; }
  // The node's name, after those of its callers: "outer/inner/node".
  std::string_view name() const { return name_; }
  AttrSlice attrs() const { return {*node_.def, *node_.op}; }
  absl::Span<const Value> inputs() const { return inputs_; }
  absl::Span<Value> outputs() const { return outputs_; }

  // An input of one kind. `what` names the kind in the error.
  template <typename T>
  absl::StatusOr<T> InputAs(int i, std::string_view what) const {
    if (i < 0 || i >= inputs_.size()) return Internal("there is no input ", i);
    if (const T* value = std::get_if<T>(&inputs_[i])) return *value;
    return WrongKind(i, what);
  }
  // Refuses an input that is an array with a dynamic shape. To take one, make a
  // DynamicContext of this.
  absl::Status ExpectStatic(int i) const;
  // Runs the node's kernel, and not its size rule, on other inputs.
  absl::Status RunKernelOn(absl::Span<const Value> inputs) const;
  // Sets all outputs.
  absl::Status ReturnValues(absl::Span<const Value> values) const;

  // The node's annotations without its pinned keys.
  Annotations Inheritable() const;
  // Whether the node has a pinned key. It must then stay one instruction, for
  // that key to describe.
  bool IsPinned() const { return Inheritable() != builder()->annotations(); }
  absl::StatusOr<const Body*> Function(const tf::NameAttrList& function) const;
  absl::StatusOr<const Body*> FunctionNamedBy(std::string_view attr) const;
  // Lowers a function into a region, within the scope of this node.
  absl::StatusOr<Values> Run(const Body& function,
                             absl::Span<const Value> arguments,
                             Region& region) const;
  // The same into a computation of that name; see FunctionAttr.
  absl::StatusOr<XlaComputation> AsComputation(
      const Body& function, std::string_view name,
      absl::Span<const Shape> arguments) const;
  // Inlines the function, unless the node is pinned.
  absl::Status ReturnCall(const Body& function) const;

 private:
  absl::Status WrongKind(int i, std::string_view what) const;
  bool TakesSizeRule() const;
  absl::Status RunKernel();
  absl::Status RunSizeRule();
  // Takes the status of a kernel that gives only arrays.
  absl::Status CheckOutputsAreSet(const absl::Status& status) const;
  // Turns the static part of a dynamic shape, and what follows from it, into
  // constants.
  void FoldExactOutputs();

  Lowering& lowering_;
  Region& region_;
  const BodyNode& node_;
  const std::string_view name_;
  const int depth_;
  const int entry_;
  const absl::Span<const Value> inputs_;
  const absl::Span<Value> outputs_;
};

// The array itself if it has the sharding already, or if that does not suit it.
// Otherwise a marker in the region that gives the array that sharding, since
// the array belongs to another node.
XlaOp WithSharding(XlaOp array, Sharding sharding, Region& region);

// What a loop gives for a variable that its body only passes on: the initial
// value, with the marker that `passed_on` got in the body, if any.
Value InvariantResult(const Value& initial, const Value& passed_on,
                      Region& outer);

// An index out of range takes the last branch.
inline int BranchTaken(int64_t index, int count) {
  return index >= 0 && index < count ? index : count - 1;
}

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_NODE_CONTEXT_H_
